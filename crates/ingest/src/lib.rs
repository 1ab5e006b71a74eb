//! Turns Kubernetes objects into the model.
//!
//! ```text
//! JSON --serde--> slim structs that borrow from the text --defaults, formulas--> model::Object
//! ```
//!
//! Each module declares only the fields that the model holds; everything else is skipped unread.
//! A null reads like an absent field, and what the API server would default is defaulted here, so
//! a manifest and the object that is stored for it mean the same.

mod buffer;
mod caution;
mod error;
pub mod groups;
mod hpa;
mod metadata;
pub mod metrics;
mod node;
mod part;
mod pod;
mod policy;
mod selector;
mod shallow;
mod storage;
#[cfg(test)]
mod testing;
mod wire;
mod workload;

use bellows_model::{Key, Kind, Object};
use serde::Deserialize;

pub use caution::read_cautiously;
pub use error::IngestError;
pub use hpa::read_hpa;
use metadata::{Identity, Metadata};
pub use part::{read_addresses, read_part};
pub use pod::read_member;
pub use shallow::read_shallow;

/// One object, as it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    /// Its namespace and name. A namespaced object that states no namespace is in `default`.
    pub key: Key,
    /// Its `resourceVersion`; empty in a manifest.
    pub version: String,
    /// What the model keeps of it; `None` for a pod that has succeeded or failed.
    pub object: Option<Object>,
}

/// Reads one object of a known kind.
pub fn read(kind: Kind, json: &str) -> Result<Reading, IngestError> {
    match kind {
        Kind::Pod => read_as::<pod::WirePod>(kind, json),
        Kind::Node => read_as::<node::WireNode>(kind, json),
        Kind::Namespace => read_as::<policy::WireNamespace>(kind, json),
        Kind::PodDisruptionBudget => read_as::<policy::WireBudget>(kind, json),
        Kind::ResourceQuota => read_as::<policy::WireQuota>(kind, json),
        Kind::PersistentVolumeClaim => read_as::<storage::WireClaim>(kind, json),
        Kind::PersistentVolume => read_as::<storage::WireVolume>(kind, json),
        Kind::StorageClass => read_as::<storage::WireClass>(kind, json),
        Kind::CsiNode => read_as::<storage::WireCsiNode>(kind, json),
        Kind::PodTemplate => read_as::<buffer::WirePodTemplate>(kind, json),
        Kind::CapacityBuffer => read_as::<buffer::WireBuffer>(kind, json),
        Kind::Deployment
        | Kind::ReplicaSet
        | Kind::ReplicationController
        | Kind::StatefulSet
        | Kind::DaemonSet
        | Kind::Job => read_as::<workload::WireWorkload>(kind, json),
    }
}

/// Reads only the key and the `resourceVersion`, as stated. A bookmark's key is empty.
pub fn read_metadata(json: &str) -> Result<(Key, String), IngestError> {
    let identity: Identity =
        serde_json::from_str(json).map_err(|_| IngestError::locate::<Identity>(None, json))?;
    Ok((identity.key(), identity.version()))
}

/// An object as Kubernetes spells it.
trait Wire<'a>: Deserialize<'a> {
    fn metadata(&self) -> &Metadata<'a>;

    fn into_object(self, kind: Kind, key: Key) -> Option<Object>;
}

fn read_as<'a, T: Wire<'a>>(kind: Kind, json: &'a str) -> Result<Reading, IngestError> {
    let wire: T =
        serde_json::from_str(json).map_err(|_| IngestError::locate::<T>(Some(kind), json))?;
    let key = wire.metadata().key(kind).ok_or_else(|| IngestError::nameless(kind))?;
    let version = wire.metadata().resource_version.to_string();
    Ok(Reading { key: key.clone(), version, object: wire.into_object(kind, key) })
}
