//! The Fleet API, its service proxy and the dashboard. Any replica serves the API: all that lasts
//! is in Kubernetes.
//!
//! ```text
//! listen --> route --> keys: who calls? --> namespaces: is it theirs?
//!                                             +--> objects --> admission, limits --> API server
//!                                             +--> reads, user keys, signed URLs --> API server
//!                                             +--> proxy --> a claimed sandbox
//! ```

mod admission;
mod body;
mod cluster;
mod dashboard;
mod fleet;
#[cfg(test)]
mod frozen;
mod keys;
mod limits;
mod listen;
mod names;
mod namespaces;
mod oauth;
mod objects;
mod options;
mod proxy;
mod reads;
mod refusal;
mod route;
mod signed;
mod tls;
mod user_keys;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use admission::Privilege;
pub use bellows_model::Error;
pub use dashboard::DashboardOptions;
pub use keys::{Key, Keys, NewKey, Scoped};
pub use listen::Server;
pub use options::{Limits, Options};

/// Every mutex here guards plain values, which a panic elsewhere cannot leave half written.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
