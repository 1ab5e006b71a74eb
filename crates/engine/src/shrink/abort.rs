//! Why a removal starts, and why one is undone.

use std::fmt;
use std::time::Duration;

use bellows_model::{Human, Key, Name};
use bellows_nodes::{Keep, Utilization};

use crate::Loss;

/// Why a node is removed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cause {
    Unneeded(Utilization, Duration),
    Unready(Duration),
    Consolidated,
    /// An earlier attempt passed the point of no return.
    Committed,
    /// An earlier attempt did not, and left only its taint to lift.
    Abandoned,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unneeded(Utilization { resource, share, .. }, waited) => write!(
                f,
                "{:.0}% of its {resource} is requested, and it has been unneeded for {}",
                share * 100.0,
                Human(*waited)
            ),
            Self::Unready(waited) => {
                write!(f, "it is unready, and has been unneeded for {}", Human(*waited))
            }
            Self::Consolidated => write!(f, "its pods have cheaper room elsewhere"),
            Self::Committed => write!(f, "its removal was committed and not finished"),
            Self::Abandoned => write!(f, "its removal was begun and not finished"),
        }
    }
}

/// Why a removal does not go on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Abort {
    Keep(Keep),
    /// A pod landed after the node was chosen.
    NewPod(Key),
    Lost(Loss),
    NotEvicted(Key, String),
    StillRunning(Key),
    StillAttached(Name),
    /// Somebody lifted the taint or replaced the node.
    Unmarked,
    Unsure,
    Api(String),
    CloudRefused(String),
    ReplacementLate,
    MovedPodsUnready,
    Shutdown,
}

impl Abort {
    /// Whether something went wrong, as opposed to the node being needed after all.
    pub(super) fn is_failure(&self) -> bool {
        matches!(
            self,
            Self::NotEvicted(..)
                | Self::StillRunning(_)
                | Self::StillAttached(_)
                | Self::Lost(Loss::Failed(_))
                | Self::Api(_)
                | Self::CloudRefused(_)
        )
    }
}

impl fmt::Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keep(keep) => write!(f, "it {keep}"),
            Self::NewPod(pod) => write!(f, "{pod} has landed on it"),
            Self::Lost(Loss::Claimed { sandbox, claim }) => {
                write!(f, "the claim {claim} holds the sandbox {sandbox} on it")
            }
            Self::Lost(Loss::Failed(error)) => {
                write!(f, "its sandboxes could not be closed to claims: {error}")
            }
            Self::NotEvicted(pod, error) => write!(f, "{pod} could not be evicted: {error}"),
            Self::StillRunning(pod) => write!(f, "{pod} did not end within its grace period"),
            Self::StillAttached(volume) => {
                write!(f, "{volume} is still attached; see --volume-detach-timeout")
            }
            Self::Unmarked => write!(f, "its taint was lifted by somebody else"),
            Self::Unsure => write!(f, "the cluster or the cloud cannot be seen well enough"),
            Self::Api(error) => write!(f, "a call to the API server failed: {error}"),
            Self::CloudRefused(error) => write!(f, "the cloud refused to delete it: {error}"),
            Self::ReplacementLate => write!(f, "the replacement did not become ready in time"),
            Self::MovedPodsUnready => write!(f, "the pods that were moved before are not Ready"),
            Self::Shutdown => write!(f, "Bellows is shutting down"),
        }
    }
}
