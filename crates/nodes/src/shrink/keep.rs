//! Why a node stays.

use std::fmt;

use bellows_model::Key;

use super::{Blocker, Utilization};
use crate::Limit;

/// Why a managed node is not unneeded.
#[derive(Clone, Debug, PartialEq)]
pub enum Keep {
    /// It is annotated `scale-down-disabled`.
    Disabled,
    /// Its cloud will not delete it.
    Protected,
    /// Its group is paused.
    Paused,
    /// It is new and not ready yet.
    Starting,
    /// It is unready, and `--scale-down-unready-enabled` is off.
    Unready,
    /// An attempt to remove it was undone a short while ago.
    Resting,
    /// It is too full.
    Busy(Utilization),
    /// A minimum would be passed.
    Limit(Limit),
    /// A pod keeps it.
    Blocked(Key, Blocker),
    /// This pod fits on no other node.
    NoPlace(Key),
}

impl Keep {
    /// The value of the `reason` label in metrics, spelled as Cluster Autoscaler's constants are.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Disabled => "ScaleDownDisabledAnnotation",
            Self::Protected => "ProtectedByCloud",
            Self::Paused => "Paused",
            Self::Starting => "NotStarted",
            Self::Unready => "ScaleDownUnreadyDisabled",
            Self::Resting => "RecentlyUnremovable",
            Self::Busy(_) => "NotUnderutilized",
            Self::Limit(Limit::GroupMin(_)) => "NodeGroupMinSizeReached",
            Self::Limit(_) => "MinimalResourceLimitExceeded",
            Self::Blocked(..) => "BlockedByPod",
            Self::NoPlace(_) => "NoPlaceToMovePods",
        }
    }
}

/// Reads on from the node's name.
impl fmt::Display for Keep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Disabled => write!(f, "is annotated scale-down-disabled"),
            Self::Protected => write!(f, "is protected from scale-down by its cloud"),
            Self::Paused => write!(f, "is in a paused group"),
            Self::Starting => write!(f, "is still starting"),
            Self::Unready => write!(f, "is unready, and --scale-down-unready-enabled is off"),
            Self::Resting => write!(f, "rests after a removal that was undone"),
            Self::Busy(Utilization { resource, share, threshold }) => write!(
                f,
                "has {:.0}% of its {resource} requested, above the threshold of {:.0}%",
                share * 100.0,
                threshold * 100.0
            ),
            Self::Limit(limit) => write!(f, "stays, since removing it {limit}"),
            Self::Blocked(pod, blocker) => write!(f, "runs {pod}, which {blocker}"),
            Self::NoPlace(pod) => write!(f, "is needed for {pod}, which fits on no other node"),
        }
    }
}
