//! What machines are ordered for.

use std::fmt;

use bellows_model::Key;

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
    fn names(&self) -> String {
        let named: Vec<_> = self.targets.iter().take(MOST_NAMED).map(Key::to_string).collect();
        match self.targets.len() - named.len() {
            0 => named.join(", "),
            more => format!("{} and {more} more", named.join(", ")),
        }
    }

    fn as_climb(&self) -> String {
        format!("{} ahead of the climb of {}", Purpose::Pods(self.pods), self.names())
    }

    fn as_sandboxes(&self) -> String {
        let sandboxes = if self.pods == 1 { "sandbox" } else { "sandboxes" };
        let pools = if self.targets.len() == 1 { "pool" } else { "pools" };
        format!("for {} more {sandboxes} of {pools} {}", self.pods, self.names())
    }
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pods(1) => write!(f, "for 1 pod"),
            Self::Pods(count) => write!(f, "for {count} pods"),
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
