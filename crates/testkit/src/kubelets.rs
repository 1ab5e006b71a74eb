//! Emulated kubelets: one watch for all nodes, which starts bound pods and ends deleted ones.

mod pods;

use std::collections::HashSet;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::{StreamExt, stream};
use http::Method;
use k8s_openapi::api::core::v1::Pod;
use kube::core::{ApiResource, Object};
use kube::runtime::watcher::{self, Event, watcher};
use serde_json::json;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;
use tokio::time::sleep;

use self::pods::{Chore, Spec, State, Status, summarize};
use crate::api::{ApiError, CALLS_AT_ONCE};
use crate::wait::{Deadline, OrFail};
use crate::{Api, Cluster, Kind, node};

const RETRY: Duration = Duration::from_millis(200);

/// The kubelets of every node but [the real one](crate::real::Node). They stop when this is dropped.
///
/// Holds choose pods by the start of their [key](crate::objects::key), so "web" takes in all
/// pods of that Deployment, present and future.
pub struct Kubelets {
    shared: Arc<Shared>,
    _tasks: JoinSet<()>,
}

impl Kubelets {
    /// Starts looking after the cluster's pods.
    pub fn start(cluster: &Cluster) -> Self {
        let (queue, queued) = unbounded_channel();
        let shared =
            Arc::new(Shared { api: cluster.api().clone(), queue, state: Mutex::default() });
        let mut tasks = JoinSet::new();
        tasks.spawn(follow(shared.clone()));
        tasks.spawn(work(shared.clone(), queued));
        Self { shared, _tasks: tasks }
    }

    /// Keeps these pods from finishing their deletion.
    pub fn hold_terminating(&self, prefix: &str) {
        self.change(|state| state.held_terminating.push(prefix.to_owned()));
    }

    /// Keeps these pods running but not Ready.
    pub fn hold_unready(&self, prefix: &str) {
        self.change(|state| state.held_unready.push(prefix.to_owned()));
    }

    /// Ends the holds that were made with this prefix.
    pub fn let_go(&self, prefix: &str) {
        self.change(|state| {
            state.held_terminating.retain(|held| held != prefix);
            state.held_unready.retain(|held| held != prefix);
        });
    }

    /// Keeps pods with this image Pending, with the reason ImagePullBackOff.
    pub fn fail_pulls(&self, image: &str) {
        self.change(|state| state.missing_images.push(image.to_owned()));
    }

    /// Undoes [`Self::fail_pulls`].
    pub fn allow_pulls(&self, image: &str) {
        self.change(|state| state.missing_images.retain(|missing| missing != image));
    }

    /// Gives this address to every pod that starts from now on; until then pods have none. With
    /// [`own_address`](crate::own_address), a server of the test stands in for their containers.
    pub fn give_address(&self, address: IpAddr) {
        self.change(|state| state.address = Some(address));
    }

    /// Waits for a pod to run, and then ends its containers with this exit code.
    pub async fn finish(&self, key: &str, exit_code: i32) {
        let phase = if exit_code == 0 { "Succeeded" } else { "Failed" };
        let ended = json!({"terminated": {"exitCode": exit_code}});
        let last_status = || {
            let state = self.shared.state();
            let pod = state.pods.get(key).filter(|pod| pod.phase == "Running")?;
            Some(json!({"status": pod.status(phase, false, &ended)}))
        };
        let deadline = Deadline::awaiting(format!("the pod {key} to run"));
        let patch = loop {
            match last_status() {
                Some(patch) => break patch,
                None => deadline.pause().await.or_fail(),
            }
        };
        self.shared.api.patch_status(Kind::POD, key, &patch).await.or_fail();
    }

    /// Makes a node look as if it broke `age` ago. It gets the not-ready taint, and its pods turn
    /// unready and neither start nor finish terminating.
    pub async fn break_node(&self, node: &str, age: Duration) {
        self.change(|state| state.broken_nodes.push(node.to_owned()));
        node::set_ready(&self.shared.api, node, false, age).await.or_fail();
    }

    /// Undoes [`Self::break_node`].
    pub async fn mend_node(&self, node: &str) {
        node::set_ready(&self.shared.api, node, true, Duration::ZERO).await.or_fail();
        self.change(|state| state.broken_nodes.retain(|broken| broken != node));
    }

    /// How many pods are Ready and not terminating. It costs no call, so it suits large clusters.
    pub fn ready_count(&self) -> usize {
        self.shared.state().pods.values().filter(|pod| pod.ready && !pod.terminating).count()
    }

    /// How many pods have a node. It costs no call either.
    pub fn bound_count(&self) -> usize {
        self.shared.state().pods.len()
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.shared.state();
        change(&mut state);
        for key in state.pods.keys().filter(|key| state.chore(key).is_some()) {
            self.shared.enqueue(key.clone());
        }
    }
}

struct Shared {
    api: Api,
    queue: UnboundedSender<String>,
    state: Mutex<State>,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn enqueue(&self, key: String) {
        // It fails only when the kubelets are stopping.
        let _ = self.queue.send(key);
    }
}

async fn follow(shared: Arc<Shared>) {
    let pods = kube::Api::all_with(shared.api.client(), &ApiResource::erase::<Pod>(&()));
    let emulated = format!("spec.nodeName!=,spec.nodeName!={}", crate::real::Node::NAME);
    let mut events = pin!(watcher(pods, watcher::Config::default().fields(&emulated)));
    let mut relisted = HashSet::new();
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => relisted.clear(),
            Ok(Event::InitApply(pod)) => drop(relisted.insert(see(&shared, pod))),
            Ok(Event::InitDone) => shared.state().pods.retain(|key, _| relisted.contains(key)),
            Ok(Event::Apply(pod)) => drop(see(&shared, pod)),
            Ok(Event::Delete(pod)) => drop(shared.state().pods.remove(&summarize(pod).0)),
            // A test has stopped the API server.
            Err(_) => sleep(RETRY).await,
        }
    }
}

fn see(shared: &Shared, pod: Object<Spec, Status>) -> String {
    let (key, pod) = summarize(pod);
    let mut state = shared.state();
    state.pods.insert(key.clone(), pod);
    if state.chore(&key).is_some() {
        shared.enqueue(key.clone());
    }
    key
}

async fn work(shared: Arc<Shared>, mut queued: UnboundedReceiver<String>) {
    let shared = &shared;
    stream::poll_fn(|context| queued.poll_recv(context))
        .for_each_concurrent(CALLS_AT_ONCE / 2, |key| async move {
            let Some(chore) = shared.state().chore(&key) else { return };
            match perform(&shared.api, &key, chore).await {
                Err(error) if error.is_transient() => {
                    sleep(RETRY).await;
                    shared.enqueue(key);
                }
                // After 404 or 409 the watch brings the news.
                Err(error) if !matches!(error.status, Some(404 | 409)) => {
                    eprintln!("emulated kubelet: {error}");
                }
                _ => {}
            }
        })
        .await;
}

async fn perform(api: &Api, key: &str, chore: Chore) -> Result<(), ApiError> {
    match chore {
        Chore::Report { version, status } => {
            let patch = json!({"metadata": {"resourceVersion": version}, "status": status});
            api.patch_status(Kind::POD, key, &patch).await?;
        }
        Chore::Remove { version } => {
            let options =
                json!({"gracePeriodSeconds": 0, "preconditions": {"resourceVersion": version}});
            api.call(Method::DELETE, &Kind::POD.path(key), Some(&options)).await?;
        }
    }
    Ok(())
}
