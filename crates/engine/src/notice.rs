//! What the engine tells people, as typed values with their numbers.

mod purpose;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bellows_model::{Human, Key, Name, Node, Pod, counted};
use bellows_nodes::{Blocker, Misfit, Unplaced};

use crate::shrink::{Abort, Cause};
pub(crate) use purpose::{Ahead, Purpose};

/// Whom a notice is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// A pod, with its UID.
    Pod(Key, Name),
    /// A node, with its UID.
    Node(Name, Name),
    /// The autoscaler as a whole: the status ConfigMap.
    Autoscaler,
    /// The priority ConfigMap.
    Priorities,
}

impl From<&Pod> for Subject {
    fn from(pod: &Pod) -> Self {
        Self::Pod(pod.key(), pod.uid.clone())
    }
}

impl From<&Node> for Subject {
    fn from(node: &Node) -> Self {
        Self::Node(node.name.clone(), node.uid.clone())
    }
}

/// Something that users should know, for events and logs. `Display` gives the message.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    /// Whom it is about.
    pub subject: Subject,
    pub(crate) news: News,
}

/// A change in a group's size.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Resize {
    pub(crate) group: Name,
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) max: u32,
}

/// What a consolidation comes to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Saving {
    pub(crate) nodes: Vec<Name>,
    pub(crate) replacements: Vec<Name>,
    pub(crate) before: f64,
    pub(crate) after: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum News {
    Triggered(Resize),
    NotTriggered(Arc<Unplaced>),
    SchedulerDisagrees { node: Name, waited: Duration },
    BoughtInVain { node: Name, group: Name, misfit: Misfit },
    Ordered { resize: Resize, purpose: Purpose },
    OrderRefused { group: Name, error: String, pause: Duration },
    OrderDoubtful { group: Name, count: u32, error: String, patience: Duration },
    NotDelivered { group: Name, count: u32, cause: String, pause: Duration },
    TimedOut { group: Name, count: u32, waited: Duration },
    NotSaved(String),
    NotListed { group: Name, error: String },
    NotDiscovered(String),
    GroupFound { group: Name, min: u32, max: u32 },
    GroupWithdrawn(Name),
    NodeLimitReached(u32),
    Unhealthy { unready: u32, nodes: u32 },
    DeletingUnregistered { instance: Name, why: String },
    UnregisteredStays { instance: Name, why: String },
    Removing { node: Name, cause: Cause, empty: bool },
    Evicting { node: Name },
    NotEvicted(String),
    Removed { node: Name, empty: bool, price: f64 },
    RemovalUndone(Abort),
    RemovalStuck(String),
    KeepsNode { node: Name, blocker: Blocker },
    TaintLifted,
    DrainsInVain(u32),
    Consolidating(Saving),
    ConsolidationDropped { nodes: Vec<Name>, why: Abort },
    WouldOrder { resize: Resize, price: f64 },
    WouldRemove { node: Name, cause: Cause, price: f64 },
    WouldConsolidate(Saving),
    PrioritiesInvalid(String),
    GroupUnranked(Name),
    NoGroupRanked,
}

impl Notice {
    /// The reason of its Kubernetes event, such as `TriggeredScaleUp`.
    pub fn reason(&self) -> &'static str {
        self.news.classify().0
    }

    /// The nodes that it is about, whatever its subject is.
    pub fn nodes(&self) -> &[Name] {
        match (&self.news, &self.subject) {
            (
                News::Removing { node, .. }
                | News::Removed { node, .. }
                | News::WouldRemove { node, .. },
                _,
            )
            | (_, Subject::Node(node, _)) => std::slice::from_ref(node),
            (News::Consolidating(saving) | News::WouldConsolidate(saving), _) => &saving.nodes,
            (News::ConsolidationDropped { nodes, .. }, _) => nodes,
            _ => &[],
        }
    }

    /// Whether it is a warning.
    pub fn is_warning(&self) -> bool {
        self.news.classify().1
    }
}

impl News {
    /// The event's reason, and whether it is a warning.
    fn classify(&self) -> (&'static str, bool) {
        match self {
            Self::Triggered(_) => ("TriggeredScaleUp", false),
            Self::NotTriggered(_) => ("NotTriggerScaleUp", false),
            Self::SchedulerDisagrees { .. } => ("SchedulerDisagrees", true),
            Self::BoughtInVain { .. } => ("ScaleUpDidNotHelp", true),
            Self::Ordered { .. } => ("ScaledUpGroup", false),
            Self::OrderRefused { .. } | Self::NotSaved(_) => ("FailedToScaleUpGroup", true),
            Self::OrderDoubtful { .. } => ("ScaleUpDoubtful", true),
            Self::NotDelivered { .. } => ("ScaleUpFailed", true),
            Self::TimedOut { .. } => ("ScaleUpTimedOut", true),
            Self::NotListed { .. } => ("FailedToReadGroup", true),
            Self::NotDiscovered(_) => ("FailedToDiscoverGroups", true),
            Self::GroupFound { .. } => ("GroupDiscovered", false),
            Self::GroupWithdrawn(_) => ("GroupWithdrawn", false),
            Self::NodeLimitReached(_) => ("MaxNodesTotalReached", true),
            Self::Unhealthy { .. } => ("ClusterUnhealthy", true),
            Self::DeletingUnregistered { .. } => ("DeleteUnregistered", false),
            Self::UnregisteredStays { .. } => ("DeleteUnregisteredFailed", true),
            Self::Removed { empty: true, .. } => ("ScaleDownEmpty", false),
            Self::Removing { .. } | Self::Evicting { .. } | Self::Removed { .. } => {
                ("ScaleDown", false)
            }
            Self::NotEvicted(_) | Self::RemovalUndone(_) | Self::RemovalStuck(_) => {
                ("ScaleDownFailed", true)
            }
            Self::DrainsInVain(_) => ("ScaleDownDidNotHelp", true),
            Self::KeepsNode { .. } => ("BlocksScaleDown", false),
            Self::TaintLifted => ("ClusterAutoscalerCleanup", false),
            Self::Consolidating(_) => ("Consolidating", false),
            Self::ConsolidationDropped { .. } => ("ConsolidationDropped", true),
            Self::WouldOrder { .. } | Self::WouldRemove { .. } | Self::WouldConsolidate(_) => {
                ("DryRun", false)
            }
            Self::PrioritiesInvalid(_) => ("PriorityConfigMapInvalid", true),
            Self::GroupUnranked(_) => ("PriorityConfigMapNotMatchedGroup", true),
            Self::NoGroupRanked => ("PriorityConfigMapNoGroupMatched", true),
        }
    }
}

impl fmt::Display for Resize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}->{} (max: {})", self.group, self.from, self.to, self.max)
    }
}

impl fmt::Display for Saving {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.nodes.join(", "))?;
        match &self.replacements[..] {
            [] => write!(f, " into the other nodes")?,
            groups => write!(f, " into new machines of {}", groups.join(", "))?,
        }
        write!(f, ", which takes the hourly price from {:.3} to {:.3}", self.before, self.after)
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.news {
            News::Triggered(resize) => write!(f, "pod triggered scale-up: [{{{resize}}}]"),
            News::NotTriggered(why) => write!(f, "pod didn't trigger scale-up: {why}"),
            News::SchedulerDisagrees { node, waited } => write!(
                f,
                "the pod seems to fit {node}, yet the scheduler has left it waiting for {}, so no \
                 machine is bought for it; see the scheduler's own events",
                Human(*waited)
            ),
            News::BoughtInVain { node, group, misfit } => write!(
                f,
                "{node} was bought for this pod but {misfit}; {group} is not grown for such pods \
                 again for now"
            ),
            News::Ordered { resize, purpose } => write!(f, "Scale-up: group {resize} {purpose}"),
            News::OrderRefused { group, error, pause } => {
                write!(
                    f,
                    "Scale-up failed for group {group}: {error}; next try in {}",
                    Human(*pause)
                )
            }
            News::OrderDoubtful { group, count, error, patience } => write!(
                f,
                "an order of {count} from {group} may or may not have been taken ({error}); it \
                 counts as room until it is listed, for up to {}",
                Human(*patience)
            ),
            News::NotDelivered { group, count, cause, pause } => write!(
                f,
                "{} of {group} failed ({cause}); next try in {}",
                counted(count, "new machine"),
                Human(*pause)
            ),
            News::TimedOut { group, count, waited } => {
                let machines = counted(count, "machine");
                write!(f, "{machines} of {group} did not register within {}", Human(*waited))
            }
            News::NotSaved(error) => {
                write!(f, "nothing is ordered until the intent can be stored: {error}")
            }
            News::NotListed { group, error } => write!(f, "group {group} cannot be read: {error}"),
            News::NotDiscovered(error) => {
                write!(f, "groups cannot be discovered, so the known ones stay: {error}")
            }
            News::GroupFound { group, min, max } => {
                write!(f, "group {group} is scaled between {min} and {max} nodes")
            }
            News::GroupWithdrawn(group) => {
                write!(f, "group {group} is no longer offered, so its nodes are left alone")
            }
            News::NodeLimitReached(most) => write!(f, "Max total nodes in cluster reached: {most}"),
            News::Unhealthy { unready, nodes } => {
                write!(
                    f,
                    "Cluster is unhealthy: {unready} of {nodes} nodes are unready, so scaling stops"
                )
            }
            News::DeletingUnregistered { instance, why } => write!(f, "deleting {instance}: {why}"),
            News::UnregisteredStays { instance, why } => {
                write!(f, "{instance} has no Node and is not deleted: {why}")
            }
            News::Removing { node, cause, empty } => {
                let empty = if *empty { "empty " } else { "" };
                write!(f, "Scale-down: removing {empty}node {node}: {cause}")
            }
            News::Evicting { node } => write!(f, "deleting pod for node scale down of {node}"),
            News::NotEvicted(error) => write!(f, "failed to delete pod for ScaleDown: {error}"),
            News::Removed { node, empty, price } => {
                let (empty, how) = if *empty { ("empty ", "") } else { ("", " with drain") };
                write!(f, "Scale-down: {empty}node {node} removed{how}")?;
                write!(f, ", which saves {price:.3} an hour")
            }
            News::RemovalUndone(why) => write!(f, "the node is kept after all: {why}"),
            News::RemovalStuck(why) => {
                write!(f, "the node stays tainted, and its removal is tried again: {why}")
            }
            News::KeepsNode { node, blocker } => {
                write!(f, "{node} is little used but stays, as this pod {blocker}")
            }
            News::TaintLifted => write!(f, "lifting the taint of a removal that was not finished"),
            News::DrainsInVain(rounds) => write!(
                f,
                "{rounds} drains each led to a new purchase or were given up, since the scheduler \
                 placed pods otherwise than planned; only empty and unready nodes are removed \
                 until the demand changes, or for an hour if one was given up"
            ),
            News::Consolidating(saving) => write!(f, "consolidating {saving}"),
            News::ConsolidationDropped { nodes, why } => {
                write!(f, "not consolidating {} after all: {why}", nodes.join(", "))
            }
            News::WouldOrder { resize, price } => {
                write!(f, "would grow {resize}, for {price:.3} an hour")
            }
            News::WouldRemove { node, cause, price } => {
                write!(f, "would remove {node} and save {price:.3} an hour: {cause}")
            }
            News::WouldConsolidate(saving) => write!(f, "would consolidate {saving}"),
            News::PrioritiesInvalid(error) => write!(f, "{error}; all groups rank alike meanwhile"),
            News::GroupUnranked(group) => {
                write!(f, "no pattern matches the group {group}, so it is used last")
            }
            News::NoGroupRanked => write!(f, "no pattern matches any group, so all rank alike"),
        }
    }
}
