//! Claims, volumes, storage classes and the attachment limits of nodes.

#[cfg(test)]
mod tests;

use bellows_model::{
    AccessModes, Claim, CsiNode, CsiVolume, Key, Kind, Name, NodeSelector, NodeTerm, Object,
    Operator, Resource, StorageClass, Volume,
};

use crate::Wire;
use crate::metadata::Metadata;
use crate::selector::{Expression, LabelSelector, WireNodeSelector};
use crate::wire::{Amounts, Count, List, Nullable, Text, wire_structs};

const BETA_CLASS: &str = "volume.beta.kubernetes.io/storage-class";
const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";
const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";

// The CSI drivers that now serve the built-in disk types, whose volumes count against their limits.
const AWS_DRIVER: &str = "ebs.csi.aws.com";
const AZURE_DRIVER: &str = "disk.csi.azure.com";
const CINDER_DRIVER: &str = "cinder.csi.openstack.org";
const GCE_DRIVER: &str = "pd.csi.storage.gke.io";

wire_structs! {
    pub(crate) struct WireClaim<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<ClaimSpec<'a>>,
        status: Nullable<Status<'a>>,
    }

    struct ClaimSpec<'a> {
        volume_name: Text<'a>,
        volume_attributes_class_name: Text<'a>,
        storage_class_name: Text<'a>,
        resources: Nullable<ClaimResources<'a>>,
        access_modes: List<Text<'a>>,
        volume_mode: Text<'a>,
        selector: Nullable<LabelSelector<'a>>,
    }

    struct ClaimResources<'a> {
        requests: Amounts<'a>,
    }

    struct Status<'a> {
        phase: Text<'a>,
    }

    pub(crate) struct WireVolume<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<VolumeSpec<'a>>,
        status: Nullable<Status<'a>>,
    }

    struct VolumeSpec<'a> {
        storage_class_name: Text<'a>,
        volume_attributes_class_name: Text<'a>,
        capacity: Amounts<'a>,
        access_modes: List<Text<'a>>,
        volume_mode: Text<'a>,
        claim_ref: Option<ClaimReference<'a>>,
        node_affinity: Nullable<VolumeAffinity<'a>>,
        csi: Option<Disk<'a>>,
        aws_elastic_block_store: Option<Disk<'a>>,
        azure_disk: Option<Disk<'a>>,
        cinder: Option<Disk<'a>>,
        gce_persistent_disk: Option<Disk<'a>>,
    }

    struct ClaimReference<'a> {
        namespace: Text<'a>,
        name: Text<'a>,
        uid: Text<'a>,
    }

    struct VolumeAffinity<'a> {
        required: Option<WireNodeSelector<'a>>,
    }

    struct Disk<'a> {
        driver: Text<'a>,
        #[serde(alias = "volumeID", alias = "diskURI", alias = "pdName")]
        volume_handle: Text<'a>,
    }

    pub(crate) struct WireClass<'a> {
        metadata: Nullable<Metadata<'a>>,
        provisioner: Text<'a>,
        volume_binding_mode: Text<'a>,
        allowed_topologies: List<Topology<'a>>,
    }

    struct Topology<'a> {
        match_label_expressions: List<Expression<'a>>,
    }

    pub(crate) struct WireCsiNode<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<CsiNodeSpec<'a>>,
    }

    struct CsiNodeSpec<'a> {
        drivers: List<Driver<'a>>,
    }

    struct Driver<'a> {
        name: Text<'a>,
        allocatable: Nullable<Attachable>,
    }
}

#[derive(Default, serde::Deserialize)]
struct Attachable {
    count: Option<Count>,
}

fn class(metadata: &Metadata<'_>, in_spec: &Text<'_>) -> Option<Name> {
    metadata.annotations.get(BETA_CLASS).unwrap_or(in_spec).non_empty()
}

fn size(amounts: &Amounts<'_>) -> i64 {
    amounts.get("storage").map_or(0, |amount| Resource::Storage.amount(amount.0))
}

fn access(modes: &[Text<'_>]) -> AccessModes {
    let has = |wanted: &str| modes.iter().any(|mode| mode.as_str() == wanted);
    AccessModes {
        one_node: has("ReadWriteOnce"),
        many_readers: has("ReadOnlyMany"),
        many_writers: has("ReadWriteMany"),
        one_pod: has("ReadWriteOncePod"),
    }
}

impl<'a> Wire<'a> for WireClaim<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        let Self { metadata, spec, status } = self;
        Some(Object::Claim(Claim {
            key,
            uid: metadata.uid.name(),
            volume: spec.volume_name.non_empty(),
            bind_completed: metadata.annotations.has(BIND_COMPLETED),
            unusable: metadata.deleted().is_some() || status.phase.as_str() == "Lost",
            class: class(&metadata, &spec.storage_class_name),
            attributes_class: spec.volume_attributes_class_name.non_empty(),
            selected_node: metadata.annotations.get(SELECTED_NODE).and_then(Text::non_empty),
            size: size(&spec.resources.requests),
            access: access(&spec.access_modes),
            block: spec.volume_mode.as_str() == "Block",
            selector: spec.selector.requirements().into_iter().collect(),
            owner_uid: metadata.controller().map(|owner| owner.uid),
        }))
    }
}

impl VolumeSpec<'_> {
    fn csi(&self) -> Option<CsiVolume> {
        let sources = [
            (&self.csi, None),
            (&self.aws_elastic_block_store, Some(AWS_DRIVER)),
            (&self.azure_disk, Some(AZURE_DRIVER)),
            (&self.cinder, Some(CINDER_DRIVER)),
            (&self.gce_persistent_disk, Some(GCE_DRIVER)),
        ];
        sources.into_iter().find_map(|(disk, driver)| {
            let disk = disk.as_ref()?;
            let driver = driver.unwrap_or(&disk.driver).into();
            Some(CsiVolume { driver, handle: disk.volume_handle.name() })
        })
    }
}

impl<'a> Wire<'a> for WireVolume<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        let Self { metadata, spec, status } = self;
        let claim = spec.claim_ref.as_ref().map(|it| Key::new(it.namespace.name(), it.name.name()));
        Some(Object::Volume(Volume {
            name: key.name,
            labels: metadata.labels.labels(),
            node_affinity: spec.node_affinity.required.as_ref().map(WireNodeSelector::selector),
            class: class(&metadata, &spec.storage_class_name),
            attributes_class: spec.volume_attributes_class_name.non_empty(),
            csi: spec.csi(),
            size: size(&spec.capacity),
            access: access(&spec.access_modes),
            block: spec.volume_mode.as_str() == "Block",
            // A manifest has no phase yet; once applied, an unclaimed volume is available.
            available: status.phase.as_str() == "Available"
                || status.phase.is_empty() && claim.is_none(),
            claim,
            claim_uid: spec.claim_ref.as_ref().and_then(|it| it.uid.non_empty()),
            deleted: metadata.deleted().is_some(),
        }))
    }
}

impl Topology<'_> {
    fn term(&self) -> NodeTerm {
        let labels = self.match_label_expressions.iter().map(|it| it.with_operator(Operator::In));
        NodeTerm { labels: labels.collect(), name: Vec::new() }
    }
}

impl<'a> Wire<'a> for WireClass<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        let provisioner = match self.provisioner.as_str() {
            "" | "kubernetes.io/no-provisioner" => None,
            "kubernetes.io/aws-ebs" => Some(AWS_DRIVER),
            "kubernetes.io/azure-disk" => Some(AZURE_DRIVER),
            "kubernetes.io/cinder" => Some(CINDER_DRIVER),
            "kubernetes.io/gce-pd" => Some(GCE_DRIVER),
            driver => Some(driver),
        };
        let terms: Vec<NodeTerm> = self.allowed_topologies.iter().map(Topology::term).collect();
        Some(Object::StorageClass(StorageClass {
            name: key.name,
            provisioner: provisioner.map(Name::from),
            waits_for_consumer: self.volume_binding_mode.as_str() == "WaitForFirstConsumer",
            allowed_topologies: (!terms.is_empty()).then_some(NodeSelector(terms)),
        }))
    }
}

impl<'a> Wire<'a> for WireCsiNode<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        let limit = |driver: &Driver<'_>| Some((driver.name.name(), driver.allocatable.count?.0));
        let limits = self.spec.drivers.iter().filter_map(limit).collect();
        Some(Object::CsiNode(CsiNode { name: key.name, limits }))
    }
}
