//! Which specs `kubectl apply` takes, as a HorizontalPodAutoscaler and as an Autoscaler.

use bellows_api::autoscaler::Spec;
use bellows_replicas::{Defaults, Rules};
use bellows_testkit::{Cluster, Kind, Value, json};

use super::{cluster, text, try_kubectl, yaml};

const VALUE: &str = "type: Value, value: 1";
const AVERAGE: &str = "type: AverageValue, averageValue: 1";
const PERCENT: &str = "type: Utilization, averageUtilization: 50";
const POLICY: &str = "{type: Pods, value: 1, periodSeconds: 1}";

/// A good spec with these fields over it.
fn spec(fields: &str) -> Value {
    let mut spec = yaml(&format!("{{{fields}}}"));
    let usual = spec.as_object_mut().expect("fields");
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    usual.entry("scaleTargetRef").or_insert(target);
    usual.entry("maxReplicas").or_insert(5.into());
    spec
}

fn target(fields: &str) -> String {
    format!("scaleTargetRef: {{{fields}}}")
}

fn up(fields: &str) -> String {
    format!("behavior: {{scaleUp: {{{fields}}}}}")
}

fn policy(kind: &str, value: i64, period: i64) -> String {
    let policy = format!("{{type: {kind}, value: {value}, periodSeconds: {period}}}");
    format!("behavior: {{scaleDown: {{policies: [{policy}]}}}}")
}

fn metric(kind: &str, source: &str, target: &str) -> String {
    let field = kind[..1].to_lowercase() + &kind[1..];
    format!("metrics: [{{type: {kind}, {field}: {{{source}, target: {{{target}}}}}}}]")
}

fn cpu(target: &str) -> String {
    metric("Resource", "name: cpu", target)
}

fn container(source: &str) -> String {
    metric("ContainerResource", source, PERCENT)
}

fn pods(target: &str) -> String {
    metric("Pods", "metric: {name: m}", target)
}

fn object(target: &str) -> String {
    metric("Object", "describedObject: {kind: Service, name: s}, metric: {name: m}", target)
}

fn external(target: &str) -> String {
    metric("External", "metric: {name: m}", target)
}

fn series(selector: &str) -> String {
    metric("External", &format!("metric: {{name: m, selector: {{{selector}}}}}"), VALUE)
}

fn cron(fields: &str) -> String {
    format!("metrics: [{{type: Cron, cron: {{start: 0 8 * * *, {fields}}}}}]")
}

/// Each list with a limit, that much longer than its limit.
fn long_lists(excess: usize) -> Vec<String> {
    let list = |limit, item: &dyn Fn(usize) -> String| {
        (0..limit + excess).map(item).collect::<Vec<_>>().join(", ")
    };
    let cpu = format!("{{type: Resource, resource: {{name: cpu, target: {{{PERCENT}}}}}}}");
    let exists = |index| format!("{{key: k{index}, operator: Exists}}");
    vec![
        format!("metrics: [{}]", list(32, &|_| cpu.clone())),
        up(&format!("policies: [{}]", list(32, &|_| POLICY.to_owned()))),
        series(&format!("matchLabels: {{{}}}", list(64, &|index| format!("k{index}: v")))),
        series(&format!("matchExpressions: [{}]", list(64, &exists))),
    ]
}

macro_rules! cases {
    ($($case:expr),* $(,)?) => { vec![$(String::from($case)),*] };
}

/// Applies all cases in one dry run, and expects the same verdict on each.
async fn assert_verdict(cluster: &Cluster, kind: Kind, cases: &[String], is_accepted: bool) {
    let manifest = |(index, case): (usize, &String)| {
        let metadata = json!({"name": format!("case-{index}")});
        let (version, kind, spec) = (kind.api_version, kind.name, spec(case));
        json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}).to_string()
    };
    let manifests: String = cases.iter().enumerate().map(manifest).collect();
    let output = try_kubectl(cluster, "apply --dry-run=server -o name -f -", &manifests).await;
    let (accepted, errors) = (text(&output.stdout), text(&output.stderr));
    for (index, case) in cases.iter().enumerate() {
        let verdict = accepted.contains(&format!("/case-{index}\n"));
        assert_eq!(verdict, is_accepted, "{} case-{index}: {case}\n{errors}", kind.name);
    }
    // A kubectl that never reached the server would seem to refuse everything.
    let refusals = errors.matches("Error from server").count() + errors.matches("\nThe ").count();
    assert_eq!(refusals, if is_accepted { 0 } else { cases.len() }, "{errors}");
}

#[tokio::test]
async fn what_an_hpa_may_say_an_autoscaler_may_say() {
    let mut good = cases![
        "",
        "minReplicas: 5",
        "maxReplicas: 2147483647",
        "minReplicas: null, metrics: null, behavior: null",
        "metrics: []",
        format!("minReplicas: 0, {}", external(VALUE)),
        format!("minReplicas: 0, {}", object(VALUE)),
        target("kind: ReplicationController, name: web"),
        target("apiVersion: example.com/v1, kind: Widget, name: '...'"),
        up(""),
        up("policies: null, selectPolicy: null, tolerance: null"),
        up("stabilizationWindowSeconds: 0, tolerance: 0"),
        up("stabilizationWindowSeconds: 3600, tolerance: 2.5"),
        up("selectPolicy: Disabled, tolerance: 50m"),
        policy("Pods", 1, 1),
        policy("Percent", 900, 1800),
        cpu(PERCENT),
        cpu("type: Value, averageValue: 0.5"),
        container("name: memory, container: app"),
        container("name: example.com/gpu, container: app"),
        pods("type: Value, value: 1, averageValue: 1"),
        object("type: Value, value: 1, averageValue: 1"),
        object("type: Value, averageValue: 1"),
        external("type: Utilization, value: 1e3"),
        external("type: Value, value: 1Ki, averageValue: null"),
        metric("External", "metric: {name: 'pubsub|queue.size'}", AVERAGE),
        series(""),
    ];
    good.extend(long_lists(0));
    let cluster = cluster().await;
    assert_verdict(&cluster, Kind::HPA, &good, true).await;
    assert_verdict(&cluster, Kind::AUTOSCALER, &good, true).await;
}

#[tokio::test]
async fn what_an_hpa_may_not_say_an_autoscaler_may_not_say() {
    let bad = cases![
        "maxReplicas: null",
        "maxReplicas: 0",
        "maxReplicas: '5'",
        "maxReplicas: 2147483648",
        "minReplicas: 6",
        "minReplicas: -1",
        "minReplicas: 0",
        format!("minReplicas: 0, {}", pods(AVERAGE)),
        "behaviour: {}",
        "scaleTargetRef: null",
        target("kind: Deployment, name: web"),
        target("apiVersion: v1, kind: Deployment, name: web"),
        target("apiVersion: /v1, kind: Deployment, name: web"),
        target("apiVersion: a/b/c, kind: Deployment, name: web"),
        target("apiVersion: apps/v1, name: web"),
        target("apiVersion: apps/v1, kind: Deployment, name: ''"),
        target("apiVersion: apps/v1, kind: Deployment, name: '..'"),
        target("apiVersion: apps/v1, kind: Deployment, name: a/b"),
        up("stabilizationWindowSeconds: -1"),
        up("stabilizationWindowSeconds: 3601"),
        up("selectPolicy: max"),
        up("policies: []"),
        policy("Pods", 0, 1),
        policy("Pods", 1, 0),
        policy("Pods", 1, 1801),
        policy("Nodes", 1, 1),
        "metrics: [{}]",
        "metrics: [{type: Resource}]",
        cpu(PERCENT).replace("type: Resource", "type: Pods"),
        cpu(PERCENT).replace(
            "resource:",
            &format!("pods: {{metric: {{name: m}}, target: {{{AVERAGE}}}}}, resource:")
        ),
        cpu("type: Utilization"),
        cpu("type: Utilization, averageUtilization: 0"),
        cpu("type: Utilization, averageUtilization: 50, averageValue: 1"),
        cpu("averageUtilization: 50"),
        cpu(VALUE),
        metric("Resource", "name: ''", PERCENT),
        container("name: cpu"),
        container("name: cpu, container: App"),
        container("name: CPU, container: app"),
        pods(VALUE),
        object(PERCENT),
        metric("Object", "describedObject: {name: s}, metric: {name: m}", VALUE),
        external("type: Value"),
        external("type: Value, value: 1, averageValue: 1"),
        external("type: Total, value: 1"),
        metric("External", "metric: {name: ''}", VALUE),
        metric("External", "metric: {name: a/b}", VALUE),
    ];
    let cluster = cluster().await;
    assert_verdict(&cluster, Kind::HPA, &bad, false).await;
    assert_verdict(&cluster, Kind::AUTOSCALER, &bad, false).await;
}

#[tokio::test]
async fn wrong_quantities_pass_the_schema_and_the_controller_refuses_them() {
    let wrong = cases![
        cpu("type: AverageValue, averageValue: 1GB"),
        pods("type: AverageValue, averageValue: -1"),
        external("type: Value, value: 0"),
        object("type: Value, value: [1]"),
        up("tolerance: -0.1"),
        up("tolerance: 5%"),
    ];
    let cluster = cluster().await;
    assert_verdict(&cluster, Kind::HPA, &wrong, false).await;
    assert_verdict(&cluster, Kind::AUTOSCALER, &wrong, true).await;
    for case in wrong {
        let spec: Spec = serde_json::from_value(spec(&case)).unwrap();
        assert!(Rules::compile(&spec, &Defaults::default()).is_err(), "{case}");
    }
}

#[tokio::test]
async fn only_an_autoscaler_limits_lengths_and_checks_a_selectors_operator() {
    let mut stricter = cases![
        series("matchExpressions: [{key: k, operator: Near}]"),
        target(&format!("apiVersion: apps/v1, kind: Deployment, name: {}", "n".repeat(254))),
        metric("External", &format!("metric: {{name: {}}}", "m".repeat(1025)), VALUE),
    ];
    stricter.extend(long_lists(1));
    let cluster = cluster().await;
    assert_verdict(&cluster, Kind::HPA, &stricter, true).await;
    assert_verdict(&cluster, Kind::AUTOSCALER, &stricter, false).await;
}

#[tokio::test]
async fn the_fields_that_an_hpa_lacks_have_their_own_rules() {
    let prometheus = |source| metric("Prometheus", source, VALUE);
    let good = cases![
        "syncPeriodSeconds: 1, semantics: Corrected, mode: Shadow, lookAhead: false",
        "syncPeriodSeconds: 3600, pause: {}",
        "pause: {direction: Up}",
        "pause: {direction: Both, replicas: 0}",
        "fallback: {failureThreshold: 0, replicas: 0, behavior: CurrentReplicasIfLower}",
        format!("scaleToZero: {{cooldownSeconds: 0}}, {}", prometheus("query: up")),
        format!("minReplicas: 0, {}", cron("end: 0 9 * * *, replicas: 1, timeZone: Asia/Tokyo")),
        prometheus("query: up, address: 'https://prometheus:9090/a', secretRef: {name: login}"),
        external(VALUE).replace("type: External", "type: External, activationThreshold: 0.5"),
    ];
    let bad = cases![
        "syncPeriodSeconds: 0",
        "syncPeriodSeconds: 3601",
        "semantics: corrected",
        "mode: DryRun",
        "pause: {direction: Up, replicas: 1}",
        "pause: {replicas: -1}",
        "fallback: {failureThreshold: 3}",
        "fallback: {replicas: 1, behavior: static}",
        "scaleToZero: {}",
        format!("scaleToZero: {{}}, {}", cpu(PERCENT)),
        format!("scaleToZero: {{cooldownSeconds: -1}}, {}", external(VALUE)),
        cron("replicas: 1"),
        cron("end: 0 9 * * *, replicas: 0"),
        prometheus("query: ''"),
        prometheus("query: up, address: 'prometheus:9090'"),
        prometheus("query: up, address: 'https://me:password@prometheus'"),
        prometheus("query: up, secretRef: {name: login, namespace: other}"),
        metric("Prometheus", "query: up", PERCENT),
    ];
    let cluster = cluster().await;
    assert_verdict(&cluster, Kind::AUTOSCALER, &good, true).await;
    assert_verdict(&cluster, Kind::AUTOSCALER, &bad, false).await;
}
