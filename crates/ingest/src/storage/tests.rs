use bellows_model::{GIB, Requirement};

use super::*;
use crate::testing::read_one;

#[test]
fn a_claim_takes_its_class_from_the_beta_annotation_first() {
    let claim = read_one!(PersistentVolumeClaim, Claim, {
        "metadata": {"annotations": {BETA_CLASS: "old", BIND_COMPLETED: "yes", SELECTED_NODE: "n"}},
        "spec": {"storageClassName": "new", "volumeName": "pv", "volumeMode": "Block",
                 "accessModes": ["ReadWriteOncePod"], "resources": {"requests": {"storage": "2Gi"}}},
        "status": {"phase": "Lost"},
    });
    assert_eq!((claim.class.as_deref(), claim.volume.as_deref()), (Some("old"), Some("pv")));
    assert_eq!((claim.size, claim.selected_node.as_deref()), (2 * GIB, Some("n")));
    assert_eq!(claim.access, AccessModes { one_pod: true, ..AccessModes::default() });
    assert!(claim.bind_completed && claim.unusable && claim.block);
}

#[test]
fn a_volume_keeps_its_claim_its_driver_and_its_nodes() {
    let volume = read_one!(PersistentVolume, Volume, {
        "spec": {
            "claimRef": {"namespace": "shop", "name": "data", "uid": "u-1"},
            "volumeAttributesClassName": "fast",
            "csi": {"driver": "cds", "volumeHandle": "v-1"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [
                {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]}]},
            ]}},
        },
        "status": {"phase": "Bound"},
    });
    assert_eq!((volume.claim, volume.available), (Some(Key::new("shop", "data")), false));
    assert_eq!(volume.claim_uid.as_deref(), Some("u-1"));
    assert_eq!(volume.attributes_class.as_deref(), Some("fast"));
    assert_eq!(volume.csi, Some(CsiVolume { driver: "cds".into(), handle: "v-1".into() }));
    let terms = volume.node_affinity.unwrap().0;
    assert_eq!(terms[0].labels.requirements(), [Requirement::equals("zone", "a")]);
}

#[test]
fn built_in_disks_count_against_their_csi_driver() {
    let volume = read_one!(PersistentVolume, Volume, {"spec": {"cinder": {"volumeID": "v-1"}}});
    let class = read_one!(StorageClass, StorageClass, {"provisioner": "kubernetes.io/cinder"});
    assert_eq!(volume.csi, Some(CsiVolume { driver: CINDER_DRIVER.into(), handle: "v-1".into() }));
    assert_eq!(class.provisioner.as_deref(), Some(CINDER_DRIVER));
    assert_eq!(class.allowed_topologies, None);
}

#[test]
fn a_class_says_when_and_where_it_makes_volumes() {
    let class = read_one!(StorageClass, StorageClass, {
        "provisioner": "kubernetes.io/no-provisioner",
        "volumeBindingMode": "WaitForFirstConsumer",
        "allowedTopologies": [{"matchLabelExpressions": [{"key": "zone", "values": ["a"]}]}],
    });
    assert_eq!((class.provisioner, class.waits_for_consumer), (None, true));
    let terms = class.allowed_topologies.unwrap().0;
    assert_eq!(terms[0].labels.requirements(), [Requirement::equals("zone", "a")]);
}

#[test]
fn a_driver_without_a_count_has_no_limit() {
    let node = read_one!(CsiNode, CsiNode, {"spec": {"drivers": [
        {"name": "free", "allocatable": {}}, {"name": "full", "allocatable": {"count": 0}},
    ]}});
    assert_eq!(node.limits, [("full".into(), 0)]);
}
