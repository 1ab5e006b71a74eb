//! Pool sizes, which sandbox serves which claim, and a sandbox's life.
//!
//! ```text
//! watches --Seen--> Pools: one Space for each namespace --plan--> Jobs --> the caller's writes
//!                      ^   (objects as watched, and a ledger of what is in flight)     |
//!                      '-------------------------- answer -----------------------------'
//! ```
//!
//! The objects come from watches alone and may be stale, so every write that matters is a
//! compare-and-swap, and an object that was written is left alone until the watch shows it again.

mod job;
mod ledger;
mod lifetime;
pub mod manifests;
mod names;
mod objects;
mod pools;
mod round;
mod size;
mod sizing;
mod space;
mod spares;
mod standing;
mod stillbirths;
mod why;

pub use job::{Failure, Job, Kind, Notice, Served, Step, Version};
pub use objects::Seen;
pub use pools::{Gauges, Hypervisor, Plan, Pools, Settings};
pub use sizing::{PlanSight, plan_of};
pub use why::Why;
