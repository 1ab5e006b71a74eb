//! A process's Deployment, Service and Autoscaler.

use bellows_api::apps::{Autoscaling, BkApp, Process, ProcessService};
use bellows_api::autoscaler;
use serde_json::{Map, Value, json};

use super::object;
use super::pod::{Main, Shared, WEB};
use crate::digest::canonical;
use crate::environment::Environment;
use crate::merge::append;
use crate::origin::Trail;
use crate::sizing::Choice;
use crate::{Origin, Problem, annotations, keys};

const DEFAULT_TARGET_PORT: u32 = 5000;
/// The share of the CPU limit at which an autoscaled process is held.
const CPU_PERCENT: i64 = 85;
/// What a container gets to end in, after it has gone on serving.
const ENDING_SECONDS: u32 = 2;

pub(super) struct Objects {
    pub deployment: Value,
    pub service: Option<Value>,
    pub autoscaler: Option<Value>,
}

pub(super) fn render(
    shared: &Shared,
    index: usize,
    process: &Process,
    choice: &Choice,
    origins: &mut Vec<Origin>,
) -> Result<Objects, Problem> {
    let (app, field) = (shared.app, format!("spec.processes[{index}]"));
    let name = format!("{}--{}", app.metadata.name, process.name);
    let selector = json!({keys::APP: app.metadata.name, keys::PROCESS: process.name});
    let mut labels = selector.clone();
    labels[keys::RESOURCE_TYPE] = "process".into();
    let begin = |api_version: &str, kind| object(app, api_version, kind, &name, labels.clone());
    let mut trail = Trail { object: format!("Deployment {name}"), origins };

    let ports = ports(app, process);
    let container = own_fields(process, &ports);
    let main = Main {
        name: &process.name,
        field: &field,
        image: shared.image(&process.name)?,
        command: &process.command,
        args: &process.args,
        choice,
        takes_probe: process.name == WEB && !container.contains_key("readinessProbe"),
    };
    let mut pod = shared.pod(&main, container, &mut trail)?;
    if let Some(seconds) = process.graceful_shutdown_seconds {
        pod["terminationGracePeriodSeconds"] = (seconds + ENDING_SECONDS).into();
    }

    let environment = Environment::of(app);
    let autoscaler = environment.autoscaling(index, process).map(|(bounds, from)| {
        let threshold = (choice.size.cpu_limit().saturating_mul(CPU_PERCENT) / 100).max(1);
        let Autoscaling { min_replicas: min, max_replicas: max, .. } = bounds;
        let value = format!("{min} to {max}, at {threshold}m of CPU ({CPU_PERCENT}% of the limit)");
        trail.note("replicas", value, from);
        let mut autoscaler = begin(&autoscaler::IDENTITY.api_version(), autoscaler::IDENTITY.kind);
        autoscaler["spec"] = json!({
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
            "minReplicas": min,
            "maxReplicas": max,
            "metrics": [cpu_metric(&process.name, &pod, threshold)],
        });
        autoscaler
    });

    let mut deployment = begin("apps/v1", "Deployment");
    deployment["spec"] = json!({
        "revisionHistoryLimit": 0,
        "selector": {"matchLabels": selector},
        "template": {"metadata": {"labels": labels, "annotations": shared.annotations}},
    });
    deployment["spec"]["template"]["spec"] = pod;
    if autoscaler.is_none() {
        let (replicas, from) = environment.replicas(index, process);
        trail.note("replicas", replicas, from);
        deployment["spec"]["replicas"] = replicas.into();
    }

    let service = (!ports.is_empty()).then(|| {
        let from = if process.services.is_empty() { "the default" } else { &field };
        trail.object = format!("Service {name}");
        let ports =
            ports.iter().map(|ProcessService { name, target_port, port, protocol, .. }| {
                let port = port.filter(|number| *number != 0).unwrap_or(*target_port);
                trail.note(
                    format_args!("port {name}"),
                    format_args!("{port} to {target_port}"),
                    from,
                );
                json!({"name": name, "port": port, "targetPort": target_port, "protocol": protocol})
            });
        let mut service = begin("v1", "Service");
        service["spec"] = json!({"selector": selector, "ports": ports.collect::<Vec<_>>()});
        service
    });
    Ok(Objects { deployment, service, autoscaler })
}

fn ports(app: &BkApp, process: &Process) -> Vec<ProcessService> {
    let listed_only = annotations::text(&app.metadata, keys::LISTED_SERVICES_ONLY) == Some("true")
        || app.spec.processes.iter().any(|process| !process.services.is_empty());
    if listed_only {
        return process.services.clone();
    }
    let target_port = process.target_port.filter(|it| *it != 0).unwrap_or(DEFAULT_TARGET_PORT);
    vec![ProcessService { name: "http".into(), target_port, port: Some(80), ..Default::default() }]
}

/// The fields that a process's container has and the hook's has not.
fn own_fields(process: &Process, ports: &[ProcessService]) -> Map<String, Value> {
    let mut container = Map::new();
    let port =
        |it: &ProcessService| json!({"containerPort": it.target_port, "protocol": it.protocol});
    append(&mut container, "ports", ports.iter().map(port).collect());
    if let Some(probes) = &process.probes {
        for (field, probe) in [
            ("livenessProbe", &probes.liveness),
            ("readinessProbe", &probes.readiness),
            ("startupProbe", &probes.startup),
        ] {
            container.extend(probe.iter().map(|it| (field.to_owned(), canonical(&it.0).into())));
        }
    }
    if let Some(seconds) = process.graceful_shutdown_seconds {
        let wait = json!({"exec": {"command": ["sleep", seconds.to_string()]}});
        container.insert("lifecycle".into(), json!({"preStop": wait}));
    }
    container
}

/// An amount and not a utilization, which would be measured against the request. The limit is the
/// main container's, so sidecars do not count.
fn cpu_metric(container: &str, pod: &Value, threshold: i64) -> Value {
    let target = json!({"type": "AverageValue", "averageValue": format!("{threshold}m")});
    if pod["initContainers"].is_null() {
        return json!({"type": "Resource", "resource": {"name": "cpu", "target": target}});
    }
    let source = json!({"name": "cpu", "container": container, "target": target});
    json!({"type": "ContainerResource", "containerResource": source})
}
