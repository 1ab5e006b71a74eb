//! Input that would otherwise give a plan that misleads.

use super::*;

fn in_namespace(mut object: Value, namespace: Value) -> Value {
    if object["kind"] != "Node" {
        object["metadata"]["namespace"] = namespace;
    }
    object
}

#[test]
fn a_manifest_without_a_namespace_gets_the_given_one() {
    let shop: Vec<_> =
        running("3", 2).into_iter().map(|it| in_namespace(it, "shop".into())).collect();
    for (stated, flags, added) in [
        (Value::Null, "-n shop", 1),
        (Value::Null, "--namespace=shop", 1),
        (Value::Null, "", 3),
        ("other".into(), "-n shop", 3),
    ] {
        let objects = with(shop.clone(), [in_namespace(web("3", 3), stated)]);
        assert_eq!(try_plan(&objects, WORKERS, flags).unwrap().counts(), (added, 0, 0), "{flags}");
    }
}

#[test]
fn a_plan_says_when_scaling_has_stopped() {
    let mut nodes: Vec<_> = (0..8).map(|index| node(&format!("n{index}"))).collect();
    assert_eq!(plan(&nodes).0["isHalted"], false);
    for node in &mut nodes[3..] {
        node["status"]["conditions"] =
            json!([{"type": "Ready", "status": "False", "lastTransitionTime": LATER}]);
    }
    let groups = WORKERS.replace("price: 1", "min: 10");
    let found = try_plan(&nodes, &groups, "--enforce-node-group-min-size").unwrap();
    assert_eq!(found.counts(), (0, 0, 0));
    found.notes("raise --max-total-unready-percentage");
}

#[test]
fn warnings_are_told_with_a_refusal() {
    let refusal = run("-f in", &[("in", "")]).unwrap_err();
    assert!(refusal.contains("holds no object") && refusal.contains("no groups"), "{refusal}");
}

#[test]
fn a_pod_that_names_an_absent_or_full_node_is_noted() {
    let pinned = |cores, home| {
        plan(&with(running("3", 1), [pod("pin").cpu(cores).on_node(home).deployment(1)]))
    };
    pinned("1", "nope").notes("is not there: default/pin-1 on nope");
    pinned("2", "n0").notes("lacks room for them all: default/pin-1 on n0");
    assert!(!pinned("1", "n0").0["notes"].to_string().contains("nodeName"));
}

#[test]
fn the_labels_in_which_an_inferred_groups_nodes_differ_are_named() {
    for odd in 0..2 {
        let mut nodes = [node("a"), node("b")];
        nodes[odd]["metadata"]["labels"]["team"] = "ml".into();
        nodes[odd]["metadata"]["labels"]["kubernetes.io/hostname"] = "odd".into();
        try_plan(&nodes, "", "").unwrap().notes("workers differ in these labels: team.");
    }
}

#[test]
fn a_second_record_with_another_template_is_noted() {
    let twice = |cores| plan(&with(running("3", 2), [recorded(web(cores, 2), "web")]));
    twice("1").notes("Deployment default/web is recorded twice");
    assert_eq!(twice("3"), plan(&running("3", 2)));
}

#[test]
fn a_misspelt_field_or_a_negative_request_is_refused() {
    let sized = |resources| json!([{"name": "c", "resources": resources}]);
    for (field, value, words) in [
        ("nodeSelecter", json!({"a": "b"}), "did you mean nodeSelector?"),
        ("affinity", json!({"nodeAfinity": {}}), "did you mean nodeAffinity?"),
        ("containers", sized(json!({"request": {"cpu": 1}})), "did you mean requests?"),
        ("containers", sized(json!({"requests": {"cpu": -1}})), "requests.cpu is negative"),
        ("initContainers", sized(json!({"limits": {"memory": "-1Gi"}})), "memory is negative"),
    ] {
        let made = || pod("web").spec(field, value.clone());
        for manifest in [made().into(), made().deployment(1)] {
            let refusal = try_plan(&[manifest], WORKERS, "").unwrap_err();
            assert!(refusal.starts_with("error: in:1: ") && refusal.contains(words), "{refusal}");
        }
    }
}

#[test]
fn a_minimum_is_reached_over_several_scale_ups_up_to_a_cap() {
    for (min, added, reason) in [(1500, 1500, "to reach"), (9000, 5000, "stops at 5000")] {
        let groups = WORKERS.replace("price: 1", &format!("min: {min}, max: 9000"));
        let found = try_plan(&[], &groups, "--enforce-node-group-min-size").unwrap();
        assert_eq!(found.each("add", "count"), [added]);
        assert!(found.0["add"][0]["reason"].to_string().contains(reason), "{found:?}");
    }
}
