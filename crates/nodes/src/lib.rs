//! What fits where, and which machines to add, remove or replace.
//!
//! ```text
//! Scene --> seating --> sim: the scheduler's filters over an undo log
//!                        |--> scale_up:    first fit, then mix or expanders --> Plan
//!                        |--> scale_down:  drain rules, then empty each node --> Survey
//!                        '--> consolidate: empty some nodes, buy for the rest --> Swap
//! ```
//!
//! Every function is pure: the same scene gives the same answer, with a reason for each refusal.

mod daemons;
#[cfg(any(test, feature = "fixtures"))]
pub mod fixtures;
mod grow;
mod misfit;
pub mod mix;
mod price;
mod priorities;
#[cfg(test)]
mod properties;
mod readiness;
mod rules;
mod scene;
mod scheduler;
mod seating;
mod shrink;
mod sim;
mod template;
mod totals;

pub use daemons::Daemon;
pub use grow::{Obstacle, Plan, Policy, Refusal, Unplaced, scale_up, top_up};
pub use misfit::{ClaimTrouble, Misfit};
pub use price::default_price;
pub use priorities::{Priorities, PrioritiesError};
pub use readiness::Lack;
pub use rules::{
    Balancing, Bounds, DrainRules, Expander, GrowRules, Limits, NodeRules, ShrinkRules,
};
pub use scene::{Entitlement, Group, Hold, NodeState, Scene, Seat, Standing, Want};
pub use scheduler::schedule;
pub use shrink::{
    Blocker, Budgets, Consolidating, Judge, Keep, Search, Shrinking, Survey, Swap, Unneeded,
    Utilization, consolidate, scale_down,
};
pub use sim::verdicts;
pub use template::Template;
pub use totals::Limit;
