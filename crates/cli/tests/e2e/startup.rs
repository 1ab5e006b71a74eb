//! Kubeconfigs, logs, and running without a cloud.

use std::fs;

use bellows_testkit::objects::text;
use bellows_testkit::{
    Call, Cloud, Fault, Kind, Rights, Stage, User, Value, eventually, json, pod,
};

use crate::support::*;

fn kubeconfig(user: &User) -> Value {
    let text = fs::read_to_string(&user.kubeconfig).expect("a readable kubeconfig");
    serde_json::from_str(&text).expect("the test kit writes JSON")
}

/// A user with Cluster Autoscaler's rights, whose kubeconfig is changed.
async fn user_with(stage: &Stage, change: impl FnOnce(&mut Value)) -> User {
    let user = stage.user(&Rights::cluster_autoscaler()).await;
    let mut config = kubeconfig(&user);
    change(&mut config);
    fs::write(&user.kubeconfig, config.to_string()).expect("a writable kubeconfig");
    user
}

#[tokio::test]
async fn a_wrong_kubeconfig_is_named_with_its_mend() {
    let stage = stage([workers()]).await;

    let lost = user_with(&stage, |config| config["current-context"] = "elsewhere".into()).await;
    let mut bellows = stage.spawn(&lost, &[]).unwrap();
    assert_eq!(bellows.exit().await.code(), Some(2));
    assert!(bellows.log().contains("elsewhere") && bellows.log().contains("get-contexts"));

    let token = "a-token-that-has-expired";
    let stale =
        user_with(&stage, |config| config["users"][0]["user"]["token"] = token.into()).await;
    let bellows = stage.bellows_as(&stale, &["-v=9 --max-startup-time=1s"]).await;
    await_log(&bellows, "renew those in the kubeconfig").await;
    eventually("the health check fails", async || !bellows.is_healthy().await).await;
    assert!(!bellows.log().contains(token));
}

#[tokio::test]
async fn json_logs_hold_no_secret_and_warn_of_an_unchecked_certificate_once() {
    let stage = stage([workers()]).await;
    let user = user_with(&stage, |config| {
        let cluster = &mut config["clusters"][0]["cluster"];
        *cluster = json!({"server": cluster["server"], "insecure-skip-tls-verify": true});
    })
    .await;
    stage.cloud.fail_once(Call::List, Fault::Refused);
    stage.cloud.fail_once(Call::Order, Fault::LostReply);
    let mut bellows = stage.bellows_as(&user, &["-v=9 --logging-format=json"]).await;
    stage.create(pod("web")).await;
    await_ready(&stage, 1).await;
    let status = stage.get(Kind::CONFIG_MAP, STATUS).await;
    bellows.terminate().await;

    let log = bellows.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for level in ["DEBUG", "INFO", "WARN"] {
        assert!(lines.iter().any(|line| line["level"] == level), "no line at {level}");
    }
    assert_eq!(lines.iter().filter(|line| text(&line["message"]).contains("cert")).count(), 1);
    let everything = format!("{log} {status} {}", json!(stage.list(Kind::EVENT).await));
    let config = kubeconfig(&user);
    for secret in [Cloud::SECRET_KEY, "bce-auth-v1", text(&config["users"][0]["user"]["token"])] {
        assert!(!everything.contains(secret));
    }
}

#[tokio::test]
async fn without_a_cloud_it_serves_and_scales_nothing() {
    let stage = stage([]).await;
    stage.create(pod("web")).await;
    let mut bellows = stage.bellows(&["--cloud-provider=none --leader-elect"]).await;

    await_log(&bellows, "no node is scaled").await;

    assert!(bellows.is_healthy().await);
    assert_eq!(bellows.terminate().await.code(), Some(0));
    assert_eq!(stage.cloud.calls(Call::List), 0);
}
