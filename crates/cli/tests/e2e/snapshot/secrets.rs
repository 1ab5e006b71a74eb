//! What a snapshot leaves out, and that decisions need none of it.

use bellows_api::{apps, autoscaler, osgym};
use bellows_controller::kind_name;
use bellows_model::Kind as Modelled;
use bellows_testkit::{Bellows, config_map, secret};
use serde::de::DeserializeOwned;

use super::*;

const CANARY: &str = "canary";
const OBJECTS: &str = include_str!("objects.yaml");

const STORED: [(Kind, Modelled); 12] = [
    (Kind::POD, Modelled::Pod),
    (Kind::NODE, Modelled::Node),
    (Kind::NAMESPACE, Modelled::Namespace),
    (Kind::PDB, Modelled::PodDisruptionBudget),
    (Kind::PVC, Modelled::PersistentVolumeClaim),
    (Kind::PV, Modelled::PersistentVolume),
    (Kind::STORAGE_CLASS, Modelled::StorageClass),
    (Kind::DEPLOYMENT, Modelled::Deployment),
    (Kind::REPLICA_SET, Modelled::ReplicaSet),
    (Kind::STATEFUL_SET, Modelled::StatefulSet),
    (Kind::JOB, Modelled::Job),
    (Kind::POD_TEMPLATE, Modelled::PodTemplate),
];

async fn furnish(stage: &Stage) {
    stage.install_crds().await;
    stage.create(secret("default", "login", json!({"password": CANARY}))).await;
    stage.create(config_map("kube-system", "settings", json!({"pauses": CANARY}))).await;
    let list: Value = serde_saphyr::from_str(OBJECTS).expect("the objects are YAML");
    for mut object in items(&list["items"]).iter().cloned() {
        let annotations = &mut object["metadata"]["annotations"];
        annotations["kubectl.kubernetes.io/last-applied-configuration"] = CANARY.into();
        annotations["example.com/note"] = CANARY.into();
        stage.create(object).await;
    }
    let ended = json!({"terminated": {"exitCode": 1, "message": CANARY}});
    let container = json!({"name": "main", "image": "i", "imageID": "", "lastState": ended});
    stage
        .set_status(
            Kind::POD,
            "picky",
            json!({"message": CANARY, "containerStatuses": [container]}),
        )
        .await;

    let rights = Rights::apps().and(Rights::pools()).and(Rights::autoscaler());
    let (program, user) = (env!("CARGO_BIN_EXE_bellows"), stage.user(&rights).await);
    let mut bellows = Bellows::without_cloud(program, &user, &[]).await.expect("bellows starts");
    eventually("the canary has spread to what Bellows writes", async || {
        stage.get(Kind::APP, "shop").await["status"].to_string().contains(CANARY)
            && stage.list(Kind::SANDBOX).await.iter().any(|it| it.to_string().contains(CANARY))
            && stage.get(Kind::AUTOSCALER, "web").await["status"]["conditions"].is_array()
    })
    .await;
    bellows.terminate().await;
}

fn model(kind: Modelled, object: &Value) -> bellows_ingest::Reading {
    bellows_ingest::read(kind, &object.to_string()).expect("the object is readable")
}

fn assert_readable<T: DeserializeOwned>(objects: &[Value], kind: Kind) {
    let found = objects.iter().find(|it| it["kind"] == kind.name).expect(kind.name);
    T::deserialize(found).unwrap_or_else(|error| panic!("{error} in {found}"));
}

#[tokio::test]
async fn a_snapshot_holds_no_secret_and_all_that_decisions_read() {
    let stage = stage([workers().nodes(1)]).await;
    furnish(&stage).await;

    // Objects that are still settling are compared again.
    let mut objects = Vec::new();
    eventually("the cluster stands still for a snapshot", async || {
        objects = take_as(&stage, stage.admin(), &[]).await.0;
        let mut is_settled = true;
        for (kind, modelled) in STORED {
            let saved = objects.iter().filter(|it| it["kind"] == *kind_name(modelled));
            let saved: Vec<_> = saved.map(|it| model(modelled, it)).collect();
            let live: Vec<_> =
                stage.list(kind).await.iter().map(|it| model(modelled, it)).collect();
            is_settled &= !live.is_empty();
            for live in live {
                match saved.iter().find(|it| (&it.key, &it.version) == (&live.key, &live.version)) {
                    Some(saved) => assert_eq!(*saved, live),
                    None => is_settled = false,
                }
            }
        }
        is_settled
    })
    .await;

    for object in &objects {
        assert!(!object.to_string().contains(CANARY) && object["kind"] != "Secret", "{object:#}");
    }
    assert_readable::<autoscaler::Autoscaler>(&objects, Kind::AUTOSCALER);
    assert_readable::<apps::BkApp>(&objects, Kind::APP);
    assert_readable::<apps::AddOnTemplate>(&objects, Kind::ADD_ON_TEMPLATE);
    assert_readable::<osgym::Template>(&objects, Kind::TEMPLATE);
    assert_readable::<osgym::Pool>(&objects, Kind::POOL);
    assert_readable::<osgym::Sandbox>(&objects, Kind::SANDBOX);
}
