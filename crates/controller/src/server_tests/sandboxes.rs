//! A drain's swap of sandboxes.

use bellows_engine::Loss;
use bellows_model::{Key, Time};
use bellows_testkit::{Cluster, Kind, Rights, Value, json, template};

use super::{cluster, connect};
use crate::api::Api;
use crate::calls::sandbox;

async fn create(cluster: &Cluster, name: &str) {
    let mut sandbox = Value::from(template(name));
    sandbox["kind"] = Kind::SANDBOX.name.into();
    cluster.create(sandbox).await;
}

fn claimed() -> Value {
    json!({"claim": {"name": "job", "uid": "1", "shutdownPolicy": "Retain"}})
}

async fn win(api: &Api, names: &[&str]) -> Result<(), Loss> {
    let keys: Vec<_> = names.iter().map(|name| Key::new("default", *name)).collect();
    sandbox::win(api, &keys, Time::from_seconds(60)).await
}

#[tokio::test]
async fn only_a_sandbox_that_is_surely_gone_or_unclaimed_is_won() {
    let (cluster, unauthorized) = cluster().await;
    let api = connect(&cluster, &Rights::pools()).await;
    assert_eq!([win(&api, &["a"]).await, win(&unauthorized, &["a"]).await], [Ok(()), Ok(())]);

    cluster.install_crds().await;
    let refusal = win(&unauthorized, &["a"]).await;
    assert!(
        matches!(&refusal, Err(Loss::Failed(it)) if it.contains("add the rule")),
        "{refusal:?}"
    );
    for name in ["a", "b", "held"] {
        create(&cluster, name).await;
    }
    cluster.set_status(Kind::SANDBOX, "a", json!({"phase": "Ready", "podUid": "7"})).await;
    cluster.set_status(Kind::SANDBOX, "held", claimed()).await;
    let status = async |name| cluster.get(Kind::SANDBOX, name).await["status"].clone();

    let loss = Loss::Claimed { sandbox: Key::new("default", "held"), claim: "job".into() };
    assert_eq!(win(&api, &["a", "b", "held"]).await, Err(loss));
    assert_eq!(status("a").await["phase"], "Ready");

    assert_eq!(win(&api, &["a", "absent", "b"]).await, Ok(()));
    let (a, b) = (status("a").await, status("b").await);
    assert_eq!([&a["phase"], &a["podUid"]], ["Terminating", "7"]);
    assert_eq!([&a["drainedAt"], &b["drainedAt"]], ["1970-01-01T00:01:00Z"; 2]);
}

#[tokio::test]
async fn of_a_bind_and_a_drain_that_race_exactly_one_wins() {
    let (cluster, _) = cluster().await;
    let api = connect(&cluster, &Rights::pools()).await;
    cluster.install_crds().await;
    for round in 0..20 {
        let name = format!("box-{round}");
        create(&cluster, &name).await;
        let seen = cluster.get(Kind::SANDBOX, &name).await;
        let at = json!({"resourceVersion": seen["metadata"]["resourceVersion"]});
        let bind = json!({"metadata": at, "status": claimed()});
        let bound = async {
            tokio::time::sleep(std::time::Duration::from_millis(round / 2)).await;
            cluster.api().patch_status(Kind::SANDBOX, &name, &bind).await
        };
        let names = [name.as_str()];
        let (bound, won) = tokio::join!(bound, win(&api, &names));
        let status = cluster.get(Kind::SANDBOX, &name).await["status"].clone();
        let stored = (status["claim"].is_object(), status["drainedAt"].is_string());
        assert_eq!(stored, (bound.is_ok(), won.is_ok()), "{status}");
        assert_eq!(bound.is_ok(), matches!(won, Err(Loss::Claimed { .. })), "{won:?}");
    }
}
