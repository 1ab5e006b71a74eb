//! The processes of one control plane.
//!
//! A plane holds nothing that belongs to a tokio runtime, so tests can hand it on.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use http::Method;
use serde_json::json;

use super::scales::audit_policy;
use crate::process::{Process, Scope, free_port};
use crate::wait::Deadline;
use crate::{Api, binaries};

/// The API server writes this pair before it reads any other key, so the pair also signs
/// service account tokens and serves the other components' health checks.
const CERTIFICATE: &str = "certs/apiserver.crt";
const KEY: &str = "certs/apiserver.key";

const AUDIT_LOG: &str = "scales.log";
const HPA_GATES: &str = "--feature-gates=HPAConfigurableTolerance=true,HPAScaleToZero=true";

/// Node lifecycle is left out because emulated kubelets renew no Leases.
const CONTROLLERS: &str = "deployment,replicaset,replicationcontroller,statefulset,daemonset,job,\
    disruption,resourcequota,garbagecollector,namespace,persistentvolume-binder,pvc-protection,\
    pv-protection";

/// Real pods get tokens, and are reached through EndpointSlices.
const CONTROLLERS_OF_REAL_PODS: &str = "serviceaccount,root-ca-cert-publisher,endpointslice";

/// What runs a plane's pods.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pods {
    Emulated,
    Real,
}

/// A part of the control plane that a test can stop and start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Component {
    /// kube-apiserver. It comes back on the same port with the same data.
    ApiServer,
    /// kube-scheduler.
    Scheduler,
    /// kube-controller-manager.
    Controllers,
    /// A second kube-controller-manager, which runs only the HorizontalPodAutoscaler controller.
    HpaController,
    /// Another, which runs only the EndpointSlice controller. It lists the pods that have
    /// [an address](crate::Kubelets::give_address).
    EndpointSlices,
}

pub(super) struct Plane {
    running: Vec<(Component, Process)>,
    etcd: Process,
    scope: Scope,
    programs: PathBuf,
    etcd_url: String,
    port: u16,
    token: String,
    pub pods: Pods,
    /// Further flags of [`Component::HpaController`].
    pub hpa_flags: Vec<String>,
}

impl Plane {
    /// Starts etcd and the API server.
    pub async fn boot(pods: Pods) -> Result<Self> {
        let programs = tokio::task::spawn_blocking(binaries::locate).await??;
        let scope = Scope::new()?;
        let etcd_url = format!("http://127.0.0.1:{}", free_port()?);
        let etcd = scope.spawn(
            "etcd",
            Command::new(programs.join("etcd"))
                .current_dir(scope.folder())
                .args(["--data-dir=etcd", "--unsafe-no-fsync", "--quota-backend-bytes=8000000000"])
                .arg(format!("--listen-client-urls={etcd_url}"))
                .arg(format!("--advertise-client-urls={etcd_url}"))
                .arg(format!("--listen-peer-urls=http://127.0.0.1:{}", free_port()?)),
        )?;
        let (port, token) = (free_port()?, random_token()?);
        fs::write(
            scope.folder().join("tokens.csv"),
            format!("{token},admin,admin,system:masters"),
        )?;
        fs::write(scope.folder().join("audit.json"), audit_policy().to_string())?;
        let (running, hpa_flags) = (Vec::new(), Vec::new());
        let mut plane =
            Self { running, etcd, scope, programs, etcd_url, port, token, pods, hpa_flags };
        plane.write_kubeconfig("admin", plane.port, &plane.token)?;
        plane.start(&[Component::ApiServer]).await?;
        Ok(plane)
    }

    pub fn folder(&self) -> &Path {
        self.scope.folder()
    }

    pub fn programs(&self) -> &Path {
        &self.programs
    }

    pub fn certificate_pair(&self) -> (PathBuf, PathBuf) {
        (self.folder().join(CERTIFICATE), self.folder().join(KEY))
    }

    pub fn audit_log(&self) -> PathBuf {
        self.folder().join(AUDIT_LOG)
    }

    pub fn process_id(&self, component: Component) -> Option<u32> {
        let found = self.running.iter().find(|(running, _)| *running == component);
        found.map(|(_, process)| process.id())
    }

    pub fn admin_kubeconfig(&self) -> PathBuf {
        self.folder().join("admin.kubeconfig")
    }

    pub fn user_kubeconfig(&self, name: &str, token: &str) -> Result<PathBuf> {
        self.write_kubeconfig(name, self.port, token)
    }

    /// Starts those of `components` that are not running, and waits until they serve.
    pub async fn start(&mut self, components: &[Component]) -> Result<()> {
        let mut starting = Vec::new();
        for &component in components {
            if self.running.iter().all(|(running, _)| *running != component) {
                let port = if component == Component::ApiServer { self.port } else { free_port()? };
                starting.push((component, port, self.spawn(component, port)?));
            }
        }
        for (component, port, mut process) in starting {
            self.await_ready(component, port, &mut process).await?;
            self.running.push((component, process));
        }
        Ok(())
    }

    pub fn stop(&mut self, component: Component) {
        self.running.retain(|(running, _)| *running != component);
    }

    fn spawn(&self, component: Component, port: u16) -> Result<Process> {
        let (program, flags) = match component {
            Component::ApiServer => ("kube-apiserver", self.api_server_flags()),
            Component::Scheduler => ("kube-scheduler", client_flags()),
            Component::Controllers => {
                ("kube-controller-manager", [client_flags(), self.controller_flags()].concat())
            }
            Component::HpaController => {
                let own = vec!["--controllers=horizontalpodautoscaling".into(), HPA_GATES.into()];
                ("kube-controller-manager", [client_flags(), own, self.hpa_flags.clone()].concat())
            }
            Component::EndpointSlices => {
                let own = vec!["--controllers=endpointslice".into()];
                ("kube-controller-manager", [client_flags(), own].concat())
            }
        };
        let mut command = Command::new(self.programs.join(program));
        command.current_dir(self.folder()).args(flags);
        command.arg("--bind-address=127.0.0.1").arg(format!("--secure-port={port}"));
        let name = match component {
            Component::HpaController => "hpa-controller",
            Component::EndpointSlices => "endpointslice-controller",
            _ => program,
        };
        self.scope.spawn(name, &mut command)
    }

    fn controller_flags(&self) -> Vec<String> {
        match self.pods {
            Pods::Emulated => vec![format!("--controllers={CONTROLLERS}")],
            Pods::Real => vec![
                format!("--controllers={CONTROLLERS},{CONTROLLERS_OF_REAL_PODS}"),
                format!("--root-ca-file={CERTIFICATE}"),
            ],
        }
    }

    fn api_server_flags(&self) -> Vec<String> {
        // Each of these relies on a controller that does not run here.
        let unserved = match self.pods {
            Pods::Emulated => "TaintNodesByCondition,ServiceAccount",
            Pods::Real => "TaintNodesByCondition",
        };
        vec![
            format!("--etcd-servers={}", self.etcd_url),
            "--cert-dir=certs".into(),
            "--advertise-address=127.0.0.1".into(),
            // The usual reconciler refuses a loopback address.
            "--endpoint-reconciler-type=none".into(),
            "--service-cluster-ip-range=10.96.0.0/16".into(),
            "--token-auth-file=tokens.csv".into(),
            "--authorization-mode=RBAC".into(),
            "--service-account-issuer=https://bellows.test".into(),
            format!("--service-account-key-file={KEY}"),
            format!("--service-account-signing-key-file={KEY}"),
            HPA_GATES.into(),
            "--audit-policy-file=audit.json".into(),
            format!("--audit-log-path={AUDIT_LOG}"),
            // In megabytes. A rotation would lose its readers.
            "--audit-log-maxsize=100000".into(),
            format!("--disable-admission-plugins={unserved}"),
        ]
    }

    async fn await_ready(
        &mut self,
        which: Component,
        port: u16,
        process: &mut Process,
    ) -> Result<()> {
        let paths: &[&str] = match which {
            Component::ApiServer => {
                &["/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system"]
            }
            Component::Scheduler => &["/readyz"],
            Component::Controllers | Component::HpaController | Component::EndpointSlices => {
                &["/healthz"]
            }
        };
        let probe = self.write_kubeconfig("probe", port, &self.token)?;
        let deadline = Deadline::awaiting(format!("{which:?} to start"));
        while let Err(error) = answers(&probe, paths).await {
            self.etcd.check_alive()?;
            process.check_alive()?;
            deadline
                .pause()
                .await
                .with_context(|| format!("{error:#}\n{}", process.log_tail(30)))?;
        }
        Ok(())
    }

    fn write_kubeconfig(&self, name: &str, port: u16, token: &str) -> Result<PathBuf> {
        let cluster = json!({
            "server": format!("https://127.0.0.1:{port}"),
            "certificate-authority": self.folder().join(CERTIFICATE),
        });
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": name}}],
            "current-context": "local",
        });
        let path = self.folder().join(format!("{name}.kubeconfig"));
        fs::write(&path, format!("{config:#}"))?;
        Ok(path)
    }
}

fn client_flags() -> Vec<String> {
    vec![
        "--kubeconfig=admin.kubeconfig".into(),
        "--leader-elect=false".into(),
        "--kube-api-qps=1000".into(),
        "--kube-api-burst=1000".into(),
        format!("--tls-cert-file={CERTIFICATE}"),
        format!("--tls-private-key-file={KEY}"),
    ]
}

/// Connects anew each time, because the certificate appears only as the API server starts.
async fn answers(kubeconfig: &Path, paths: &[&str]) -> Result<()> {
    let api = Api::connect(kubeconfig).await?;
    for path in paths {
        api.call(Method::GET, path, None).await?;
    }
    Ok(())
}

fn random_token() -> Result<String> {
    let mut bytes = [0; 16];
    File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(hex::encode(bytes))
}
