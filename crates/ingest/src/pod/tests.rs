use std::time::Duration;

use bellows_model::{
    ClaimUse, HostPort, Kind, Operator, Pod, PodSelector, Requirement, Role, SafeToEvict, Selector,
    Shape, TaintEffect, Time, Toleration, Unmodelled, Verdict, keys,
};
use serde_json::{Value, json};

use crate::testing::{object, read_one};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

fn pod(spec: Value) -> Pod {
    read_one!(Pod, Pod, {"metadata": {"labels": {"app": "web", "hash": "v2"}}, "spec": spec})
}

fn shape(spec: Value) -> Shape {
    Shape::clone(&pod(spec).shape)
}

fn avoided(term: Value) -> PodSelector {
    let shape = shape(json!({"affinity": {"podAntiAffinity": {REQUIRED: [term]}}}));
    shape.anti_affinity[0].selector.clone()
}

fn on_nodes(term: Value) -> Value {
    json!({"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}})
}

fn having(key: &str, value: &str) -> PodSelector {
    PodSelector::within("shop".into(), Selector::from_iter([Requirement::equals(key, value)]))
}

#[test]
fn finished_pods_are_left_out() {
    for (phase, kept) in [("Succeeded", false), ("Failed", false), ("Hibernating", true)] {
        assert_eq!(object(Kind::Pod, json!({"status": {"phase": phase}})).is_some(), kept);
    }
}

#[test]
fn empty_and_null_fields_read_like_absent_ones() {
    let blank = pod(json!({
        "nodeName": "", "schedulerName": "default-scheduler", "tolerations": null, "priority": null,
        "affinity": {"nodeAffinity": null}, "nodeSelector": null, "volumes": null,
        "containers": [{"resources": null, "ports": null}], "terminationGracePeriodSeconds": null,
    }));
    assert_eq!(blank, pod(json!({})));
    assert_eq!((blank.grace_seconds, &blank.node, &blank.shape.scheduler), (30, &None, &None));
}

#[test]
fn the_verdict_counts_only_while_the_pod_has_no_node() {
    let verdict = |spec: Value, reason: &str| {
        let condition = json!({"type": "PodScheduled", "status": "False", "reason": reason});
        read_one!(Pod, Pod, {"spec": spec, "status": {"conditions": [condition]}}).verdict
    };
    assert_eq!(verdict(json!({}), "Unschedulable"), Verdict::Unschedulable);
    assert_eq!(verdict(json!({}), "SchedulerError"), Verdict::Untried);
    assert_eq!(verdict(json!({"nodeName": "n"}), "Unschedulable"), Verdict::Untried);
    assert_eq!(verdict(json!({"schedulingGates": [{"name": "g"}]}), ""), Verdict::Gated);
}

#[test]
fn annotations_and_status_are_read() {
    let pod = read_one!(Pod, Pod, {
        "metadata": {"deletionTimestamp": "1970-01-01T00:00:09Z", "annotations": {
            keys::SAFE_TO_EVICT: "on-completion", keys::POD_SCALE_UP_DELAY: "1m30s",
            keys::ENABLE_DS_EVICTION: "false", keys::DO_NOT_DISRUPT: "true", keys::HINT: "n1",
            keys::DAEMONSET_POD: "true", "note": "with \"escapes\"\n",
        }},
        "status": {"nominatedNodeName": "n1", "conditions": [{"type": "Ready", "status": "True"}]},
    });
    assert_eq!((pod.safe_to_evict, pod.role), (SafeToEvict::OnCompletion, Role::Daemon));
    assert_eq!(pod.scale_up_delay, Some(Duration::from_secs(90)));
    assert_eq!((pod.daemon_eviction, pod.deleted), (Some(false), Some(Time::from_seconds(9))));
    assert!(pod.do_not_disrupt && pod.is_hinted() && pod.ready);
    let mirror = read_one!(Pod, Pod, {"metadata": {"annotations": {super::MIRROR: "abc"}}});
    assert_eq!(mirror.role, Role::Mirror);
}

#[test]
fn the_owner_is_the_controller_and_may_be_a_namesake() {
    let pod = read_one!(Pod, Pod, {"metadata": {"ownerReferences": [
        {"apiVersion": "v1", "kind": "ConfigMap", "name": "other"},
        {"apiVersion": "apps.kruise.io/v1", "kind": "StatefulSet", "name": "db", "controller": true},
    ]}});
    let owner = pod.owner.unwrap();
    assert_eq!((&*owner.name, owner.built_in), ("db", false));
}

#[test]
fn pods_of_a_daemon_set_share_a_shape_across_nodes() {
    let affinity = |kind: &str, node: &str, expressions: Value| {
        let pin = json!([{"key": "metadata.name", "operator": "In", "values": [node]}]);
        let pod = read_one!(Pod, Pod, {
            "metadata": {"ownerReferences": [{"kind": kind, "controller": true}]},
            "spec": on_nodes(json!({"matchFields": pin, "matchExpressions": expressions})),
        });
        pod.shape.node_affinity.clone()
    };
    let gpu = || json!([{"key": "gpu", "operator": "Exists"}]);
    let unpinned = shape(on_nodes(json!({"matchExpressions": gpu()}))).node_affinity;
    assert_eq!(affinity("DaemonSet", "a", gpu()), unpinned);
    assert_eq!(affinity("DaemonSet", "a", Value::Null), None);
    let pinned = affinity("ReplicaSet", "a", Value::Null).unwrap();
    assert_eq!(pinned.0[0].name, [Requirement::equals("metadata.name", "a")]);
}

#[test]
fn host_ports_come_from_containers_and_sidecars() {
    let ports = |host_network: bool| {
        let spec = json!({
            "hostNetwork": host_network,
            "initContainers": [
                {"ports": [{"hostPort": 1}]},
                {"restartPolicy": "Always", "ports": [{"hostPort": 2, "hostIP": "0.0.0.0"}]},
            ],
            "containers": [{"ports": [{"containerPort": 3, "protocol": "UDP", "hostIP": "::1"}]}],
        });
        shape(spec).host_ports
    };
    let sidecar = HostPort { ip: None, protocol: "TCP".into(), port: 2 };
    let implied = HostPort { ip: Some("::1".into()), protocol: "UDP".into(), port: 3 };
    assert_eq!(ports(false), std::slice::from_ref(&sidecar));
    assert_eq!(ports(true), [sidecar, implied]);
}

#[test]
fn only_exists_tolerates_any_value() {
    let stated = json!([{"operator": "Exists"}, {"key": "k", "effect": "NoExecute"}]);
    let effect = Some(TaintEffect::NoExecute);
    let exact = Toleration { key: Some("k".into()), value: Some("".into()), effect };
    assert_eq!(shape(json!({"tolerations": stated})).tolerations, [Toleration::default(), exact]);
}

#[test]
fn a_term_looks_in_its_own_namespace_unless_it_names_others() {
    assert_eq!(avoided(json!({"matchLabelKeys": ["app"]})), PodSelector::default());
    assert_eq!(avoided(json!({"labelSelector": {"matchLabels": {"a": "b"}}})), having("a", "b"));
    let everywhere = avoided(json!({"labelSelector": {}, "namespaceSelector": {}}));
    assert_eq!(everywhere.namespace_selector, Some(Selector::default()));
    assert!(everywhere.namespaces.is_empty());
}

#[test]
fn a_stored_pod_keeps_the_selector_that_it_was_created_with() {
    let term = json!({"labelSelector": {"matchLabels": {"hash": "v1"}},
                      "matchLabelKeys": ["hash"], "mismatchLabelKeys": ["app"]});
    let relabelled = read_one!(Pod, Pod, {
        "metadata": {"uid": "u-1", "labels": {"app": "web", "hash": "v2"}},
        "spec": {"affinity": {"podAntiAffinity": {REQUIRED: [term]}}},
    });
    assert_eq!(relabelled.shape.anti_affinity[0].selector, having("hash", "v1"));
}

#[test]
fn label_keys_are_worked_into_a_manifest() {
    let same = avoided(json!({"labelSelector": {}, "matchLabelKeys": ["hash", "absent"]}));
    assert_eq!(same, having("hash", "v2"));

    let others = avoided(json!({"labelSelector": {}, "mismatchLabelKeys": ["app"]}));
    let differs = Requirement { operator: Operator::NotIn, ..Requirement::equals("app", "web") };
    assert_eq!(others.labels.requirements(), [differs]);
}

#[test]
fn only_hard_spread_is_kept_and_an_empty_selector_counts_nobody() {
    let spread = shape(json!({"topologySpreadConstraints": [
        {"whenUnsatisfiable": "ScheduleAnyway", "labelSelector": {}},
        {"whenUnsatisfiable": "DoNotSchedule", "maxSkew": 2, "labelSelector": {}},
        {"labelSelector": {}, "matchLabelKeys": ["hash"], "minDomains": 3,
         "nodeAffinityPolicy": "Ignore", "nodeTaintsPolicy": "Honor"},
    ]}))
    .spread;
    let [plain, tuned] = spread.as_slice() else { panic!("{spread:?}") };
    assert_eq!((&plain.selector, plain.max_skew, plain.min_domains), (&Default::default(), 2, 1));
    assert!(plain.honors_node_affinity && !plain.honors_taints);
    assert_eq!((&tuned.selector, tuned.min_domains), (&having("hash", "v2"), 3));
    assert!(!tuned.honors_node_affinity && tuned.honors_taints);
}

#[test]
fn a_pod_with_an_unknown_rule_stays_and_is_marked() {
    let odd = json!({"matchExpressions": [{"key": "k", "operator": "Matches"}]});
    for spec in [
        on_nodes(odd.clone()),
        on_nodes(json!({"matchFields": [{"key": "spec.podCIDR", "operator": "In"}]})),
        json!({"affinity": {"podAffinity": {REQUIRED: [{"labelSelector": odd}]}}}),
        json!({"tolerations": [{"key": "k", "operator": "Gt", "value": "1"}]}),
        json!({"tolerations": [{"key": "k", "effect": "NoAdmit"}]}),
        json!({"topologySpreadConstraints": [{"whenUnsatisfiable": "Wait"}]}),
        json!({"topologySpreadConstraints": [{"nodeTaintsPolicy": "Sometimes"}]}),
        json!({"preemptionPolicy": "Gently"}),
    ] {
        assert_eq!(shape(spec.clone()).unmodelled, Some(Unmodelled::UnknownField), "{spec}");
    }
}

#[test]
fn devices_and_inline_disks_are_marked() {
    let devices = shape(json!({"resourceClaims": [{"name": "gpu"}]}));
    assert_eq!(devices.unmodelled, Some(Unmodelled::ResourceClaims));
    let disk = shape(json!({"volumes": [{"name": "d", "rbd": {"image": "i"}}]}));
    assert_eq!(disk.unmodelled, Some(Unmodelled::InlineDisk));
}

#[test]
fn claims_are_named_as_kubernetes_names_them() {
    let pod = pod(json!({"volumes": [
        {"name": "a", "persistentVolumeClaim": {"claimName": "data"}},
        {"ephemeral": {}, "name": "scratch"},
    ]}));
    let claim = |name: &str, ephemeral| ClaimUse { name: name.into(), ephemeral };
    assert_eq!(*pod.claims, [claim("data", false), claim("web-scratch", true)]);
}

#[test]
fn a_volume_on_the_nodes_disk_is_local_unless_listed_as_safe() {
    let local = |safe: &str| {
        let pod = read_one!(Pod, Pod, {
            "metadata": {"annotations": {keys::SAFE_LOCAL_VOLUMES: safe}},
            "spec": {"volumes": [
                {"name": "token", "projected": {}, "hostPath": null},
                {"name": "ram", "emptyDir": {"medium": "Memory"}},
                {"name": "host", "hostPath": {"path": "/"}},
                {"name": "cache", "emptyDir": {}},
                {"name": "bare", "emptyDir": null},
            ]},
        });
        pod.local_volume.map(|name| name.to_string())
    };
    assert_eq!(local("").as_deref(), Some("host"));
    assert_eq!(local("host").as_deref(), Some("cache"));
    assert_eq!(local("cache,host").as_deref(), Some("bare"));
    assert_eq!(local("cache,host,bare"), None);
}
