//! What manifests, and workloads whose pods are missing, ask of the controllers.

use std::sync::Arc;

use bellows_model::{Claim, Cluster, Key, Kind, Object, Pod, Workload};
use serde_json::{Value, json};

use super::admission::Admission;
use super::policies::key_of;
use super::workloads::planned_uid;

/// A workload as it should be.
pub struct Wish {
    pub workload: Workload,
    /// Its template before admission, as the cluster would store it.
    pub declared: Option<Box<Pod>>,
    /// Whether its manifest leaves the count to others.
    pub keeps_count: bool,
    pub claim_templates: Vec<Claim>,
    pub first_ordinal: u32,
}

impl Wish {
    pub fn as_it_is(workload: &Workload) -> Self {
        Self {
            workload: workload.clone(),
            declared: workload.template.clone(),
            keeps_count: false,
            claim_templates: Vec::new(),
            first_ordinal: 0,
        }
    }

    /// `None` for a Job that has started, since applying it again does not run it again.
    pub fn of(
        cluster: &Cluster,
        admission: &Admission<'_>,
        kind: Kind,
        manifest: &Value,
    ) -> Result<Option<Self>, String> {
        let (key, spec) = (key_of(manifest), &manifest["spec"]);
        check_containers(kind, manifest, "/spec/template/spec")?;
        check_counts(spec).map_err(|problem| format!("{kind:?} {key}: {problem}"))?;
        let admitted = admission.admitted(manifest, "/spec/template/spec");
        let (Object::Workload(declared), Object::Workload(mut workload)) =
            (read(kind, manifest)?, read(kind, &admitted)?)
        else {
            return Ok(None);
        };
        let before = cluster.workload(kind, &key);
        if kind == Kind::Job && before.is_some_and(|job| !job.held || job.replicas == 0) {
            return Ok(None);
        }
        workload.uid = before.map_or_else(|| planned_uid(kind, &key), |it| it.uid.clone());
        if let Some(owner) = workload.template.as_mut().and_then(|pod| pod.owner.as_mut()) {
            Arc::make_mut(owner).uid = workload.uid.clone();
        }
        if kind == Kind::Job && workload.held {
            workload.replicas = 0;
        }
        let templates = spec["volumeClaimTemplates"].as_array().into_iter().flatten();
        let start = spec["ordinals"]["start"].as_u64().and_then(|it| u32::try_from(it).ok());
        Ok(Some(Self {
            workload,
            declared: declared.template,
            keeps_count: kind != Kind::Job && spec["replicas"].is_null(),
            claim_templates: templates.map(claim).collect::<Result<_, _>>()?,
            first_ordinal: start.unwrap_or(0),
        }))
    }
}

/// The API server would refuse these, where the model reads them as the default or as 0.
fn check_counts(spec: &Value) -> Result<(), String> {
    for (field, value) in spec.as_object().into_iter().flatten() {
        let is_near = |count: &&str| strsim::damerau_levenshtein(field, count) <= 2;
        match ["replicas", "parallelism", "completions"].into_iter().find(is_near) {
            Some(count) if count != field => {
                return Err(format!("spec.{field}: there is no such field; did you mean {count}?"));
            }
            Some(_) if !value.is_u64() => {
                return Err(format!("spec.{field} must be a whole number of 0 or more"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// A pod spec that is indented wrongly reads as one that needs nothing.
pub fn check_containers(kind: Kind, manifest: &Value, spec: &str) -> Result<(), String> {
    let pointer = format!("{spec}/containers");
    if manifest.pointer(&pointer).and_then(Value::as_array).is_some_and(|it| !it.is_empty()) {
        return Ok(());
    }
    Err(format!(
        "{kind:?} {}: {} is missing; check its indentation, or, if this is a patch, give the \
         output of `kubectl kustomize`",
        key_of(manifest),
        pointer.trim_start_matches('/').replace('/', ".")
    ))
}

pub fn read(kind: Kind, manifest: &Value) -> Result<Object, String> {
    let reading = bellows_ingest::read(kind, &manifest.to_string()).map_err(|it| it.to_string())?;
    reading
        .object
        .ok_or_else(|| format!("{kind:?} {} has finished; remove its status", reading.key))
}

pub fn claim(manifest: &Value) -> Result<Claim, String> {
    match read(Kind::PersistentVolumeClaim, manifest)? {
        Object::Claim(claim) => Ok(claim),
        _ => Err(format!("{} is no PersistentVolumeClaim", key_of(manifest))),
    }
}

/// The Job of a CronJob's next run, unless it is suspended or one is running.
pub fn run_of(cluster: &Cluster, cron: &Value) -> Option<Value> {
    let Key { namespace, name } = key_of(cron);
    let is_running = cluster.workloads(Kind::Job).any(|job| {
        let is_its = job.owner.as_ref().is_some_and(|it| &*it.kind == "CronJob" && it.name == name);
        is_its && job.key.namespace == namespace && job.replicas > 0
    });
    (!is_running && cron["spec"]["suspend"] != true).then(|| {
        let metadata = json!({"namespace": &*namespace, "name": format!("{name}-run")});
        json!({"metadata": metadata, "spec": cron["spec"]["jobTemplate"]["spec"]})
    })
}

/// Whether a workload without pods has them in truth. Beside other pods, only a plain case counts.
pub fn should_have_pods(cluster: &Cluster, workload: &Workload, dump_has_pods: bool) -> bool {
    let parent = workload.owner.as_ref().and_then(|owner| {
        let key = Key::new(workload.key.namespace.clone(), owner.name.clone());
        Kind::of_owner(owner)
            .filter(|kind| dump_has_pods || cluster.workload(*kind, &key).is_some())
    });
    let wants_pods = match workload.kind {
        Kind::DaemonSet => !dump_has_pods,
        Kind::Job => !workload.held && workload.replicas > 0,
        _ => workload.replicas > 0 && !(dump_has_pods && workload.held),
    };
    wants_pods && parent.is_none()
}
