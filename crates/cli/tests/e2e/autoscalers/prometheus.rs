//! Queries of a real Prometheus.

use std::io::ErrorKind;
use std::net::TcpListener;

use bellows_testkit::{Prometheus, namespace, secret};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::*;

const FAILED: &str = "FailedGetPrometheusMetric";

fn asking(query: &str) -> Value {
    metric::prometheus(query, target::average(PER_REPLICA))
}

fn asking_with(field: &str, value: Value) -> Value {
    let mut metric = asking("vector(30)");
    metric["prometheus"][field] = value;
    metric
}

/// Starts a server that sends every caller on to another address, and gives its own.
async fn redirector(to: String) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.expect("a free port");
    let address = format!("http://{}", listener.local_addr().expect("an address"));
    let reply = format!("HTTP/1.1 302 Found\r\nlocation: {to}\r\nconnection: close\r\n\r\n");
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut head = BufReader::new(&mut stream).lines();
            while matches!(head.next_line().await, Ok(Some(line)) if !line.is_empty()) {}
            let _ = stream.write_all(reply.as_bytes()).await;
        }
    });
    address
}

#[tokio::test]
async fn only_one_number_from_an_allowed_address_moves_the_count() {
    let rig = Rig::new().await;
    let prometheus = Prometheus::start().await.unwrap();
    prometheus.set(r#"jobs{queue="a&b"}"#, 30.0).await;
    prometheus.set(r#"jobs{queue="c"}"#, 10.0).await;
    let bystander = TcpListener::bind("127.0.0.1:0").unwrap();
    bystander.set_nonblocking(true).unwrap();
    let unlisted = format!("http://{}", bystander.local_addr().unwrap());
    let redirecting = redirector(unlisted.clone()).await;
    let flags = [prometheus.address(), &redirecting].map(|it| format!("--prometheus-address={it}"));
    let _bellows = rig.bellows(&[&flags[0], &flags[1]]).await;

    let failures = [
        ("empty", asking("nothing"), "gave no series"),
        ("nan", asking("vector(0) / 0"), "gave NaN"),
        ("several", asking("jobs"), "gave 2 series"),
        ("bad", asking("sum("), "refused the query"),
        ("unlisted", asking_with("address", unlisted.into()), "the address is not allowed"),
        ("redirected", asking_with("address", redirecting.into()), "302 Found"),
    ];
    for (name, metric, _) in &failures {
        rig.deploy(name, 2).await;
        rig.stage.create(quick(name).metric(metric.clone())).await;
    }
    rig.deploy("web", 1).await;
    rig.stage.create(quick("web").metric(asking(r#"jobs{queue="a&b"} + 10"#))).await;

    rig.await_replicas("web", 4).await;
    prometheus.set(r#"jobs{queue="a&b"}"#, 10.0).await;
    rig.await_replicas("web", 2).await;
    for (name, _, words) in failures {
        rig.await_trouble(name, ACTIVE, FAILED, words).await;
        assert!(rig.scales.writes(name).is_empty(), "{name}");
    }
    assert_eq!(bystander.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn credentials_come_from_the_objects_own_namespace_and_show_nowhere() {
    let rig = Rig::new().await;
    let prometheus = Prometheus::start_guarded(&rig.stage).await.unwrap();
    let allow = format!("--prometheus-address={}", prometheus.address());
    let rights = Rights::autoscaler().and(Rights::of_chart(&["prometheus"]));
    let bellows = rig.bellows_with(&rights, &[&allow, "--v=9"]).await;
    let login = |password: &str| {
        let authority = prometheus.authority();
        json!({"username": Prometheus::USERNAME, "password": password, "ca.crt": authority})
    };
    rig.stage.create(namespace("shop")).await;
    rig.stage.create(secret("shop", "login", login(Prometheus::PASSWORD))).await;
    let using = |secret: &str| asking_with("secretRef", json!({"name": secret}));
    rig.stage.create(pod("web").namespace("shop").deployment(1)).await;
    rig.stage.create(quick("web").namespace("shop").metric(using("login"))).await;
    rig.await_replicas("shop/web", 3).await;

    // They ask the same as the one that succeeds, and must not be given its answer.
    for (name, metric, words) in [
        ("web", using("login"), r#"secrets "login" not found"#),
        ("path", using("../../shop/secrets/login"), "Secret ../../shop/secrets/login: "),
        ("anonymous", asking("vector(30)"), "certificate"),
    ] {
        rig.deploy(name, 1).await;
        rig.stage.create(quick(name).metric(metric)).await;
        rig.await_trouble(name, ACTIVE, FAILED, words).await;
        assert!(rig.scales.writes(name).is_empty(), "{name}");
    }

    rig.stage.create(secret("default", "login", login("hunter2"))).await;
    rig.await_trouble("web", ACTIVE, FAILED, "401 Unauthorized").await;
    let refused = rig.status("web").await;
    let mended = json!({"stringData": login(Prometheus::PASSWORD)});
    rig.stage.patch(Kind::SECRET, "login", mended).await;
    rig.await_replicas("web", 3).await;

    let objects = [rig.stage.list(Kind::AUTOSCALER).await, rig.stage.list(Kind::EVENT).await];
    let shown = json!([refused, objects, bellows.log(), bellows.metrics().await]).to_string();
    // Each password, also in base64 as a Secret and a header hold it.
    for hidden in [Prometheus::PASSWORD, "hunter2", "b3Blbi1zZXNhbWU", "aHVudGVyMg", "cmVhZGVyO"] {
        assert!(!shown.contains(hidden), "{hidden} shows");
    }
}
