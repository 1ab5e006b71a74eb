//! Plans, add-on templates and credentials to an application's manifests.
//!
//! ```text
//! BkApp --+--latest(Catalog)--> Sources: its copies of plans and templates --+
//!         +--provision(Catalog, Vault)--> Credentials -----------------------+--render--> objects
//!
//! plain workload --extend(Catalog)--> the same workload, sized and extended
//! ```
//!
//! `bellows render` calls these directly. The operator puts a rollout between `latest` and
//! `render`, and compares the objects with those that exist.

mod annotations;
mod bulk;
mod catalog;
mod check;
mod credentials;
mod digest;
mod environment;
pub mod keys;
mod legacy;
mod links;
mod merge;
pub mod operator;
mod origin;
mod part;
mod plain;
mod problem;
mod render;
mod settings;
mod size;
mod sizing;

pub use catalog::{Catalog, latest};
pub use credentials::{Binding, Credentials, Holder, Instance, Secret, Vault, provision};
pub use legacy::from_v1alpha1;
pub use origin::Origin;
pub use plain::{extend, names_plan_or_add_ons};
pub use problem::{Problem, Reason, Subject};
pub use render::{Rendered, ignored, render};
pub use settings::Settings;
pub use size::Size;
