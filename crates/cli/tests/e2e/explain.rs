//! `bellows explain` on a live cluster.

use bellows_testkit::{
    Kind, MetricsApis, Rights, Series, Stage, app, autoscaler, claim, eventually_eq, json, metric,
    pod, pool, target, template,
};

use crate::pools::kubectl;
use crate::support::*;

/// Waits for an answer with all of these phrases, and gives it.
async fn await_answer(stage: &Stage, subject: &str, phrases: &[&str]) -> String {
    let mut answer = String::new();
    eventually_eq(&format!("{subject} is explained by {phrases:?}"), Ok(()), async || {
        let output = stage.run(&["explain", subject]).await;
        answer = String::from_utf8_lossy(&output.stdout).into_owned();
        let says_it = output.status.success() && phrases.iter().all(|it| answer.contains(it));
        if says_it { Ok(()) } else { Err(format!("{output:?}")) }
    })
    .await;
    answer
}

#[tokio::test]
async fn a_waiting_pod_a_kept_node_and_one_that_an_earlier_leader_removed_are_explained() {
    let stage = stage([workers().limits(0, 5).nodes(2)]).await;
    stage.create(pod("anchor").on_node("workers-1")).await;
    stage.create(pod("huge").cpu("12")).await;
    await_answer(&stage, "pod/huge", &["huge is waiting", "No controller seems to scale"]).await;

    let mut bellows = stage.bellows(&SHRINK).await;
    let refused = ["no group can take it", "workers  has only", "NotTriggerScaleUp"];
    assert!(!await_answer(&stage, "pod/huge", &refused).await.contains("No controller"));
    await_answer(&stage, "node/workers-1", &["workers-1 stays", "give it a controller"]).await;
    let gone = ["workers-2 is gone: Bellows removed it", "it has been unneeded for", "  saves  0."];
    await_answer(&stage, "node/workers-2", &gone).await;

    bellows.kill();
    let bellows = stage.bellows(&SHRINK).await;
    await_running(&bellows).await;
    stage.create(pod("later").cpu("13")).await;
    await_answer(&stage, "pod/later", &["NotTriggerScaleUp"]).await;
    assert!(stage.run(&["pause"]).await.status.success());
    await_answer(&stage, "node/workers-2", &[&gone[..], &["all groups is paused"]].concat()).await;

    let typo = stage.run(&["explain", "pod/hueg"]).await;
    assert_eq!(typo.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&typo.stderr).contains("did you mean huge?"));

    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("config");
    std::fs::copy(&stage.admin().kubeconfig, &copy).unwrap();
    let copy = format!("--kubeconfig={}", copy.display());
    kubectl(&stage, &["config", "set-context", "--current", "--namespace=team", &copy]).await;
    let elsewhere = stage.run(&["explain", "pod/huge", &copy]).await.stderr;
    let words = "in namespace team; add -n with one of default";
    assert!(String::from_utf8_lossy(&elsewhere).contains(words));
}

#[tokio::test]
async fn an_autoscaler_a_claim_and_an_app_are_explained_down_to_their_pods() {
    let stage = stage([workers().limits(1, 1).nodes(1)]).await;
    stage.install_crds().await;
    let metrics = MetricsApis::start(&stage).await.expect("the metrics APIs");
    metrics.set(Series::external("queue"), 60);
    stage.create(pod("web").cpu("100m").deployment(2)).await;
    let queue = metric::external("queue", target::average(10));
    stage.create(autoscaler("web").bounds(1, 3).metric(queue).spec("syncPeriodSeconds", 1)).await;
    stage.create(template("demo").cores(64)).await;
    stage.create(pool("demo", 0).bounds(0, 5)).await;
    stage.create(claim("mine", "demo")).await;
    stage.create(app("shop").web("resQuotaPlan", "big")).await;
    let mut plan = bellows_testkit::resource_plan("big", 8, "1Gi");
    plan["spec"]["requests"] = json!({"cpu": 8});
    stage.create(plan).await;
    await_answer(&stage, "bas/web", &["no controller has acted on it", "has the rights"]).await;

    let rights = [Rights::autoscaler(), Rights::pools(), Rights::apps()];
    let rights = rights.into_iter().fold(Rights::nodes(), Rights::and);
    let _bellows = stage.bellows_as(&stage.user(&rights).await, &[]).await;

    let capped = [
        "web has 3 replicas: 6 are wanted, but maxReplicas is 3.",
        "decided by   queue 20/10 (avg)",
        "is at 20 a pod, above its target of 10 a pod",
        "raise maxReplicas above 3",
        "SuccessfulRescale",
    ];
    await_answer(&stage, "autoscaler/web", &capped).await;
    let refused = "is waiting: no group can take it";
    let chain = ["mine is waiting", "1, for 1 claim and 0 spares", "its pod has no node", refused];
    await_answer(&stage, "claim/mine", &chain).await;
    await_answer(&stage, "bkapp/shop", &["plan big, from its resQuotaPlan", refused]).await;
    stage.patch(Kind::AUTOSCALER, "web", json!({"spec": {"pause": {}}})).await;
    await_answer(&stage, "autoscaler/web", &["remove spec.pause"]).await;
}
