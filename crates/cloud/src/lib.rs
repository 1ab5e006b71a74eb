//! The provider trait and its implementations.
//!
//! ```text
//! --cloud-provider, --cloud-config --> connect --> Provider --signed HTTP--> the cloud
//!                                                     '--> Listing, Blueprint or CloudError
//! ```

mod baidu;
mod clusterapi;
mod config_file;
mod error;
mod grpc;
mod json;
mod provider;
mod setup;
mod shortfall;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::CloudError;
pub use provider::Provider;
pub use setup::{ClusterClient, PROVIDERS, Setup, SetupError, connect};

/// Every mutex here guards plain values, which a panic elsewhere cannot leave half written.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
