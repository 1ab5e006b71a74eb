//! Pods.

mod bounds;
mod member;
mod placement;
mod ports;
mod requests;
mod template;
#[cfg(test)]
mod tests;
mod tolerations;
mod volumes;

use std::sync::Arc;

use bellows_model::{
    Key, Kind, Object, Owner, Pod, Resource, Role, SafeToEvict, Shape, Unmodelled, Verdict, keys,
    parse_duration,
};
use serde::de::IgnoredAny;

use crate::Wire;
use crate::caution::places_if_unsure;
use crate::metadata::{Conditions, Metadata};
use crate::selector::equalities;
use crate::wire::{Amounts, Count, List, Nullable, Strings, Text, wire_structs};
use bounds::Bounded;
pub use member::read_member;
use placement::Subject;
pub(crate) use template::Template;

const MIRROR: &str = "kubernetes.io/config.mirror";
const DEFAULT_GRACE_SECONDS: u32 = 30;

wire_structs! {
    pub(crate) struct WirePod<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<Bounded<'a>>,
        status: Nullable<Status<'a>>,
    }

    struct Spec<'a> {
        containers: List<Container<'a>>,
        init_containers: List<Container<'a>>,
        resources: Nullable<requests::Requirements<'a>>,
        overhead: Amounts<'a>,
        resource_claims: List<IgnoredAny>,
        volumes: List<volumes::Volume<'a>>,
        host_network: Nullable<bool>,
        node_name: Text<'a>,
        node_selector: Strings<'a>,
        affinity: Nullable<placement::Affinity<'a>>,
        topology_spread_constraints: List<placement::WireSpread<'a>>,
        tolerations: List<tolerations::WireToleration<'a>>,
        priority: Nullable<i32>,
        priority_class_name: Text<'a>,
        preemption_policy: Text<'a>,
        scheduler_name: Text<'a>,
        scheduling_gates: List<IgnoredAny>,
        termination_grace_period_seconds: Option<Count>,
        #[serde(skip)]
        is_enormous: bool,
        /// Whether what was cut bears on which other pods fit beside it.
        #[serde(skip)]
        hides_its_hold: bool,
    }

    struct Container<'a> {
        name: Text<'a>,
        resources: Nullable<requests::Requirements<'a>>,
        ports: List<ports::Port<'a>>,
        restart_policy: Text<'a>,
    }

    struct Status<'a> {
        phase: Text<'a>,
        start_time: Text<'a>,
        conditions: Conditions<'a>,
        nominated_node_name: Text<'a>,
        /// Where Kubernetes before 1.33 reports on a resize.
        resize: Text<'a>,
        container_statuses: List<requests::ContainerStatus<'a>>,
        init_container_statuses: List<requests::ContainerStatus<'a>>,
    }
}

impl<'a> Wire<'a> for WirePod<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        let Self { metadata, spec, status } = self;
        if matches!(status.phase.as_str(), "Succeeded" | "Failed") {
            return None;
        }
        let is_stored = !metadata.uid.is_empty();
        let subject = Subject { namespace: &key.namespace, labels: &metadata.labels, is_stored };
        let mut shape = spec.shape(subject, &status);
        let owner = metadata.controller();
        let role = role(&metadata.annotations, owner.as_ref());
        if role == Role::Daemon {
            shape.node_affinity = shape.node_affinity.and_then(placement::unpinned);
        }
        if spec.hides_its_hold && !spec.node_name.is_empty() {
            shape.requests.set(&Resource::Pods, places_if_unsure(role));
        }
        Some(Object::Pod(Pod {
            uid: metadata.uid.name(),
            claims: volumes::claims(&spec.volumes, &key.name).collect(),
            nominated_node: status.nominated_node_name.non_empty(),
            verdict: verdict(&spec, &status),
            ready: status.conditions.holds("Ready"),
            created: metadata.created(),
            deleted: metadata.deleted(),
            ..declared(key, &metadata.labels, &metadata.annotations, &spec, shape, owner)
        }))
    }
}

/// The part of a pod that a template determines too.
fn declared(
    key: Key,
    labels: &Strings<'_>,
    annotations: &Strings<'_>,
    spec: &Spec<'_>,
    shape: Shape,
    owner: Option<Owner>,
) -> Pod {
    let annotation = |key| annotations.get(key).map(Text::as_str);
    let grace = spec.termination_grace_period_seconds;
    Pod {
        namespace: key.namespace,
        name: key.name,
        labels: labels.labels(),
        shape: Arc::new(shape),
        role: role(annotations, owner.as_ref()),
        owner: owner.map(Arc::new),
        node: spec.node_name.non_empty(),
        hinted_node: annotations.get(keys::HINT).and_then(Text::non_empty),
        grace_seconds: grace.map_or(DEFAULT_GRACE_SECONDS, |seconds| seconds.0),
        safe_to_evict: match annotation(keys::SAFE_TO_EVICT) {
            Some("true") => SafeToEvict::Yes,
            Some("false") => SafeToEvict::No,
            Some("on-completion") => SafeToEvict::OnCompletion,
            _ => SafeToEvict::Unset,
        },
        local_volume: volumes::first_local(&spec.volumes, annotation(keys::SAFE_LOCAL_VOLUMES)),
        daemon_eviction: annotation(keys::ENABLE_DS_EVICTION).map(|value| value == "true"),
        scale_up_delay: annotation(keys::POD_SCALE_UP_DELAY)
            .and_then(|delay| parse_duration(delay).ok()),
        do_not_disrupt: annotations.is_true(keys::DO_NOT_DISRUPT),
        ..Pod::default()
    }
}

pub(crate) fn role(annotations: &Strings<'_>, owner: Option<&Owner>) -> Role {
    if annotations.has(MIRROR) {
        Role::Mirror
    } else if owner.is_some_and(|owner| &*owner.kind == "DaemonSet")
        || annotations.is_true(keys::DAEMONSET_POD)
    {
        Role::Daemon
    } else {
        Role::Work
    }
}

fn verdict(spec: &Spec<'_>, status: &Status<'_>) -> Verdict {
    let refused = status.conditions.find("PodScheduled").is_some_and(|condition| {
        condition.status.as_str() == "False" && condition.reason.as_str() == "Unschedulable"
    });
    if !spec.scheduling_gates.is_empty() {
        Verdict::Gated
    } else if refused && spec.node_name.is_empty() {
        Verdict::Unschedulable
    } else {
        Verdict::Untried
    }
}

impl Container<'_> {
    /// Whether, as an init container, it keeps running beside the others.
    fn is_sidecar(&self) -> bool {
        self.restart_policy.as_str() == "Always"
    }
}

impl Spec<'_> {
    fn shape(&self, subject: Subject<'_>, status: &Status<'_>) -> Shape {
        let spread = self.topology_spread_constraints.iter();
        Shape {
            requests: requests::of_pod(self, status),
            node_selector: equalities(&self.node_selector).into_iter().collect(),
            node_affinity: self.affinity.nodes(),
            tolerations: self.tolerations.iter().filter_map(|it| it.toleration()).collect(),
            host_ports: ports::on_host(self),
            affinity: self.affinity.pod_affinity.terms(subject),
            anti_affinity: self.affinity.pod_anti_affinity.terms(subject),
            spread: spread.filter_map(|constraint| constraint.if_hard(subject)).collect(),
            priority: *self.priority,
            never_preempts: self.preemption_policy.as_str() == "Never",
            scheduler: self.scheduler_name.non_empty().filter(|it| &**it != "default-scheduler"),
            unmodelled: self.unmodelled(),
        }
    }

    fn unmodelled(&self) -> Option<Unmodelled> {
        if self.is_enormous {
            Some(Unmodelled::Enormous)
        } else if !self.resource_claims.is_empty() {
            Some(Unmodelled::ResourceClaims)
        } else if self.volumes.iter().any(volumes::Volume::is_inline_disk) {
            Some(Unmodelled::InlineDisk)
        } else {
            (!self.is_understood()).then_some(Unmodelled::UnknownField)
        }
    }

    fn is_understood(&self) -> bool {
        let restarts_as_known = |container: &Container<'_>| {
            matches!(container.restart_policy.as_str(), "" | "Always" | "OnFailure" | "Never")
        };
        self.affinity.is_understood()
            && self.topology_spread_constraints.iter().all(placement::WireSpread::is_understood)
            && self.tolerations.iter().all(tolerations::WireToleration::is_understood)
            && self.init_containers.iter().all(restarts_as_known)
            && matches!(self.preemption_policy.as_str(), "" | "Never" | "PreemptLowerPriority")
    }
}
