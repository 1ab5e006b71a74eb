//! Random classes, volumes, claims and attachment limits. All claims are in `default`.
//!
//! No controller runs, so each claim stays in the state that it is given.

use bellows_model::keys::{BETA_REGION, BETA_ZONE, REGION, ZONE};
use bellows_testkit::Dice;
use bellows_testkit::Kind;
use bellows_testkit::objects::name;
use serde_json::{Value, json};

use crate::draft::{Draft, push};
use crate::nodes::{self, LABELS, NODES, ZONES};

const DRIVERS: [&str; 2] = ["disk.example.com", "file.example.com"];
const WAITING_CLASSES: [&str; 3] = ["anywhere", "zonal", "static"];
const MEDIA: [&str; 2] = ["ssd", "hdd"];
const BOUND_CLAIMS: u32 = 10;
const WAITING_CLAIMS: u32 = 10;
const FREE_VOLUMES: u32 = 10;
const BROKEN_CLAIMS: [&str; 8] = [
    "absent",
    "deleted",
    "lost",
    "immediate",
    "classless",
    "of-absent-class",
    "half-bound",
    "of-absent-volume",
];

/// Classes, volumes and claims.
pub fn stock(dice: &mut Dice) -> Vec<Draft> {
    let mut drafts = classes(dice);
    for number in 0..BOUND_CLAIMS {
        let name = format!("bound-{number}");
        let mode = if number < 2 { "ReadWriteOncePod" } else { "ReadWriteMany" };
        let mut claim = bound_claim(&name, &name);
        claim.manifest["spec"]["accessModes"] = json!([mode]);
        drafts.extend([claim, bound_volume(dice, &name)]);
    }
    for number in 0..WAITING_CLAIMS {
        drafts.push(waiting_claim(dice, &format!("waiting-{number}")));
    }
    drafts.extend((0..FREE_VOLUMES).map(|number| free_volume(dice, number)));
    drafts.extend(BROKEN_CLAIMS.into_iter().filter_map(broken_claim));
    drafts
}

fn classes(dice: &mut Dice) -> Vec<Draft> {
    let class = |name, provisioner, mode, topologies: Option<Vec<Value>>| {
        let manifest = json!({"provisioner": provisioner, "volumeBindingMode": mode,
                              "allowedTopologies": topologies});
        Draft::new(Kind::STORAGE_CLASS, name, manifest)
    };
    // The API server refuses two equal terms, so each begins with another key.
    let topologies = dice.some(2, &LABELS[..2]).into_iter().map(|first| {
        let labels = [Some(first), dice.maybe(30, &LABELS[2..4])].into_iter().flatten();
        let among = labels.map(|(key, _, all)| json!({"key": key, "values": dice.some(2, all)}));
        json!({"matchLabelExpressions": among.collect::<Value>()})
    });
    vec![
        class("immediate", DRIVERS[0], "Immediate", None),
        class("anywhere", DRIVERS[0], "WaitForFirstConsumer", None),
        class("zonal", DRIVERS[1], "WaitForFirstConsumer", Some(topologies.collect())),
        class("static", "kubernetes.io/no-provisioner", "WaitForFirstConsumer", None),
    ]
}

pub fn attachment_limits(dice: &mut Dice, node: &str) -> Draft {
    let driver = |name| {
        let limit = dice.maybe(85, &[0, 1, 2, 2, 3, 4]).map(|count| json!({"count": count}));
        json!({"name": name, "nodeID": node, "allocatable": limit})
    };
    Draft::new(Kind::CSI_NODE, node, json!({"spec": {"drivers": DRIVERS.map(driver)}}))
}

fn claim(name: &str, class: &str) -> Draft {
    let spec = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"],
                      "resources": {"requests": {"storage": "1Gi"}}});
    Draft::new(Kind::PVC, name, json!({"spec": spec}))
}

fn bound_claim(name: &str, volume: &str) -> Draft {
    let mut claim = claim(name, "anywhere");
    claim.manifest["spec"]["volumeName"] = volume.into();
    claim.manifest["metadata"]["annotations"] = json!({"pv.kubernetes.io/bind-completed": "yes"});
    claim
}

fn waiting_claim(dice: &mut Dice, name: &str) -> Draft {
    let mut claim =
        claim(name, dice.pick(&["anywhere", "zonal", "zonal", "static", "static", "static"]));
    let spec = &mut claim.manifest["spec"];
    spec["resources"]["requests"]["storage"] = format!("{}Gi", dice.between(1, 7)).into();
    spec["accessModes"] =
        json!([dice.maybe(25, &["ReadWriteMany", "ReadWriteOncePod"]).unwrap_or("ReadWriteOnce")]);
    spec["volumeMode"] = dice.maybe(20, &["Block", "Filesystem"]).into();
    spec["volumeAttributesClassName"] = dice.maybe(12, &["fast"]).into();
    if dice.chance(20) {
        spec["selector"] = json!({"matchExpressions": [nodes::expression(dice, "medium", &MEDIA)]});
    }
    claim.manifest["metadata"]["annotations"] = dice.labels(&[
        ("volume.kubernetes.io/selected-node", 15, &NODES[..4]),
        ("volume.beta.kubernetes.io/storage-class", 8, &WAITING_CLASSES),
    ]);
    claim
}

fn broken_claim(name: &str) -> Option<Draft> {
    Some(match name {
        "deleted" => Draft { deleted: true, ..claim(name, "anywhere") },
        "lost" => Draft { status: Some(json!({"phase": "Lost"})), ..bound_claim(name, "bound-3") },
        "immediate" => claim(name, "immediate"),
        "classless" => claim(name, ""),
        "of-absent-class" => claim(name, "absent"),
        "of-absent-volume" => bound_claim(name, "absent"),
        "half-bound" => {
            let mut claim = claim(name, "anywhere");
            claim.manifest["spec"]["volumeName"] = "bound-2".into();
            claim
        }
        _ => return None,
    })
}

fn volume(dice: &mut Dice, name: &str) -> Draft {
    let zones = [ZONES[0], ZONES[1], "a__b", "b__c"];
    let labels = dice.labels(&[
        (ZONE, 20, &zones),
        (BETA_ZONE, 15, &zones),
        (REGION, 8, &["east"]),
        (BETA_REGION, 8, &["east"]),
        ("medium", 70, &MEDIA),
    ]);
    // Two PersistentVolumes may stand for one disk.
    let handle = dice.maybe(20, &["shared"]).unwrap_or(name);
    let spec = json!({
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "csi": {"driver": dice.pick(&DRIVERS), "volumeHandle": handle},
    });
    Draft::new(Kind::PV, name, json!({"metadata": {"labels": labels}, "spec": spec}))
}

fn bound_volume(dice: &mut Dice, name: &str) -> Draft {
    let mut volume = volume(dice, name);
    let spec = &mut volume.manifest["spec"];
    spec["claimRef"] = json!({"namespace": "default", "name": name});
    if dice.chance(35) {
        spec["nodeAffinity"] = json!({"required": nodes::terms(dice)});
    }
    if dice.chance(15) {
        spec["csi"] = Value::Null;
        spec["nfs"] = json!({"server": "files.example.com", "path": "/"});
    }
    volume
}

/// Sizes differ, and no two are set aside for one claim: the scheduler breaks such ties by chance.
fn free_volume(dice: &mut Dice, number: u32) -> Draft {
    let mut volume = volume(dice, &format!("free-{number}"));
    let spec = &mut volume.manifest["spec"];
    spec["capacity"]["storage"] = format!("{}Gi", number + 1).into();
    spec["storageClassName"] = dice.pick(&["static", "static", "static", "zonal"]).into();
    spec["volumeMode"] = dice.maybe(25, &["Block"]).into();
    spec["volumeAttributesClassName"] = dice.maybe(20, &["fast"]).into();
    if dice.chance(30) {
        let other: [&[&str]; 2] = [&["ReadWriteOnce", "ReadWriteMany"], &["ReadWriteOncePod"]];
        spec["accessModes"] = dice.pick(&other).into();
    }
    if dice.chance(90) {
        spec["nodeAffinity"] = json!({"required": nodes::terms(dice)});
    }
    if dice.chance(30) {
        spec["claimRef"] = json!({"namespace": "default", "name": format!("waiting-{number}"),
                                  "uid": dice.maybe(40, &["of-an-earlier-claim"])});
    }
    volume.status = dice.chance(90).then(|| json!({"phase": "Available"}));
    volume.deleted = dice.chance(15);
    volume
}

/// Gives a pod claims from the stock, or ephemeral ones.
pub fn mount(dice: &mut Dice, pod: &mut Draft) {
    for number in 0..dice.pick(&[1, 1, 2, 2, 3]) {
        let volume = format!("data-{number}");
        let claim = match dice.between(1, 20) {
            1 | 2 => dice.pick(&BROKEN_CLAIMS).to_owned(),
            3 | 4 => {
                mount_ephemeral(dice, pod, &volume);
                continue;
            }
            5..=12 => format!("waiting-{}", dice.between(0, WAITING_CLAIMS - 1)),
            _ => format!("bound-{}", dice.between(0, BOUND_CLAIMS - 1)),
        };
        mount_claim(pod, &volume, &claim);
    }
}

/// Takes one of the two bound claims that only one pod may use.
pub fn mount_exclusive(pod: &mut Draft) {
    mount_claim(pod, "exclusive", "bound-0");
}

fn mount_claim(pod: &mut Draft, volume: &str, claim: &str) {
    let volume = json!({"name": volume, "persistentVolumeClaim": {"claimName": claim}});
    push(&mut pod.manifest["spec"]["volumes"], volume);
}

fn mount_ephemeral(dice: &mut Dice, pod: &mut Draft, volume: &str) {
    let claim = waiting_claim(dice, &format!("{}-{volume}", name(&pod.manifest)));
    let template = json!({"volumeClaimTemplate": {"spec": claim.manifest["spec"]}});
    push(&mut pod.manifest["spec"]["volumes"], json!({"name": volume, "ephemeral": template}));
    // Only a pod that waits can have a claim that is missing, or is not its own.
    if pod.manifest["spec"]["nodeName"].is_string() || dice.chance(70) {
        pod.owned.push(claim);
    } else if dice.chance(60) {
        pod.leftovers.push(claim);
    }
}
