//! Everything that unfolds over time, as pure state machines.
//!
//! ```text
//! Event --step--> watch:   the cluster and how well it is seen --+
//!                 upkeep:  listings, orders, failed machines ----+--> census --> outlook
//!                                                                                  |
//! Effect <------- grow:    demand --> plan --> orders, bookings, hints <-----------+
//!                 shrink:  survey --> timers --> removals, consolidation <---------'
//! ```
//!
//! Events only update state and say what is due. Decisions are made when the caller runs the task
//! that [`Engine::next_task`] names, so a burst of events costs one plan. Time is an argument, and
//! the same events give the same effects.

mod census;
mod effect;
mod engine;
mod event;
mod fleet;
mod grow;
mod insight;
mod notice;
mod offline;
mod outbox;
mod outlook;
mod pause;
mod rehearsal;
mod report;
mod settings;
mod shrink;
mod sight;
mod status;
mod stored;
mod timing;
mod upkeep;
mod watch;
mod window;

pub use bellows_model::GroupSpec;
pub use effect::{BufferStatus, Effect, NodeEdit};
pub use engine::Engine;
pub use event::{Event, Eviction, Inspection, Loss, Outcome, Sight, Task};
pub use insight::{Explanation, Fill, GroupView, NodeView, Overview, WaitingPod};
pub use notice::{Notice, Subject};
pub use pause::Pause;
pub use rehearsal::{Addition, Cost, Proposal, Removal, Replacement, Unplaceable};
pub use settings::{
    Consolidation, DisruptionBudget, RemovalSettings, ScaleDown, ScaleUp, Settings, Upkeep,
};
pub use status::{Activity, Counter, GpuKind, GroupStatus, NodeCounts, Status};
pub use stored::{StateError, describe_stored};
pub use window::{Window, WindowError};
