//! Who scales what, so that no target has two writers.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use bellows_api::autoscaler::ObjectReference;
use bellows_model::{Key, Kind, Labels, Member, Name, Selector, Time};
use rustc_hash::FxHashSet;

/// An object of any kind in some namespace, whatever its API's version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "the fields are Kubernetes's own")]
pub struct TargetId {
    pub group: Name,
    pub kind: Name,
    pub name: Name,
}

impl TargetId {
    /// The object that a reference names.
    pub fn of(reference: &ObjectReference) -> Self {
        let (kind, name) = (reference.kind.as_str().into(), reference.name.as_str().into());
        Self { group: reference.group().into(), kind, name }
    }

    /// Its kind, if it is one of Kubernetes's own workloads.
    pub(crate) fn built_in(&self) -> Option<Kind> {
        Kind::workload(&self.kind).filter(|_| matches!(&*self.group, "" | "apps"))
    }

    /// Whether a pod that its selector picks is its own. Of a custom kind, it is known only that
    /// its pods have a controller, and that this is no Job or DaemonSet.
    pub(crate) fn owns(&self, pod: &Member) -> bool {
        let Some(owner) = &pod.owner else { return false };
        match (self.built_in(), Kind::of_owner(owner)) {
            (None, maker) => !matches!(maker, Some(Kind::Job | Kind::DaemonSet)),
            (Some(Kind::Deployment), maker) => {
                let hash = pod.labels.get("pod-template-hash").map_or("", |hash| hash);
                let stem = owner.name.strip_suffix(hash).and_then(|it| it.strip_suffix('-'));
                // A ReplicaSet's name is cut short where the whole would be too long.
                let is_cut = |stem| owner.name.len() == 253 && self.name.starts_with(stem);
                maker == Some(Kind::ReplicaSet)
                    && stem.is_some_and(|stem| *self.name == *stem || is_cut(stem))
            }
            (kind, maker) => kind == maker && owner.name == self.name,
        }
    }
}

impl fmt::Display for TargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.group.is_empty() { "" } else { "." };
        write!(f, "{}{dot}{}/{}", self.kind, self.group, self.name)
    }
}

/// A kind of object that sets replicas, in the order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DriverKind {
    /// Kubernetes's own, which cannot be told to stand back.
    HorizontalPodAutoscaler,
    /// Bellows's.
    Autoscaler,
}

/// An object that sets replicas.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Driver {
    /// Its kind.
    pub kind: DriverKind,
    /// Its namespace and name.
    pub key: Key,
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.kind, self.key.name)
    }
}

/// What others are doing to an Autoscaler's target.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Neighbours {
    /// Who has the first right to scale it, if somebody else does.
    pub rival: Option<Driver>,
    /// The count that a native HPA has chosen for it.
    pub hpa_replicas: Option<u32>,
    /// Somebody who scales another target by some of the same pods.
    pub overlap: Option<Driver>,
}

/// Every HPA, and every Autoscaler that writes.
#[derive(Debug, Default)]
pub struct Drivers(BTreeMap<Name, Namespace>);

#[derive(Debug, Default)]
struct Namespace {
    entries: BTreeMap<Driver, Entry>,
    /// The drivers of each target, by kind, age and name.
    ranks: BTreeMap<TargetId, BTreeSet<(DriverKind, Time, Driver)>>,
}

#[derive(Debug)]
struct Entry {
    target: TargetId,
    created: Time,
    desired: Option<u32>,
    selector: Option<Selector>,
}

impl Drivers {
    /// Adds or replaces a driver, with the count that it reports.
    pub fn apply(&mut self, driver: Driver, target: TargetId, created: Time, desired: Option<u32>) {
        let before = self.take(&driver).filter(|before| before.target == target);
        let selector = before.and_then(|before| before.selector);
        let namespace = self.0.entry(driver.key.namespace.clone()).or_default();
        let rank = (driver.kind, created, driver.clone());
        namespace.ranks.entry(target.clone()).or_default().insert(rank);
        namespace.entries.insert(driver, Entry { target, created, desired, selector });
    }

    /// Forgets a driver.
    pub fn remove(&mut self, driver: &Driver) {
        self.take(driver);
    }

    fn take(&mut self, driver: &Driver) -> Option<Entry> {
        let namespace = self.0.get_mut(&driver.key.namespace)?;
        let entry = namespace.entries.remove(driver)?;
        let ranks = namespace.ranks.entry(entry.target.clone()).or_default();
        ranks.remove(&(driver.kind, entry.created, driver.clone()));
        if ranks.is_empty() {
            namespace.ranks.remove(&entry.target);
        }
        if namespace.entries.is_empty() {
            self.0.remove(&driver.key.namespace);
        }
        Some(entry)
    }

    /// Notes the selector that a driver's target was last seen with.
    pub fn set_selector(&mut self, driver: &Driver, selector: Option<Selector>) {
        let namespace = self.0.get_mut(&driver.key.namespace);
        if let Some(entry) = namespace.and_then(|it| it.entries.get_mut(driver)) {
            entry.selector = selector.filter(|selector| !selector.is_empty());
        }
    }

    /// What others are doing to a target and to its pods.
    pub fn around(&self, own: &Driver, target: &TargetId, pods: &[&Member]) -> Neighbours {
        let Some(namespace) = self.0.get(&own.key.namespace) else { return Neighbours::default() };
        let first = namespace.ranks.get(target).and_then(BTreeSet::first);
        let rival = first.map(|(_, _, driver)| driver).filter(|driver| *driver != own);
        let hpa = rival.filter(|rival| rival.kind == DriverKind::HorizontalPodAutoscaler);
        let label_sets: FxHashSet<&Labels> = pods.iter().map(|pod| &pod.labels).collect();
        let picks_any = |selector: &Selector| label_sets.iter().any(|it| selector.matches(it));
        let overlap = namespace.entries.iter().find(|(_, other)| {
            other.selector.as_ref().is_some_and(picks_any) && other.target != *target
        });
        Neighbours {
            rival: rival.cloned(),
            hpa_replicas: hpa.and_then(|hpa| namespace.entries.get(hpa)?.desired),
            overlap: overlap.map(|(driver, _)| driver.clone()),
        }
    }
}
