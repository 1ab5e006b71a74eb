//! `bellows explain` from files, and the manners that all commands share.

mod kinds;
mod manners;

use std::path::{Path, PathBuf};
use std::time::Duration;

use assert_cmd::Command;
use assert_cmd::cargo::cargo_bin;
use serde_json::{Value, json};

const EXAMPLE: &str = "-f examples/explain/cluster.yaml --groups examples/explain/groups.yaml";

struct Answer {
    code: Option<i32>,
    out: String,
    errors: String,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A command with no way to find a real cluster.
fn isolated(program: impl AsRef<Path>) -> std::process::Command {
    let mut command = std::process::Command::new(program.as_ref());
    command.current_dir(root()).env_clear().env("KUBECONFIG", "absent-kubeconfig");
    command
}

fn finish(command: std::process::Command, input: &str) -> Answer {
    let mut command = Command::from(command);
    let output = command.write_stdin(input).timeout(Duration::from_secs(120)).output();
    let output = output.expect("a runnable program");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Answer { code: output.status.code(), out: text(&output.stdout), errors: text(&output.stderr) }
}

fn bellows(line: &str, input: &str) -> Answer {
    let mut command = isolated(cargo_bin!("bellows"));
    command.args(line.split_whitespace());
    finish(command, input)
}

/// The answer for one of these objects, with single spaces.
fn explain(subject: &str, objects: &[Value]) -> String {
    let answer = bellows(&format!("explain {subject} -f -"), &json!(objects).to_string());
    assert_eq!(answer.code, Some(0), "{}", answer.errors);
    let squeeze = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n";
    answer.out.lines().map(squeeze).collect()
}

#[track_caller]
fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
    }
}

#[test]
fn the_manuals_examples_print_what_it_shows() {
    let manual = std::fs::read_to_string(root().join("docs/explain.md")).unwrap();
    let examples = manual.split("```console\n$ bellows ").skip(1);
    let examples: Vec<_> = examples.filter_map(|rest| rest.split("```").next()).collect();
    assert!(examples.len() >= 5);
    for example in examples {
        let (line, shown) = example.split_once('\n').unwrap();
        let answer = bellows(&line.replace("$FILES", EXAMPLE), "");
        assert_eq!((answer.code, answer.out.as_str()), (Some(0), shown), "{}", answer.errors);
    }
}

#[test]
fn json_holds_the_whole_chain() {
    let answer = bellows(&format!("explain osbc mine {EXAMPLE} -o json"), "");
    let page: Value = serde_json::from_str(&answer.out).unwrap();
    let subject = json!([page["kind"], page["namespace"], page["name"], page["decisions"]]);
    assert_eq!(subject, json!(["OSGymSandboxClaim", "default", "mine", []]));
    let kinds: Vec<_> = page["causes"].as_array().unwrap().iter().map(|it| &it["kind"]).collect();
    assert_eq!(kinds, ["OSGymSandboxWarmPool", "OSGymSandbox", "Pod"]);
    assert_eq!(page["causes"][2]["details"][0]["about"], "cpu-large");
}

#[test]
fn the_controllers_flags_change_the_answer() {
    let ask = |flags| bellows(&format!("explain no/cpu-1 {EXAMPLE} {flags}"), "").out;
    assert_says(&ask(""), &["notebook"]);
    assert_says(&ask("--scale-down-utilization-threshold 0.01"), &["of 1%", "and also: give it"]);
    assert_says(&ask("--scale-down-enabled=false"), &["stays, since no node is removed"]);
}

#[test]
fn a_wrong_question_exits_with_two_and_offers_the_right_one() {
    for (question, words) in [
        ("pdo/train-7", "did you mean pod?"),
        ("ingress/web", "choose from pod, node, autoscaler"),
        ("pod", "name the pod, as in pod/NAME"),
        ("pod/a pod/b", "one object at a time"),
        ("pod/research/train-7", "write pod/train-7 -n research"),
        ("pod/trian-7 -n research", "did you mean train-7?"),
        ("pod/train-7 -n default", "add -n with one of research"),
        ("node/gpu1", "did you mean gpu-1?"),
        ("autoscaler/zzz", "choose from web"),
        ("app/shop", "there is no app shop in namespace default; there is none at all"),
        ("node/cpu-1 --scale-down-enabeld", "did you mean --scale-down-enabled?"),
    ] {
        let answer = bellows(&format!("explain {question} {EXAMPLE}"), "");
        assert_eq!((answer.code, answer.out.as_str()), (Some(2), ""), "{question}");
        assert_says(&answer.errors, &[words]);
    }
}

#[test]
fn a_manifest_without_a_namespace_gets_the_given_one() {
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"},
        "spec": {"containers": [{"name": "main"}]},
    });
    assert_says(&explain("pod/web -n shop", &[pod]), &["web is waiting"]);
}

#[test]
fn a_node_that_stays_for_another_nodes_pod_says_so() {
    let size = json!({"cpu": "4", "memory": "16Gi", "pods": "110"});
    let mut objects = Vec::new();
    for name in ["n1", "n2", "n3"] {
        objects.push(json!({
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "creationTimestamp": "2020-01-01T00:00:00Z"},
            "status": {"capacity": size, "allocatable": size, "conditions": [
                {"type": "Ready", "status": "True", "lastHeartbeatTime": "2020-02-01T00:00:00Z"},
            ]},
        }));
        let mut pod: Value =
            bellows_testkit::pod(&format!("on-{name}")).cpu("1").on_node(name).into();
        pod["metadata"]["annotations"] =
            json!({"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"});
        pod["status"] = json!({"phase": "Running"});
        objects.push(pod);
    }
    let text = explain("node/n3", &objects);
    assert_says(&text, &["it is the room for default/on-n", "pass --consolidate"]);
    assert!(!text.contains("ties"), "{text}");
    let text = explain("node/n3 --consolidate", &objects);
    assert_says(&text, &["consolidation may still replace it; `bellows plan` shows whether"]);
}
