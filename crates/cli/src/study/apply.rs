//! Lays manifests over a cluster, as `kubectl apply` and the controllers would.

use std::collections::BTreeMap;

use bellows_model::{Claim, Cluster, Key, Kind, Object, Pod, Time, Workload};
use serde_json::{Value, json};

use super::families::{Family, pods_by_family};
use super::policies::{Policies, is_manifest, key_of};
use super::workloads::{Controllers, Tally, Wish, asks_the_same, planned_uid};
use super::{budgets, claims, gaps};
use crate::manifests::normalized;
use crate::picture::Picture;
use crate::words::{counted, some_of};

const WORKLOADS: [Kind; 6] = [
    Kind::Deployment,
    Kind::ReplicaSet,
    Kind::ReplicationController,
    Kind::StatefulSet,
    Kind::Job,
    Kind::DaemonSet,
];
/// The kinds that are stored as they are, and that others may refer to.
const PLAIN: [Kind; 7] = [
    Kind::Namespace,
    Kind::StorageClass,
    Kind::PersistentVolume,
    Kind::CsiNode,
    Kind::ResourceQuota,
    Kind::PodTemplate,
    Kind::CapacityBuffer,
];
/// The kinds whose pods are not worked out, each with what to do about it.
const UNEXPANDED: [(&str, &str); 2] = [
    ("BkApp", "pipe them through `bellows render` first"),
    ("OSGymSandboxWarmPool", "`bellows simulate` runs pools"),
];

/// Changes the picture's cluster, and returns the kinds of which it cannot be sure.
pub fn all(picture: &mut Picture, now: Time, notes: &mut Vec<String>) -> Result<Vec<Kind>, String> {
    let Picture { cluster, manifests, others, unseen, .. } = picture;
    let manifests: Vec<Value> = manifests.iter().map(normalized).collect();
    let policies = Policies::of(others.iter().chain(&manifests))?;
    let of_kind = |kind: Kind| named(&manifests, format!("{kind:?}"));
    if unseen.iter().any(|kind| matches!(kind, Kind::Namespace | Kind::PodDisruptionBudget)) {
        notes.push("No removal is planned, since budgets or namespaces could not be read.".into());
    }

    gaps::identify_pods(cluster);
    let mut gaps = gaps::fill(cluster, unseen);
    let has_pods =
        cluster.pod_count() > 0 || of_kind(Kind::Pod).any(|it| it["spec"]["nodeName"].is_string());
    for kind in PLAIN {
        for manifest in of_kind(kind) {
            cluster.apply(read(kind, manifest)?);
        }
    }
    for manifest in of_kind(Kind::PersistentVolumeClaim) {
        claims::add(cluster, claim(manifest)?);
    }

    let families = pods_by_family(cluster);
    let mut wishes: BTreeMap<Family, Wish> = BTreeMap::new();
    for kind in WORKLOADS {
        for manifest in of_kind(kind) {
            wishes.extend(wish(cluster, kind, manifest)?);
        }
    }
    let mut runs = Vec::new();
    for job in named(&manifests, "CronJob".to_owned()).filter_map(|it| run_of(cluster, it)) {
        runs.push(key_of(&job));
        wishes.extend(wish(cluster, Kind::Job, &job)?);
    }
    let mut podless = Vec::new();
    for workload in WORKLOADS.into_iter().flat_map(|kind| cluster.workloads(kind)) {
        let family = (workload.kind, workload.key.clone());
        let lacks_pods =
            !families.contains_key(&family) && should_have_pods(cluster, workload, has_pods);
        let is_rescaled = policies.bounds.get(&family).is_some_and(|bounds| bounds.is_new);
        if !wishes.contains_key(&family) && (lacks_pods || is_rescaled) {
            podless.extend(lacks_pods.then(|| workload.key.clone()));
            wishes.insert(family, workload.clone().into());
        }
    }
    if !podless.is_empty() {
        let (count, names) = (counted(podless.len(), "workload"), some_of(podless));
        gaps.push(format!(
            "The input lacks the pods of {count} ({names}), so they are placed anew."
        ));
    } else if !has_pods && cluster.nodes().next().is_some() {
        gaps.push("The input has nodes and no pod on them, so they count as empty.".to_owned());
    }

    let mut controllers =
        Controllers { cluster, policies: &policies, families, now, tally: Tally::default() };
    // Daemons come last, to find the room that the others have given up.
    let mut wishes: Vec<Wish> = wishes.into_values().collect();
    wishes.sort_by_key(|wish| wish.workload.kind == Kind::DaemonSet);
    for (index, manifest) in of_kind(Kind::Pod).enumerate() {
        add_pod(&mut controllers, manifest, index)?;
    }
    wishes.into_iter().try_for_each(|wish| controllers.reconcile(wish))?;
    let tally = controllers.tally;
    for manifest in of_kind(Kind::PodDisruptionBudget) {
        if let Object::Budget(mut budget) = read(Kind::PodDisruptionBudget, manifest)? {
            budget.allowed = budgets::allowed(cluster, &budget, &manifest["spec"])?;
            cluster.apply(Object::Budget(budget));
            gaps.retain(|gap| !gap.contains("PodDisruptionBudget"));
        }
    }
    gaps::add_namespaces(cluster);

    notes.extend(told(&tally, &runs));
    for (kind, mend) in UNEXPANDED {
        let mut objects = others.iter().chain(&manifests);
        if objects.any(|it| it["kind"] == kind && is_manifest(it)) {
            notes.push(format!("The pods of {kind} manifests are not counted; {mend}."));
        }
    }
    if !gaps.is_empty() {
        notes.extend(gaps.into_iter().chain([gaps::FULL_DUMP.to_owned()]));
    }
    Ok(std::mem::take(unseen))
}

fn named(manifests: &[Value], kind: String) -> impl Iterator<Item = &Value> {
    manifests
        .iter()
        .filter(move |it| it["kind"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(&kind)))
}

fn read(kind: Kind, manifest: &Value) -> Result<Object, String> {
    let reading = bellows_ingest::read(kind, &manifest.to_string()).map_err(|it| it.to_string())?;
    reading
        .object
        .ok_or_else(|| format!("{kind:?} {} has finished; remove its status", reading.key))
}

fn claim(manifest: &Value) -> Result<Claim, String> {
    match read(Kind::PersistentVolumeClaim, manifest)? {
        Object::Claim(claim) => Ok(claim),
        _ => Err(format!("{} is no PersistentVolumeClaim", key_of(manifest))),
    }
}

/// `None` for a Job that exists, since applying one again does not run it again.
fn wish(cluster: &Cluster, kind: Kind, manifest: &Value) -> Result<Option<(Family, Wish)>, String> {
    let (key, spec) = (key_of(manifest), &manifest["spec"]);
    let Object::Workload(mut workload) = read(kind, manifest)? else { return Ok(None) };
    if spec["template"]["spec"]["containers"].as_array().is_none_or(Vec::is_empty) {
        return Err(format!(
            "{kind:?} {key}: spec.template.spec.containers is missing; check its indentation, or, if \
             this is a patch, give the output of `kubectl kustomize`"
        ));
    }
    let before = cluster.workload(kind, &key);
    if kind == Kind::Job && before.is_some_and(|job| !job.held || job.replicas == 0) {
        return Ok(None);
    }
    workload.uid = before.map_or_else(|| planned_uid(kind, &key), |it| it.uid.clone());
    if let Some(owner) = workload.template.as_mut().and_then(|pod| pod.owner.as_mut()) {
        std::sync::Arc::make_mut(owner).uid = workload.uid.clone();
    }
    if kind == Kind::Job && workload.held {
        workload.replicas = 0;
    }
    let templates = spec["volumeClaimTemplates"].as_array().into_iter().flatten();
    let wish = Wish {
        workload,
        keeps_count: kind != Kind::Job && spec["replicas"].is_null(),
        claim_templates: templates.map(claim).collect::<Result<_, _>>()?,
        first_ordinal: spec["ordinals"]["start"].as_u64().unwrap_or(0).min(u32::MAX.into()),
    };
    Ok(Some(((kind, key), wish)))
}

/// The Job of a CronJob's next run, unless it is suspended or one is running.
fn run_of(cluster: &Cluster, cron: &Value) -> Option<Value> {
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

/// Whether a workload without pods has them in truth. In a dump with pods, only a plain case counts.
fn should_have_pods(cluster: &Cluster, workload: &Workload, dump_has_pods: bool) -> bool {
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

fn add_pod(
    controllers: &mut Controllers<'_>,
    manifest: &Value,
    index: usize,
) -> Result<(), String> {
    let Object::Pod(mut pod) = read(Kind::Pod, manifest)? else { return Ok(()) };
    if manifest["metadata"]["name"].is_null() {
        pod.name = format!("{}{index}", pod.name).into();
    }
    match controllers.cluster.pod_named(&pod.key()) {
        Some((_, live)) if asks_the_same(live, &pod) => return Ok(()),
        Some(_) => controllers.tally.removed += 1,
        None => {}
    }
    controllers.admit(
        &mut pod,
        manifest["spec"]["priorityClassName"].as_str().filter(|it| !it.is_empty()),
    );
    // An ephemeral volume is made wherever its pod lands.
    let claims = pod.claims.iter().filter(|used| !used.ephemeral).cloned().collect();
    controllers.add(Pod { claims, ..pod });
    Ok(())
}

fn told(tally: &Tally, runs: &[Key]) -> Vec<String> {
    let mut notes = Vec::new();
    if tally.added + tally.removed > 0 {
        let (added, removed) = (counted(tally.added, "pod"), tally.removed);
        notes.push(format!("Applying the input makes {added} and ends {removed}."));
    }
    let lists = [
        ("Each CronJob counts as running once, now", some_of(runs)),
        (
            "These PriorityClasses are not in the input, and count as 0",
            some_of(&tally.unknown_classes),
        ),
        (
            "These claims are not in the input, and are taken to suit any node",
            some_of(&tally.assumed_claims),
        ),
        (
            "These request no CPU or memory, so they fit almost anywhere",
            some_of(&tally.without_requests),
        ),
    ];
    let lists = lists.into_iter().filter(|(_, names)| !names.is_empty());
    notes.extend(lists.map(|(words, names)| format!("{words}: {names}.")));
    notes
}
