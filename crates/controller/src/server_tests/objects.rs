//! Writes to nodes and pods.

use bellows_engine::{Eviction, NodeEdit};
use bellows_model::keys::{COMMITTED, HINT};
use bellows_model::{Key, Time};
use bellows_testkit::{Kind, Rights, json, pod, rule};

use super::{HOME, cluster, connect, connection, node, uid};
use crate::api::Fence;
use crate::calls::drain::{evict, inspect};
use crate::calls::{Hintable, Hinter, update_node};
use crate::cleanup;

const MARK: NodeEdit = NodeEdit::Mark { at: Time::from_seconds(1), cordon: true };

#[tokio::test]
async fn a_node_is_committed_only_as_it_was_inspected_and_only_by_the_leader() {
    let (cluster, api) = cluster().await;
    let created = cluster.create(node("n")).await;
    cluster.create(pod("here").on_node("n")).await;
    cluster.create(pod("elsewhere").on_node("other")).await;
    let edit = async |api, uid, edit| update_node(api, "n", uid, |it| it.apply(&edit, true)).await;

    let deposed = api.behind(Fence::closed());
    assert!(edit(&deposed, uid(&created), MARK).await.unwrap_err().contains("not the leader"));
    assert!(edit(&api, "another", MARK).await.is_err());
    let early = inspect(&api, "n").await.unwrap().unwrap();
    assert_eq!(early.pods.iter().map(|pod| &*pod.name).collect::<Vec<_>>(), ["here"]);

    edit(&api, uid(&created), MARK).await.unwrap();
    assert!(edit(&api, uid(&created), NodeEdit::Commit { version: early.version }).await.is_err());
    let version = inspect(&api, "n").await.unwrap().unwrap().version;
    edit(&api, uid(&created), NodeEdit::Commit { version }).await.unwrap();
    assert_eq!(cluster.get(Kind::NODE, "n").await["metadata"]["annotations"][COMMITTED], "true");

    edit(&api, uid(&created), NodeEdit::Restore).await.unwrap();
    assert_eq!(cluster.get(Kind::NODE, "n").await["spec"], created["spec"]);
    assert_eq!(inspect(&api, "absent").await, Ok(None));
}

#[tokio::test]
async fn an_eviction_respects_budgets_and_spares_a_namesake() {
    let (cluster, api) = cluster().await;
    let (key, free) = (Key::new("default", "free"), cluster.create(pod("free").on_node("n")).await);
    assert_eq!(evict(&api, &key, "an-earlier-pod", 0).await, Eviction::Accepted);
    assert_eq!(cluster.list(Kind::POD).await.len(), 1);
    assert_eq!(evict(&api, &key, uid(&free), 0).await, Eviction::Accepted);
    assert_eq!(cluster.list(Kind::POD).await.len(), 0);
    assert_eq!(evict(&api, &key, uid(&free), 0).await, Eviction::Accepted);

    cluster.create(pod("kept").pdb(1)).await;
    let kept = cluster.create(pod("kept").on_node("n")).await;
    cluster.set_status(Kind::POD, "kept", json!({"phase": "Running"})).await;
    let refusal = evict(&api, &Key::new("default", "kept"), uid(&kept), 0).await;
    assert!(matches!(&refusal, Eviction::Failed(why) if why.contains("budget")), "{refusal:?}");
}

#[tokio::test]
async fn hints_work_with_either_patch_or_update_and_never_replace_a_newer_nomination() {
    let (cluster, updating) = cluster().await;
    let only_patch = Rights::default().with(rule("", "pods/status", "patch"));
    for (name, api) in [("updated", updating), ("patched", connect(&cluster, &only_patch).await)] {
        let (key, created) = (Key::new("default", name), cluster.create(pod(name)).await);
        let hintable = Hintable::default();
        let hinter = Hinter::new(api, hintable.clone());
        let observe = async || {
            let pod = cluster.get(Kind::POD, name).await;
            let reading = bellows_ingest::read(bellows_model::Kind::Pod, &pod.to_string());
            hintable.observe(&reading.unwrap());
            json!([pod["status"]["nominatedNodeName"], pod["metadata"]["annotations"][HINT]])
        };
        observe().await;
        for node in [Some("a"), Some("b"), None] {
            assert!(hinter.hint(&key, uid(&created), node).await, "{name}");
            assert_eq!(observe().await, json!([node, node]), "{name}");
        }
        cluster.set_status(Kind::POD, name, json!({"nominatedNodeName": "theirs"})).await;
        assert!(!hinter.hint(&key, uid(&created), Some("a")).await, "{name}");
        assert_eq!(observe().await, json!(["theirs", null]), "{name}");
    }
}

#[tokio::test]
async fn cleanup_undoes_everything_but_a_committed_removal() {
    let (cluster, api) = cluster().await;
    for name in ["marked", "committed"] {
        let created = cluster.create(node(name)).await;
        update_node(&api, name, uid(&created), |it| it.apply(&MARK, true)).await.unwrap();
    }
    let commitment = json!({"metadata": {"annotations": {COMMITTED: "true"}}});
    cluster.patch(Kind::NODE, "committed", commitment).await;
    cluster.create(pod("bound").on_node("n").annotation(HINT, "n")).await;

    let user = connection(&cluster.user(&Rights::cluster_autoscaler()).await);
    let clean = async || {
        cleanup(&user, HOME, "cluster-autoscaler-status", "lease", <_>::default()).await.unwrap()
    };
    assert_eq!(clean().await.len(), 3);
    assert!(cluster.get(Kind::NODE, "marked").await["spec"]["unschedulable"].is_null());
    assert_eq!(cluster.get(Kind::NODE, "committed").await["spec"]["unschedulable"], true);
    assert!(cluster.get(Kind::POD, "bound").await["metadata"]["annotations"][HINT].is_null());
    let again = clean().await;
    assert!(matches!(&again[..], [only] if only.starts_with("left node committed tainted")));
}
