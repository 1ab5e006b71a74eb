//! The provider trait and its implementations.
//!
//! ```text
//! --cloud-provider, --cloud-config --> connect --> Provider --signed HTTP--> the cloud
//!                                                     '--> Listing, Blueprint or CloudError
//! ```

mod baidu;
mod config_file;
mod json;
mod provider;
mod setup;
mod shortfall;

pub use provider::{CloudError, Provider};
pub use setup::{PROVIDERS, Setup, SetupError, connect};
