//! The drain rules: which pods keep their node.

use std::fmt;

use bellows_model::{Cluster, Key, Kind, Name, Pod, Role, SafeToEvict, Time, Unmodelled};

use super::Budgets;
use crate::DrainRules;

const SYSTEM_NAMESPACE: &str = "kube-system";

/// Why a pod keeps its node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Blocker {
    /// `safe-to-evict=false`.
    Annotated,
    /// `safe-to-evict=on-completion`.
    UntilCompletion,
    /// It cannot be told where else it could run.
    Unmodelled(Unmodelled),
    /// Nothing would replace it.
    Unowned,
    /// Its controller is of this kind, which may not replace it.
    CustomController(Name),
    /// Its controller, of this kind and name, is gone.
    MissingController(Name, Name),
    /// Its controller has fewer replicas than this `--min-replica-count`.
    FewReplicas(u32),
    /// It is in `kube-system` and has no budget.
    SystemPod,
    /// It would lose the data in this volume.
    LocalStorage(Name),
    /// This budget allows no disruption.
    Budget(Name),
    /// These two budgets cover it, and the API server evicts no such pod.
    SeveralBudgets(Name, Name),
    /// `karpenter.sh/do-not-disrupt`, which only consolidation heeds.
    DoNotDisrupt,
    /// It is its workload's only Ready pod, which only consolidation heeds.
    OnlyReady,
}

/// Reads on from the pod's name.
impl Blocker {
    /// Why a pod that is not safe to evict is so.
    pub fn of_unsafe(pod: &Pod) -> Self {
        if pod.is_unreadable() { Self::Unmodelled(Unmodelled::Unreadable) } else { Self::Annotated }
    }
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Annotated => write!(f, "is annotated safe-to-evict=false"),
            Self::UntilCompletion => write!(f, "is annotated safe-to-evict=on-completion"),
            Self::Unmodelled(need) => write!(f, "uses {need}, which Bellows does not model"),
            Self::Unowned => write!(f, "has no controller to replace it"),
            Self::CustomController(kind) => {
                write!(f, "belongs to a {kind}; see --skip-nodes-with-custom-controller-pods")
            }
            Self::MissingController(kind, name) => write!(f, "has lost its {kind} {name}"),
            Self::FewReplicas(least) => {
                write!(f, "has fewer replicas than --min-replica-count={least}")
            }
            Self::SystemPod => write!(f, "is in kube-system and has no PodDisruptionBudget"),
            Self::LocalStorage(volume) => write!(f, "would lose its local volume {volume}"),
            Self::Budget(name) => {
                write!(f, "is under the budget {name}, which allows no disruption")
            }
            Self::SeveralBudgets(first, second) => {
                write!(f, "is under two budgets, {first} and {second}, and so cannot be evicted")
            }
            Self::DoNotDisrupt => write!(f, "is annotated karpenter.sh/do-not-disrupt"),
            Self::OnlyReady => write!(f, "is the only Ready pod of its workload"),
        }
    }
}

/// The drain rules, with all that they look at.
#[derive(Clone, Copy, Debug)]
pub struct Judge<'a> {
    /// The cluster.
    pub cluster: &'a Cluster,
    /// The flags.
    pub rules: &'a DrainRules,
    /// Pods below this priority need no seat, and block only by annotation or budget.
    pub expendable_below: i32,
    /// The workload kinds that can be read. Controllers of other kinds are taken to exist.
    pub visible_kinds: &'a [Kind],
    /// The present.
    pub now: Time,
}

impl Judge<'_> {
    /// Why a pod keeps its node from being drained, if it does.
    pub fn blocker(&self, pod: &Pod, budgets: &Budgets<'_>) -> Option<Blocker> {
        match pod.safe_to_evict {
            _ if pod.is_long_terminating(self.now) => None,
            SafeToEvict::No => Some(Blocker::of_unsafe(pod)),
            _ if pod.role == Role::Mirror => None,
            _ if self.is_expendable(pod) && pod.role == Role::Daemon => None,
            _ if self.is_expendable(pod) => budgets.exhausted_for(pod),
            _ if pod.role == Role::Daemon => self.weak_controller(pod),
            SafeToEvict::OnCompletion => Some(Blocker::UntilCompletion),
            SafeToEvict::Yes => self
                .weak_controller(pod)
                .or_else(|| pod.shape.unmodelled.map(Blocker::Unmodelled))
                .or_else(|| budgets.exhausted_for(pod)),
            SafeToEvict::Unset => self
                .weak_controller(pod)
                .or_else(|| pod.shape.unmodelled.map(Blocker::Unmodelled))
                .or_else(|| self.unowned(pod))
                .or_else(|| self.system_pod(pod, budgets))
                .or_else(|| self.local_storage(pod))
                .or_else(|| budgets.exhausted_for(pod)),
        }
    }

    /// Whether a pod must be evicted, and waited for, before its node goes.
    pub fn must_evict(&self, pod: &Pod) -> bool {
        !pod.is_fixture() && !pod.is_virtual() && !pod.is_long_terminating(self.now)
    }

    /// Whether a pod on a node that goes will need a seat elsewhere.
    pub fn needs_seat(&self, pod: &Pod) -> bool {
        // Other controllers have replaced a terminating pod already, and pools a stranded one.
        let replaced_later = || pod.owner.as_ref().is_some_and(|it| &*it.kind == "StatefulSet");
        !pod.is_fixture()
            && !self.is_expendable(pod)
            && !pod.is_long_terminating(self.now)
            && !self.cluster.is_stranded(pod)
            && (pod.deleted.is_none() || replaced_later())
    }

    /// When the verdict on a pod changes by time alone.
    pub(crate) fn changes_at(&self, pod: &Pod) -> Option<Time> {
        let system_timeout = self.rules.system_pod_timeout.filter(|_| is_system(pod));
        let moments = [pod.given_up_at(), system_timeout.map(|timeout| pod.created + timeout)];
        moments.into_iter().flatten().filter(|at| *at > self.now).min()
    }

    fn is_expendable(&self, pod: &Pod) -> bool {
        pod.shape.priority < self.expendable_below && pod.role != Role::Spare
    }

    /// A built-in controller that is gone or too small.
    fn weak_controller(&self, pod: &Pod) -> Option<Blocker> {
        let owner = pod.owner.as_ref().filter(|_| self.rules.keep_custom_controllers)?;
        let kind = Kind::of_owner(owner).filter(|kind| self.visible_kinds.contains(kind))?;
        let key = Key::new(pod.namespace.clone(), owner.name.clone());
        let Some(workload) = self.cluster.workload(kind, &key) else {
            return Some(Blocker::MissingController(owner.kind.clone(), owner.name.clone()));
        };
        let is_replicated = matches!(kind, Kind::ReplicaSet | Kind::ReplicationController);
        let least = self.rules.min_replicas;
        (is_replicated && workload.replicas < least).then_some(Blocker::FewReplicas(least))
    }

    fn unowned(&self, pod: &Pod) -> Option<Blocker> {
        let Some(owner) = &pod.owner else { return Some(Blocker::Unowned) };
        // Cluster Autoscaler goes by the kind's name alone, whatever its API group.
        let is_known = ["ReplicaSet", "ReplicationController", "StatefulSet", "Job"];
        (self.rules.keep_custom_controllers && !is_known.contains(&&*owner.kind))
            .then(|| Blocker::CustomController(owner.kind.clone()))
    }

    fn system_pod(&self, pod: &Pod, budgets: &Budgets<'_>) -> Option<Blocker> {
        let timeout = self.rules.system_pod_timeout;
        let timed_out = timeout.is_some_and(|timeout| pod.created + timeout <= self.now);
        (self.rules.keep_system_pods && is_system(pod) && !timed_out && !budgets.cover(pod))
            .then_some(Blocker::SystemPod)
    }

    fn local_storage(&self, pod: &Pod) -> Option<Blocker> {
        pod.local_volume
            .clone()
            .filter(|_| self.rules.keep_local_storage)
            .map(Blocker::LocalStorage)
    }
}

fn is_system(pod: &Pod) -> bool {
    &*pod.namespace == SYSTEM_NAMESPACE
}
