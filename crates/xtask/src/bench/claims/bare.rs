//! The three writes of a bind, with no controller in between.
//!
//! They go to copies of the two CRDs in another API group, so that Bellows does not act on them.

use std::time::{Duration, Instant};

use anyhow::Result;
use bellows_testkit::objects::{name, text};
use bellows_testkit::{Api, Cluster, Kind, Method, Value, claim, json};
use futures::{StreamExt, TryStreamExt, stream};

use super::{CLIENTS, POOL};

const GROUP: &str = "bare.bellows.test";
const API_VERSION: &str = "bare.bellows.test/v1alpha1";
const CLAIM: Kind = Kind { api_version: API_VERSION, ..Kind::CLAIM };
const SANDBOX: Kind = Kind { api_version: API_VERSION, ..Kind::SANDBOX };

pub struct Bare {
    api: Api,
    /// As they were last written.
    sandboxes: Vec<Value>,
    claims: usize,
}

impl Bare {
    /// Copies the CRDs, and so many of the cluster's sandboxes.
    pub async fn new(cluster: &Cluster, count: usize) -> Result<Self> {
        for mut crd in bellows_api::crds() {
            let plural = text(&crd["spec"]["names"]["plural"]).to_owned();
            if [CLAIM.plural, SANDBOX.plural].contains(&plural.as_str()) {
                crd["metadata"]["name"] = format!("{plural}.{GROUP}").into();
                crd["spec"]["group"] = GROUP.into();
                cluster.install_crd(&crd).await;
            }
        }
        let api = cluster.api().clone();
        let mut sandboxes = Vec::new();
        for mut sandbox in api.list(Kind::SANDBOX).await?.into_iter().take(count) {
            let labels = &sandbox["metadata"]["labels"];
            sandbox["metadata"] = json!({"name": name(&sandbox), "labels": labels});
            let status = sandbox["status"].take();
            let copy = create(&api, SANDBOX, sandbox).await?;
            sandboxes.push(swap(&api, SANDBOX, &copy, status).await?);
        }
        Ok(Self { api, sandboxes, claims: 0 })
    }

    /// The time that the writes of so many binds take.
    pub async fn write(&mut self, count: usize) -> Result<Duration> {
        let (api, first) = (&self.api, self.claims);
        self.claims += count;
        let began = Instant::now();
        let binds = stream::iter((first..).zip(&mut self.sandboxes).take(count)).map(Ok);
        binds.try_for_each_concurrent(CLIENTS, |(number, it)| bind(api, number, it)).await?;
        Ok(began.elapsed())
    }
}

async fn bind(api: &Api, number: usize, sandbox: &mut Value) -> Result<()> {
    let claim = create(api, CLAIM, claim(&format!("claim-{number}"), POOL).into()).await?;
    let metadata = &claim["metadata"];
    let mut status = sandbox["status"].clone();
    status["claim"] =
        json!({"name": name(&claim), "uid": metadata["uid"], "shutdownPolicy": "Retain"});
    *sandbox = swap(api, SANDBOX, sandbox, status).await?;
    let status = json!({
        "phase": "Bound",
        "conditions": [{
            "type": "Ready",
            "status": "True",
            "reason": "Bound",
            "message": "it has a sandbox",
            "lastTransitionTime": metadata["creationTimestamp"],
        }],
        "sandbox": {"name": name(sandbox), "uid": sandbox["metadata"]["uid"]},
    });
    swap(api, CLAIM, &claim, status).await.map(drop)
}

async fn create(api: &Api, kind: Kind, mut object: Value) -> Result<Value> {
    object["apiVersion"] = kind.api_version.into();
    Ok(api.call(Method::POST, &kind.collection(Some("default")), Some(&object)).await?)
}

/// Replaces the status of the version that was seen, with a body like the one that Bellows sends.
async fn swap(api: &Api, kind: Kind, seen: &Value, status: Value) -> Result<Value> {
    let (uid, version) = (&seen["metadata"]["uid"], &seen["metadata"]["resourceVersion"]);
    let object = json!({
        "apiVersion": kind.api_version,
        "kind": kind.name,
        "metadata": {"name": name(seen), "uid": uid, "resourceVersion": version},
        "status": status,
    });
    Ok(api.call(Method::PUT, &format!("{}/status", kind.path(name(seen))), Some(&object)).await?)
}
