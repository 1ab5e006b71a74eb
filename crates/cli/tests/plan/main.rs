//! `bellows plan`, from files.

mod applying;
mod caveats;
mod dumps;
mod groups;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin;
use bellows_testkit::pod;
use serde_json::{Value, json};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/plan");
const WORKERS: &str =
    "- {name: workers, cpu: 4, memory: 16Gi, price: 1, labels: {agentpool: workers}}";
const BORN: &str = "2020-01-01T00:00:00Z";
const LATER: &str = "2020-01-02T00:00:00Z";

/// Runs in a folder that holds these files, and gives the output or else the refusal.
fn run(arguments: &str, files: &[(&str, &str)]) -> Result<String, String> {
    let folder = tempfile::tempdir().expect("a folder");
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).expect("a writable folder");
    }
    let mut command = Command::new(cargo_bin!("bellows"));
    command.current_dir(&folder).env("KUBECONFIG", folder.path().join("none"));
    let output = command.arg("plan").args(arguments.split_whitespace()).output().expect("a binary");
    let text = |bytes| String::from_utf8(bytes).expect("UTF-8");
    match output.status.code() {
        Some(0) => Ok(text(output.stdout)),
        Some(2) => Err(text(output.stderr)),
        other => panic!("it ended with {other:?}: {}", text(output.stderr)),
    }
}

fn try_plan(objects: &[Value], groups: &str, flags: &str) -> Result<Plan, String> {
    let files = [("in", &*json!(objects).to_string()), ("groups", groups), ("prices", "m5: 7")];
    let groups = if groups.is_empty() { "" } else { "--groups groups" };
    let output = run(&format!("-f in -o json {groups} {flags}"), &files)?;
    Ok(Plan(serde_json::from_str(&output).expect("JSON")))
}

/// With the group of [`WORKERS`].
#[track_caller]
fn plan(objects: &[Value]) -> Plan {
    try_plan(objects, WORKERS, "").expect("a plan")
}

#[derive(Debug, PartialEq)]
struct Plan(Value);

impl Plan {
    fn each(&self, list: &str, field: &str) -> Vec<Value> {
        self.0[list].as_array().expect("a list").iter().map(|it| it[field].clone()).collect()
    }

    /// The machines added, the nodes removed and the pods that still wait.
    fn counts(&self) -> (u64, usize, usize) {
        let added = self.each("add", "count").iter().filter_map(Value::as_u64).sum();
        (added, self.each("remove", "node").len(), self.each("unplaceable", "name").len())
    }

    #[track_caller]
    fn notes(&self, words: &str) {
        assert!(self.0["notes"].to_string().contains(words), "{}", self.0["notes"]);
    }
}

fn node(name: &str) -> Value {
    let size = json!({"cpu": "4", "memory": "16Gi", "pods": "110"});
    let labels = json!({"agentpool": "workers", "node.kubernetes.io/instance-type": "m5"});
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": name, "uid": name, "creationTimestamp": BORN, "labels": labels},
        "status": {"capacity": size, "allocatable": size, "conditions": [{"type": "Ready", "status": "True"}]},
    })
}

fn web(cores: &str, replicas: u32) -> Value {
    pod("web").cpu(cores).deployment(replicas)
}

fn recorded(mut object: Value, uid: &str) -> Value {
    object["metadata"]["uid"] = uid.into();
    object
}

fn owned(mut object: Value, kind: &str, name: &str) -> Value {
    object["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": name, "controller": true}]);
    object
}

/// The Deployment `web`, its ReplicaSet, and each of its pods on a node of its own.
fn running(cores: &str, replicas: u32) -> Vec<Value> {
    let mut set = owned(recorded(web(cores, replicas), "web-1a"), "Deployment", "web");
    (set["kind"], set["metadata"]["name"]) = ("ReplicaSet".into(), "web-1a".into());
    let mut objects = vec![recorded(web(cores, replicas), "web"), set];
    for index in 0..replicas {
        let (name, home) = (format!("web-1a-{index}"), format!("n{index}"));
        let made = pod("web").cpu(cores).label("pod-template-hash", "1a").on_node(&home);
        let lost = ["not-ready", "unreachable"].map(|state| {
            json!({"key": format!("node.kubernetes.io/{state}"), "operator": "Exists", "effect": "NoExecute"})
        });
        let made = made.spec("tolerations", json!(lost));
        let mut made = owned(recorded(made.into(), &name), "ReplicaSet", "web-1a");
        (made["metadata"]["name"], made["metadata"]["creationTimestamp"]) =
            (name.into(), LATER.into());
        made["status"] =
            json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]});
        objects.extend([node(&home), made]);
    }
    objects
}

fn with(mut objects: Vec<Value>, more: impl IntoIterator<Item = Value>) -> Vec<Value> {
    objects.extend(more);
    objects
}

#[test]
fn the_manuals_examples_print_what_it_shows() {
    let page = include_str!("../../../../docs/plan.md");
    let sessions: Vec<_> =
        page.split("```").filter_map(|it| it.strip_prefix("console\n$ bellows ")).collect();
    assert_eq!(sessions.len(), 2);
    for (line, shown) in sessions.iter().filter_map(|session| session.split_once('\n')) {
        let mut command = Command::new(cargo_bin!("bellows"));
        command
            .current_dir(EXAMPLES)
            .args(line.split(' '))
            .assert()
            .success()
            .stdout(shown.to_owned());
    }
}

#[test]
fn json_has_the_fields_that_scripts_rely_on_and_a_waiting_pod_is_no_failure() {
    let groups = WORKERS.replace("price: 1", "price: 0.1");
    let Plan(plan) = try_plan(&[web("3", 3), pod("huge").cpu("9").into()], &groups, "").unwrap();
    assert_eq!(plan["cost"].to_string(), r#"{"after":0.3,"before":0.0}"#);
    assert_eq!((&plan["remove"], &plan["replace"]), (&json!([]), &json!([])));
    let waiting = &plan["unplaceable"][0];
    assert_eq!((&waiting["namespace"], &waiting["name"]), (&json!("default"), &json!("huge")));
    assert!(waiting["reason"].as_str().unwrap().contains("needs 9"), "{waiting}");
}

#[test]
fn names_from_the_input_cannot_steer_a_terminal() {
    let objects = json!([Value::from(pod("a\u{1b}[2J").cpu("9")), node("n\u{1b}[2J")]).to_string();
    let text = run("-f in", &[("in", &objects)]).unwrap();
    assert!(text.contains("a [2J") && text.contains("n [2J") && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn the_controllers_flags_are_taken_and_a_typo_is_named() {
    let nodes = [node("a"), node("b")];
    assert_eq!(try_plan(&nodes, "", "--scale-down-enabled=false").unwrap().counts(), (0, 0, 0));
    assert_eq!(
        try_plan(&nodes, "", "--cloud-provider aws --nodes 1:5:workers").unwrap().counts(),
        (0, 1, 0)
    );
    assert!(
        try_plan(&nodes, "", "--consolidat").unwrap_err().contains("did you mean --consolidate?")
    );
}
