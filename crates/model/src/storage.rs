//! Claims, volumes and what limits where they can be mounted.

use crate::{Key, Labels, Name, NodeSelector, Selector};

/// The ways in which a volume can be mounted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AccessModes {
    /// `ReadWriteOnce`.
    pub one_node: bool,
    /// `ReadOnlyMany`.
    pub many_readers: bool,
    /// `ReadWriteMany`.
    pub many_writers: bool,
    /// `ReadWriteOncePod`.
    pub one_pod: bool,
}

impl AccessModes {
    /// Whether these include all that are wanted.
    pub fn include(self, wanted: Self) -> bool {
        (self.one_node || !wanted.one_node)
            && (self.many_readers || !wanted.many_readers)
            && (self.many_writers || !wanted.many_writers)
            && (self.one_pod || !wanted.one_pod)
    }
}

/// A PersistentVolumeClaim.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    /// Its namespace and name.
    pub key: Key,
    /// Its UID.
    pub uid: Name,
    /// `spec.volumeName`, unless that is empty.
    pub volume: Option<Name>,
    /// Whether it is annotated `pv.kubernetes.io/bind-completed`.
    pub bind_completed: bool,
    /// Whether it has a `deletionTimestamp` or its phase is `Lost`.
    pub unusable: bool,
    /// Its class, from the beta annotation or else the spec, unless that is empty.
    pub class: Option<Name>,
    /// Its VolumeAttributesClass.
    pub attributes_class: Option<Name>,
    /// The annotation `volume.kubernetes.io/selected-node`.
    pub selected_node: Option<Name>,
    /// The bytes it requests.
    pub size: i64,
    /// The modes it needs.
    pub access: AccessModes,
    /// Whether its volume mode is `Block`.
    pub block: bool,
    /// What it requires of a volume's labels.
    pub selector: Selector,
    /// The UID of its controller.
    pub owner_uid: Option<Name>,
}

/// A volume as its CSI driver knows it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CsiVolume {
    /// The driver.
    pub driver: Name,
    /// The driver's name for the volume.
    pub handle: Name,
}

/// A PersistentVolume.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Volume {
    /// Its name.
    pub name: Name,
    /// Its labels.
    pub labels: Labels,
    /// The nodes that can reach it.
    pub node_affinity: Option<NodeSelector>,
    /// Its class, from the beta annotation or else the spec, unless that is empty.
    pub class: Option<Name>,
    /// Its VolumeAttributesClass.
    pub attributes_class: Option<Name>,
    /// Its driver and handle, if it is a CSI volume.
    pub csi: Option<CsiVolume>,
    /// Its bytes.
    pub size: i64,
    /// The modes it offers.
    pub access: AccessModes,
    /// Whether its volume mode is `Block`.
    pub block: bool,
    /// The claim that it is bound to or set aside for.
    pub claim: Option<Key>,
    /// That claim's UID, if it is stated. A later claim of the same name has another.
    pub claim_uid: Option<Name>,
    /// Whether its phase is `Available`.
    pub available: bool,
    /// Whether it has a `deletionTimestamp`.
    pub deleted: bool,
}

/// A StorageClass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StorageClass {
    /// Its name.
    pub name: Name,
    /// Its provisioner; `None` for `kubernetes.io/no-provisioner`.
    pub provisioner: Option<Name>,
    /// Whether its binding mode is `WaitForFirstConsumer`.
    pub waits_for_consumer: bool,
    /// Where it can make volumes; `None` if anywhere.
    pub allowed_topologies: Option<NodeSelector>,
}

/// A CSINode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CsiNode {
    /// The node's name.
    pub name: Name,
    /// How many volumes each driver that states a limit can attach.
    pub limits: Vec<(Name, u32)>,
}
