//! Decisions over Cluster API's objects.

use std::sync::Arc;
use std::time::Duration;

use bellows_model::{Instance, InstanceState, Name, Resource};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::census::{Family, gather};
use super::filter::Selection;
use super::objects::{DEPLOYMENT, Member, POOL, SET, Scalable};
use super::removal::{Step, next_step, protected};
use super::workload::Home;
use super::{blueprint, bounds};
use crate::Setup;

/// Not the usual one, as with `$CAPI_GROUP`.
const PREFIX: &str = "x.io";
const MARK: &str = "/metadata/annotations/x.io~1delete-machine";
const POOL_KIND: &str = "/spec/template/spec/infrastructureRef/kind";

/// Values to set, by JSON pointer.
type Edits<'a> = &'a [(&'a str, Value)];

fn edited(mut object: Value, edits: Edits) -> Value {
    for (pointer, value) in edits {
        let keys = pointer.split('/').skip(1);
        *keys.fold(&mut object, |at, key| &mut at[key.replace("~1", "/")]) = value.clone();
    }
    object
}

fn group(kind: &'static str, replicas: u32, edits: Edits) -> Scalable {
    let object = json!({
        "metadata": {"namespace": "prod", "name": "g", "generation": 2, "annotations": {
            "x.io/cluster-api-autoscaler-node-group-min-size": "1",
            "x.io/cluster-api-autoscaler-node-group-max-size": "9",
        }},
        "spec": {"clusterName": "shop", "replicas": replicas},
    });
    Scalable::read(kind, &edited(object, edits), PREFIX)
}

/// A group with the Machines `a`, which is plain, and `b`.
fn family(group: Scalable, b: Edits) -> Arc<Family> {
    let machine = |name: &str, edits| {
        let owners = json!([{"kind": group.id.kind, "name": "g"}]);
        let object = json!({
            "metadata": {"namespace": "prod", "name": name, "ownerReferences": owners},
            "spec": {"providerID": name},
            "status": {"nodeRef": {"name": name}},
        });
        Member::read(&edited(object, edits), PREFIX)
    };
    let machines = vec![machine("a", &[]), machine("b", b)];
    gather(vec![group], machines).into_values().next().unwrap()
}

fn now() -> Timestamp {
    "2030-01-01T12:00:00Z".parse().unwrap()
}

fn step(family: &Family, chosen: &[&str], cancelled: usize) -> String {
    let chosen: Vec<Name> = chosen.iter().map(|it| (*it).into()).collect();
    let names = |all: Vec<&Member>| all.into_iter().map(Member::name).collect::<String>();
    match next_step(family, &chosen, cancelled, now()) {
        Step::Done => "done".to_owned(),
        Step::Shrink { victims, replicas } => format!("[{}] to {replicas}", names(victims)),
        Step::Unmark(stale) => format!("unmark {}", names(stale)),
        Step::Wait(_) => "wait".to_owned(),
        Step::Refuse(_) => "refuse".to_owned(),
    }
}

/// The protected ids, where `?` is a stand-in's.
fn kept(family: &Family) -> String {
    let stand_in = Instance { id: "?".into(), state: InstanceState::Creating };
    protected(family, &[stand_in], now()).iter().map(|id| &**id).collect()
}

#[test]
fn groups_of_several_clusters_are_refused_at_first_and_passed_over_later() {
    let shop = group(SET, 1, &[]);
    for edit in ["/spec/clusterName", "/metadata/namespace"] {
        let (home, other) = (Home::default(), group(SET, 1, &[(edit, json!("other"))]));
        home.settle([].into_iter()).unwrap();
        let error = home.settle([&shop, &other].into_iter()).unwrap_err().to_string();
        assert!(["prod/shop", "other", "clusterName="].iter().all(|it| error.contains(it)));
        home.settle([&shop].into_iter()).unwrap();
        home.settle([&other, &shop].into_iter()).unwrap();
        assert!(home.check(&shop).is_ok() && home.check(&other).is_err());
    }
}

#[test]
fn a_paused_group_or_machine_is_protected_in_either_version() {
    let condition = json!([{"type": "Paused", "status": "True"}]);
    for pause in [
        [("/spec/paused", json!(true))],
        [("/metadata/annotations/x.io~1paused", json!(""))],
        [("/status/conditions", condition.clone())],
        [("/status/v1beta2/conditions", condition)],
    ] {
        let whole = family(group(SET, 2, &pause), &[]);
        assert_eq!([kept(&whole), step(&whole, &["a"], 0)], ["ab?", "refuse"]);
        let one = family(group(SET, 2, &[]), &pause);
        assert_eq!([kept(&one), step(&one, &["b"], 0)], ["b", "refuse"]);
        assert_eq!(step(&one, &["a"], 0), "[a] to 1");
    }
}

#[test]
fn a_rollout_protects_every_machine() {
    let members = family(group(SET, 2, &[]), &[]).members.clone();
    let sets = vec![group(SET, 2, &[]), group(SET, 1, &[("/metadata/name", json!("new"))])];
    let mut rolling = Family { group: group(DEPLOYMENT, 2, &[]), sets, members };
    assert_eq!([kept(&rolling), step(&rolling, &["a"], 0)], ["ab?", "refuse"]);
    rolling.sets.pop();
    assert_eq!([kept(&rolling), step(&rolling, &["a"], 0)], ["", "[a] to 1"]);
}

#[test]
fn a_pool_shrinks_only_if_it_obeys_marks_and_has_machines() {
    let pool = |replicas, edits| family(group(POOL, replicas, edits), &[]);
    let unknown = pool(3, &[]);
    assert_eq!([kept(&unknown), step(&unknown, &[], 1)], ["ab?", "refuse"]);
    let azure = [(POOL_KIND, json!("AzureMachinePool"))];
    let vouched = [("/metadata/annotations/bellows.dev~1honours-delete-machine", json!("true"))];
    for edits in [&azure, &vouched] {
        assert_eq!([kept(&pool(2, edits)), step(&pool(2, edits), &["a"], 0)], ["", "[a] to 1"]);
        assert_eq!(step(&pool(3, edits), &[], 1), "[] to 2");
    }
    let edits = [azure[0].clone(), ("/spec/providerIDList", json!(["a", "b", "c"]))];
    let bare = pool(4, &edits);
    assert_eq!(
        [kept(&bare), step(&bare, &["c"], 0), step(&bare, &[], 1)],
        ["c?", "refuse", "refuse"]
    );
}

#[test]
fn a_shortfall_is_cancelled_only_once_the_controller_has_seen_it() {
    for (seen, expected) in [(1, "wait"), (2, "[] to 2")] {
        let set = group(SET, 3, &[("/status/observedGeneration", json!(seen))]);
        assert_eq!(step(&family(set, &[]), &[], 1), expected);
    }
}

#[test]
fn only_our_own_old_unused_mark_is_taken_back() {
    for (mark, replicas, protected, expected) in [
        ("2020-01-01T00:00:00Z", 2, "a", "refuse"),
        ("bellows 2030-01-01T11:59:59Z", 2, "", "refuse"),
        ("bellows 2030-01-01T11:59:00Z", 2, "a", "refuse"),
        ("bellows 2030-01-01T11:59:00Z", 1, "", "wait"),
        ("bellows 2030-01-01T11:50:00Z", 2, "", "unmark b"),
        ("bellows 2030-01-01T11:50:00Z", 1, "", "wait"),
    ] {
        let set = family(group(SET, replicas, &[]), &[(MARK, json!(mark))]);
        assert_eq!([kept(&set), step(&set, &["a"], 0)], [protected, expected], "{mark}");
        assert_eq!(step(&set, &["b"], 0), if replicas == 2 { "[b] to 1" } else { "done" });
    }
}

#[test]
fn a_healthy_machine_waits_for_unhealthy_ones_which_never_wait() {
    let condition = |kind, status| json!([{"type": kind, "status": status}]);
    for ailment in [
        ("/status", json!({"phase": "Provisioning"})),
        ("/status/failureReason", json!("CreateError")),
        ("/status/deprecated/v1beta1/failureMessage", json!("no stock")),
        ("/status/conditions", condition("NodeHealthy", "Unknown")),
        ("/status/conditions", condition("HealthCheckSucceeded", "False")),
    ] {
        let mut set = family(group(SET, 2, &[]), &[ailment]);
        assert_eq!([kept(&set), step(&set, &["a"], 0)], ["a", "wait"]);
        assert_eq!(step(&set, &["b"], 0), "[b] to 1");
        Arc::get_mut(&mut set).unwrap().members[0].is_healthy = false;
        assert_eq!([kept(&set), step(&set, &["b"], 0)], ["", "[b] to 1"]);
    }
}

#[test]
fn every_part_of_a_filter_must_match() {
    let select = |parts: &str| {
        Selection::new(&Setup {
            discovery: vec![format!("clusterapi:{parts}")],
            ..Setup::default()
        })
    };
    let web = group(SET, 1, &[("/metadata/labels/tier", json!("web"))]);
    let all = select("namespace=prod,clusterName=shop,tier=web").unwrap();
    assert_eq!((all.limits(&web), all.namespaces()), (Ok(Some((1, 9))), vec![Some("prod")]));
    for other in ["namespace=test", "clusterName=blog", "namespace=prod,tier=db", "zone=a"] {
        assert_eq!(select(other).unwrap().limits(&web), Ok(None), "{other}");
    }
    for wrong in ["tier", "namespace=", "namespace=a,namespace=b"] {
        assert!(select(wrong).is_err(), "{wrong}");
    }
}

#[test]
fn a_filter_that_nothing_could_match_is_refused() {
    for parts in ["namespace = prod", "namespace=prod;tier=web", "tier==web", "tier!=web", "=a"] {
        let setup = Setup { discovery: vec![format!("clusterapi:{parts}")], ..Setup::default() };
        assert!(Selection::new(&setup).is_err_and(|it| it.contains("in a label")), "{parts}");
    }
}

#[test]
fn options_are_read_and_a_bad_one_is_named() {
    let options = |name: &str, value: &str| {
        let key = format!("/metadata/annotations/x.io~1autoscaling-options-{name}");
        bounds::options(&group(SET, 1, &[(&key, json!(value))]))
    };
    let minute = Some(Duration::from_secs(60));
    assert_eq!(options("scaledownutilizationthreshold", "0.3").unwrap().utilization, Some(0.3));
    assert_eq!(
        options("scaledowngpuutilizationthreshold", "1").unwrap().gpu_utilization,
        Some(1.0)
    );
    assert_eq!(options("scaledownunneededtime", "1m").unwrap().unneeded_time, minute);
    assert_eq!(options("scaledownunreadytime", "1m").unwrap().unready_time, minute);
    assert_eq!(options("maxnodeprovisiontime", "1m").unwrap().provision_time, minute);
    assert_eq!(options("maxnodestartuptime", "1m").unwrap().startup_time, minute);
    assert!(options("maxnodestartuptime", "soon").unwrap_err().contains("maxnodestartuptime"));
}

#[test]
fn capacity_annotations_override_the_template() {
    let status =
        json!({"capacity": {"cpu": "2", "memory": "1Ki"}, "nodeInfo": {"architecture": "arm64"}});
    let with = |name: &str, value: &str| {
        let key =
            format!("/metadata/annotations/capacity.cluster-autoscaler.kubernetes.io~1{name}");
        blueprint::of(&group(SET, 0, &[(&key, json!(value))]), &status)
    };
    let amount = |key, name| with(key, "7").unwrap().capacity.get(&Resource::named(name));
    assert_eq!([amount("cpu", "cpu"), amount("maxPods", "cpu")], [7000, 2000]);
    assert_eq!([amount("cpu", "pods"), amount("maxPods", "pods")], [110, 7]);
    assert_eq!(amount("gpu-count", "nvidia.com/gpu"), 7);
    let labels = [("kubernetes.io/arch", "arm64"), ("kubernetes.io/os", "linux"), ("tier", "web")];
    assert_eq!(with("labels", "tier=web").unwrap().labels, labels.into_iter().collect());
    assert_eq!(&*with("taints", "gpu=yes:NoSchedule").unwrap().taints[0].value, "yes");
    assert!(with("memory", "lots").unwrap_err().contains("/memory"));
}
