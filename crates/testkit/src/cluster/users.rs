//! Users with limited rights: service accounts, as in a real Deployment.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use super::plane::Plane;
use crate::objects::text;
use crate::wait::Deadline;
use crate::{Api, Kind};

const HOME: &str = "kube-system";
const TOKEN_SECONDS: u32 = 30 * 24 * 3600;

/// Somebody who can reach the API server.
#[derive(Clone)]
pub struct User {
    /// The file to give to `--kubeconfig`.
    pub kubeconfig: PathBuf,
    /// A connection with this user's rights.
    pub api: Api,
}

/// RBAC rules to grant.
#[derive(Clone, Default)]
pub struct Rights {
    /// The rules of a ClusterRole.
    pub everywhere: Vec<Value>,
    /// The rules of a Role in kube-system.
    pub in_kube_system: Vec<Value>,
}

/// An RBAC rule. Resources and verbs are separated by spaces.
pub fn rule(api_group: &str, resources: &str, verbs: &str) -> Value {
    let words = |list: &str| list.split_whitespace().collect::<Value>();
    json!({"apiGroups": [api_group], "resources": words(resources), "verbs": words(verbs)})
}

impl Rights {
    /// What Cluster Autoscaler's example manifests for Baidu Cloud grant, plus Leases.
    pub fn cluster_autoscaler() -> Self {
        let read = "watch list get";
        let mut own_config_maps = rule("", "configmaps", "delete get update watch");
        own_config_maps["resourceNames"] =
            json!(["cluster-autoscaler-status", "cluster-autoscaler-priority-expander"]);
        Self {
            everywhere: vec![
                rule("", "events endpoints", "create patch"),
                rule("", "pods/eviction", "create"),
                rule("", "pods/status", "update"),
                rule("", "nodes", "watch list get update"),
                rule("", "namespaces pods services replicationcontrollers", read),
                rule("", "persistentvolumeclaims persistentvolumes", read),
                rule("extensions", "replicasets daemonsets", read),
                rule("policy", "poddisruptionbudgets", "watch list"),
                rule("apps", "statefulsets replicasets", read),
                rule("storage.k8s.io", "storageclasses", read),
            ],
            in_kube_system: vec![
                rule("", "configmaps", "create list watch"),
                own_config_maps,
                rule("coordination.k8s.io", "leases", "create get update"),
            ],
        }
    }

    /// What the Autoscaler controller needs.
    pub fn autoscaler() -> Self {
        Self::default()
            .with(rule("bellows.dev", "autoscalers", "list watch"))
            .with(rule("bellows.dev", "autoscalers/status", "patch"))
            .with(rule("autoscaling", "horizontalpodautoscalers", "list watch"))
            .with(rule("", "pods", "list watch"))
            .with(rule("*", "*/scale", "get patch"))
            .with(rule("metrics.k8s.io", "*", "get list"))
            .with(rule("custom.metrics.k8s.io", "*", "get list"))
            .with(rule("external.metrics.k8s.io", "*", "get list"))
            .with(rule("", "secrets", "get"))
            .with(rule("", "events", "create"))
    }

    /// What the controller of sandbox pools needs, and a drain to win a sandbox.
    pub fn pools() -> Self {
        let osgym = |resources, verbs| rule("osgym.cua.ai", resources, verbs);
        let statuses =
            "osgymsandboxwarmpools/status osgymsandboxes/status osgymsandboxclaims/status";
        Self::default()
            .with(osgym("osgymsandboxtemplates", "list watch get delete"))
            .with(osgym("osgymsandboxwarmpools osgymsandboxclaims", "list watch get patch delete"))
            .with(osgym("osgymsandboxes", "list watch get create delete"))
            .with(osgym(statuses, "update"))
            .with(rule("", "pods", "list watch get create patch delete"))
            .with(rule("", "services", "get create delete"))
            .with(rule("", "nodes", "list watch"))
            .with(rule("", "events", "create"))
            .with(rule("networking.k8s.io", "networkpolicies", "list watch get create patch"))
            .with(rule("kubevirt.io", "virtualmachines", "list watch get create delete"))
            .with(rule("kubevirt.io", "virtualmachineinstances", "list watch get delete"))
            .with(rule("bellows.dev", "resourceplans", "list watch"))
    }

    /// What the operator of BkApps needs.
    pub fn apps() -> Self {
        let statuses = "resourceplans/status addontemplates/status addonservices/status";
        let manage = "list watch get create patch delete";
        Self::default()
            .with(rule("paas.bk.tencent.com", "bkapps", "list watch get"))
            .with(rule("paas.bk.tencent.com", "bkapps/status", "update"))
            .with(rule("bellows.dev", "resourceplans addontemplates addonservices", "list watch"))
            .with(rule("bellows.dev", statuses, "update"))
            .with(rule("", "secrets services", manage))
            .with(rule("apps", "deployments", manage))
            .with(rule("bellows.dev", "autoscalers", manage))
            .with(rule("", "pods", "list watch get create delete"))
            .with(rule("", "events", "create"))
    }

    /// What the Fleet API needs.
    pub fn fleet_api() -> Self {
        let writable = "osgymsandboxtemplates osgymsandboxwarmpools osgymsandboxclaims";
        Self {
            everywhere: vec![
                rule("", "namespaces", "get list create patch delete"),
                rule("osgym.cua.ai", writable, "get list create update delete"),
                rule("osgym.cua.ai", "osgymsandboxes", "get list"),
                rule("discovery.k8s.io", "endpointslices", "list"),
                rule("", "pods services", "get list"),
                rule("", "pods/log", "get"),
                rule("metrics.k8s.io", "pods", "get list"),
                rule("kubevirt.io", "virtualmachines virtualmachineinstances", "get list"),
            ],
            in_kube_system: vec![
                rule("", "secrets", "get list create delete"),
                rule("coordination.k8s.io", "leases", "get create update"),
            ],
        }
    }

    /// Reading everything and writing nothing.
    pub fn read_only() -> Self {
        Self::default().with(rule("*", "*", "watch list get"))
    }

    /// These rights and those.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.everywhere.extend(other.everywhere);
        self.in_kube_system.extend(other.in_kube_system);
        self
    }

    /// These rights and one more cluster-wide rule.
    #[must_use]
    pub fn with(mut self, rule: Value) -> Self {
        self.everywhere.push(rule);
        self
    }
}

pub(super) async fn create(plane: &Plane, admin: &Api, rights: &Rights) -> Result<User> {
    // Never reused, so that nothing cached about an earlier test's user applies.
    static COUNT: AtomicU32 = AtomicU32::new(1);
    let name = format!("user-{}", COUNT.fetch_add(1, Ordering::Relaxed));
    admin.create(&manifest(Kind::SERVICE_ACCOUNT, &name)).await?;
    grant(admin, &name, Kind::CLUSTER_ROLE, Kind::CLUSTER_ROLE_BINDING, &rights.everywhere).await?;
    grant(admin, &name, Kind::ROLE, Kind::ROLE_BINDING, &rights.in_kube_system).await?;

    let path = format!("{}/token", Kind::SERVICE_ACCOUNT.path(&format!("{HOME}/{name}")));
    let request = json!({"spec": {"expirationSeconds": TOKEN_SECONDS}});
    let reply = admin.call(Method::POST, &path, Some(&request)).await?;
    let kubeconfig = plane.user_kubeconfig(&name, text(&reply["status"]["token"]))?;
    Ok(User { api: Api::connect(&kubeconfig).await?, kubeconfig })
}

async fn grant(admin: &Api, user: &str, role: Kind, binding: Kind, rules: &[Value]) -> Result<()> {
    let Some(sample) = rules.first() else { return Ok(()) };
    let mut object = manifest(role, user);
    object["rules"] = rules.into();
    admin.create(&object).await?;

    let mut object = manifest(binding, user);
    object["roleRef"] = json!({"kind": role.name, "name": user});
    object["subjects"] = json!([{"kind": "ServiceAccount", "namespace": HOME, "name": user}]);
    admin.create(&object).await?;
    await_effect(admin, user, sample).await
}

/// The authorizer learns of a role a moment after it is stored.
async fn await_effect(admin: &Api, user: &str, rule: &Value) -> Result<()> {
    let review = json!({"spec": {
        "user": format!("system:serviceaccount:{HOME}:{user}"),
        "resourceAttributes": {
            "namespace": HOME,
            "group": rule["apiGroups"][0],
            "resource": rule["resources"][0],
            "name": rule["resourceNames"][0],
            "verb": rule["verbs"][0],
        },
    }});
    let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
    let deadline = Deadline::awaiting(format!("the rule {rule} to take effect"));
    while admin.call(Method::POST, path, Some(&review)).await?["status"]["allowed"] != true {
        deadline.pause().await?;
    }
    Ok(())
}

fn manifest(kind: Kind, name: &str) -> Value {
    let metadata = json!({"name": name, "namespace": kind.namespaced.then_some(HOME)});
    json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata})
}
