//! The provider trait and its implementations.
//!
//! ```text
//! --cloud-provider, --cloud-config --> connect --> Provider --signed HTTP--> the cloud
//!                                                     '--> Listing, Blueprint or CloudError
//! ```

mod baidu;
mod clusterapi;
mod config_file;
mod grpc;
mod json;
mod provider;
mod setup;
mod shortfall;

pub use clusterapi::Management;
pub use provider::{CloudError, Provider};
pub use setup::{PROVIDERS, Setup, SetupError, connect};
