//! Taints, and the tolerations that let a pod past them.

use std::fmt;

use crate::Name;

/// What a taint does to pods that do not tolerate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TaintEffect {
    /// Keeps new pods off.
    NoSchedule,
    /// Only lowers the node's score.
    PreferNoSchedule,
    /// Keeps new pods off and evicts running ones.
    NoExecute,
}

impl TaintEffect {
    /// The effect that Kubernetes calls by this name.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "NoSchedule" => Some(Self::NoSchedule),
            "PreferNoSchedule" => Some(Self::PreferNoSchedule),
            "NoExecute" => Some(Self::NoExecute),
            _ => None,
        }
    }

    /// An unknown effect repels, so that no plan counts on room that pods may not get.
    pub fn named_or_repelling(name: &str) -> Self {
        Self::named(name).unwrap_or(Self::NoSchedule)
    }
}

/// A mark on a node that repels pods.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Taint {
    /// The key.
    pub key: Name,
    /// The value, which may be empty.
    pub value: Name,
    /// The effect.
    pub effect: TaintEffect,
}

impl Taint {
    /// A `NoSchedule` taint without a value.
    pub fn no_schedule(key: &str) -> Self {
        Self { key: key.into(), value: Name::default(), effect: TaintEffect::NoSchedule }
    }

    /// Whether it keeps off a pod with these tolerations.
    pub fn repels(&self, tolerations: &[Toleration]) -> bool {
        self.effect != TaintEffect::PreferNoSchedule
            && !tolerations.iter().any(|toleration| toleration.tolerates(self))
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{:?}", self.key, self.value, self.effect)
    }
}

/// A pod's permission to ignore some taints. `None` is a wildcard in each field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Toleration {
    /// The taint's key.
    pub key: Option<Name>,
    /// The taint's value: `None` for the operator `Exists`, and possibly empty for `Equal`.
    pub value: Option<Name>,
    /// The taint's effect.
    pub effect: Option<TaintEffect>,
}

impl Toleration {
    fn tolerates(&self, taint: &Taint) -> bool {
        self.effect.is_none_or(|effect| effect == taint.effect)
            && self.key.as_ref().is_none_or(|key| *key == taint.key)
            && self.value.as_ref().is_none_or(|value| *value == taint.value)
    }
}
