//! The state that must outlive the process: orders that the cloud does not list yet.

use std::collections::BTreeSet;

use bellows_model::{Name, Time, counted, without_scheme};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stored {
    /// Pods created until then have machines on their way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) covered_until: Option<Time>,
    #[serde(default)]
    pub(crate) groups: Vec<StoredGroup>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StoredGroup {
    pub(crate) id: Name,
    pub(crate) orders: Vec<StoredOrder>,
    /// The [`fingerprint`] of each machine that was listed. Any other belongs to the orders.
    pub(crate) listed: BTreeSet<u32>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StoredOrder {
    pub(crate) unlisted: u16,
    pub(crate) placed_at: Time,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    state: T,
}

/// The stored state cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum StateError {
    /// It is not what any release writes.
    #[error(
        "the stored state is damaged ({0}); it lists machines on order, so wait until none is \
         being made, and then run bellows cleanup"
    )]
    Damaged(#[from] serde_json::Error),
    /// A later release wrote it.
    #[error(
        "the stored state has format {0}, and this release reads only format {VERSION}; run the \
         later release until no machine is on order, or run bellows cleanup"
    )]
    TooNew(u32),
}

impl Stored {
    pub(crate) fn read(text: &str) -> Result<Self, StateError> {
        #[derive(Deserialize)]
        struct Anything {}
        match serde_json::from_str::<Versioned<Anything>>(text)?.version {
            VERSION => Ok(serde_json::from_str::<Versioned<Self>>(text)?.state),
            other => Err(StateError::TooNew(other)),
        }
    }

    /// `None` if there is nothing to keep.
    pub(crate) fn write(&self) -> Option<String> {
        let text = serde_json::to_string(&Versioned { version: VERSION, state: self });
        text.ok().filter(|_| *self != Self::default())
    }
}

/// The orders in a stored state, for people.
pub fn describe_stored(text: &str) -> Result<Vec<String>, StateError> {
    let mut lines = Vec::new();
    for group in Stored::read(text)?.groups {
        for StoredOrder { unlisted, placed_at } in group.orders {
            let (group, at) = (&group.id, placed_at.timestamp());
            let machines = counted(unlisted, "machine");
            lines.push(format!("{machines} of {group}, ordered at {at:.0}, may still arrive"));
        }
    }
    Ok(lines)
}

/// 32-bit FNV-1a, which is part of the format. Whole ids of a large group would not fit a ConfigMap.
pub(crate) fn fingerprint(id: &str) -> u32 {
    let bytes = without_scheme(id).bytes();
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT_1: &str = include_str!("../../../fixtures/0.1/state.json");

    #[test]
    fn format_1_reads_and_writes_unchanged() {
        let stored = Stored::read(FORMAT_1).unwrap();
        assert_eq!(stored.groups[0].listed, BTreeSet::from([fingerprint("a")]));
        assert_eq!(stored.write().as_deref(), Some(FORMAT_1.trim_end()));
    }

    #[test]
    fn a_later_format_and_damage_are_told_apart() {
        assert!(matches!(Stored::read(r#"{"version":2,"groups":7}"#), Err(StateError::TooNew(2))));
        assert!(matches!(Stored::read("{"), Err(StateError::Damaged(_))));
    }
}
