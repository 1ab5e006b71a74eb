//! The compact picture of a cluster that every decision reads.
//!
//! ```text
//! ingest --Object--> Cluster::apply --> shared labels and shapes, per-node totals, pod indexes
//! cloud  --Listing, Blueprint-------->  the groups that nodes come from
//! ```
//!
//! An object keeps only the fields that some decision needs, so two versions that differ in
//! nothing else compare equal and cause no work.

mod alarm;
mod buffer;
mod cluster;
mod discreet;
mod error;
mod forecast;
mod group;
mod interner;
pub mod keys;
mod labels;
mod member;
mod node;
mod object;
mod part;
mod placement;
mod pod;
mod pod_index;
mod quantity;
mod resources;
mod roster;
mod sandbox;
mod selector_index;
mod selector_text;
mod storage;
mod taint;
mod time;
mod words;
mod workload;

pub use alarm::{Alarm, Retry, earliest};
pub use buffer::{Buffer, BufferSource, PodTemplate};
pub use cluster::{Change, Cluster, NodeId, PodId};
pub use discreet::{clipped, discreet};
pub use error::Error;
pub use forecast::Forecast;
pub use group::{Blueprint, GroupOptions, GroupSpec, Instance, InstanceState, KnownGroup, Listing};
pub use labels::{Labels, Operator, Requirement, Selector};
pub use member::{Amounts, Member, Phase, Readiness, Requests, Usage};
pub use node::{Node, without_scheme};
pub use object::{Key, Kind, Namespace, Object};
pub use part::{Host, Part, Problem};
pub use placement::{HostPort, NodeSelector, NodeTerm, PodSelector, PodTerm, Spread};
pub use pod::{ClaimUse, Owner, Pod, Role, SafeToEvict, Shape, Unmodelled, Verdict};
pub use quantity::{Quantity, QuantityError};
pub use resources::{GIB, MIB, Resource, Resources};
pub use roster::Roster;
pub use selector_index::SelectorIndex;
pub use selector_text::SelectorError;
pub use storage::{AccessModes, Claim, CsiNode, CsiVolume, StorageClass, Volume};
pub use taint::{Taint, TaintEffect, Toleration};
pub use time::{DurationError, Human, Time, parse_duration};
pub use words::{counted, first_of, some_of};
pub use workload::{Budget, Quota, Workload};

/// A string that is cheap to copy and to share.
pub type Name = std::sync::Arc<str>;
