//! The custom resources, with no Kubernetes client.
//!
//! ```text
//! Rust types --serde-----> what controllers and commands read and write
//!            --schemars--> structural schemas --> CRDs
//! ```
//!
//! The comment on a field is its description in `kubectl explain`.

pub mod apps;
pub mod autoscaler;
mod common;
mod crd;
mod json;
pub mod osgym;
mod schema;

pub use common::{
    Condition, FreeForm, LabelSelector, Metadata, NameReference, Object, OwnerReference, Quantity,
    SelectorOperator, SelectorRequirement, Timestamp, Truth,
};
pub use crd::{Identity, crds};
pub use json::{normalized, normalized_fields};
