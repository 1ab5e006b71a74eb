//! Claims, volumes and attachment limits.

use bellows_model::keys::ZONE;
use bellows_model::{
    AccessModes, Claim, CsiNode, CsiVolume, Key, Labels, NodeSelector, NodeTerm, Object,
    Requirement, StorageClass, Volume,
};

use super::{misfit, takers};
use crate::fixtures::{Fixture, NAMESPACE, cluster, cores, node, pod};
use crate::{ClaimTrouble, Misfit, Template};

fn zones() -> Fixture {
    cluster().node(node("a").zone("a")).node(node("b").zone("b")).node(node("c").zone("c"))
}

fn in_zone(zone: &str) -> Option<NodeSelector> {
    let labels = [Requirement::equals(ZONE, zone)].into_iter().collect();
    Some(NodeSelector(vec![NodeTerm { labels, name: Vec::new() }]))
}

fn class() -> StorageClass {
    let (name, provisioner) = ("standard".into(), Some("disks".into()));
    StorageClass { name, provisioner, waits_for_consumer: true, allowed_topologies: None }
}

fn claim(name: &str) -> Claim {
    let (key, class) = (Key::new(NAMESPACE, name), Some("standard".into()));
    Claim { key, class, size: 10, ..Claim::default() }
}

fn volume(name: &str) -> Volume {
    let csi = Some(CsiVolume { driver: "disks".into(), handle: name.into() });
    let class = Some("standard".into());
    Volume { name: name.into(), csi, class, size: 10, available: true, ..Volume::default() }
}

fn bound(cluster: Fixture, claim: Claim, volume: Volume) -> Fixture {
    let claim = Claim { volume: Some(volume.name.clone()), bind_completed: true, ..claim };
    let volume = Volume { claim: Some(claim.key.clone()), available: false, ..volume };
    cluster.object(Object::Claim(claim)).object(Object::Volume(volume))
}

fn waiting(cluster: Fixture, class: StorageClass, claim: Claim) -> Fixture {
    cluster.object(Object::StorageClass(class)).object(Object::Claim(claim))
}

fn limited(cluster: Fixture, node: &str, limit: u32) -> Fixture {
    let limits = vec![("disks".into(), limit)];
    cluster.object(Object::CsiNode(CsiNode { name: node.into(), limits }))
}

fn trouble(cluster: &mut Fixture) -> Option<ClaimTrouble> {
    match misfit(cluster, pod().claim("data"))? {
        Misfit::Claim(_, trouble) => Some(trouble),
        other => panic!("not about a claim: {other}"),
    }
}

#[test]
fn a_bound_volume_pins_its_pod_by_node_affinity() {
    let pinned = Volume { node_affinity: in_zone("b"), ..volume("disk") };
    let cluster = &mut bound(zones(), claim("data"), pinned);
    assert_eq!(takers(cluster, pod().claim("data")), ["b"]);
    assert_eq!(trouble(cluster), Some(ClaimTrouble::OutOfReach));
}

#[test]
fn a_bound_volume_pins_its_pod_by_a_label_that_lists_zones() {
    let regional = Volume { labels: Labels::from_iter([(ZONE, "a__c")]), ..volume("disk") };
    let cluster = &mut bound(zones(), claim("data"), regional);
    assert_eq!(takers(cluster, pod().claim("data")), ["a", "c"]);
}

#[test]
fn a_missing_lost_or_unbound_immediate_claim_fits_nowhere() {
    assert_eq!(trouble(&mut zones()), Some(ClaimTrouble::Unusable));
    let lost = Claim { unusable: true, ..claim("data") };
    assert_eq!(trouble(&mut waiting(zones(), class(), lost)), Some(ClaimTrouble::Unusable));
    let immediate = StorageClass { waits_for_consumer: false, ..class() };
    let cluster = &mut waiting(zones(), immediate, claim("data"));
    assert_eq!(trouble(cluster), Some(ClaimTrouble::Unbound));
}

#[test]
fn an_ephemeral_claim_serves_only_the_pod_that_owns_it() {
    let owned = Claim { owner_uid: Some("owner".into()), ..claim("data") };
    let cluster = &mut waiting(zones(), class(), owned);
    let user = |name| pod().named(name).claim("data").with(|pod| pod.claims[0].ephemeral = true);
    assert_eq!(takers(cluster, user("owner")).len(), 3);
    assert_eq!(takers(cluster, user("stranger")).len(), 0);
}

#[test]
fn a_waiting_claim_goes_where_a_volume_is_free_or_can_be_made() {
    let only_a = StorageClass { allowed_topologies: in_zone("a"), ..class() };
    let cluster = &mut waiting(zones(), only_a, claim("data"))
        .object(Object::Volume(Volume { node_affinity: in_zone("b"), ..volume("free") }))
        .object(Object::Volume(Volume { node_affinity: in_zone("c"), size: 9, ..volume("small") }));
    assert_eq!(takers(cluster, pod().claim("data")), ["a", "b"]);
}

#[test]
fn a_claim_whose_node_was_selected_stays_with_it() {
    let selected = Claim { selected_node: Some("c".into()), ..claim("data") };
    assert_eq!(takers(&mut waiting(zones(), class(), selected), pod().claim("data")), ["c"]);
}

#[test]
fn a_free_volume_goes_to_one_claim_only() {
    let cluster = waiting(zones(), StorageClass { provisioner: None, ..class() }, claim("one"))
        .object(Object::Claim(claim("two")))
        .object(Object::Volume(volume("free")))
        .pending(pod().claim("one"))
        .pending(pod().claim("two"));
    assert_eq!(cluster.scale_up().seats.len(), 1);
}

#[test]
fn a_read_write_once_pod_claim_has_one_user() {
    let access = AccessModes { one_pod: true, ..AccessModes::default() };
    let mut cluster = bound(zones(), Claim { access, ..claim("data") }, volume("disk"));
    assert_eq!(trouble(&mut cluster), None);
    let cluster = &mut cluster.running("b", pod().claim("data"));
    assert_eq!(trouble(cluster), Some(ClaimTrouble::InUse));
}

#[test]
fn attachments_count_each_volume_once_and_only_for_its_driver() {
    let csi = Some(CsiVolume { driver: "files".into(), handle: "share".into() });
    let cluster = bound(limited(zones(), "a", 1), claim("used"), volume("used"));
    let cluster = bound(cluster, claim("new"), volume("new"));
    let cluster = bound(cluster, claim("share"), Volume { csi, ..volume("share") });
    let cluster = &mut cluster.running("a", pod().claim("used"));
    assert_eq!(misfit(cluster, pod().claim("used")), None);
    assert_eq!(misfit(cluster, pod().claim("share")), None);
    let full = Misfit::Attachments { driver: "disks".into(), limit: 1 };
    assert_eq!(misfit(cluster, pod().claim("new")), Some(full));
    assert_eq!(takers(cluster, pod().claim("new")), ["b", "c"]);
}

#[test]
fn the_26th_attachment_gets_a_new_node_and_so_does_the_51st() {
    let mut cluster = limited(cluster().group("workers", cores(4)).member("workers", "n"), "n", 25);
    let template = Template::from_member(&cluster.cluster, cluster.node_id("n"), &cluster.rules);
    cluster.groups[0].template = template.map(Into::into);
    for number in 1..=51 {
        let name = format!("data-{number}");
        cluster = waiting(cluster, class(), claim(&name)).pending(pod().claim(&name));
        assert_eq!(cluster.orders().len(), (number - 1) / 25, "for {number} pods");
    }
}

#[test]
fn like_pods_whose_volumes_are_in_different_zones_each_get_their_zone() {
    let mut cluster = cluster().group("a", cores(4).zone("a")).group("b", cores(4).zone("b"));
    for (name, zone) in [("one", "a"), ("two", "b"), ("three", "a")] {
        let pinned = Volume { node_affinity: in_zone(zone), ..volume(name) };
        cluster = bound(cluster, claim(name), pinned).pending(pod().cores(1).claim(name));
    }
    assert_eq!(cluster.orders(), ["a", "b"]);
}
