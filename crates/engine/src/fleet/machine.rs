//! One listed machine.

use bellows_model::{InstanceState, Time};

use super::Slot;
use crate::timing::Retry;

#[derive(Debug)]
pub(crate) struct Machine {
    pub(crate) slot: Slot,
    pub(crate) state: InstanceState,
    /// Whether it came from one of Bellows's orders.
    pub(crate) ordered: bool,
    pub(crate) life: Life,
    /// When it was ordered, until its boot has been timed.
    pub(crate) booting_since: Option<Time>,
    /// Since when listings have left it out.
    pub(crate) missing_since: Option<Time>,
    pub(crate) release: Release,
    pub(crate) release_retry: Retry,
    /// Whether its removal was counted and announced.
    pub(crate) was_removed: bool,
    /// Whether it was said why it is kept without a Node.
    pub(crate) explained: bool,
    /// Whether some pod that it was bought for could not use it.
    pub(crate) proved_useless: bool,
}

/// How far a machine has come with its Node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    /// It has had none yet, and has been waited for since then.
    Awaited(Time),
    /// It has one, which has not been ready for long yet.
    Registered,
    /// It has one that has been ready, or should have been: trouble is no longer a part of starting.
    Started,
    /// It has had none since then.
    Orphaned(Time),
    /// It has had none for too long.
    Overdue,
}

/// How far its deletion has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Release {
    None,
    Asked,
    /// A call failed, and may have been carried out.
    Doubtful,
    Accepted,
}

impl Machine {
    pub(crate) fn new(slot: Slot, awaited_since: Time, ordered: bool) -> Self {
        Self {
            slot,
            state: InstanceState::Creating,
            ordered,
            life: Life::Awaited(awaited_since),
            booting_since: ordered.then_some(awaited_since),
            missing_since: None,
            release: Release::None,
            release_retry: Retry::default(),
            was_removed: false,
            explained: false,
            proved_useless: false,
        }
    }

    pub(crate) fn is_awaited(&self) -> bool {
        matches!(self.life, Life::Awaited(_)) && !self.is_going()
    }

    pub(crate) fn is_going(&self) -> bool {
        self.state == InstanceState::Deleting || self.release == Release::Accepted
    }

    /// Whether it failed before it ever had a Node.
    pub(crate) fn is_stillborn(&self) -> bool {
        matches!(self.state, InstanceState::Failed(_)) && matches!(self.life, Life::Awaited(_))
    }

    /// Whether it is room that is on its way.
    pub(crate) fn is_upcoming(&self) -> bool {
        self.is_awaited() && !self.is_stillborn()
    }

    /// Whether it is a part of its group's size.
    pub(crate) fn counts(&self) -> bool {
        !self.is_going() && !self.is_stillborn()
    }

    pub(super) fn is_unaccounted_for(&self) -> bool {
        self.missing_since.is_some() && !self.is_going()
    }
}
