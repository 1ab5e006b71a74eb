//! What sandboxes are made of, and what they mean for nodes.

#![expect(clippy::unwrap_used, reason = "a helper that fails is to fail its test")]

mod guest;
mod manifests;
mod nodes;
mod vms;

use bellows_api::osgym::{POOL_LABEL, Sandbox};
use bellows_testkit::objects::{name, text};
use bellows_testkit::{
    Bellows, Kind, Rights, Stage, TemplateBuilder, Value, claim, eventually_eq, json,
};

async fn start(stage: &Stage, flags: &[&str]) -> Bellows {
    let rights = Rights::nodes().and(Rights::pools());
    stage.bellows_as(&stage.user(&rights).await, flags).await
}

#[track_caller]
fn await_warm(stage: &Stage, pool: &str, count: u32) -> impl Future<Output = ()> {
    eventually_eq("warm sandboxes", count, async move || {
        stage.get(Kind::POOL, pool).await["status"]["readyReplicas"].clone()
    })
}

/// Makes a claim on the template `box`, and gives the name of the sandbox that it gets.
async fn bind(stage: &Stage, claim_name: &str) -> String {
    stage.create(claim(claim_name, "box")).await;
    await_bound(stage, claim_name).await
}

async fn await_bound(stage: &Stage, claim: &str) -> String {
    let status = async || stage.get(Kind::CLAIM, claim).await["status"].clone();
    eventually_eq("the claim's phase", "Bound", async || status().await["phase"].clone()).await;
    text(&status().await["sandbox"]["name"]).to_owned()
}

/// A pool's sandbox of this template, without any controller.
fn sandbox(template: TemplateBuilder) -> Sandbox {
    let template = Value::from(template);
    let metadata = json!({"name": name(&template), "uid": "1", "labels": {POOL_LABEL: "box"}});
    serde_json::from_value(json!({"metadata": metadata, "spec": template["spec"]})).unwrap()
}
