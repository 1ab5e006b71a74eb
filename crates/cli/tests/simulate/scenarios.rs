//! Scenarios, variants and the example.

use crate::{Folder, SCENARIO, figure};

const CLUSTER: &str = include_str!("../../../../examples/simulate/cluster.yaml");
const IDLE_POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: idle},
    spec: {containers: [{name: a, resources: {request: {cpu: 1}}}]}}";

#[test]
fn a_pod_costs_its_boot_its_run_and_the_wait_before_its_node_goes() {
    let folder = Folder::new().with("pods.csv", "start,duration,cpu,memory\n0,30m,3,1024\n");
    let quicker = "--scale-down-unneeded-time=1m --expander least-waste";
    let result = folder.json(&[".", "--compare", quicker, "--scale-down-delay-after-add=0s"]);

    let minutes = |variant| (figure(&result, variant, "/cost") * 60.0).round();
    assert_eq!((minutes(0), minutes(1)), (41.0, 32.0));
    assert_eq!(figure(&result, 0, "/podWaits/max").round(), 60.0);
    assert_eq!(result["variants"][1]["flags"][1], "--expander=least-waste");
}

#[test]
fn the_nodes_flag_replaces_a_groups_bounds() {
    let result = Folder::new().json(&[".", "--compare=--nodes=0:1:workers"]);
    assert_eq!([0, 1].map(|variant| figure(&result, variant, "/peakNodes")), [2.0, 1.0]);
}

#[test]
fn the_example_shows_its_trade_offs_and_can_be_written_out_to_start_from() {
    let folder = Folder::new();
    let built_in = folder.json(&[]);
    let of = |variant, pointer| figure(&built_in, variant, pointer);
    assert!(of(1, "/cost") < of(0, "/cost") && of(1, "/evictions") > of(0, "/evictions"));
    assert!(of(2, "/claims/warmHits") > of(0, "/claims/warmHits"));
    assert!(of(0, "/groups/0/failed") > 0.0 && of(0, "/autoscalers/0/peakReplicas") > 4.0);

    assert_eq!(folder.simulate(&["--example", "mine"]).code, Some(0));
    let shorter = folder.read("mine/scenario.yaml").replace("length: 4h", "length: 5m");
    let folder = folder.with("mine/scenario.yaml", shorter);
    let edited = folder.simulate(&["mine"]);
    assert!(edited.out.starts_with("shop: 5m from 2026-03-16"), "{}", edited.errors);
    folder.simulate(&["--example", "."]).refuses(&["scenario.yaml exists"]);
    assert_eq!(folder.read("scenario.yaml"), SCENARIO);
}

#[test]
fn a_slip_in_a_scenario_is_told_with_its_line_and_its_mend() {
    let template = "{memory: MiB}\n    template:\n      spec: {tolerations: 3}";
    let variant = "{memory: MiB}\n  variants:\n  - name: a\n    flags: [--consolidat]";
    for (old, new, line, mend) in [
        ("kind: Scenario", "kind: Senario", 2, "did you mean Scenario?"),
        ("groups:", "group:", 5, "did you mean groups?"),
        ("bootTime", "boottime", 10, "did you mean bootTime?"),
        ("1m", "60", 10, "a number and a unit"),
        ("16Gi", "16GB", 8, "memory"),
        ("bootTime: 1m", "stockOuts: [{from: 2h, to: 1h}]", 10, "later than from"),
        ("pods.csv", "pod.csv", 12, "cannot read"),
        ("memory: MiB", "memroy: MiB", 13, "did you mean memory?"),
        ("MiB", "mebibytes", 13, "choose from bytes"),
        ("{memory: MiB}", template, 15, "template.spec.tolerations"),
        ("{memory: MiB}", variant, 16, "did you mean --consolidate?"),
        ("{memory: MiB}", "{memory: MiB}\n  claims: [{file: pods.csv}]", 14, "no such pool"),
    ] {
        let folder = Folder::new().with("scenario.yaml", SCENARIO.replace(old, new));
        folder.simulate(&["."]).refuses(&[&format!("scenario.yaml:{line}:"), mend]);
    }
}

#[test]
fn a_slip_in_a_manifest_is_told_too() {
    for (old, new, line, mend) in [
        ("kind: Deployment\n", "kind: Deploymnet\n", 3, "did you mean Deployment?"),
        ("1500m", "1,5", 15, "cpu"),
        ("minReplicas", "minReplica", 23, "did you mean minReplicas?"),
        ("Deployment, name: web", "Deployment, name: wbe", 22, "web"),
    ] {
        let cluster = CLUSTER.replace(old, new).replace("cpu: 1,5", "cpu: '1,5'");
        let answer = Folder::new().with("cluster.yaml", cluster).simulate(&["."]);
        answer.refuses(&[&format!("cluster.yaml:{line}:"), mend]);
    }
}

#[test]
fn what_is_left_out_is_said() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n";
    let folder =
        Folder::new().with("scenario.yaml", format!("{SCENARIO}  length: 1h\n---\n{service}"));
    let answer = folder.with("pod.yaml", IDLE_POD).simulate(&["."]);
    assert!(answer.errors.contains("Pod idle requests no CPU"), "{}", answer.errors);
    assert_eq!(answer.code, Some(0));
    assert!(answer.errors.contains("no Service is simulated"), "{}", answer.errors);
    assert!(answer.errors.contains("pods.csv: 1 of 3 rows come after"), "{}", answer.errors);
}

#[test]
fn variants_are_compared_over_the_whole_backlog_or_with_a_warning() {
    let trace = format!("start,duration,cpu,memory\n{}", "0,3600,3,1024\n".repeat(10));
    let folder = Folder::new().with("pods.csv", trace);
    let arguments = [".", "--compare=--nodes=0:1:workers"];
    let result = folder.json(&arguments);
    let both = |pointer| [0, 1].map(|variant| figure(&result, variant, pointer));
    assert_eq!((both("/podsUnfinished"), both("/cost").map(f64::round)), ([0.0; 2], [12.0, 10.0]));
    assert_eq!(both("/seconds")[0], both("/seconds")[1]);
    assert!(!folder.simulate(&arguments).out.contains("nfinished"));

    let cut = folder.with("scenario.yaml", format!("{SCENARIO}  length: 2h\n"));
    let text = cut.simulate(&arguments).out;
    assert!(
        text.contains("Unfinished at the end") && text.contains("longer spec.length"),
        "{text}"
    );
}

#[test]
fn a_dump_of_a_workload_and_its_pods_counts_each_pod_once() {
    let pod = "{containers: [{name: a, resources: {requests: {cpu: 1}}}]}";
    let owned = |kind, name| {
        format!(
            ", ownerReferences: [{{apiVersion: apps/v1, kind: {kind}, name: {name}, uid: u, controller: true}}]"
        )
    };
    let object = |version, kind, name, owner: &str, spec: &str| {
        format!(
            "---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}{owner}}}\nspec: {spec}\n"
        )
    };
    let spec = format!("{{replicas: 1, template: {{spec: {pod}}}}}");
    let deployment = object("apps/v1", "Deployment", "web", "", &spec);
    let set = object("apps/v1", "ReplicaSet", "web-abc", &owned("Deployment", "web"), &spec);
    let pod = object("v1", "Pod", "web-abc-x", &owned("ReplicaSet", "web-abc"), pod);
    for above in [format!("{deployment}{set}"), deployment, set, String::new()] {
        let result = Folder::new().with("dump.yaml", format!("{above}{pod}")).json(&["."]);
        assert_eq!(figure(&result, 0, "/podWaits/count"), 3.0 + 1.0, "{above}");
    }
}

#[test]
fn the_nodes_at_the_start_follow_the_nodes_flag() {
    let with = |line| Folder::new().with("scenario.yaml", SCENARIO.replace("bootTime: 1m", line));
    let arguments = [".", "--compare=--nodes=1:3:workers"];
    let result = with("min: 5").json(&arguments);
    assert_eq!([0, 1].map(|variant| figure(&result, variant, "/timeline/0/nodes")), [5.0, 1.0]);
    with("nodes: 5").simulate(&arguments).refuses(&["scenario.yaml:10:", "above the max of 3"]);
}
