//! Brings a workload's pods to what it asks for, as its controller would.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bellows_model::{
    Claim, ClaimUse, Cluster, Key, Kind, Name, Object, Owner, Pod, Shape, Time, Workload, counted,
    some_of,
};
use bellows_nodes::Misfit;

use super::claims;
use super::families::Family;
use super::policies::Policies;
use super::wishes::Wish;

/// The most that Kubernetes supports in one cluster.
const MOST_PODS: usize = 150_000;
const PLANNED: &str = "planned:";

pub fn is_planned(pod: &Pod) -> bool {
    pod.uid.starts_with(PLANNED)
}

pub fn planned_uid(kind: Kind, key: &Key) -> Name {
    format!("{PLANNED}{kind:?}/{key}").into()
}

/// What the controllers have done, and what they had to assume.
#[derive(Default)]
pub struct Tally {
    pub added: usize,
    pub removed: usize,
    pub unknown_classes: BTreeSet<String>,
    pub assumed_claims: BTreeSet<Key>,
    pub without_requests: BTreeSet<Key>,
}

impl Tally {
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.added + self.removed > 0 {
            let (added, removed) = (counted(self.added, "pod"), self.removed);
            notes.push(format!("Applying the input makes {added} and ends {removed}."));
        }
        let mut list = |words: &str, names: String| {
            notes.extend((!names.is_empty()).then(|| format!("{words}: {names}.")));
        };
        list("Unknown PriorityClasses count as 0", some_of(&self.unknown_classes));
        list("Unknown claims are taken to suit any node", some_of(&self.assumed_claims));
        list("These request no CPU or memory", some_of(&self.without_requests));
        notes
    }
}

pub struct Controllers<'a> {
    pub cluster: &'a mut Cluster,
    pub policies: &'a Policies,
    pub families: BTreeMap<Family, Vec<Key>>,
    pub now: Time,
    pub tally: Tally,
}

impl Controllers<'_> {
    pub fn reconcile(&mut self, mut wish: Wish) -> Result<(), String> {
        let family = (wish.workload.kind, wish.workload.key.clone());
        let before = self.cluster.workload(family.0, &family.1).cloned();
        let keys = self.families.remove(&family).unwrap_or_default();
        let pods = keys.iter().filter_map(|key| self.cluster.pod_named(key));
        let pods: Vec<Pod> = pods.map(|(_, pod)| pod.clone()).collect();

        let workload = &mut wish.workload;
        let present = before.as_ref().map(|it| it.replicas);
        if let Some(count) = present.or((!pods.is_empty()).then_some(pods.len() as u32)) {
            workload.replicas = if wish.keeps_count { count } else { workload.replicas };
        }
        workload.replicas = self.policies.bounded(&family, workload.replicas);
        let more = (workload.replicas as usize).saturating_sub(pods.len());
        self.check_count(&format!("{:?}", family.0), &family.1, more)?;
        let workload = &wish.workload;
        let (mut kept, outdated): (Vec<Pod>, Vec<Pod>) =
            pods.into_iter().partition(|pod| is_current(pod, before.as_ref(), &wish));
        outdated.iter().for_each(|pod| self.remove(pod));
        self.cluster.apply(Object::Workload(workload.clone()));

        if family.0 != Kind::DaemonSet {
            kept.sort_by_key(|pod| order_of_keeping(family.0, pod));
            let surplus = kept.split_off(kept.len().min(workload.replicas as usize));
            surplus.iter().for_each(|pod| self.remove(pod));
        }
        match self.model(&wish.workload, kept.first()) {
            Some(model) if family.0 == Kind::DaemonSet => self.add_daemons(&model, &kept),
            Some(model) => self.add_replicas(&wish, &model, kept.len()),
            None => {}
        }
        Ok(())
    }

    pub fn check_count(&self, kind: &str, key: &Key, more: usize) -> Result<(), String> {
        if more <= MOST_PODS.saturating_sub(self.tally.added) {
            return Ok(());
        }
        Err(format!(
            "{kind} {key}: with its {more} new pods, the input would add more than the limit of \
             {MOST_PODS}; lower the count"
        ))
    }

    /// Numbered names that no pod has.
    pub fn free_names(&self, stem: &Key, first: u32, count: usize) -> Vec<String> {
        let names = (u64::from(first)..).map(|number| format!("{}-{number}", stem.name));
        let is_free = |name: &String| {
            self.cluster.pod_named(&Key::new(stem.namespace.clone(), name.as_str())).is_none()
        };
        names.filter(is_free).take(count).collect()
    }

    fn remove(&mut self, pod: &Pod) {
        self.cluster.remove(Kind::Pod, &pod.key());
        self.tally.removed += 1;
    }

    /// The workload's next pod. A sibling shows what admission adds to the template.
    fn model(&mut self, workload: &Workload, sibling: Option<&Pod>) -> Option<Pod> {
        let mut model = Pod::clone(workload.template.as_deref()?);
        if let Some(sibling) = sibling {
            // A daemon's pod has lost its DaemonSet's node affinity.
            let node_affinity = model.shape.node_affinity.clone();
            let shape = Arc::new(Shape { node_affinity, ..(*sibling.shape).clone() });
            return Some(Pod {
                shape,
                labels: sibling.labels.clone(),
                owner: sibling.owner.clone(),
                ..model
            });
        }
        self.admit(&mut model, workload.priority_class.as_deref());
        if workload.kind == Kind::Deployment {
            let key =
                Key::new(workload.key.namespace.clone(), format!("{}-new", workload.key.name));
            let (name, uid) = (key.name.clone(), planned_uid(Kind::ReplicaSet, &key));
            let owner = model.owner.as_deref().cloned();
            let set = Workload {
                kind: Kind::ReplicaSet,
                key,
                uid: uid.clone(),
                owner,
                ..workload.clone()
            };
            self.cluster.apply(Object::Workload(set));
            model.owner =
                Some(Arc::new(Owner { kind: "ReplicaSet".into(), name, uid, built_in: true }));
        }
        Some(model)
    }

    pub fn admit(&mut self, pod: &mut Pod, class: Option<&str>) {
        if !self.policies.admit(pod, class) {
            self.tally.unknown_classes.extend(class.map(String::from));
        }
        if pod.shape.requests.cpu == 0 && pod.shape.requests.memory == 0 {
            self.tally.without_requests.insert(pod.key());
        }
    }

    fn add_replicas(&mut self, wish: &Wish, model: &Pod, present: usize) {
        let Workload { kind, key, replicas, .. } = &wish.workload;
        let first = if *kind == Kind::StatefulSet { wish.first_ordinal } else { 1 };
        let missing = (*replicas as usize).saturating_sub(present);
        for name in self.free_names(key, first, missing) {
            let mut mounted = model.claims.to_vec();
            for template in &wish.claim_templates {
                let key = Key::new(key.namespace.clone(), format!("{}-{name}", template.key.name));
                mounted.push(ClaimUse { name: key.name.clone(), ephemeral: false });
                claims::add(self.cluster, Claim { key, ..template.clone() });
            }
            self.add(Pod { name: name.into(), claims: mounted.into(), ..model.clone() });
        }
    }

    /// A daemon's pod that has no room on its node waits.
    fn add_daemons(&mut self, model: &Pod, present: &[Pod]) {
        let served: BTreeSet<&Name> = present.iter().filter_map(|pod| pod.node.as_ref()).collect();
        let waiting = present.iter().filter(|pod| pod.node.is_none()).count();
        let lacking = self.cluster.nodes().filter(|(_, node)| {
            !served.contains(&node.name) && Misfit::of_node(&model.shape, node).is_none()
        });
        let pods = lacking.map(|(id, node)| {
            let has_room = model.shape.requests.short_in(&self.cluster.free_on(id)).is_none();
            let name = format!("{}-{}", model.name, node.name).into();
            Pod { name, node: has_room.then(|| node.name.clone()), ..model.clone() }
        });
        let (placed, unplaced): (Vec<Pod>, Vec<Pod>) = pods.partition(|pod| pod.node.is_some());
        placed.into_iter().chain(unplaced.into_iter().skip(waiting)).for_each(|pod| self.add(pod));
    }

    pub fn add(&mut self, pod: Pod) {
        self.tally.assumed_claims.extend(claims::assume(self.cluster, &pod));
        self.tally.added += 1;
        let (uid, ready) = (planned_uid(Kind::Pod, &pod.key()), pod.node.is_some());
        let pod = Pod { uid, ready, created: self.now, scale_up_delay: None, ..pod };
        self.cluster.apply(Object::Pod(pod));
    }
}

/// Whether a pod needs what the new template would. Without the old template, the pod must tell.
fn is_current(pod: &Pod, before: Option<&Workload>, wish: &Wish) -> bool {
    let after = &wish.workload;
    let Some((new, admitted)) = wish.declared.as_deref().zip(after.template.as_deref()) else {
        return true;
    };
    match before.and_then(|before| Some((before, before.template.as_deref()?))) {
        Some((before, old)) => {
            let needs = |it: &'_ Pod| (it.shape.clone(), it.labels.clone(), it.claims.clone());
            let keeps = |it: &Pod| (it.safe_to_evict, it.local_volume.clone(), it.do_not_disrupt);
            needs(old) == needs(new)
                && keeps(old) == keeps(new)
                && before.priority_class == after.priority_class
        }
        None => asks_the_same(pod, admitted),
    }
}

/// Leaves out what admission and controllers add to every pod.
pub fn asks_the_same(live: &Pod, declared: &Pod) -> bool {
    let (old, new) = (&live.shape, &declared.shape);
    old.requests == new.requests
        && old.node_selector == new.node_selector
        && old.host_ports == new.host_ports
        && (live.is_fixture() || old.node_affinity == new.node_affinity)
        && (old.affinity.len(), old.anti_affinity.len(), old.spread.len())
            == (new.affinity.len(), new.anti_affinity.len(), new.spread.len())
        && new.tolerations.iter().all(|toleration| old.tolerations.contains(toleration))
}

/// A StatefulSet gives up its highest ordinals; the others, waiting and then young pods.
fn order_of_keeping(kind: Kind, pod: &Pod) -> impl Ord + use<> {
    let ordinal = pod.name.rsplit('-').next().and_then(|it| it.parse::<u64>().ok());
    let ordinal = ordinal.filter(|_| kind == Kind::StatefulSet);
    (ordinal, pod.node.is_none(), Reverse(pod.ready), pod.created, pod.name.clone())
}
