//! Removes what Bellows leaves in a cluster, so that Cluster Autoscaler can take over.

use std::time::Duration;

use bellows_engine::NodeEdit;
use bellows_model::keys::{COMMITTED, HINT, WAS_CORDONED};
use bellows_model::{Key, Time};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use tokio::time::{Instant, sleep};

use crate::api::{Api, ApiError, Resource, parse};
use crate::calls::{NodeDocument, PodDocument, update_node, update_pod};
use crate::clock::wall_time;
use crate::pauses::PAUSE_CONFIG_MAP;
use crate::report::SharedUid;
use crate::store::Store;
use crate::{Connection, Error, lease};

/// Longer than the usual time between two renewals.
const RENEWAL_WAIT: Duration = Duration::from_secs(3);
const PODS_AT_ONCE: usize = 16;

/// Lifts taints, withdraws hints and deletes stored state. Returns lines that say what was done.
pub async fn cleanup(
    connection: &Connection,
    namespace: &str,
    status_name: &str,
    lease_name: &str,
    patience: Duration,
) -> Result<Vec<String>, Error> {
    let api = Api::connect(connection).await?;
    let lease = Key::new(namespace, lease_name);
    let leader = holder_after_bellows(&api, &lease, patience)
        .await
        .map_err(|error| Error::failed(format!("cannot read Lease {lease}: {error}")))?;
    let mut cleanup = Cleanup { api, done: Vec::new() };
    match &leader {
        Some(holder) if lease::is_bellows(holder) => {
            return Err(Error::failed(format!(
                "Bellows is still running: {holder} holds Lease {lease}; stop it first, and if \
                 it was killed, wait for the Lease to expire"
            )));
        }
        Some(holder) => cleanup.done.push(format!(
            "left all taints alone: {holder} holds Lease {lease}, and they may be its own"
        )),
        None => {}
    }
    let steps = async {
        cleanup.nodes(leader.is_none()).await?;
        cleanup.pods().await.map_err(|error| format!("cannot withdraw hints: {error}"))?;
        cleanup.pauses(namespace).await.map_err(|error| format!("cannot lift pauses: {error}"))?;
        cleanup.state(Key::new(namespace, status_name)).await
    };
    match steps.await {
        Ok(()) => Ok(cleanup.done),
        Err(problem) => {
            let done: String = cleanup.done.iter().map(|line| format!("\n  {line}")).collect();
            Err(Error::failed(format!("{problem}; it is safe to run the cleanup again{done}")))
        }
    }
}

/// Waits while a Bellows holds the Lease. A standby that is ending too may take it for a moment,
/// so whoever waits must see it free twice.
async fn holder_after_bellows(
    api: &Api,
    key: &Key,
    patience: Duration,
) -> Result<Option<String>, ApiError> {
    let (began, mut was_free) = (Instant::now(), false);
    loop {
        let holder = live_holder(api, key).await?;
        let is_free = !holder.as_deref().is_some_and(lease::is_bellows);
        if (is_free && was_free) || began.elapsed() >= patience {
            return Ok(holder);
        }
        was_free = is_free;
        sleep(RENEWAL_WAIT).await;
    }
}

async fn live_holder(api: &Api, key: &Key) -> Result<Option<String>, ApiError> {
    let path = Resource::LEASES.object(key);
    let spec = |lease: Option<Lease>| lease.and_then(|lease| lease.spec).unwrap_or_default();
    let mut latest = spec(api.find(&path).await?);
    if lease::holder(&latest).is_some() && looks_expired(&latest, wall_time()) {
        // Our clock may be ahead of the holder's, so see whether it still renews.
        sleep(RENEWAL_WAIT).await;
        let earlier = std::mem::replace(&mut latest, spec(api.find(&path).await?));
        if earlier == latest {
            return Ok(None);
        }
    }
    Ok(lease::holder(&latest).map(String::from))
}

fn looks_expired(spec: &LeaseSpec, now: Time) -> bool {
    let renewed = spec.renew_time.as_ref().map(|time| Time::from_millis(time.0.as_millisecond()));
    renewed.is_none_or(|renewed| renewed + lease::duration(spec) <= now)
}

struct Cleanup {
    api: Api,
    done: Vec<String>,
}

impl Cleanup {
    async fn nodes(&mut self, lifts_taints: bool) -> Result<(), String> {
        let tidy = |node: &mut NodeDocument| {
            if node.is_committed() {
                return Ok(());
            }
            if !lifts_taints {
                node.metadata.annotations.remove(WAS_CORDONED);
                return Ok(());
            }
            node.apply(&NodeEdit::NotCandidate, true)?;
            node.apply(&NodeEdit::Unmark, true)
        };
        let mut untidy = Vec::new();
        let visit = |json: &str| {
            let node: NodeDocument = parse(json.as_bytes())?;
            let mut tidied = node.clone();
            if node.is_committed() {
                self.done.push(committed_line(&node.metadata.name));
            } else if tidy(&mut tidied).is_ok() && tidied != node {
                untidy.push((node.metadata.name, node.metadata.uid));
            }
            Ok(())
        };
        let listed = self.api.for_each(&Resource::NODES.select("", ""), visit).await;
        listed.map_err(|error| format!("cannot list nodes: {error}"))?;
        for (name, uid) in untidy {
            let updated = update_node(&self.api, &name, &uid, tidy).await;
            updated.map_err(|error| format!("cannot change node {name}: {error}"))?;
            self.done.push(format!("removed Bellows's marks from node {name}"));
        }
        Ok(())
    }

    async fn pods(&mut self) -> Result<(), ApiError> {
        let mut hinted = Vec::new();
        let visit = |json: &str| {
            let meta = parse::<PodDocument>(json.as_bytes())?.metadata;
            if meta.annotations.contains_key(HINT) {
                hinted.push((Key::new(meta.namespace, meta.name), meta.uid));
            }
            Ok(())
        };
        self.api.for_each(&Resource::PODS.select("", ""), visit).await?;
        let (api, count) = (&self.api, hinted.len());
        let erase = |(pod, uid): (Key, String)| async move {
            update_pod(api, &pod, &uid, PodDocument::erase_hint).await.map(drop)
        };
        stream::iter(hinted).map(Ok).try_for_each_concurrent(PODS_AT_ONCE, erase).await?;
        match count {
            0 => {}
            1 => self.done.push("removed the hint from 1 pod".into()),
            _ => self.done.push(format!("removed the hints from {count} pods")),
        }
        Ok(())
    }

    /// Found by a list, since the autoscaler's own role may not get it by name.
    async fn pauses(&mut self, namespace: &str) -> Result<(), ApiError> {
        let query =
            Resource::CONFIG_MAPS.select(namespace, &format!("metadata.name={PAUSE_CONFIG_MAP}"));
        let text = self.api.page(&query, "", &mut <_>::default()).await?;
        if text.parse()?.items().next().is_some() {
            let key = Key::new(namespace, PAUSE_CONFIG_MAP);
            self.api.delete(&Resource::CONFIG_MAPS.object(&key), None).await?;
            self.done.push(format!("lifted all pauses by deleting ConfigMap {key}"));
        }
        Ok(())
    }

    async fn state(&mut self, key: Key) -> Result<(), String> {
        let opened = Store::open(self.api.clone(), key.clone(), SharedUid::default()).await;
        let mut store = opened.map_err(|error| format!("cannot read ConfigMap {key}: {error}"))?;
        if store.publication().is_some() {
            store.write_report(None).await.map_err(|error| error.to_string())?;
            self.done.push(format!("removed the groups and the journal from ConfigMap {key}"));
        }
        let Some(state) = store.state().map(String::from) else { return Ok(()) };
        store.save(None).await.map_err(|error| error.to_string())?;
        self.done.push(format!("removed the stored state from ConfigMap {key}"));
        self.done.extend(order_lines(&state));
        Ok(())
    }
}

fn committed_line(node: &str) -> String {
    format!(
        "left node {node} tainted, because the deletion of its machine may have been asked for; \
         delete the machine, or remove the annotation {COMMITTED} and clean up again"
    )
}

fn order_lines(state: &str) -> Vec<String> {
    bellows_engine::describe_stored(state).unwrap_or_else(|_| {
        vec![format!("machines that were on order may still arrive; the state was: {state}")]
    })
}
