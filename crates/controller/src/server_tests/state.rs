//! The stored state, the pauses and the Lease.

use std::time::Duration;

use bellows_engine::Pause;
use bellows_model::Key;
use bellows_testkit::{Kind, Relay, eventually, json};

use super::{HOME, cluster, connection};
use crate::api::{Api, Fence};
use crate::lease::Elector;
use crate::report::{SharedUid, StatusText};
use crate::store::{Store, StoreError};
use crate::{Election, cleanup, pause, resume};

const STATUS: &str = "cluster-autoscaler-status";

#[tokio::test]
async fn the_state_outlasts_other_writers_but_never_overwrites_anothers() {
    let (cluster, api) = cluster().await;
    let key = Key::new(HOME, STATUS);
    let open = async || Store::open(api.clone(), key.clone(), SharedUid::default()).await.unwrap();
    let status = StatusText { yaml: "a: 1".into(), time: "now".into() };
    let mut store = open().await;

    store.save(Some("one".into())).await.unwrap();
    cluster.delete(Kind::CONFIG_MAP, &key.to_string()).await;
    store.write_status(&status, None).await.unwrap();
    cluster.patch(Kind::CONFIG_MAP, &key.to_string(), json!({"data": {"note": "x"}})).await;
    store.write_status(&status, None).await.unwrap();
    store.close(true).await.unwrap();
    let data = &cluster.get(Kind::CONFIG_MAP, &key.to_string()).await["data"];
    assert_eq!(*data, json!({"bellows-state": "one", "note": "x", "status": "a: 1"}));

    let mut rival = open().await;
    rival.save(Some("two".into())).await.unwrap();
    assert!(matches!(store.save(None).await, Err(StoreError::Overtaken(_))));

    rival.save(None).await.unwrap();
    rival.close(true).await.unwrap();
    assert_eq!(cluster.api().get(Kind::CONFIG_MAP, &key.to_string()).await.unwrap(), None);
}

#[tokio::test]
async fn the_report_rides_along_with_a_state_and_gives_way_to_one_that_needs_its_room() {
    let (cluster, api) = cluster().await;
    let key = Key::new(HOME, STATUS);
    let mut store = Store::open(api, key.clone(), SharedUid::default()).await.unwrap();
    let status = StatusText { yaml: "a: 1".into(), time: "now".into() };
    let report = vec![7; 200 << 10];
    let has_report = async || {
        let map = cluster.get(Kind::CONFIG_MAP, &key.to_string()).await;
        map["binaryData"][crate::REPORT_KEY].is_string()
    };

    store.write_status(&status, Some(&report)).await.unwrap();
    store.save(Some("small".into())).await.unwrap();
    assert!(has_report().await);

    store.save(Some("x".repeat(900 << 10))).await.unwrap();
    store.write_status(&status, Some(&report)).await.unwrap();
    assert!(!has_report().await);
}

#[tokio::test]
async fn resuming_a_group_leaves_other_pauses_in_force() {
    let (cluster, _) = cluster().await;
    let admin = connection(cluster.admin());
    let (all, one) = (Pause::default(), Pause { group: Some("g".into()), ..Pause::default() });
    pause(&admin, HOME, all.clone()).await.unwrap();
    assert_eq!(pause(&admin, HOME, one.clone()).await.unwrap(), [all.clone(), one]);
    assert_eq!(resume(&admin, HOME, Some("g")).await.unwrap(), [all]);

    let spoil = json!({"data": {"pauses": "?"}});
    cluster.patch(Kind::CONFIG_MAP, "kube-system/bellows-pause", spoil).await;
    assert!(resume(&admin, HOME, Some("g")).await.is_err());
    assert_eq!(resume(&admin, HOME, None).await.unwrap(), []);
    assert_eq!(resume(&admin, HOME, Some("g")).await.unwrap(), []);
}

#[tokio::test]
async fn one_replica_leads_until_it_leaves_or_its_lease_is_taken() {
    let (cluster, api) = cluster().await;
    let election = Election {
        name: "lease".into(),
        namespace: HOME.into(),
        lease_duration: Duration::from_secs(120),
        renew_deadline: Duration::from_secs(60),
        retry_period: Duration::from_millis(50),
    };
    let fences = [Fence::closed(), Fence::closed()];
    let open = || fences.each_ref().map(Fence::is_open);
    let [mut first, mut second] =
        fences.clone().map(|fence| Elector::new(&api, election.clone(), fence).unwrap());

    first.acquire(|_| {}).await;
    let admin = connection(cluster.admin());
    let refusal = cleanup(&admin, HOME, STATUS, "lease", <_>::default()).await.unwrap_err();
    assert!(refusal.to_string().contains("still running"), "{refusal}");

    let stood_by = tokio::sync::Notify::new();
    tokio::join!(second.acquire(|_| stood_by.notify_one()), async {
        stood_by.notified().await;
        assert_eq!(open(), [true, false]);
        first.release().await;
    });
    assert_eq!(open(), [false, true]);

    let theft = json!({"spec": {"holderIdentity": "other"}});
    cluster.patch(Kind::LEASE, "kube-system/lease", theft).await;
    assert!(second.hold().await.to_string().contains("has taken it"));
    assert_eq!(open(), [false, false]);
}

#[tokio::test]
async fn a_leader_outlasts_more_failed_renewals_than_there_are_retry_periods_in_its_deadline() {
    let (cluster, _) = cluster().await;
    let relay = Relay::start(cluster.admin()).await;
    let api = Api::connect(&connection(&relay.user)).await.unwrap();
    let election = Election {
        name: "lease".into(),
        namespace: HOME.into(),
        lease_duration: Duration::from_secs(60),
        renew_deadline: Duration::from_secs(30),
        retry_period: Duration::from_secs(3),
    };
    let mut elector = Elector::new(&api, election, Fence::closed()).unwrap();
    elector.acquire(|_| {}).await;

    relay.conflict(Kind::LEASE, "kube-system/lease", 12);

    let is_renewed = async || relay.replies(Kind::LEASE, "kube-system/lease").contains(&Some(200));
    tokio::select! {
        lost = elector.hold() => panic!("{lost}"),
        () = eventually("the Lease is renewed", is_renewed) => {}
    }
}
