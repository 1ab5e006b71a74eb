//! Requests for spare room.

use crate::{Key, Name, Pod, Resources};

/// Where a buffer takes the shape of its room from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BufferSource {
    /// The PodTemplate with this name.
    Template(Name),
    /// A workload in the buffer's namespace.
    Workload {
        /// Its API group.
        group: Name,
        /// Its kind.
        kind: Name,
        /// Its name.
        name: Name,
    },
}

/// A CapacityBuffer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    /// Its namespace and name.
    pub key: Key,
    /// Its UID.
    pub uid: Name,
    /// `metadata.generation`.
    pub generation: i64,
    /// The shape of one unit of room.
    pub source: Option<BufferSource>,
    /// `spec.provisioningStrategy`.
    pub strategy: Option<Name>,
    /// A fixed number of units.
    pub replicas: Option<u32>,
    /// A number of units, as a share of the source workload's replicas.
    pub percentage: Option<u32>,
    /// What all units together may request.
    pub limits: Option<Resources>,
}

/// A PodTemplate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PodTemplate {
    /// Its namespace and name.
    pub key: Key,
    /// `metadata.generation`.
    pub generation: i64,
    /// The pod it describes, with the defaults that the API server would add.
    pub pod: Pod,
}
