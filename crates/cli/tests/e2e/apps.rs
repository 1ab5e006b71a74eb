//! BkApps, run with exactly the rights of the example role.

mod examples;
mod instances;
mod ownership;
mod problems;
mod rollouts;
mod story;

use bellows_api::apps::ADD_ONS_ANNOTATION;
use bellows_apps::keys;
use bellows_testkit::objects::{items, name, text};
use bellows_testkit::{
    Bellows, CREDENTIALS_NAMESPACE, Cluster, Kind, Relay, Rights, Stage, Value, Write,
    add_on_service, app, eventually, eventually_eq, instance, json, namespace, resource_plan,
    secret, sidecar,
};

use crate::pools::{await_gone, kubectl};
use crate::support::{for_a_while, stage, workers};

const PROGRAM: &str = env!("CARGO_BIN_EXE_bellows");
const WEB: &str = "shop--web";

async fn stage_with_crds() -> Stage {
    let stage = stage([workers().nodes(3)]).await;
    stage.install_crds().await;
    stage
}

async fn relay(cluster: &Cluster) -> Relay {
    Relay::start(&cluster.user(&Rights::apps()).await).await
}

async fn serve_apps(relay: &Relay) -> Bellows {
    Bellows::without_cloud(PROGRAM, &relay.user, &[]).await.expect("bellows starts")
}

/// The writes that are neither a status nor an event.
fn object_writes(relay: &Relay) -> Vec<Write> {
    relay.writes().into_iter().filter(|write| !is_report(write)).collect()
}

fn is_report(write: &Write) -> bool {
    write.path.ends_with("/status") || write.path.ends_with("/events")
}

fn condition<'a>(app: &'a Value, wanted: &str) -> &'a Value {
    let mut conditions = items(&app["status"]["conditions"]).iter();
    conditions.find(|condition| condition["type"] == wanted).unwrap_or(&Value::Null)
}

/// Waits for an app's condition to be false and to say `words`, and gives its reason.
async fn await_complaint(cluster: &Cluster, app: &str, of: &str, words: &str) -> String {
    let mut reason = String::new();
    eventually_eq(&format!("{of} of {app} says {words:?}"), Ok::<_, Value>(()), async || {
        let app = cluster.get(Kind::APP, app).await;
        let found = condition(&app, of);
        reason = text(&found["reason"]).to_owned();
        let says_it = found["status"] == "False" && text(&found["message"]).contains(words);
        if says_it { Ok(()) } else { Err(app["status"].clone()) }
    })
    .await;
    reason
}

/// Waits for an app's present spec to be in this phase, and gives its status.
async fn await_phase(cluster: &Cluster, app: &str, phase: &str) -> Value {
    let mut status = Value::Null;
    eventually_eq(&format!("{app} is {phase}"), Ok::<_, Value>(()), async || {
        let app = cluster.get(Kind::APP, app).await;
        status = app["status"].clone();
        let is_current = status["observedGeneration"] == app["metadata"]["generation"];
        if is_current && status["phase"] == phase { Ok(()) } else { Err(status.clone()) }
    })
    .await;
    status
}

/// Waits for the field at a JSON pointer to have this value.
async fn await_field(cluster: &Cluster, kind: Kind, key: &str, pointer: &str, expected: Value) {
    eventually_eq(&format!("{pointer} of {} {key}", kind.name), expected, async || {
        cluster.get(kind, key).await.pointer(pointer).cloned().unwrap_or_default()
    })
    .await;
}

async fn pod_template(cluster: &Cluster, deployment: &str) -> Value {
    cluster.get(Kind::DEPLOYMENT, deployment).await["spec"]["template"].take()
}

async fn annotate(cluster: &Cluster, app: &str, key: &str, value: impl Into<Value>) {
    cluster.patch(Kind::APP, app, json!({"metadata": {"annotations": {key: value.into()}}})).await;
}

async fn set_image(cluster: &Cluster, app: &str, image: &str) {
    cluster.patch(Kind::APP, app, json!({"spec": {"build": {"image": image}}})).await;
}
