//! What machines are ordered for.

use std::fmt;

use bellows_model::{Key, counted, first_of};

/// How many workloads or pools an order's message names.
const MOST_NAMED: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Pods(usize),
    /// Pods that workloads and pools are yet to be given, beside any that have been asked for.
    Forecast {
        present: usize,
        climbs: Ahead,
        pools: Ahead,
    },
    Minimum,
    Replacement,
}

/// Pods that do not exist yet, and whose they will be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ahead {
    pub(crate) pods: usize,
    pub(crate) targets: Vec<Key>,
}

impl Ahead {
    fn as_climb(&self) -> String {
        let names = first_of(MOST_NAMED, &self.targets);
        format!("{} ahead of the climb of {names}", Purpose::Pods(self.pods))
    }

    fn as_sandboxes(&self) -> String {
        let sandboxes = counted(self.pods, "more sandbox");
        let pools = if self.targets.len() == 1 { "pool" } else { "pools" };
        format!("for {sandboxes} of {pools} {}", first_of(MOST_NAMED, &self.targets))
    }
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pods(count) => write!(f, "for {}", counted(count, "pod")),
            Self::Forecast { present, climbs, pools } => {
                let parts = [
                    (*present > 0).then(|| Self::Pods(*present).to_string()),
                    (climbs.pods > 0).then(|| climbs.as_climb()),
                    (pools.pods > 0).then(|| pools.as_sandboxes()),
                ];
                write!(f, "{}", parts.into_iter().flatten().collect::<Vec<_>>().join(", and "))
            }
            Self::Minimum => write!(f, "to reach its minimum"),
            Self::Replacement => write!(f, "to replace dearer nodes"),
        }
    }
}
