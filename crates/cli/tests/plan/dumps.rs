//! Dumps that lack something, and snapshots.

use super::*;

fn only(kinds: &[&str]) -> Vec<Value> {
    let is_kept = |it: &Value| kinds.iter().any(|kind| it["kind"] == *kind);
    running("3", 3).into_iter().filter(is_kept).collect()
}

#[test]
fn workloads_without_their_pods_do_not_leave_the_nodes_empty() {
    let found = plan(&only(&["Node", "Deployment", "ReplicaSet"]));
    assert_eq!(found.counts(), (0, 0, 0));
    found.notes("lacks the pods of 1 workload (default/web)");
    found.notes("kubectl get nodes,pods,");
}

#[test]
fn nodes_alone_count_as_empty_and_that_is_said() {
    let found = plan(&only(&["Node"]));
    assert_eq!(found.counts(), (0, 3, 0));
    found.notes("count as empty");
}

#[test]
fn pods_without_their_nodes_are_planned_from_nothing() {
    let found = plan(&only(&["Pod"]));
    assert_eq!(found.counts(), (3, 0, 0));
    found.notes("has no nodes");
}

#[test]
fn pods_without_their_owners_may_move_and_that_is_said() {
    let found = plan(&running("1", 2).split_off(2));
    assert_eq!(found.counts(), (0, 1, 0));
    found.notes("without their ReplicaSets");
    found.notes("no PodDisruptionBudget");
}

#[test]
fn a_node_that_is_not_ready_is_named() {
    let mut broken = node("broken");
    broken["status"]["conditions"] = json!([]);
    plan(&[broken]).notes("no room for pods: broken");
}

#[test]
fn an_edited_record_is_pointed_out() {
    plan(&with(running("3", 2), [recorded(web("3", 9), "web")])).notes("remove its uid and status");
}

fn snapshot(taken_at: &str, flags: &[&str], unseen: &[&str]) -> Value {
    json!({
        "apiVersion": "bellows.dev/v1alpha1", "kind": "Snapshot", "formatVersion": 1,
        "takenAt": taken_at, "groups": [], "flags": flags, "unseen": unseen,
    })
}

#[test]
fn a_snapshot_is_judged_at_its_own_time() {
    let groups = format!("{WORKERS}\n- {{name: small, cpu: 3, memory: 4Gi, price: 0.5}}");
    let replaced = |taken_at| {
        let objects = with(vec![snapshot(taken_at, &[], &[])], running("3", 2));
        let found = try_plan(&objects, &groups, "--consolidate --consolidation-min-node-age=48h");
        found.unwrap().each("replace", "nodes").len()
    };
    assert_eq!((replaced(LATER), replaced("2020-01-09T00:00:00Z")), (0, 2));
}

#[test]
fn a_snapshots_flags_hold_until_they_are_given_anew() {
    let objects = [snapshot(LATER, &["--scale-down-enabled=false"], &[]), node("a")];
    assert_eq!(plan(&objects).counts(), (0, 0, 0));
    assert_eq!(try_plan(&objects, WORKERS, "--scale-down-enabled").unwrap().counts(), (0, 1, 0));
}

#[test]
fn budgets_that_could_not_be_read_keep_every_node() {
    let found = plan(&[snapshot(LATER, &[], &["PodDisruptionBudget"]), node("a")]);
    assert_eq!(found.counts(), (0, 0, 0));
    found.notes("No removal is planned");
}
