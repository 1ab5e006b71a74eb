//! Where groups, their bounds and their prices come from.

use super::*;

#[test]
fn manifests_alone_need_groups_and_the_error_shows_a_file_that_works() {
    let refusal = try_plan(&[web("3", 2)], "", "").unwrap_err();
    let (_, example) = refusal.split_once("--groups FILE:").unwrap();
    assert_eq!(try_plan(&[web("3", 2)], example, "").unwrap().counts(), (1, 0, 0));
}

#[test]
fn a_fault_in_the_file_is_named_with_its_line() {
    for (line, words) in [
        ("  prize: 1", "did you mean price?"),
        ("  max: many", "whole number"),
        ("  taints: [gpu]", "KEY=VALUE:EFFECT"),
        ("  labels: {spot: true}", "quotes"),
        ("- {name: b, cpu: 1, memory: 32}", "add a unit"),
        ("- {name: a, cpu: 1, memory: 1Gi}", "rename one"),
        ("- workers", "no group"),
    ] {
        let file = format!("groups:\n- name: a\n  cpu: 4\n  memory: 8Gi\n{line}\n");
        let refusal = try_plan(&[web("3", 2)], &file, "").unwrap_err();
        assert!(refusal.starts_with("error: groups:5: ") && refusal.contains(words), "{refusal}");
    }
    for (file, words) in [
        ("# none", "holds no groups"),
        ("group: []", "did you mean groups?"),
        ("- name: a", "no node to copy"),
    ] {
        let refusal = try_plan(&[web("3", 2)], file, "").unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_group_finds_its_nodes_by_name_labels_or_selector() {
    for (fields, members) in [
        ("name: workers", 2),
        ("name: other, labels: {agentpool: workers}", 2),
        ("name: other, nodeSelector: {node.kubernetes.io/instance-type: m5}", 2),
        ("name: other, cpu: 4, memory: 16Gi", 0),
    ] {
        let found = try_plan(&running("3", 2), &format!("- {{{fields}}}"), "").unwrap();
        assert_eq!(found.each("groups", "nodes"), [members], "{fields}");
    }
}

#[test]
fn inferred_groups_take_bounds_and_prices_from_flags() {
    let objects = with(running("3", 1), [web("3", 5)]);
    let found = try_plan(&objects, "", "--nodes=0:3:workers --prices prices").unwrap();
    assert_eq!((found.counts(), &found.0["cost"]["after"]), ((2, 0, 2), &json!(21.0)));
    found.notes("inferred from node labels: workers");
    found.notes("prices are from --prices");
    try_plan(&objects, "", "").unwrap().notes("0.033 per core");
    assert!(
        try_plan(&objects, "", "--nodes=0:3:wrkers").unwrap_err().contains("did you mean workers?")
    );
}

#[test]
fn a_groups_own_price_beats_the_prices_file() {
    let (objects, labels) = ([web("3", 1)], "labels: {node.kubernetes.io/instance-type: m5}");
    let priced = |price| {
        let groups = format!("- {{name: workers, cpu: 4, memory: 16Gi, {price}{labels}}}");
        try_plan(&objects, &groups, "--prices prices").unwrap()
    };
    assert_eq!(priced("").0["cost"]["after"], 7.0);
    let own = priced("price: 1, ");
    assert_eq!(own.0["cost"]["after"], 1.0);
    own.notes("--prices is not used for workers");
}

#[test]
fn a_new_machine_runs_linux_unless_the_file_says_otherwise() {
    let picky = [pod("web").cpu("1").selects("kubernetes.io/os", "linux").into()];
    assert_eq!(plan(&picky).counts(), (1, 0, 0));
    let windows = WORKERS.replace("agentpool: workers", "kubernetes.io/os: windows");
    assert_eq!(try_plan(&picky, &windows, "").unwrap().counts(), (0, 0, 1));
}
