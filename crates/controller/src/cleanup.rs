//! Removes what Bellows leaves in a cluster, so that Cluster Autoscaler can take over.

use std::collections::BTreeSet;
use std::time::Duration;

use bellows_engine::NodeEdit;
use bellows_model::Key;
use bellows_model::keys::{COMMITTED, HINT, WAS_CORDONED};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::coordination::v1::Lease;
use serde::de::IgnoredAny;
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
/// Where Cluster Autoscaler keeps its Lease by default.
const USUAL_NAMESPACE: &str = "kube-system";
const USUAL_LEASE: &str = "cluster-autoscaler";

/// Lifts taints, withdraws hints and deletes stored state. Returns lines that say what was done.
pub async fn cleanup(
    connection: &Connection,
    namespace: &str,
    status_name: &str,
    lease_name: &str,
    patience: Duration,
) -> Result<Vec<String>, Error> {
    let api = Api::connect(connection).await?;
    let holders = holders(&api, Key::new(namespace, lease_name), patience).await?;
    let mut cleanup = Cleanup { api, done: Vec::new() };
    for (lease, holder) in &holders {
        let is_bellows = lease::is_bellows(holder);
        if is_bellows && *lease.namespace == *namespace {
            return Err(Error::failed(format!(
                "Bellows is still running: {holder} holds Lease {lease}; stop it first, and if \
                 it was killed, wait for the Lease to expire"
            )));
        }
        let what = if is_bellows { "taints and hints" } else { "taints" };
        cleanup.done.push(format!(
            "left all {what} alone: {holder} holds Lease {lease}, and they may be its own"
        ));
    }
    let steps = async {
        if !holders.iter().any(|(_, holder)| lease::is_bellows(holder)) {
            cleanup.nodes(holders.is_empty()).await?;
            cleanup.pods().await.map_err(|error| format!("cannot withdraw hints: {error}"))?;
        }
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

/// Who holds our Lease, and those that another autoscaler would. Taints belong to no namespace.
async fn holders(api: &Api, own: Key, patience: Duration) -> Result<Vec<(Key, String)>, Error> {
    let failed = |key: &Key, error| Error::failed(format!("cannot read Lease {key}: {error}"));
    let holder = holder_after_bellows(api, &own, patience).await.map_err(|it| failed(&own, it))?;
    let mut found = Vec::from_iter(holder.map(|holder| (own.clone(), holder)));
    let others = BTreeSet::from([&*own.namespace, USUAL_NAMESPACE]);
    for key in others.into_iter().map(|it| Key::new(it, USUAL_LEASE)).filter(|key| *key != own) {
        match live_holder(api, &key).await {
            Ok(holder) => found.extend(holder.map(|holder| (key, holder))),
            Err(error) if error.is_forbidden() => {
                tracing::warn!("cannot tell whether an autoscaler holds Lease {key}: {error}");
            }
            Err(error) => return Err(failed(&key, error)),
        }
    }
    Ok(found)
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
    if lease::holder(&latest).is_some() && lease::looks_expired(&latest, wall_time()) {
        // Our clock may be ahead of the holder's, so see whether it still renews.
        sleep(RENEWAL_WAIT).await;
        let earlier = std::mem::replace(&mut latest, spec(api.find(&path).await?));
        if earlier == latest {
            return Ok(None);
        }
    }
    Ok(lease::holder(&latest).map(String::from))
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
        let key = Key::new(namespace, PAUSE_CONFIG_MAP);
        if self.api.find_listed::<IgnoredAny>(Resource::CONFIG_MAPS, &key).await?.is_some() {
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
