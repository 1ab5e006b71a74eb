use bellows_model::Key;
use serde_json::json;

use super::*;

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

fn live(api_version: &str, kind: &str, name: &str) -> Value {
    let mut object = object(api_version, kind, name);
    object["metadata"]["uid"] = name.into();
    object
}

fn with(mut object: Value, field: &str, value: Value) -> Value {
    object[field] = value;
    object
}

fn picture(objects: impl IntoIterator<Item = Value>) -> Picture {
    let mut picture = Picture::default();
    objects.into_iter().for_each(|object| picture.take(&object.to_string()).unwrap());
    picture
}

fn names(objects: &[Value]) -> Vec<&str> {
    objects.iter().map(|object| object["metadata"]["name"].as_str().unwrap()).collect()
}

fn header(format: Value) -> Value {
    json!({
        "apiVersion": "bellows.dev/v1alpha1", "kind": "Snapshot", "formatVersion": format,
        "takenAt": "1970-01-01T00:01:00Z", "unseen": ["CSINode", "PodDisruptionBudget"],
    })
}

#[test]
fn live_objects_and_nodes_join_the_cluster_and_manifests_wait() {
    let dry_run = json!({"replicas": 0, "availableReplicas": 0});
    let picture = picture([
        object("v1", "Node", "node"),
        live("v1", "Pod", "stored"),
        with(object("v1", "Pod", "running"), "status", json!({"phase": "Running"})),
        live("apps/v1", "Deployment", "web"),
        object("apps/v1", "Deployment", "web"),
        with(object("apps/v1", "StatefulSet", "db"), "status", dry_run),
        object("scheduling.k8s.io/v1", "PriorityClass", "new"),
    ]);
    assert_eq!(picture.cluster.keys(Kind::Node), [Key::global("node")]);
    assert_eq!(picture.cluster.pods().count(), 2);
    assert_eq!(picture.cluster.keys(Kind::Deployment), [Key::new("default", "web")]);
    assert_eq!(names(&picture.manifests), ["web", "db", "new"]);
}

#[test]
fn only_what_some_command_reads_is_kept() {
    let data = |key: &str| json!({key: "x"});
    let picture = picture([
        live("v1", "Secret", "password"),
        with(live("v1", "ConfigMap", "settings"), "data", data("password")),
        with(live("v1", "Event", "odd"), "metadata", json!(7)),
        live("v1", "ConfigMap", "bellows-pause"),
        with(live("v1", "ConfigMap", "renamed"), "data", data("bellows-state")),
        live("scheduling.k8s.io/v1", "PriorityClass", "high"),
        object("osgym.cua.ai/v1alpha1", "OSGymSandboxClaim", "claim"),
        live("autoscaling/v2", "HorizontalPodAutoscaler", "web"),
    ]);
    assert_eq!(names(&picture.others), ["bellows-pause", "renamed", "high", "claim", "web"]);
    assert!(picture.manifests.is_empty() && picture.warnings.is_empty());
}

#[test]
fn a_kind_of_another_group_is_left_out_with_one_warning() {
    let picture = picture([
        live("longhorn.io/v1beta2", "Node", "a"),
        live("longhorn.io/v1beta2", "Node", "b"),
        object("batch.volcano.sh/v1alpha1", "Job", "train"),
        with(object("argoproj.io/v1alpha1", "Rollout", "web"), "spec", json!({"template": {}})),
        live("extensions/v1beta1", "DaemonSet", "old"),
    ]);
    assert_eq!((picture.cluster.nodes().count(), picture.manifests.len()), (0, 0));
    assert_eq!(picture.cluster.keys(Kind::DaemonSet).len(), 1);
    let kinds = picture.warnings.iter().map(|warning| warning.split(' ').next().unwrap());
    assert_eq!(kinds.collect::<Vec<_>>(), ["Node", "Job", "Rollout"]);
}

#[test]
fn a_later_object_replaces_an_earlier_one_unless_its_name_is_generated() {
    let web = |count: u32| {
        with(object("apps/v1", "Deployment", "web"), "spec", json!({"replicas": count}))
    };
    let job = with(object("batch/v1", "Job", ""), "metadata", json!({"generateName": "a-"}));
    let ended = with(live("v1", "Pod", "a"), "status", json!({"phase": "Succeeded"}));
    let picture =
        picture([web(1), job.clone(), web(2), job.clone(), live("v1", "Pod", "a"), ended]);
    assert_eq!(picture.manifests, [web(2), job.clone(), job]);
    assert_eq!(picture.cluster.pods().count(), 0);
}

#[test]
fn a_count_may_be_written_with_a_point() {
    let web =
        |count| with(object("apps/v1", "Deployment", "web"), "spec", json!({"replicas": count}));
    assert_eq!(picture([web(3.0)]).manifests[0]["spec"]["replicas"].as_u64(), Some(3));
    let error = Picture::default().take(&web(2.5).to_string()).unwrap_err();
    assert!(error.contains("spec.replicas"), "{error}");
}

#[test]
fn the_time_is_the_snapshots_or_else_the_newest_in_the_dump() {
    let status = json!({"conditions": [{"lastHeartbeatTime": "1970-01-01T00:02:00Z"}]});
    let node = with(live("v1", "Node", "a"), "status", status);
    let mut pod = live("v1", "Pod", "b");
    pod["metadata"]["creationTimestamp"] = "1970-01-01T00:01:30Z".into();
    assert_eq!(picture([object("v1", "Pod", "new")]).taken_at(), None);
    assert_eq!(picture([pod.clone()]).taken_at(), Some(Time::from_seconds(90)));
    assert_eq!(picture([node.clone(), pod]).taken_at(), Some(Time::from_seconds(120)));
    let snapshot = picture([header(json!(1)), node]);
    assert_eq!(snapshot.taken_at(), Some(Time::from_seconds(60)));
    assert_eq!(snapshot.unseen, [Kind::CsiNode, Kind::PodDisruptionBudget]);
}

#[test]
fn what_cannot_be_read_is_refused_with_the_mend() {
    let bad = json!({"containers": [{"resources": {"requests": {"memory": "1GB"}}}]});
    for (object, expected) in [
        (header(json!(2)), "upgrade bellows"),
        (header(json!(null)), "has no formatVersion"),
        (with(header(json!(1)), "takenAt", json!("today")), "no RFC 3339 time"),
        (object("v1", "Pods", "web"), "write Pod"),
        (object("apps/v1", "deployment", "web"), "write Deployment"),
        (with(object("v1", "Pod", "web"), "spec", bad), "requests.memory: \"1GB\""),
        (json!({"apiVersion": "v1", "kind": ["hunter2"]}), "no Kubernetes object"),
    ] {
        let error = Picture::default().take(&object.to_string()).unwrap_err();
        assert!(error.contains(expected) && !error.contains(" column "), "{error}");
    }
}
