//! One order, from the intent to the listing of its last machine.

use std::collections::VecDeque;

use bellows_model::Time;

use super::Slot;
use crate::notice::{Purpose, Resize};
use crate::timing::Retry;

#[derive(Debug)]
pub(crate) struct Order {
    pub(crate) id: u64,
    pub(crate) state: OrderState,
    pub(crate) placed_at: Time,
    /// Its machines that the cloud does not list yet.
    pub(crate) unlisted: VecDeque<Slot>,
    pub(crate) retry: Retry,
    /// What to say once the cloud has taken it; `None` for an earlier leader's.
    pub(crate) account: Option<(Resize, Purpose)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OrderState {
    /// Decided, and not stored yet.
    Intended,
    /// Being stored.
    Saving,
    /// Stored, and certainly not with the cloud.
    Unsent,
    /// With the cloud, which has not answered.
    Sent,
    /// Accepted, or of doubtful outcome. It is never sent again.
    Answered,
}

impl Order {
    pub(crate) fn new(id: u64, slots: Vec<Slot>, now: Time, account: (Resize, Purpose)) -> Self {
        Self {
            state: OrderState::Intended,
            account: Some(account),
            ..Self::inherited(id, slots, now)
        }
    }

    pub(crate) fn inherited(id: u64, slots: Vec<Slot>, placed_at: Time) -> Self {
        let (state, retry) = (OrderState::Answered, Retry::default());
        Self { id, state, placed_at, unlisted: slots.into(), retry, account: None }
    }

    /// Whether the cloud may have it.
    pub(crate) fn was_sent(&self) -> bool {
        matches!(self.state, OrderState::Sent | OrderState::Answered)
    }

    pub(crate) fn is_over(&self) -> bool {
        self.unlisted.is_empty() && self.state != OrderState::Sent
    }
}
