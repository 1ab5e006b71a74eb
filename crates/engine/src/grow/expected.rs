//! Pods that a workload has asked for and that do not exist yet.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_model::{
    Cluster, Key, Kind, Name, Owner, Pod, PodSelector, Requirement, Role, Time, Verdict, Workload,
};
use rustc_hash::FxHashMap;

use super::quota::Budget;
use super::stand_ins::{StandIns, stand_in};
use crate::Engine;
use crate::timing::Alarm;

/// Pods are expected for this long after the last sign that they are coming.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug, Default)]
pub(crate) struct Expectations {
    /// The workloads that lack pods, or have changed since the last look.
    watched: BTreeMap<(Kind, Key), Expectation>,
}

impl Expectations {
    pub(crate) fn is_empty(&self) -> bool {
        self.watched.is_empty()
    }
}

#[derive(Debug, Default)]
struct Expectation {
    stand_ins: StandIns,
    progress: Option<Progress>,
    /// When the template's needs last changed. Older pods say nothing about the next ones.
    reshaped_at: Option<Time>,
}

/// The last sign that pods are coming: a new generation, or more pods than before.
#[derive(Clone, Copy, Debug)]
struct Progress {
    generation: i64,
    pods: u32,
    at: Time,
}

/// Finds a workload's pods, through its ReplicaSets if it is a Deployment.
#[derive(Debug, Default)]
pub(super) struct Families<'a> {
    replica_sets: Option<FxHashMap<&'a Name, Vec<&'a Workload>>>,
}

impl<'a> Families<'a> {
    /// All its pods, and one of those that was made from its present template.
    pub(super) fn of(
        &mut self,
        cluster: &'a Cluster,
        workload: &'a Workload,
    ) -> (Vec<&'a Pod>, Option<&'a Pod>) {
        let makers = match workload.kind {
            Kind::Deployment => {
                self.replica_sets(cluster).get(&workload.uid).cloned().unwrap_or_default()
            }
            _ => vec![workload],
        };
        let requests = |it: &'a Workload| it.template.as_ref().map(|pod| &pod.shape.requests);
        let selector = |it: &'a Workload| it.template.as_ref().map(|pod| &pod.shape.node_selector);
        let (mut pods, mut current) = (Vec::new(), Vec::new());
        for maker in makers {
            let made = || cluster.pods_owned_by(&maker.uid).map(|(_, pod)| pod);
            pods.extend(made());
            if requests(maker) == requests(workload) && selector(maker) == selector(workload) {
                current.extend(made().filter(|pod| !pod.is_unreadable()));
            }
        }
        if workload.kind == Kind::Deployment {
            pods.extend(pods_of_unseen_replica_sets(cluster, workload));
        }
        (pods, current.into_iter().max_by_key(|pod| (pod.created, &pod.name)))
    }

    fn replica_sets(&mut self, cluster: &'a Cluster) -> &FxHashMap<&'a Name, Vec<&'a Workload>> {
        self.replica_sets.get_or_insert_with(|| {
            let mut by_owner: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for set in cluster.workloads(Kind::ReplicaSet) {
                set.owner.iter().for_each(|it| by_owner.entry(&it.uid).or_default().push(set));
            }
            by_owner
        })
    }
}

/// A pod can be seen before its ReplicaSet is, and must not be expected a second time.
fn pods_of_unseen_replica_sets<'a>(cluster: &'a Cluster, deployment: &Workload) -> Vec<&'a Pod> {
    let labels = deployment.template.iter().flat_map(|pod| pod.labels.iter());
    let selector = labels.map(|(key, value)| Requirement::equals(key.clone(), value.clone()));
    let namespace = &deployment.key.namespace;
    let selector = PodSelector::within(namespace.clone(), selector.collect());
    let is_unseen = |owner: &Owner| {
        let key = Key::new(namespace.clone(), owner.name.clone());
        Kind::of_owner(owner) == Some(Kind::ReplicaSet)
            && cluster.workload(Kind::ReplicaSet, &key).is_none()
    };
    let pods = cluster.pods_matching(&selector).map(|(_, pod)| pod);
    pods.filter(|pod| pod.owner.as_deref().is_some_and(is_unseen)).collect()
}

impl Engine {
    /// Has a workload looked at in the next plan, and says whether that is worth one.
    pub(crate) fn watch_workload(&mut self, kind: Kind, key: &Key) -> bool {
        let is_followed = self.settings.scale_up.proactive && kind != Kind::DaemonSet;
        if is_followed {
            self.growth.expectations.watched.entry((kind, key.clone())).or_default();
        }
        is_followed
    }

    /// Takes note of whether a workload that is about to be applied asks for other pods than before.
    pub(crate) fn note_new_template(&mut self, workload: &Workload) {
        let known = self.cluster.workload(workload.kind, &workload.key);
        let templates =
            known.and_then(|known| known.template.as_ref().zip(workload.template.as_ref()));
        if templates.is_some_and(|(old, new)| old.shape != new.shape)
            && self.watch_workload(workload.kind, &workload.key)
        {
            let watched =
                self.growth.expectations.watched.entry((workload.kind, workload.key.clone()));
            watched.or_default().reshaped_at = Some(self.now);
        }
    }

    pub(super) fn update_expected(&mut self, budget: &mut Budget, alarm: &mut Alarm) {
        let mut watched = Vec::from_iter(std::mem::take(&mut self.growth.expectations.watched));
        // The smallest go first, so that an enormous one leaves the others their share.
        watched.sort_by_key(|((kind, key), _)| {
            self.cluster.workload(*kind, key).map(|it| it.replicas)
        });
        let mut families = Families::default();
        let mut wanted = Vec::new();
        for ((kind, key), expectation) in &mut watched {
            let workload = self.cluster.workload(*kind, key);
            let lack = workload.and_then(|it| self.lack(it, expectation, &mut families, alarm));
            wanted.push(workload.zip(lack).map(|(workload, (like, count))| {
                let count = budget.take(&self.cluster, like, &workload.template_limits, count);
                (stand_in(like, Role::Expected, self.now), count)
            }));
        }
        for (((kind, key), mut expectation), wanted) in watched.into_iter().zip(wanted) {
            let Some((model, count)) = wanted else {
                expectation.stand_ins.clear(&mut self.cluster);
                continue;
            };
            let name = format!("expected pod of {kind:?} {}", key.name);
            expectation.stand_ins.hold(&mut self.cluster, &name, &model, 0..count);
            self.growth.expectations.watched.insert((kind, key), expectation);
        }
    }

    /// How many pods are expected of the workloads that `counts` picks.
    pub(super) fn expected_of(&self, counts: impl Fn(&Workload) -> bool) -> u32 {
        let watched = self.growth.expectations.watched.iter();
        let picked = watched
            .filter(|((kind, key), _)| self.cluster.workload(*kind, key).is_some_and(&counts));
        picked.map(|(_, expectation)| expectation.stand_ins.keys().len() as u32).sum()
    }

    /// What a workload's missing pods will be like, and how many of them to count on. `None` if it
    /// lacks none, so that it need not be watched.
    fn lack<'a>(
        &'a self,
        workload: &'a Workload,
        expectation: &mut Expectation,
        families: &mut Families<'a>,
        alarm: &mut Alarm,
    ) -> Option<(&'a Pod, u32)> {
        if !self.speaks_for_its_pods(workload) {
            return None;
        }
        let (pods, sibling) = families.of(&self.cluster, workload);
        let is_current = |pod: &&Pod| {
            expectation.reshaped_at.is_none_or(|at| pod.created.seconds() >= at.seconds())
        };
        let sibling = sibling.filter(is_current);
        // Terminating pods count, since some controllers wait for them to go.
        let missing = workload.replicas.checked_sub(pods.len() as u32).filter(|it| *it > 0)?;
        let is_coming = expectation.is_coming(workload, pods.len() as u32, alarm)
            && pods.iter().all(|pod| pod.verdict != Verdict::Gated);
        // Without a sibling, a priority class could hide that the pods are expendable.
        let is_known = sibling.is_some() || workload.priority_class.is_none();
        let like = sibling.or(workload.template.as_deref())?;
        Some((like, if is_coming && is_known { missing } else { 0 }))
    }

    /// Whether a workload's missing pods will come at once, and no other workload counts them.
    fn speaks_for_its_pods(&self, workload: &Workload) -> bool {
        let parent = workload.owner.as_ref().and_then(Kind::of_owner);
        let is_counted_above =
            parent == Some(Kind::Deployment) && self.sights.is_live(Kind::Deployment);
        let goes_to_scheduler = |pod: &Pod| pod.node.is_none() && pod.verdict != Verdict::Gated;
        !workload.held
            && !workload.makes_claims
            && !is_counted_above
            && workload.template.as_deref().is_some_and(goes_to_scheduler)
            && [Kind::ResourceQuota, Kind::Pod, Kind::ReplicaSet]
                .iter()
                .all(|it| self.sights.is_live(*it))
    }
}

impl Expectation {
    fn is_coming(&mut self, workload: &Workload, pods: u32, alarm: &mut Alarm) -> bool {
        let generation = workload.generation;
        let stalled =
            self.progress.filter(|last| last.generation == generation && last.pods >= pods);
        let last =
            self.progress.insert(stalled.unwrap_or(Progress { generation, pods, at: alarm.now }));
        !alarm.passed(last.at + PATIENCE)
    }
}
