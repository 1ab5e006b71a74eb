//! Lays manifests over a cluster, as `kubectl apply` and the controllers would.

use std::collections::BTreeMap;

use bellows_api::normalized;
use bellows_model::{Cluster, Key, Kind, Object, Pod, Time, counted, some_of};
use serde_json::Value;

use super::admission::Admission;
use super::families::{Family, pods_by_family};
use super::policies::{Policies, is_manifest, key_of};
use super::wishes::{self, Wish, read};
use super::workloads::{Controllers, asks_the_same};
use super::{budgets, claims, gaps, pinned, pools};
use crate::picture::{Picture, modelled_kind};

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

/// The manifests, and what has been assumed about them so far.
struct Applier<'a> {
    manifests: &'a [Value],
    others: &'a [Value],
    admission: Admission<'a>,
    notes: Vec<String>,
    /// The notes that a fuller dump would spare.
    gaps: Vec<String>,
}

/// Changes the picture's cluster, and returns the kinds of which it cannot be sure.
pub fn all(picture: &mut Picture, now: Time, notes: &mut Vec<String>) -> Result<Vec<Kind>, String> {
    let Picture { cluster, manifests, others, unseen, .. } = picture;
    let manifests: Vec<Value> = manifests.iter().map(normalized).collect();
    let objects = || others.iter().chain(&manifests);
    if unseen.iter().any(|kind| matches!(kind, Kind::Namespace | Kind::PodDisruptionBudget)) {
        notes.push("No removal is planned, since budgets or namespaces could not be read.".into());
    }
    gaps::identify_pods(cluster);
    let brings_budgets = of_kind(&manifests, Kind::PodDisruptionBudget).next().is_some();
    let gaps = gaps::fill(cluster, unseen, brings_budgets);
    let (admission, policies) = (Admission::of(objects()), Policies::of(objects())?);
    let mut applier = Applier { manifests: &manifests, others, admission, notes: Vec::new(), gaps };

    applier.add_plain(cluster)?;
    let families = pods_by_family(cluster);
    let mut controllers =
        Controllers { cluster, policies: &policies, families, now, tally: Default::default() };
    let wishes = applier.wishes(&controllers)?;
    applier.add_pods(&mut controllers)?;
    applier.add_sandboxes(&mut controllers)?;
    wishes.into_iter().try_for_each(|wish| controllers.reconcile(wish))?;
    notes.extend(controllers.tally.notes());
    notes.extend(pinned::notes(cluster));
    applier.add_budgets(cluster)?;
    gaps::add_namespaces(cluster);

    if objects().any(|it| it["kind"] == "BkApp" && is_manifest(it)) {
        notes.push(
            "The pods of BkApp manifests are not counted; pipe them through `bellows render`."
                .into(),
        );
    }
    notes.extend(applier.notes);
    if !applier.gaps.is_empty() {
        notes.extend(applier.gaps.into_iter().chain([gaps::FULL_DUMP.to_owned()]));
    }
    Ok(std::mem::take(unseen))
}

fn of_kind(manifests: &[Value], kind: Kind) -> impl Iterator<Item = &Value> {
    let kind_of = |manifest: &Value| manifest["kind"].as_str().and_then(modelled_kind);
    manifests.iter().filter(move |manifest| kind_of(manifest) == Some(kind))
}

impl Applier<'_> {
    fn add_plain(&self, cluster: &mut Cluster) -> Result<(), String> {
        for kind in PLAIN {
            for manifest in of_kind(self.manifests, kind) {
                cluster.apply(read(kind, manifest)?);
            }
        }
        for manifest in of_kind(self.manifests, Kind::PersistentVolumeClaim) {
            claims::add(cluster, wishes::claim(manifest)?);
        }
        Ok(())
    }

    /// Daemons come last, to find the room that the others have given up.
    fn wishes(&mut self, controllers: &Controllers<'_>) -> Result<Vec<Wish>, String> {
        let crons = self.manifests.iter().filter(|manifest| manifest["kind"] == "CronJob");
        let runs: Vec<Value> =
            crons.filter_map(|it| wishes::run_of(controllers.cluster, it)).collect();
        if !runs.is_empty() {
            let names = some_of(runs.iter().map(key_of));
            self.notes.push(format!("Each CronJob counts as running once, now: {names}."));
        }
        let stated = WORKLOADS
            .into_iter()
            .flat_map(|kind| of_kind(self.manifests, kind).map(move |it| (kind, it)));
        let mut wishes = BTreeMap::new();
        for (kind, manifest) in stated.chain(runs.iter().map(|run| (Kind::Job, run))) {
            let wish = Wish::of(controllers.cluster, &self.admission, kind, manifest)?;
            wishes.extend(wish.map(|wish| ((kind, key_of(manifest)), wish)));
        }
        self.add_recorded(controllers, &mut wishes);
        let mut wishes: Vec<Wish> = wishes.into_values().collect();
        wishes.sort_by_key(|wish| wish.workload.kind == Kind::DaemonSet);
        Ok(wishes)
    }

    /// Adds the workloads that are there already, but lack their pods or get an autoscaler.
    fn add_recorded(&mut self, controllers: &Controllers<'_>, wishes: &mut BTreeMap<Family, Wish>) {
        let Controllers { cluster, policies, families, .. } = controllers;
        let is_bound = |pod: &Value| pod["spec"]["nodeName"].is_string();
        let has_pods = cluster.pod_count() > 0 || of_kind(self.manifests, Kind::Pod).any(is_bound);
        let (mut podless, mut uneven): (Vec<&Key>, Vec<&Key>) = (Vec::new(), Vec::new());
        for workload in WORKLOADS.into_iter().flat_map(|kind| cluster.workloads(kind)) {
            let family = (workload.kind, workload.key.clone());
            if wishes.contains_key(&family) {
                continue;
            }
            let pods = families.get(&family).map(Vec::len);
            let lacks_pods =
                pods.is_none() && wishes::should_have_pods(cluster, workload, has_pods);
            let is_replicated = matches!(workload.kind, Kind::Deployment | Kind::StatefulSet);
            if lacks_pods || policies.bounds.get(&family).is_some_and(|bounds| bounds.is_new) {
                podless.extend(lacks_pods.then_some(&workload.key));
                wishes.insert(family, Wish::as_it_is(workload));
            } else if is_replicated && pods.unwrap_or(0) != workload.replicas as usize {
                uneven.push(&workload.key);
            }
        }
        if !podless.is_empty() {
            let (count, names) = (counted(podless.len(), "workload"), some_of(podless));
            self.gaps.push(format!(
                "The input lacks the pods of {count} ({names}), so they are placed anew."
            ));
        } else if !has_pods && cluster.nodes().next().is_some() {
            self.gaps
                .push("The input has nodes and no pod on them, so they count as empty.".into());
        }
        if !uneven.is_empty() {
            self.notes.push(format!(
                "These ask for another count than they have, and only their present pods count: {}. \
                 To try an edited copy, remove its uid and status.",
                some_of(uneven)
            ));
        }
    }

    fn pod(&self, controllers: &mut Controllers<'_>, manifest: &Value) -> Result<Pod, String> {
        wishes::check_containers(Kind::Pod, manifest, "/spec")?;
        let Object::Pod(mut pod) = read(Kind::Pod, &self.admission.admitted(manifest, "/spec"))?
        else {
            return Err(format!("{} is no Pod", key_of(manifest)));
        };
        let class = manifest["spec"]["priorityClassName"].as_str().filter(|it| !it.is_empty());
        controllers.admit(&mut pod, class);
        // An ephemeral volume is made wherever its pod lands.
        let claims = pod.claims.iter().filter(|used| !used.ephemeral).cloned().collect();
        Ok(Pod { claims, ..pod })
    }

    fn add_pods(&self, controllers: &mut Controllers<'_>) -> Result<(), String> {
        for (index, manifest) in of_kind(self.manifests, Kind::Pod).enumerate() {
            let mut pod = self.pod(controllers, manifest)?;
            if manifest["metadata"]["name"].is_null() {
                pod.name = format!("{}{index}", pod.name).into();
            }
            match controllers.cluster.pod_named(&pod.key()) {
                Some((_, live)) if asks_the_same(live, &pod) => continue,
                Some(_) => controllers.tally.removed += 1,
                None => {}
            }
            controllers.add(pod);
        }
        Ok(())
    }

    fn add_sandboxes(&mut self, controllers: &mut Controllers<'_>) -> Result<(), String> {
        let mut unknown = Vec::new();
        for pool in self.others.iter().filter(|it| it["kind"] == pools::POOL && is_manifest(it)) {
            let Some((manifest, count)) = pools::lacking(controllers.cluster, pool, self.others)
            else {
                unknown.push(key_of(pool));
                continue;
            };
            controllers.check_count(pools::POOL, &key_of(pool), count)?;
            let model = self.pod(controllers, &manifest)?;
            for name in controllers.free_names(&model.key(), 1, count) {
                controllers.add(Pod { name: name.into(), ..model.clone() });
            }
        }
        if !unknown.is_empty() {
            self.notes.push(format!(
                "These pools are not counted, since their template is missing, a virtual machine or \
                 sized by a plan: {}. `bellows simulate` runs pools.",
                some_of(unknown)
            ));
        }
        Ok(())
    }

    fn add_budgets(&self, cluster: &mut Cluster) -> Result<(), String> {
        for manifest in of_kind(self.manifests, Kind::PodDisruptionBudget) {
            if let Object::Budget(mut budget) = read(Kind::PodDisruptionBudget, manifest)? {
                budget.allowed = budgets::allowed(cluster, &budget, &manifest["spec"])?;
                cluster.apply(Object::Budget(budget));
            }
        }
        Ok(())
    }
}
