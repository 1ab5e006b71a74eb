//! The external gRPC provider, against a server written in Python.

use std::fs;
use std::path::Path;

use bellows_testkit::{
    Bellows, Call, Fault, GrpcServer, Kind, Rights, Stage, User, Value, eventually, eventually_eq,
    group, json, pod,
};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};

use crate::support::*;

const DELETE: &str = "NodeGroupDeleteNodes";
const DECREASE: &str = "NodeGroupDecreaseTargetSize";

fn flags(server: &GrpcServer, config: &str, more: &str) -> String {
    let config = server.config(config);
    format!("--cloud-provider=externalgrpc --cloud-config={} {more}", config.display())
}

/// The server offers the groups, so the stage's `--nodes` are dropped.
fn spawn(stage: &Stage, user: &User, flags: &str) -> Bellows {
    let mut all = stage.flags(user, &[flags]);
    all.retain(|flag| !flag.starts_with("--nodes=") || flags.contains(flag));
    Bellows::spawn(Path::new(env!("CARGO_BIN_EXE_bellows")), &all).expect("bellows starts")
}

async fn start(stage: &Stage, flags: &str) -> Bellows {
    let user = stage.user(&Rights::nodes()).await;
    let mut bellows = spawn(stage, &user, flags);
    bellows.await_serving().await.expect("bellows serves");
    bellows
}

async fn assert_refused(stage: &Stage, flags: &str, words: &str) {
    let mut bellows = spawn(stage, stage.admin(), flags);
    assert_eq!(bellows.exit().await.code(), Some(2));
    // Errors are wrapped to the terminal's width.
    let log = bellows.log().replace('│', " ").split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(log.contains(words), "{log}");
}

/// Templates, prices and options decide what is bought and when it goes.
async fn grow_and_shrink(older: bool, quick: Value) {
    let kind = |id| group(id, 4, 16).label("disk", "fast");
    let tainted = kind("tainted").taint("mine", "", "NoSchedule");
    let stage = stage([kind("a-dear"), kind("cheap"), kind("whole"), tainted]).await;
    let settings = json!({
        "older": older,
        "caches": true,
        "padding": 2 << 20,
        "prices": {"a-dear": 3, "cheap": 2, "whole": 1, "tainted": 1},
        "options": {"cheap": quick, "whole": {"zeroOrMaxNodeScaling": true}},
    });
    let server = GrpcServer::start(&stage.cloud, settings).await;
    let slow =
        format!("--scale-down-unneeded-time=1h --scale-down-delay-after-add=1s {SHORT_SETTLING}");
    let bellows = start(&stage, &flags(&server, "", &slow)).await;
    await_running(&bellows).await;

    stage.create(pod("web").cpu("3").selects("disk", "fast")).await;
    await_ready(&stage, 1).await;
    assert_eq!((stage.cloud.ordered(), stage.cloud.ordered_from("cheap")), (1, 1));
    await_log(&bellows, "group whole is left out: it has zeroOrMaxNodeScaling").await;
    let defaults = &server.requests("NodeGroupGetOptions")[0]["defaults"];
    assert_eq!(defaults["scaleDownUnneededDuration"], "3600s");
    assert_eq!(defaults["scaleDownUnneededTime"]["duration"], "3600000000000");

    stage.cloud.fail_once(Call::Release, Fault::LostReply);
    stage.delete(Kind::POD, "web").await;
    await_released(&stage, &["cheap-1"]).await;
    for_a_while("it is deleted once", async || server.requests(DELETE).len() == 1).await;
    let node = &server.requests(DELETE)[0]["nodes"][0];
    assert_eq!((&node["name"], &node["labels"]["disk"]), (&json!("cheap-1"), &json!("fast")));
}

#[tokio::test]
async fn a_newer_servers_templates_prices_and_options_are_followed() {
    let quick = json!({"scaleDownUtilizationThreshold": 0.5, "scaleDownUnneededDuration": "2s"});
    grow_and_shrink(false, quick).await;
}

#[tokio::test]
async fn an_older_servers_templates_prices_and_options_are_followed() {
    let time = json!({"duration": 2_000_000_000});
    let quick = json!({"scaleDownUtilizationThreshold": 0.5, "scaleDownUnneededTime": time});
    grow_and_shrink(true, quick).await;
}

#[tokio::test]
async fn a_target_that_is_never_met_is_lowered_once_though_there_is_no_template() {
    let stage = stage([workers().nodes(1)]).await;
    let settings = json!({
        "never_delivers": ["workers"],
        "no_templates": true,
        "options": {"workers": {"maxNodeProvisionDuration": "3s"}},
    });
    let server = GrpcServer::start(&stage.cloud, settings).await;
    let _bellows = start(&stage, &flags(&server, "", "")).await;

    stage.create(pod("web").cpu("3").deployment(2)).await;

    eventually_eq("cancellations", 1, async || server.requests(DECREASE).len()).await;
    for_a_while("it is cancelled once", async || server.requests(DECREASE).len() == 1).await;
    assert_eq!(server.requests(DECREASE)[0]["delta"], -1);
    assert!(server.requests(DELETE).is_empty());
}

#[tokio::test]
async fn a_failed_placeholder_is_reported_in_the_servers_words_and_deleted_by_its_id() {
    let stage = stage([workers()]).await;
    let settings = json!({"never_delivers": ["workers"], "placeholders": true});
    let server = GrpcServer::start(&stage.cloud, settings).await;
    let bellows = start(&stage, &flags(&server, "", "")).await;

    stage.create(pod("web")).await;

    await_log(&bellows, "Unfulfillable: no capacity").await;
    eventually_eq("deletions", 1, async || server.requests(DELETE).len()).await;
    let id = &server.requests(DELETE)[0]["nodes"][0]["providerID"];
    assert_eq!(id, "aws:///zone/i-placeholder-workers-0");
    assert!(server.requests(DECREASE).is_empty());
}

#[tokio::test]
async fn a_machine_listed_in_another_case_than_its_node_is_not_deleted() {
    let stage = stage([workers().nodes(2)]).await;
    let server = GrpcServer::start(&stage.cloud, json!({"shouts": "workers"})).await;
    let more = "--max-node-provision-time=1s --scale-down-enabled=false";
    let bellows = start(&stage, &flags(&server, "", more)).await;

    await_log(&bellows, "is node workers-1").await;
    assert!(server.requests(DELETE).is_empty());
}

#[tokio::test]
async fn a_wrong_server_or_group_ends_the_start_and_one_that_is_down_does_not() {
    let stage = stage([workers()]).await;
    let mut server = GrpcServer::start(&stage.cloud, json!({"denies": "UNAUTHENTICATED"})).await;
    assert_refused(&stage, &flags(&server, "", ""), "UNAUTHENTICATED: Refresh: who are you?").await;
    server.restart(json!({"service": "another.Service"})).await;
    assert_refused(&stage, &flags(&server, "", ""), "does not serve").await;
    server.restart(json!({})).await;
    assert_refused(&stage, &flags(&server, "", "--nodes=0:1:wrokers"), "no group \"wrokers\"")
        .await;

    server.restart(json!({"denies": "UNAVAILABLE"})).await;
    let bellows = start(&stage, &flags(&server, "", "")).await;
    await_log(&bellows, "cannot be read yet").await;
    server.restart(json!({})).await;
    stage.create(pod("web")).await;
    await_ready(&stage, 1).await;
}

/// Writes `NAME-ca.pem`, and `NAME.pem` and `NAME.key` for 127.0.0.1.
fn issue(folder: &Path, name: &str) -> Result<(), Box<dyn std::error::Error>> {
    let write = |suffix: &str, pem: String| fs::write(folder.join(format!("{name}{suffix}")), pem);
    let (mut authority, signer) = (CertificateParams::default(), KeyPair::generate()?);
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, name);
    write("-ca.pem", authority.self_signed(&signer)?.pem())?;
    let (own, key) = (CertificateParams::new(["127.0.0.1".to_owned()])?, KeyPair::generate()?);
    write(".pem", own.signed_by(&key, &Issuer::new(authority, signer))?.pem())?;
    Ok(write(".key", key.serialize_pem())?)
}

#[tokio::test]
async fn mutual_tls_refuses_strangers_on_either_side_and_takes_up_renewed_certificates() {
    let (stage, folder) = (stage([workers()]).await, tempfile::tempdir().unwrap());
    let renew = || ["ours", "other"].map(|name| issue(folder.path(), name).unwrap());
    let files = |own: &str, trusted: &str| {
        let path = |file: String| folder.path().join(file);
        json!({
            "cert": path(format!("{own}.pem")),
            "key": path(format!("{own}.key")),
            "cacert": path(format!("{trusted}-ca.pem")),
        })
    };
    let yaml = |own, trusted| serde_saphyr::to_string(&files(own, trusted)).unwrap();
    renew();
    let mut server = GrpcServer::start(&stage.cloud, json!({})).await;
    assert_refused(&stage, &flags(&server, &yaml("ours", "ours"), ""), "serves TLS").await;

    let settings = json!({"tls": files("ours", "ours")});
    server.restart(settings.clone()).await;
    for (config, words) in [
        (yaml("ours", "other"), "must be signed by cacert"),
        (yaml("other", "ours"), "accepts the client certificate"),
        (yaml("absent", "ours"), "key must be the path"),
        (String::new(), "speaks TLS"),
    ] {
        assert_refused(&stage, &flags(&server, &config, ""), words).await;
    }

    let bellows = start(&stage, &flags(&server, &yaml("ours", "ours"), "")).await;
    await_running(&bellows).await;
    renew();
    server.restart(settings).await;
    eventually("it connects again", async || !server.requests("NodeGroupNodes").is_empty()).await;
    stage.create(pod("web")).await;
    await_ready(&stage, 1).await;
}
