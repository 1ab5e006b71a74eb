//! The chart's whole life under real Helm, with its own service account and no other rights.

use bellows_model::keys::DELETION_CANDIDATE;
use bellows_testkit::objects::{is_ready, is_terminating, name, node_of, taints, text};
use bellows_testkit::real::{Image, Node};
use bellows_testkit::{
    Helm, Kind, Method, Rights, Value, app, autoscaler, claim, eventually, eventually_eq, json,
    namespace, pool, resource_plan, secret, template,
};
use jiff::Timestamp;
use jiff::tz::Offset;

use crate::site::{Site, large_pod, restarts};

/// The name of the release and of its namespace.
const RELEASE: &str = "bellows";
const IMAGE: &str = "example.test/server:1";
/// How Bellows and the API server word a call that RBAC refused.
const REFUSALS: [&str; 3] = ["forbidden", "does not allow", "add the rule"];
/// What the story creates, in the order in which it is deleted.
const CUSTOM_RESOURCES: [(Kind, &str); 6] = [
    (Kind::CLAIM, "mine"),
    (Kind::POOL, "lab"),
    (Kind::TEMPLATE, "lab"),
    (Kind::AUTOSCALER, "web"),
    (Kind::APP, "shop"),
    (Kind::RESOURCE_PLAN, "small"),
];

pub async fn story(site: &Site) {
    site.import(Image::busybox(IMAGE).entrypoint(&["/bin/sh", "-c", "httpd -f -p 5000"])).await;
    let helm = Helm::new(&site.admin().kubeconfig).expect("Helm is installed");
    let refused_before = a_refused_call_is_counted(site).await;

    install(site, &helm).await;
    an_autoscaler_on_shanghai_time_makes_the_group_grow(site).await;
    a_claim_and_an_app_get_real_containers(site).await;
    let workloads = workloads(site).await;

    an_upgrade_replaces_the_pods_and_keeps_the_claim(site, &helm).await;
    assert_eq!(self::workloads(site).await, workloads, "after the upgrade");
    assert_eq!(refused_calls(site).await, refused_before, "calls that RBAC refused");
    // Not later: an uninstall takes the pods' rights away before they have ended.
    assert_no_refusal(&site.logs.of(RELEASE, ""), "leading");

    an_uninstall_leaves_no_taint(site, &helm).await;
    assert_eq!(self::workloads(site).await, workloads, "after the uninstall");
    assert_no_refusal(&site.logs.of(RELEASE, "bellows-cleanup"), "removed Bellows's marks");

    what_stayed_can_be_deleted(site).await;
}

fn values() -> Value {
    let (repository, tag) = Image::BELLOWS.split_once(':').expect("a tag");
    json!({
        "image": {"repository": repository, "tag": tag},
        "nodes": {
            "cloudProvider": "baiducloud",
            "groups": [{"name": "workers", "min": 1, "max": 10}],
            "cloudConfig": {"secretName": "cloud"},
        },
        "fleetApi": {"enabled": true},
        "dashboard": {"enabled": true},
    })
}

async fn release(helm: &Helm, verb: &str, values: &Value) {
    let values = helm.values(values).expect("a values file");
    let arguments = [verb, RELEASE, Helm::CHART, "--namespace", RELEASE, &values];
    helm.run(&arguments).await.unwrap_or_else(|error| panic!("{error:#}"));
}

async fn install(site: &Site, helm: &Helm) {
    let mut home = namespace(RELEASE);
    home["metadata"]["labels"] = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    site.create(home).await;
    site.create(secret(RELEASE, "cloud", json!({"cloud.config": site.cloud_config()}))).await;
    release(helm, "install", &values()).await;
    await_two_pods(site, &[]).await;
}

/// Waits until just two pods are left, both ready and neither among the `old`.
async fn await_two_pods(site: &Site, old: &[Value]) {
    let is_new = |pod: &Value| old.iter().all(|it| name(it) != name(pod));
    eventually_eq("the release's pods are new and ready", [true, true], async || {
        let pods = site.pods(RELEASE, "").await;
        assert!(pods.iter().all(|pod| restarts(pod) == 0), "a container was restarted");
        pods.iter().map(|pod| is_new(pod) && runs_for_real(pod)).collect::<Vec<_>>()
    })
    .await;
}

fn runs_for_real(pod: &Value) -> bool {
    node_of(pod) == Some(Node::NAME) && is_ready(pod) && !is_terminating(pod)
}

async fn an_autoscaler_on_shanghai_time_makes_the_group_grow(site: &Site) {
    // Read as UTC, these three hours would begin in six hours or more.
    let hour = Offset::constant(8).to_datetime(Timestamp::now()).hour();
    let at = |hour: i8| format!("0 {} * * *", hour.rem_euclid(24));
    let cron = json!({
        "start": at(hour - 1), "end": at(hour + 2), "timeZone": "Asia/Shanghai", "replicas": 3,
    });
    site.create(large_pod("web", "workers").deployment(1)).await;
    site.create(autoscaler("web").metric(json!({"type": "Cron", "cron": cron}))).await;

    eventually_eq("ready replicas", 3, async || {
        site.get(Kind::DEPLOYMENT, "web").await["status"]["readyReplicas"].take()
    })
    .await;
    assert_eq!(site.cloud.ordered_from("workers"), 2);
}

async fn a_claim_and_an_app_get_real_containers(site: &Site) {
    site.create(template("lab").image(IMAGE).service("server", 5000)).await;
    site.create(pool("lab", 1)).await;
    site.create(claim("mine", "lab")).await;
    site.create(resource_plan("small", "100m", "64Mi")).await;
    let mut shop = Value::from(app("shop").web("resQuotaPlan", "small"));
    shop["spec"]["build"]["image"] = IMAGE.into();
    site.create(shop).await;

    for (kind, key, phase) in [(Kind::CLAIM, "mine", "Bound"), (Kind::APP, "shop", "Running")] {
        eventually_eq(key, phase, async || site.get(kind, key).await["status"]["phase"].take())
            .await;
    }
    let sandbox = site.get(Kind::CLAIM, "mine").await["status"]["sandbox"]["name"].take();
    for prefix in [text(&sandbox), "shop"] {
        let pods = site.pods("default", prefix).await;
        assert!(pods.len() == 1 && runs_for_real(&pods[0]), "{prefix}: {pods:?}");
    }
}

/// The claim's state, and each workload's pod and container, which must outlive Bellows's own.
async fn workloads(site: &Site) -> Vec<Value> {
    let identity = |pod: &Value| {
        let container = &pod["status"]["containerStatuses"][0]["containerID"];
        json!([name(pod), pod["metadata"]["uid"], container, is_ready(pod), is_terminating(pod)])
    };
    let claim = site.get(Kind::CLAIM, "mine").await["status"].take();
    let claim = json!([claim["phase"], claim["sandbox"]]);
    site.pods("default", "").await.iter().map(identity).chain([claim]).collect()
}

async fn an_upgrade_replaces_the_pods_and_keeps_the_claim(site: &Site, helm: &Helm) {
    let old = site.pods(RELEASE, "").await;
    let mut values = values();
    values["extraArgs"] = json!(["--scale-down-delay-after-add=0s", "--scan-interval=1s"]);
    release(helm, "upgrade", &values).await;
    await_two_pods(site, &old).await;

    // That shows a new leader at work. The node may not go for ten minutes.
    site.cloud.add_machines("workers", 1);
    eventually_eq("nodes that are marked as unneeded", 1, async || marked_nodes(site).await).await;
}

async fn an_uninstall_leaves_no_taint(site: &Site, helm: &Helm) {
    let uninstall =
        helm.run(&["uninstall", RELEASE, "--namespace", RELEASE, "--timeout=90s"]).await;
    uninstall.unwrap_or_else(|error| panic!("{error:#}"));

    eventually_eq("the release's pods", 0, async || site.pods(RELEASE, "").await.len()).await;
    assert_eq!(marked_nodes(site).await, 0);
    assert_eq!(site.cloud.size("workers"), 4);
    for kind in [Kind::CLUSTER_ROLE, Kind::ROLE, Kind::SERVICE_ACCOUNT, Kind::JOB] {
        let mut left = site.list(kind).await;
        left.retain(|it| name(it).starts_with(RELEASE));
        assert!(left.is_empty(), "{left:?}");
    }
}

async fn marked_nodes(site: &Site) -> usize {
    let is_marked = |node: &&Value| taints(node).iter().any(|it| it == DELETION_CANDIDATE);
    site.list(Kind::NODE).await.iter().filter(is_marked).count()
}

/// With Bellows gone, nobody would lift a finalizer.
async fn what_stayed_can_be_deleted(site: &Site) {
    let crds = site.list(Kind::CRD).await;
    assert_eq!(crds.len(), bellows_api::crds().len());
    for (kind, key) in CUSTOM_RESOURCES {
        site.delete(kind, key).await;
        eventually(&format!("{key} goes"), async || site.get(kind, key).await.is_null()).await;
    }
    // A pool does not own its sandboxes, so without Bellows they outlive it.
    for sandbox in site.list(Kind::SANDBOX).await {
        site.delete(Kind::SANDBOX, name(&sandbox)).await;
    }
    site.delete(Kind::DEPLOYMENT, "web").await;
    eventually_eq("pods", 0, async || site.list(Kind::POD).await.len()).await;
    for crd in &crds {
        site.delete(Kind::CRD, name(crd)).await;
    }
    eventually_eq("CRDs", 0, async || site.list(Kind::CRD).await.len()).await;
}

fn assert_no_refusal(log: &str, expected: &str) {
    assert!(log.contains(expected), "{log}");
    let is_refusal = |line: &&str| REFUSALS.iter().any(|it| line.to_lowercase().contains(it));
    assert_eq!(log.lines().find(is_refusal), None);
}

/// Gives the count after it.
async fn a_refused_call_is_counted(site: &Site) -> u64 {
    let before = refused_calls(site).await;
    assert!(site.user(&Rights::default()).await.api.list(Kind::POD).await.is_err());
    assert_eq!(refused_calls(site).await, before + 1);
    before + 1
}

/// The API server's own count. Everybody but Bellows is an administrator here.
async fn refused_calls(site: &Site) -> u64 {
    let metrics = site.api().call(Method::GET, "/metrics", None).await.expect("metrics");
    let counts: Vec<_> = text(&metrics)
        .lines()
        .filter(|it| it.starts_with("authorization_attempts_total"))
        .collect();
    assert!(!counts.is_empty(), "the API server no longer has this metric");
    let refused = counts.iter().filter(|line| !line.contains("allowed"));
    refused.filter_map(|line| line.rsplit(' ').next()?.parse::<u64>().ok()).sum()
}
