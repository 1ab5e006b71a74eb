//! The tolerations that a pod states, and those that Kubernetes adds when it makes one.

use bellows_model::{TaintEffect, Toleration, keys};

use crate::wire::{Text, wire_structs};

const NODE_LOST: [&str; 2] = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];
const NODE_STRAINED: [&str; 4] = [
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/pid-pressure",
    keys::UNSCHEDULABLE,
];
const NO_NETWORK: &str = "node.kubernetes.io/network-unavailable";

wire_structs! {
    pub(super) struct WireToleration<'a> {
        key: Text<'a>,
        operator: Text<'a>,
        value: Text<'a>,
        effect: Text<'a>,
    }
}

impl WireToleration<'_> {
    pub fn is_understood(&self) -> bool {
        matches!(self.operator.as_str(), "" | "Equal" | "Exists")
            && (self.effect.is_empty() || TaintEffect::named(&self.effect).is_some())
    }

    /// `None` if it is not understood.
    pub fn toleration(&self) -> Option<Toleration> {
        self.is_understood().then(|| Toleration {
            key: self.key.non_empty(),
            value: (self.operator.as_str() != "Exists").then(|| self.value.name()),
            effect: TaintEffect::named(&self.effect),
        })
    }
}

fn of_any_value(key: &str, effect: TaintEffect) -> Toleration {
    Toleration { key: Some(key.into()), value: None, effect: Some(effect) }
}

/// Adds what the API server gives to every pod that has no say of its own on lost nodes.
pub(super) fn add_defaults(tolerations: &mut Vec<Toleration>) {
    for key in NODE_LOST {
        let stated = tolerations.iter().any(|toleration| {
            toleration.key.as_deref().is_none_or(|stated| stated == key)
                && toleration.effect.is_none_or(|effect| effect == TaintEffect::NoExecute)
        });
        if !stated {
            tolerations.push(of_any_value(key, TaintEffect::NoExecute));
        }
    }
}

/// Adds what the DaemonSet controller gives to its pods.
pub(super) fn add_for_daemon(tolerations: &mut Vec<Toleration>, host_network: bool) {
    let lost = NODE_LOST.map(|key| of_any_value(key, TaintEffect::NoExecute));
    let strained = NODE_STRAINED.into_iter().chain(host_network.then_some(NO_NETWORK));
    let strained = strained.map(|key| of_any_value(key, TaintEffect::NoSchedule));
    for toleration in lost.into_iter().chain(strained) {
        if !tolerations.contains(&toleration) {
            tolerations.push(toleration);
        }
    }
}
