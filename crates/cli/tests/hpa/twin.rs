//! One side of a case: sets it up, takes its steps, and waits until its controller is at rest.

use std::time::{Duration, Instant};

use bellows_testkit::{AutoscalerBuilder, Kind, Method, Value, json, namespace};
use futures::future::join_all;
use jiff::Timestamp;
use tokio::time::sleep;

use crate::arena::Arena;
use crate::case::{Case, RIVAL, Step, WEB};
use crate::outcome::Outcome;
use crate::pods::Pod;

/// The first pass may use a metric that was read earlier, the second sees everything, and the
/// start of the third shows that the second has ended.
const PASSES_AT_REST: usize = 3;
/// Just over the default policies' period.
const EXPIRY: Duration = Duration::from_secs(16);
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Twin {
    /// HorizontalPodAutoscaler or Autoscaler.
    kind: Kind,
    pub case: Case,
}

impl Twin {
    pub fn pair(seed: u64, now: Timestamp) -> [Self; 2] {
        [(Kind::HPA, "native"), (Kind::AUTOSCALER, "bellows")].map(|(kind, side)| Self {
            kind,
            case: Case::random(seed, format!("{side}-{seed}"), now),
        })
    }

    pub async fn set_up(&self, arena: &Arena) {
        let Case { kind, target, crews, load, .. } = &self.case;
        arena.cluster.create(namespace(&self.case.namespace)).await;
        arena.cluster.create(target.clone()).await;
        if *kind == Kind::DEPLOYMENT {
            arena.cluster.set_status(*kind, &self.key(WEB), target["status"].clone()).await;
        }
        for crew in crews {
            join_all(crew.pods.iter().map(|pod| self.create_pod(arena, &crew.app, pod))).await;
        }
        arena.metrics.set_all(load.clone());
    }

    async fn create_pod(&self, Arena { cluster, .. }: &Arena, app: &str, pod: &Pod) {
        let metadata = json!({
            "name": pod.name,
            "namespace": self.case.namespace,
            "labels": {"app": app},
            "finalizers": ["bellows.test/hold"],
        });
        cluster.create(json!({"kind": "Pod", "metadata": metadata, "spec": pod.spec})).await;
        cluster.set_status(Kind::POD, &self.key(&pod.name), pod.status.clone()).await;
        if pod.terminating {
            cluster.delete(Kind::POD, &self.key(&pod.name)).await;
        }
    }

    pub async fn take(&self, arena: &Arena, step: usize) {
        let Arena { cluster, metrics, .. } = arena;
        let (target, web) = (self.case.kind, self.key(WEB));
        match &self.case.steps[step] {
            Step::Create(autoscaler) => drop(cluster.create(self.manifest(autoscaler)).await),
            Step::PatchTarget(patch) if target == Kind::DEPLOYMENT && patch["spec"].is_null() => {
                cluster.set_status(target, &web, patch["status"].clone()).await;
            }
            Step::PatchTarget(patch) => cluster.patch(target, &web, patch.clone()).await,
            Step::Load(load) => metrics.set_all(load.clone()),
            Step::Fail(metric) => metrics.fail(metric),
            Step::Mend(metric) => metrics.mend(metric),
            Step::AddRival(widget, autoscaler) => {
                cluster.create(widget.clone()).await;
                cluster.create(self.manifest(autoscaler)).await;
                self.await_rest(arena, RIVAL).await;
            }
            Step::PatchRival(patch) => {
                cluster.patch(Kind::WIDGET, &self.key(RIVAL), patch.clone()).await;
                self.await_rest(arena, RIVAL).await;
            }
            Step::RemoveRival => cluster.delete(self.kind, &self.key(RIVAL)).await,
            Step::PatchSpec(spec) => cluster.patch(self.kind, &web, json!({"spec": spec})).await,
        }
    }

    /// Waits until the controller has passed over a target several times from now on without
    /// writing, and no write is left to expire.
    async fn await_rest(&self, arena: &Arena, target: &str) {
        let (target, since, began) = (self.key(target), Timestamp::now(), Instant::now());
        let expiry = if self.case.expires { EXPIRY } else { Duration::ZERO };
        loop {
            let calls = arena.scales.calls(&target);
            let last_write = calls.iter().rfind(|call| call.wrote);
            let since = last_write.map_or(since, |write| since.max(write.at + expiry));
            if calls.iter().filter(|call| call.at > since).count() >= PASSES_AT_REST {
                return;
            }
            assert!(
                began.elapsed() < PATIENCE,
                "{target} never came to rest, after the writes {:?}\n{}",
                arena.scales.writes(&target),
                self.case,
            );
            sleep(Duration::from_millis(200)).await;
        }
    }

    pub async fn outcome_at_rest(&self, arena: &Arena) -> Outcome {
        self.await_rest(arena, WEB).await;
        let (cluster, web) = (&arena.cluster, self.key(WEB));
        let events = Kind::EVENT.collection(Some(&self.case.namespace));
        let events = format!("{events}?fieldSelector=involvedObject.name%3D{WEB}");
        Outcome::new(
            &cluster.get(self.case.kind, &web).await,
            arena.scales.writes(&web),
            &cluster.get(self.kind, &web).await["status"],
            &cluster.api().call(Method::GET, &events, None).await.expect("events can be listed"),
        )
    }

    /// Spares the controller the passes over a case that has ended.
    pub async fn retire(&self, arena: &Arena) {
        for name in [WEB, RIVAL] {
            let deleted = arena.cluster.api().delete_now(self.kind, &self.key(name)).await;
            deleted.expect("autoscalers can be deleted");
        }
    }

    fn manifest(&self, autoscaler: &AutoscalerBuilder) -> Value {
        let autoscaler = autoscaler.clone();
        if self.kind == Kind::HPA { autoscaler.native() } else { autoscaler.into() }
    }

    fn key(&self, name: &str) -> String {
        format!("{}/{name}", self.case.namespace)
    }
}
