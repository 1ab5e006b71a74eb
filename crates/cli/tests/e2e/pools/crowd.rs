//! A thousand claims at once, while leaders die.
//!
//! To keep it cheap there is no scheduler and no node: the test itself calls each new pod ready.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;
use std::time::Duration;

use bellows_testkit::objects::is_terminating;
use bellows_testkit::{Api, Component, Method};
use futures::future::join_all;
use futures::stream::{self, LocalBoxStream, StreamExt};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::*;

const CLAIMS: usize = 1000;
const SIZE: u32 = 200;
/// The leader is killed when so many claims have been bound.
const KILLS: [usize; 5] = [60, 250, 450, 650, 850];
const LONGEST_SILENCE: Duration = Duration::from_secs(90);

/// Every change to a kind, in order.
struct Watch<'a> {
    cluster: &'a Cluster,
    kind: Kind,
    version: String,
    kubectl: Option<(Child, Lines<BufReader<ChildStdout>>)>,
}

impl Watch<'_> {
    /// The API server ends a watch whose reader is slow. It then goes on from where it was.
    async fn next(&mut self) -> Value {
        loop {
            let (_, lines) = self.kubectl.get_or_insert_with(|| {
                let all = self.kind.collection(None);
                let path = format!("{all}?watch=true&resourceVersion={}", self.version);
                let mut command = kubectl_command(self.cluster);
                command.args(["get", "--raw", &path]).stdout(Stdio::piped());
                let mut child = command.spawn().expect("kubectl runs");
                let output = child.stdout.take().expect("its output");
                (child, BufReader::new(output).lines())
            });
            let line = lines.next_line().await.expect("the watch can be read");
            let Some(change) = line.and_then(|it| serde_json::from_str::<Value>(&it).ok()) else {
                self.kubectl = None;
                continue;
            };
            assert_ne!(change["type"], "ERROR", "{change}");
            self.version = text(&change["object"]["metadata"]["resourceVersion"]).to_owned();
            return change;
        }
    }
}

fn watch(cluster: &Cluster, kind: Kind) -> LocalBoxStream<'_, Value> {
    let watch = Watch { cluster, kind, version: "0".into(), kubectl: None };
    stream::unfold(watch, async |mut watch| Some((watch.next().await, watch))).boxed_local()
}

/// Every binding that the API server has ever held.
#[derive(Default)]
struct Record {
    /// The sandbox that each claim was given.
    given: BTreeMap<String, String>,
    /// The claim that holds each sandbox now.
    holders: BTreeMap<String, String>,
    /// The sandbox and the claim of each pod that was held.
    uses: BTreeMap<String, (String, String)>,
}

impl Record {
    /// Returns whether the claim is Bound for the first time.
    fn see_claim(&mut self, claim: &Value) -> bool {
        assert_ne!(claim["status"]["phase"], "Failed", "{claim}");
        let Some(sandbox) = claim["status"]["sandbox"]["name"].as_str() else { return false };
        let earlier = self.given.insert(name(claim).into(), sandbox.into());
        assert!(earlier.as_ref().is_none_or(|it| it == sandbox), "two sandboxes: {claim}");
        earlier.is_none()
    }

    fn see_sandbox(&mut self, sandbox: &Value) {
        let Some(claim) = sandbox["status"]["claim"]["name"].as_str() else {
            self.holders.remove(name(sandbox));
            return;
        };
        let earlier = self.holders.insert(name(sandbox).into(), claim.into());
        assert!(earlier.is_none_or(|it| it == claim), "bound twice: {sandbox}");
        let pod = sandbox["status"]["instanceUid"].as_str().expect("a held sandbox has a pod");
        let earlier = self.uses.insert(pod.into(), (name(sandbox).into(), claim.into()));
        assert!(earlier.is_none_or(|it| it.1 == claim), "a used pod was handed on: {sandbox}");
    }

    /// Whether each claim was given a sandbox that it held, with a pod of its own.
    fn is_complete(&self) -> bool {
        if self.given.len() < CLAIMS {
            return false;
        }
        let held: BTreeSet<_> =
            self.uses.values().map(|(sandbox, claim)| (claim, sandbox)).collect();
        self.given.iter().all(|binding| held.contains(&binding))
    }
}

/// Does a kubelet's part. A pod with no node goes by itself, unless its deleter dies in mid-call.
async fn tend_pod(api: &Api, change: Value) {
    let pod = &change["object"];
    let outcome = if change["type"] == "ADDED" {
        let conditions = json!([{"type": "Ready", "status": "True"}]);
        let patch = json!({"status": {"phase": "Running", "conditions": conditions}});
        api.patch_status(Kind::POD, name(pod), &patch).await
    } else if change["type"] == "MODIFIED" && is_terminating(pod) {
        let options = json!({"preconditions": {"uid": pod["metadata"]["uid"]}});
        api.call(Method::DELETE, &Kind::POD.path(name(pod)), Some(&options)).await
    } else {
        return;
    };
    if let Err(error) = outcome {
        assert!(matches!(error.status, Some(404 | 409)), "{error}");
    }
}

/// Releases the claims as they are bound, once all of them exist. Returns the last leader.
async fn churn(cluster: &Cluster) -> Bellows {
    let user = cluster.user(&Rights::pools()).await;
    let lead = async || Bellows::without_cloud(PROGRAM, &user, &[]).await.expect("bellows starts");
    let mut leader = lead().await;
    let mut changes = stream::select(watch(cluster, Kind::CLAIM), watch(cluster, Kind::SANDBOX));
    changes.next().await.expect("sandboxes are watched before the first claim");
    await_counts(cluster, "crowd", [SIZE, SIZE, 0]).await;

    let (api, mut calls) = (cluster.api().clone(), JoinSet::new());
    calls.spawn(async move {
        let claims = (0..CLAIMS).map(|number| {
            let policy = if number % 10 == 0 { "Delete" } else { "Retain" };
            Value::from(claim(&format!("claim-{number}"), "crowd").policy(policy))
        });
        let api = &api;
        join_all(claims.map(|claim| async move { api.create(&claim).await.expect("a claim") }))
            .await;
    });
    let (mut record, mut created, mut bound) = (Record::default(), 0, Vec::new());
    while !record.is_complete() {
        let Ok(Some(change)) = timeout(LONGEST_SILENCE, changes.next()).await else {
            panic!("stuck after {} bindings", record.given.len());
        };
        let object = &change["object"];
        if object["kind"] == Kind::SANDBOX.name {
            record.see_sandbox(object);
            continue;
        }
        created += usize::from(change["type"] == "ADDED");
        if record.see_claim(object) {
            bound.push(name(object).to_owned());
            if KILLS.contains(&record.given.len()) {
                leader.kill();
                leader = lead().await;
            }
        }
        for claim in bound.extract_if(.., |_| created == CLAIMS) {
            let api = cluster.api().clone();
            calls.spawn(async move {
                drop(api.delete_now(Kind::CLAIM, &claim).await.expect("a release"))
            });
        }
    }
    calls.join_all().await;
    await_counts(cluster, "crowd", [SIZE, SIZE, 0]).await;
    leader
}

#[tokio::test]
async fn a_thousand_claims_on_a_pool_of_two_hundred_outlast_five_leaders() {
    let mut cluster = Cluster::with(&[]).await.unwrap();
    cluster.install_crds().await;
    cluster.create(template("crowd")).await;
    cluster.create(pool("crowd", SIZE)).await;

    let tend = |change| tend_pod(cluster.api(), change);
    let _leader = tokio::select! {
        leader = churn(&cluster) => leader,
        () = watch(&cluster, Kind::POD).for_each_concurrent(None, tend) => unreachable!("a watch never ends"),
    };

    // A leader that dies between a sandbox's deletion and its pod's leaves that to the collector.
    cluster.start(Component::Controllers).await;
    eventually_eq(
        "sandboxes, those held, and pods",
        [SIZE as usize, 0, SIZE as usize],
        async || {
            let sandboxes = cluster.list(Kind::SANDBOX).await;
            let held = sandboxes.iter().filter(|it| it["status"]["claim"].is_object()).count();
            [sandboxes.len(), held, cluster.list(Kind::POD).await.len()]
        },
    )
    .await;
    cluster.delete(Kind::POOL, "crowd").await;
    await_nothing_left(&cluster).await;
}
