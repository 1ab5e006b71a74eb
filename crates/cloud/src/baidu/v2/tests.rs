mod releases;
mod setup;
mod templates;

use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::Setup;
use crate::baidu::tests::outcome;
use crate::baidu::tests::server::{Server, Step};

struct Rig {
    cloud: Arc<dyn Provider>,
    server: Server,
    folder: TempDir,
}

impl Rig {
    async fn new(script: &[Step]) -> Self {
        Self::with(script, &["g"], &[]).await
    }

    async fn with(script: &[Step], named: &[&str], discovery: &[&str]) -> Self {
        let (server, folder) = (Server::start(script).await, tempfile::tempdir().unwrap());
        let config = config(&format!("http://{}", server.address));
        let cloud = crate::connect(&flags(&folder, &config, named, discovery)).unwrap();
        Self { cloud, server, folder }
    }

    /// Each request that changes something: the end of its path, and its body.
    fn changes(&self) -> Vec<(String, Value)> {
        let puts = self.server.seen().into_iter().filter(|it| it.line.starts_with("PUT"));
        puts.map(|request| {
            let target = request.line.trim_end_matches(" HTTP/1.1").rsplit('/').next().unwrap();
            (target.to_owned(), serde_json::from_str(&request.body).unwrap_or_default())
        })
        .collect()
    }
}

fn config(endpoint: &str) -> Value {
    json!({
        "API": "v2", "ClusterId": "c-1", "Endpoint": endpoint, "ReleaseDisksAndIP": false,
        "AccessKeyID": "key-id", "SecretAccessKey": "hunter2", "SessionToken": "first",
    })
}

fn flags(folder: &TempDir, config: &Value, named: &[&str], discovery: &[&str]) -> Setup {
    let path = folder.path().join("cloud.config");
    std::fs::write(&path, config.to_string()).unwrap();
    let spec = |id: &&str| GroupSpec { id: (*id).into(), max: 99, ..GroupSpec::default() };
    Setup {
        provider: "baiducloud".to_owned(),
        config: Some(path),
        groups: named.iter().map(spec).collect(),
        discovery: discovery.iter().map(|it| (*it).to_owned()).collect(),
        ..Setup::default()
    }
}

fn reply(body: Value) -> Step {
    Step::Reply(200, body.to_string().leak())
}

fn page(total: usize, entries: &[Value]) -> Step {
    reply(json!({"page": {"totalCount": total, "list": entries}}))
}

fn running(serial: u32) -> Value {
    json!({
        "spec": {"cceInstanceID": format!("cce-{serial}")},
        "status": {"instancePhase": "running", "machine": {"instanceID": format!("i-{serial}")}},
    })
}

fn listed(serials: &[u32]) -> Step {
    page(serials.len(), &serials.iter().copied().map(running).collect::<Vec<_>>())
}

fn target(replicas: u32, ready: u32) -> Step {
    let spec = json!({"cceInstanceGroupID": "g", "replicas": replicas});
    reply(json!({"instanceGroup": {"spec": spec, "status": {"readyReplicas": ready}}}))
}

fn tasks(newest: &str) -> Step {
    let steps = json!([{"subProcesses": [{"errMessage": "over\nquota"}]}]);
    let newest = json!({"phase": newest, "startTime": "2026-01-02T00:00:00Z", "processes": steps});
    let older = json!({"phase": "Done", "startTime": "2026-01-01T00:00:00Z"});
    reply(json!({"page": {"totalCount": 2, "items": [newest, older]}}))
}

const ACCEPTED: Step = Step::Reply(200, r#"{"taskID": "t", "requestID": "r"}"#);

#[tokio::test]
async fn pages_are_read_by_their_total_and_any_flaw_is_an_error() {
    let of = |total, serials: &[u32]| {
        page(total, &serials.iter().copied().map(running).collect::<Vec<_>>())
    };
    let (first, second) = (of(3, &[1, 2]), of(3, &[3]));
    let rig = Rig::new(&[first, second, first, second, target(3, 3)]).await;
    assert_eq!(rig.cloud.list("g").await.unwrap().instances.len(), 3);

    for (script, flaw) in [
        (vec![first, of(3, &[])], "2 of 3"),
        (vec![of(1, &[1, 2])], "2 of 1"),
        (vec![first, of(3, &[2])], "repeats"),
        (vec![first, of(2, &[])], "totalCount changed"),
        (vec![first, of(3, &[4]), of(3, &[2, 3]), of(3, &[4])], "it changed"),
        (vec![reply(json!({}))], "no totalCount"),
        (vec![listed(&[]), target(2, 2)], "2 are ready"),
    ] {
        let error = Rig::new(&script).await.cloud.list("g").await.unwrap_err();
        assert!(matches!(&error, CloudError::Doubtful(it) if it.contains(flaw)), "{error}");
    }
}

#[tokio::test]
async fn a_quiet_group_costs_one_call_until_it_is_changed() {
    let (one, unchanged) = (listed(&[1]), target(1, 1));
    let grown = [unchanged, Step::Close, one, target(3, 1), tasks("Processing")];
    let rig = Rig::new(&[&[one, unchanged, one][..], &grown].concat()).await;
    rig.cloud.list("g").await.unwrap();
    rig.cloud.list("g").await.unwrap();
    assert_eq!(rig.server.seen().len(), 3);

    assert_eq!(outcome(rig.cloud.grow("g", 2).await), "doubtful");

    let states: Vec<_> =
        rig.cloud.list("g").await.unwrap().instances.into_iter().map(|it| it.state).collect();
    assert_eq!(states, [InstanceState::Running, InstanceState::Creating, InstanceState::Creating]);
    assert_eq!(rig.changes(), [("scaleup?upToReplicas=3".to_owned(), Value::Null)]);
}

#[tokio::test]
async fn no_order_is_sent_without_a_fresh_target_or_to_a_paused_group() {
    let status = json!({"pause": {"paused": true, "reason": "in debt"}});
    let paused = json!({"instanceGroup": {"spec": {"cceInstanceGroupID": "g"}, "status": status}});
    let rig = Rig::new(&[Step::Close, reply(json!({})), reply(paused)]).await;
    for expected in ["not sent", "not sent", "refused"] {
        assert_eq!(outcome(rig.cloud.grow("g", 1).await), expected);
    }
    assert_eq!(outcome(rig.cloud.grow("../other", 1).await), "refused");
    assert_eq!(rig.changes(), []);
}

#[tokio::test]
async fn a_release_names_cces_own_id_keeps_no_machine_and_may_be_repeated() {
    let first = [tasks("Done"), listed(&[1, 2]), target(2, 2), ACCEPTED];
    let rig =
        Rig::new(&[&first[..], &[tasks("Pending"), listed(&[1]), target(1, 1)]].concat()).await;
    for _ in 0..2 {
        rig.cloud.release("g", &["cce://i-2".into()]).await.unwrap();
    }
    let options = json!({"moveOut": false, "deleteResource": false, "deleteCDSSnapshot": false});
    let body = json!({"instancesToBeRemoved": ["cce-2"], "cleanPolicy": "Delete", "deleteOption": options});
    assert_eq!(rig.changes(), [("scaledown".to_owned(), body)]);
}

#[tokio::test]
async fn neither_a_protected_machine_nor_one_missing_from_a_short_listing_is_released() {
    let mut protected = running(1);
    protected["spec"]["scaleDownDisabled"] = true.into();
    let (done, guarded) = (tasks("Done"), page(1, &[protected]));
    let rig = Rig::new(&[done, guarded, target(1, 1), done, listed(&[]), target(1, 0)]).await;
    let ids = ["cce://i-1".into()];
    let refusal = rig.cloud.release("g", &ids).await.unwrap_err();
    assert!(matches!(refusal, CloudError::Refused { code, .. } if code == "ScaleDownDisabled"));
    assert_eq!(outcome(rig.cloud.release("g", &ids).await), "not sent");
    assert_eq!(rig.changes(), []);
}

#[tokio::test]
async fn an_aborted_task_fails_the_shortfall_whose_cancelling_never_reaches_a_real_machine() {
    let (aborted, arrived) = (tasks("Aborted"), listed(&[1, 2]));
    let listing = [listed(&[1]), target(3, 1), aborted];
    let releases = [tasks("Processing"), aborted, arrived, target(3, 1), ACCEPTED];
    let rig = Rig::new(&[&listing[..], &releases].concat()).await;
    let failed = rig.cloud.list("g").await.unwrap().instances.split_off(1);
    let ids: Vec<_> = failed.iter().map(|it| it.id.clone()).collect();
    assert_eq!(failed[1].state, InstanceState::Failed("over quota".into()));

    assert_eq!(outcome(rig.cloud.release("g", &ids).await), "not sent");
    rig.cloud.release("g", &ids).await.unwrap();

    let lowered = json!({"replicas": 2, "deleteInstance": false});
    assert_eq!(rig.changes(), [("replicas".to_owned(), lowered)]);
}
