//! Manifests, alone and over a cluster.

use bellows_testkit::priority_class;

use super::*;

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "it"}, "spec": spec})
}

fn hpa(min: u32) -> Value {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"scaleTargetRef": target, "minReplicas": min, "maxReplicas": 9});
    object("autoscaling/v2", "HorizontalPodAutoscaler", spec)
}

#[test]
fn each_kind_of_workload_becomes_its_pods() {
    let big = || pod("big").cpu("3");
    let job = |parallelism: u32, completions: u32| {
        let mut job = big().job(parallelism);
        job["spec"]["completions"] = completions.into();
        job
    };
    let cron = |suspend| {
        object(
            "batch/v1",
            "CronJob",
            json!({"suspend": suspend, "jobTemplate": {"spec": job(2, 2)["spec"]}}),
        )
    };
    let mut set = big().deployment(4);
    set["kind"] = "ReplicaSet".into();
    for (manifest, machines) in [
        (big().into(), 1),
        (big().deployment(3), 3),
        (set, 4),
        (big().stateful_set(2), 2),
        (job(3, 10), 3),
        (job(5, 2), 2),
        (cron(false), 2),
        (cron(true), 0),
    ] {
        assert_eq!(plan(std::slice::from_ref(&manifest)).counts(), (machines, 0, 0), "{manifest}");
    }
}

#[test]
fn a_manifest_replaces_its_workload_in_either_order_with_or_without_the_owners() {
    let without_owners = running("3", 3).split_off(2);
    for cluster in [running("3", 3), without_owners] {
        for (manifest, counts, change) in [
            (web("3", 5), (2, 0, 0), "makes 2 pods and ends 0"),
            (web("3", 1), (0, 2, 0), "makes 0 pods and ends 2"),
            (web("1", 3), (0, 2, 0), "makes 3 pods and ends 3"),
        ] {
            let after = plan(&with(cluster.clone(), [manifest.clone()]));
            assert_eq!(after.counts(), counts, "{after:?}");
            after.notes(change);
            assert_eq!(plan(&with(vec![manifest], cluster.clone())), after);
        }
        assert_eq!(plan(&with(cluster, [web("3", 3)])).counts(), (0, 0, 0));
    }
}

#[test]
fn a_manifest_without_a_count_keeps_the_present_one() {
    let mut manifest = web("3", 0);
    manifest["spec"]["replicas"] = Value::Null;
    assert_eq!(plan(&with(running("3", 3), [manifest])).counts(), (0, 0, 0));
}

#[test]
fn an_autoscalers_minimum_raises_a_new_workload_and_a_running_one() {
    assert_eq!(plan(&[web("3", 1), hpa(4)]).counts(), (4, 0, 0));
    assert_eq!(plan(&with(running("3", 2), [hpa(5)])).counts(), (3, 0, 0));
    let mut shadow = hpa(4);
    (shadow["apiVersion"], shadow["kind"]) = ("bellows.dev/v1alpha1".into(), "Autoscaler".into());
    shadow["spec"]["mode"] = "Shadow".into();
    assert_eq!(plan(&[web("3", 1), shadow]).counts(), (1, 0, 0));
}

#[test]
fn a_daemon_set_takes_room_on_new_nodes_and_on_present_ones() {
    let daemon = |cores| pod("agent").cpu(cores).daemon_set();
    assert_eq!(plan(&[web("2", 4), daemon("500m")]).counts(), (4, 0, 0));
    let small = || pod("small").cpu("1").into();
    assert_eq!(plan(&with(running("3", 1), [small()])).counts(), (0, 0, 0));
    assert_eq!(plan(&with(running("3", 1), [small(), daemon("500m")])).counts(), (1, 0, 0));
    let crowded = plan(&with(running("3", 1), [daemon("2")]));
    assert_eq!(crowded.each("unplaceable", "name"), ["agent-n0"]);
}

#[test]
fn claim_templates_follow_their_class() {
    let mut set = pod("db").cpu("3").stateful_set(2);
    set["spec"]["volumeClaimTemplates"] =
        json!([{"metadata": {"name": "data"}, "spec": {"storageClassName": "zonal"}}]);
    assert_eq!(plan(std::slice::from_ref(&set)).counts(), (2, 0, 0));
    let class = json!({
        "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "zonal"},
        "provisioner": "disks.example", "volumeBindingMode": "WaitForFirstConsumer",
        "allowedTopologies": [{"matchLabelExpressions": [{"key": "zone", "values": ["far"]}]}],
    });
    assert_eq!(plan(&[set, class]).each("unplaceable", "name"), ["db-0", "db-1"]);
}

#[test]
fn a_claim_that_nothing_describes_is_assumed_aloud() {
    let found = plan(&[pod("db").cpu("3").claims("data").into()]);
    assert_eq!(found.counts(), (1, 0, 0));
    found.notes("default/data");
}

#[test]
fn nothing_is_bought_for_a_class_below_the_cutoff() {
    let batch = pod("batch").cpu("3").spec("priorityClassName", "idle").deployment(2);
    assert_eq!(plan(&[batch.clone(), priority_class("idle", -100)]).counts(), (0, 0, 2));
    plan(&[batch]).notes("Unknown PriorityClasses count as 0: idle");
}

#[test]
fn a_budget_without_a_status_is_worked_out() {
    for (field, amount, removed) in [
        ("minAvailable", json!(2), 0),
        ("minAvailable", json!(1), 1),
        ("minAvailable", json!("51%"), 0),
        ("maxUnavailable", json!(0), 0),
        ("maxUnavailable", json!("1%"), 1),
    ] {
        let spec = json!({field: amount, "selector": {"matchLabels": {"app": "web"}}});
        let budget = object("policy/v1", "PodDisruptionBudget", spec);
        assert_eq!(
            plan(&with(running("1", 2), [budget])).counts(),
            (0, removed, 0),
            "{field} {amount}"
        );
    }
}

#[test]
fn limit_ranges_and_runtime_classes_add_to_new_pods() {
    let mut bare = web("1", 3);
    bare["spec"]["template"]["spec"]["containers"][0]["resources"] = Value::Null;
    let limits = json!({"limits": [{"type": "Container", "defaultRequest": {"cpu": 3}}]});
    assert_eq!(plan(&[bare, object("v1", "LimitRange", limits)]).counts(), (3, 0, 0));
    let mut class = object("node.k8s.io/v1", "RuntimeClass", Value::Null);
    class["overhead"] = json!({"podFixed": {"cpu": "250m"}});
    let boxed = pod("boxed").cpu("2").spec("runtimeClassName", "it").deployment(4);
    assert_eq!(plan(&[boxed, class]).counts(), (4, 0, 0));
}

#[test]
fn a_warm_pool_becomes_its_sandboxes() {
    let pool =
        include_str!("../../../../examples/pools/first.yaml").replace("replicas: 2", "replicas: 9");
    let text = run("-f in --groups groups", &[("in", &pool), ("groups", WORKERS)]).unwrap();
    assert!(text.contains("3 x workers") && text.contains("makes 9 pods"), "{text}");
}

#[test]
fn wrong_counts_and_patches_are_refused() {
    let refusal = |manifest| try_plan(&[manifest], WORKERS, "").unwrap_err();
    assert!(refusal(web("1", 2_000_000_000)).contains("limit of 150000"));
    for (field, count, words) in [("replicas", -3, "0 or more"), ("replica", 3, "mean replicas?")] {
        let mut manifest = web("1", 1);
        manifest["spec"][field] = count.into();
        assert!(refusal(manifest).contains(words), "{field}");
    }
    let patch = object("apps/v1", "Deployment", json!({"replicas": 3}));
    assert!(refusal(patch).contains("default/it: spec.template.spec.containers is missing"));
}
