//! Turns watches into events and effects into calls. It decides nothing.
//!
//! ```text
//! API server --watch--> Event --> driver: the engine, --Effect--> calls --> API server, cloud
//!                         ^       on its own thread                 |
//!                         +---------------|------- answers ---------+
//!                                         +--Status, Notice--> report --> status, events,
//!                                                                         /metrics, /health-check
//! replicas: a task for each Autoscaler --Forecast--> the engine
//! pools: watches of their own --jobs--> sandboxes and claims; --Forecast--> the engine
//! apps: watches of their own --jobs--> Secrets, hooks and workloads
//! survey: one list of each kind, for `plan`, `explain` and `snapshot`
//! window: rows for the dashboard, read while somebody looks
//! lease --deadline--> the fence that every write and every order must pass
//! ```

mod api;
mod apps;
mod calls;
mod cleanup;
mod clock;
mod driver;
mod inbox;
mod kept;
mod lease;
mod options;
mod pauses;
mod pools;
mod priorities;
mod replicas;
mod report;
mod run;
mod shared;
mod store;
mod survey;
mod watch;
mod whereabouts;
mod window;

#[cfg(test)]
mod server_tests;

pub use api::client;
pub use bellows_model::Error;
pub use cleanup::cleanup;
pub use kept::Kept;
pub use options::{Connection, Controllers, Election, Options};
pub use pauses::{pause, resume};
pub use report::{Decision, GroupRecord, Publication, REPORT_KEY};
pub use run::run;
pub use survey::{Extras, Gaps, Survey, Take, kind_name};
pub use whereabouts::{homes, is_home, published_groups};
pub use window::Window;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Runs the work for one object or namespace. A panic in it is logged, and ends nothing else.
fn guarded<T>(what: impl Display, work: impl FnOnce() -> T) -> Option<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work));
    outcome.inspect_err(|_| tracing::error!("{what} crashed; please report this log")).ok()
}

/// Every mutex here guards plain values, which a panic elsewhere cannot leave half written.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
