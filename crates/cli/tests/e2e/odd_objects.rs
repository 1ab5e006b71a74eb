//! Malformed and enormous objects in the namespace `odd`, beside healthy ones that must be served.

use bellows_testkit::objects::items;
use bellows_testkit::{
    Bellows, Cluster, Kind, Method, Rights, Stage, Value, app, autoscaler, capi, claim, eventually,
    eventually_eq, json, namespace, pod, pool, quota, template,
};

use crate::ahead::{BUFFER, buffer_definition};
use crate::support::*;

/// Deeper than a JSON parser goes by default.
fn abyss() -> Value {
    (0..200).fold(json!(1), |inner, _| json!({"a": inner}))
}

fn many(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

fn odd(object: impl Into<Value>) -> Value {
    let mut object = object.into();
    object["metadata"]["namespace"] = "odd".into();
    object
}

fn enormous_pod() -> Value {
    let container = |number| json!({"name": format!("c{number}"), "image": "example.test/app:1"});
    let term = |number| {
        let selector = json!({"matchLabels": {format!("label-{number}"): "x"}});
        json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": selector})
    };
    let terms = json!({"requiredDuringSchedulingIgnoredDuringExecution": many(1000, term)});
    let labelled =
        (0..2000).fold(pod("enormous"), |it, number| it.label(&format!("l{number}"), "x"));
    odd(labelled
        .cpu("3")
        .spec("initContainers", many(1000, container))
        .spec("tolerations", many(2000, |number| json!({"key": format!("taint-{number}")})))
        .spec("affinity", json!({"podAntiAffinity": terms})))
}

async fn create_buffer(stage: &Stage, name: &str, replicas: Value) {
    let spec = json!({"podTemplateRef": {"name": "vast"}, "replicas": replicas});
    let metadata = json!({"name": name});
    let buffer = json!({"apiVersion": BUFFER.api_version, "kind": BUFFER.name, "metadata": metadata, "spec": spec});
    stage
        .api()
        .call(Method::POST, &BUFFER.collection(Some("odd")), Some(&buffer))
        .await
        .expect("the buffer is stored");
}

#[tokio::test]
async fn nodes_come_and_go_beside_unreadable_and_enormous_objects() {
    let stage = stage([workers()]).await;
    stage.create(namespace("odd")).await;
    stage.install_crd(&buffer_definition()).await;
    let vast = pod("vast").cpu("1e100").memory("8Ei");
    let mut workload = odd(vast.clone().deployment(0));
    let spec = &workload["spec"]["template"];
    let spare = json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "vast"}, "template": spec});
    stage.create(odd(spare)).await;
    workload["kind"] = "ReplicaSet".into();
    workload["spec"]["template"]["metadata"]["creationTimestamp"] = "9999-12-31T23:59:59Z".into();
    stage.create(workload).await;
    stage.create(odd(vast.label("app", "bare"))).await;
    let delay = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay";
    stage.create(odd(pod("patient").cpu("99").annotation(delay, "2562047h"))).await;
    let mut enormous = enormous_pod();
    enormous["spec"]["nodeSelector"] = json!({"pool": "absent"});
    stage.create(enormous).await;
    create_buffer(&stage, "wordy", json!("many")).await;
    create_buffer(&stage, "greedy", json!(i32::MAX)).await;
    let bellows = stage.bellows(&SHRINK).await;

    stage.create(pod("web").cpu("3").deployment(2)).await;
    await_ready(&stage, 2).await;
    stage.scale("web", 0).await;
    await_released(&stage, &["workers-1", "workers-2"]).await;

    assert_eq!(stage.cloud.ordered(), 2);
    await_log(&bellows, "cannot read CapacityBuffer odd/wordy: spec.replicas").await;
    let event = await_event(&stage, "NotTriggerScaleUp", "an enormous number of").await;
    assert_eq!(event.object, "odd/enormous");
    let event = await_event(&stage, "NotTriggerScaleUp", "cpu").await;
    assert_eq!(event.object, "odd/vast");
    assert!(bellows.is_healthy().await);
}

/// CRDs of the same names that check nothing, as another program's may.
async fn install_lax_crds(cluster: &Cluster) {
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    for mut crd in bellows_api::crds() {
        crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = anything.clone();
        cluster.install_crd(&crd).await;
    }
}

async fn await_condition(cluster: &Cluster, kind: Kind, key: &str, words: &str) {
    eventually(&format!("a condition of {key} says {words:?}"), async || {
        let object = cluster.get(kind, key).await;
        items(&object["status"]["conditions"]).iter().any(|it| it.to_string().contains(words))
    })
    .await;
}

async fn await_value(cluster: &Cluster, kind: Kind, key: &str, pointer: &str, value: Value) {
    eventually_eq(&format!("{pointer} of {key}"), Some(value), async || {
        cluster.get(kind, key).await.pointer(pointer).cloned()
    })
    .await;
}

#[tokio::test]
async fn an_autoscaler_a_claim_and_an_app_are_served_beside_odd_ones_of_each_kind() {
    let stage = stage([workers().nodes(2)]).await;
    install_lax_crds(&stage).await;
    stage.create(namespace("odd")).await;
    let cron =
        json!({"type": "Cron", "cron": {"start": "0 8 * * *", "end": "0 9 * * *", "replicas": 1}});
    let mut sprawling = Value::from(app("sprawling"));
    sprawling["spec"]["processes"] = many(10_000, |number| json!({"name": format!("p{number}")}));
    sprawling["spec"]["configuration"] =
        json!({"env": [{"name": "A", "value": "x".repeat(500_000)}]});
    for object in [
        quota("none", json!({"pods": "0"})),
        autoscaler("aimless").spec("scaleTargetRef", 7).into(),
        autoscaler("wordy").spec("maxReplicas", "many").into(),
        autoscaler("punctual").spec("metrics", vec![cron; 2000]).into(),
        template("deep").set("probes", abyss()).into(),
        template("greedy").into(),
        pool("greedy", i32::MAX.unsigned_abs()).into(),
        pool("wordy", 1).autoscaling("spares", "many").into(),
        claim("eternal", "greedy").spec("bindDeadline", i64::MAX).into(),
        claim("late", "greedy").lifecycle("shutdownTime", "9999-12-31T23:59:59Z").into(),
        app("deep").web("probes", json!({"liveness": abyss()})).into(),
        app("greedy").web("replicas", i32::MAX).into(),
        sprawling,
    ] {
        stage.create(odd(object)).await;
    }
    let user = stage.user(&Rights::autoscaler().and(Rights::pools()).and(Rights::apps())).await;
    let bellows = Bellows::without_cloud(env!("CARGO_BIN_EXE_bellows"), &user, &[]).await.unwrap();

    stage.create(pod("web").deployment(1)).await;
    stage.create(autoscaler("web").bounds(3, 3).spec("syncPeriodSeconds", 1)).await;
    stage.create(template("box")).await;
    stage.create(pool("box", 1)).await;
    stage.create(claim("mine", "box")).await;
    stage.create(app("shop")).await;

    await_value(&stage, Kind::DEPLOYMENT, "web", "/spec/replicas", json!(3)).await;
    await_value(&stage, Kind::CLAIM, "mine", "/status/phase", json!("Bound")).await;
    await_value(&stage, Kind::APP, "shop", "/status/phase", json!("Running")).await;
    for (kind, key, words) in [
        (Kind::AUTOSCALER, "odd/wordy", "InvalidSpec"),
        (Kind::AUTOSCALER, "odd/punctual", "more than 32 entries"),
        (Kind::POOL, "odd/greedy", "quota"),
        (Kind::CLAIM, "odd/late", "quota"),
        (Kind::APP, "odd/greedy", "too few ready pods"),
        (Kind::APP, "odd/sprawling", "split the app"),
    ] {
        await_condition(&stage, kind, key, words).await;
    }
    for unreadable in [
        "aimless of autoscalers",
        "deep of osgymsandboxtemplates",
        "wordy of osgymsandboxwarmpools",
        "eternal of osgymsandboxclaims",
        "deep of bkapps",
    ] {
        await_log(&bellows, &format!("cannot read odd/{unreadable}")).await;
    }

    let snapshot = stage.run(&["snapshot"]).await;
    assert!(snapshot.status.success(), "{}", String::from_utf8_lossy(&snapshot.stderr));
    let saved: Value = serde_json::from_slice(&snapshot.stdout).unwrap();
    assert!(items(&saved["items"]).iter().any(|it| it["metadata"]["name"] == "deep"));
}

#[tokio::test]
async fn a_cluster_api_object_that_is_nested_too_deep_hides_no_group() {
    let cluster = Cluster::with(&[]).await.unwrap();
    capi::install(&cluster, &["v1beta2"]).await;
    cluster.create(capi::scalable(Kind::MACHINE_SET, "plain", 0, (0, 9))).await;
    let mut deep = capi::scalable(Kind::MACHINE_SET, "deep", 0, (0, 9));
    deep["spec"]["novelty"] = abyss();
    assert!(cluster.create(deep).await.is_string(), "the stored object can be parsed");

    let groups = crate::cluster_api::provider(cluster.admin()).groups().await.unwrap();

    assert_eq!(groups.len(), 2);
}
