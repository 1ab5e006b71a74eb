//! `bellows pause`, `resume` and `cleanup`, and the dry run.

use std::time::Duration;

use bellows_testkit::{
    Call, Kind, Rights, Stage, Supply, eventually, eventually_eq, group, json, namespace, pod,
};

use crate::support::*;

/// Runs a command that must succeed, and gives what it printed.
async fn run(stage: &Stage, line: &str) -> String {
    let output = stage.run(&line.split(' ').collect::<Vec<_>>()).await;
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Runs a command that must end with this code, and gives its standard error.
async fn remarks(stage: &Stage, line: &str, code: i32) -> String {
    let output = stage.run(&line.split(' ').collect::<Vec<_>>()).await;
    assert_eq!(output.status.code(), Some(code), "{line}: {output:?}");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// Makes the usual Lease in a namespace, with a holder that has just renewed it for an hour.
async fn hold_lease(stage: &Stage, namespace: &str, holder: &str) {
    let now = format!("{:.6}", jiff::Timestamp::now());
    let lease = json!({
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"namespace": namespace, "name": "cluster-autoscaler"},
        "spec": {"holderIdentity": holder, "renewTime": now, "leaseDurationSeconds": 3600},
    });
    stage.create(lease).await;
}

#[tokio::test]
async fn commands_find_the_namespace_of_bellows_and_trust_no_tenants_lease() {
    let stage = stage([workers().nodes(1)]).await;
    stage.create(namespace("bellows")).await;
    hold_lease(&stage, "bellows", "uninstalled_bellows-1").await;
    let long_ago = json!({"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}});
    stage.patch(Kind::LEASE, "bellows/cluster-autoscaler", long_ago).await;
    let warning = remarks(&stage, "pause", 0).await;
    assert!(warning.contains("no sign of Bellows") && warning.contains("kube-system"), "{warning}");
    run(&stage, "resume").await;

    stage.delete(Kind::LEASE, "bellows/cluster-autoscaler").await;
    // A test user's Role lies in kube-system, so its rules are widened to reach this namespace.
    let Rights { everywhere, in_kube_system } = Rights::nodes();
    let rights = everywhere.into_iter().chain(in_kube_system).fold(Rights::default(), Rights::with);
    let user = stage.user(&rights).await;
    let mut bellows = stage.bellows_as(&user, &[ELECT, "--namespace=bellows"]).await;
    let has = async |name: &str| stage.get(Kind::CONFIG_MAP, name).await.is_object();
    eventually("the groups are published", async || {
        let status = stage.get(Kind::CONFIG_MAP, "bellows/cluster-autoscaler-status").await;
        status["binaryData"].is_object()
    })
    .await;
    assert_eq!(remarks(&stage, "pause", 0).await, "");
    eventually("a mistyped group draws a warning", async || {
        let warning = remarks(&stage, "pause --group wokers", 0).await;
        warning.contains("knows no group wokers") && warning.contains("it has workers")
    })
    .await;
    assert_eq!(remarks(&stage, "pause --group workers", 0).await, "");
    assert!(has("bellows/bellows-pause").await && !has("kube-system/bellows-pause").await);
    assert!(run(&stage, "snapshot").await.contains("bellows-pause"));
    run(&stage, "keys create found").await;
    assert!(run(&stage, "keys list -n bellows").await.contains("found"));

    hold_lease(&stage, "default", "other_bellows-1").await;
    let far_off = json!({"spec": {"renewTime": "9999-12-31T23:59:59.000000Z"}});
    stage.create(namespace("odd")).await;
    hold_lease(&stage, "odd", "other_bellows-2").await;
    stage.patch(Kind::LEASE, "odd/cluster-autoscaler", far_off).await;
    assert!(run(&stage, "keys list").await.contains("found"));

    bellows.kill();
    stage.delete(Kind::LEASE, "bellows/cluster-autoscaler").await;
    for line in ["pause", "resume", "keys list", "plan"] {
        assert!(remarks(&stage, line, 2).await.contains("Bellows in default; name"), "{line}");
    }
    assert!(run(&stage, "cleanup").await.contains("bellows/bellows-pause"));
    stage.delete(Kind::LEASE, "default/cluster-autoscaler").await;
}

#[tokio::test]
async fn cleanup_leaves_the_taints_to_an_autoscaler_in_kube_system() {
    let stage = stage([workers().nodes(1)]).await;
    let taint = json!({"key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule"});
    stage.patch(Kind::NODE, "workers-1", json!({"spec": {"taints": [taint]}})).await;

    for holder in ["other_bellows-1", "cluster-autoscaler-7"] {
        hold_lease(&stage, "kube-system", holder).await;
        let report = run(&stage, "cleanup -n default").await;
        assert!(report.contains(&format!("alone: {holder} holds Lease {LEASE}")), "{report}");
        assert!(!is_unmarked(&stage, "workers-1").await);
        stage.delete(Kind::LEASE, LEASE).await;
    }

    // This user may read only a Lease of its own.
    let mut rights = Rights::of_chart(&["cleanup"]).without("leases");
    rights.in_kube_system[0]["resourceNames"] = json!(["own"]);
    let kubeconfig = stage.user(&rights).await.kubeconfig;
    let line =
        format!("cleanup --leader-elect-resource-name=own --kubeconfig={}", kubeconfig.display());
    assert!(remarks(&stage, &line, 0).await.contains("cannot tell whether"));
    assert!(is_unmarked(&stage, "workers-1").await);
}

#[tokio::test]
async fn a_paused_group_buys_nothing_until_it_is_resumed() {
    let stage = stage(["a", "b"].map(|name| group(name, 4, 16).tag("pool", name))).await;
    let _bellows = stage.bellows(&[]).await;
    assert!(run(&stage, "pause --group a --for 2h").await.contains("group a is paused until 2"));
    await_status_message(&stage, "scaling of a is paused").await;

    stage.create(pod("held").selects("pool", "a")).await;
    stage.create(pod("free").selects("pool", "b")).await;
    await_ready(&stage, 1).await;
    assert_eq!(await_event(&stage, "NotTriggerScaleUp", "paused").await.object, "held");
    assert_eq!(stage.cloud.ordered_from("a"), 0);

    assert_eq!(run(&stage, "resume --group a").await, "Nothing is paused now.\n");
    await_ready(&stage, 2).await;
}

#[tokio::test]
async fn a_pause_of_scale_down_lets_the_cluster_grow_and_survives_a_fail_over() {
    let stage = stage([workers()]).await;
    let flags = [&SHRINK[..], &[ELECT]].concat();
    let mut leader = stage.bellows(&flags).await;
    run(&stage, "pause --scale-down").await;
    await_status_message(&stage, "scale-down of all groups is paused").await;
    let standby = stage.bellows(&flags).await;
    stage.create(pod("web")).await;
    await_ready(&stage, 1).await;
    stage.delete(Kind::POD, "web").await;

    leader.terminate().await;
    let paused = r#"cluster_autoscaler_unremovable_nodes_count{reason="Paused"}"#;
    await_metric(&standby, paused, 1.0).await;
    for_a_while("the empty node stays", async || is_unmarked(&stage, "workers-1").await).await;

    run(&stage, "resume").await;
    await_released(&stage, &["workers-1"]).await;
}

#[tokio::test]
async fn cleanup_removes_what_a_killed_bellows_left() {
    let stage = stage_with_a_node_to_drain([slow_group()]).await;
    stage.kubelets.hold_terminating("web");
    let mut bellows = stage.bellows(&[&SHRINK[..], &[ELECT]].concat()).await;
    await_drain(&stage).await;
    stage.create(pod("hinted").cpu("3").selects("pool", "slow")).await;
    eventually_eq("hinted pods", 1, async || hinted_pods(&stage).await.len()).await;
    stage.cloud.list_late(Duration::from_secs(3600));
    stage.cloud.set_supply("slow", Supply::Held);
    stage.create(pod("ordered-for").cpu("3").selects("pool", "slow")).await;
    await_ordered(&stage, 2).await;
    run(&stage, "pause --group slow").await;

    let refusal = stage.run(&["cleanup"]).await;
    assert_eq!(refusal.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("still running"));
    bellows.kill();
    stage.delete(Kind::LEASE, LEASE).await;
    let report = run(&stage, "cleanup").await;

    for words in ["node workers-2", "the hint from 1 pod", "all pauses", "of slow, ordered at"] {
        assert!(report.contains(words), "{words:?} is not in: {report}");
    }
    assert!(is_unmarked(&stage, "workers-2").await);
    assert_eq!(hinted_pods(&stage).await, [json!(null); 0]);
    assert_eq!(stage.get(Kind::CONFIG_MAP, STATUS).await["data"]["bellows-state"], json!(null));
    assert_eq!(run(&stage, "cleanup").await, "Nothing to clean up.\n");
}

#[tokio::test]
async fn cleanup_waits_for_a_bellows_that_is_ending_and_needs_only_the_charts_rights() {
    let stage = stage([workers().nodes(1)]).await;
    let mut bellows = stage.bellows(&[ELECT]).await;
    eventually("the node is a candidate", async || !is_unmarked(&stage, "workers-1").await).await;
    // A pause of its own group would make Bellows lift the taint itself.
    run(&stage, "pause --group other").await;
    let user = stage.user(&Rights::of_chart(&["cleanup"])).await;
    let line = format!("cleanup --wait=2m --kubeconfig={}", user.kubeconfig.display());

    let (report, _) = tokio::join!(run(&stage, &line), async {
        for_a_while("the taint stays", async || !is_unmarked(&stage, "workers-1").await).await;
        bellows.kill();
    });

    assert!(report.contains("node workers-1") && report.contains("all pauses"), "{report}");
    assert!(is_unmarked(&stage, "workers-1").await);
}

#[tokio::test]
async fn controllers_that_are_switched_off_ask_for_no_rights() {
    let stage = stage([workers()]).await;
    stage.install_crds().await;
    let off = "--enable-autoscalers=false --enable-pools=false --enable-apps=false";
    let quiet = stage.bellows(&[off]).await;
    let eager = stage.bellows(&["--cloud-provider=none"]).await;

    for resource in ["autoscalers", "osgymsandbox", "bkapps"] {
        await_log(&eager, &format!("resources: [{resource}")).await;
    }
    stage.create(pod("web")).await;
    await_ready(&stage, 1).await;
    assert!(!quiet.log().contains("resources: ["), "{}", quiet.log());
}

#[tokio::test]
async fn a_dry_run_needs_only_to_read_and_reports_what_it_would_do() {
    let stage = stage([workers().nodes(1), group("large", 16, 64)]).await;
    stage.create(pod("big").cpu("10")).await;
    let reader = stage.user(&Rights::read_only()).await;

    let flags = [&SHRINK[..], &["--dry-run --leader-elect -v=9"]].concat();
    let mut bellows = stage.bellows_as(&reader, &flags).await;

    await_log(&bellows, "would grow large 0->1").await;
    await_log(&bellows, "would remove workers-1").await;
    eventually("the cost is that of one large machine", async || {
        let cost = bellows.metric("bellows_dry_run_hourly_cost").await;
        cost.is_some_and(|cost| (cost - (16.0 * 0.033 + 64.0 * 0.0045)).abs() < 1e-6)
    })
    .await;
    assert_eq!(bellows.terminate().await.code(), Some(0));
    let log = bellows.log();
    assert!(!["forbidden", "not allow", "not sent"].iter().any(|words| log.contains(words)));
    assert_eq!([Call::Order, Call::Release].map(|call| stage.cloud.calls(call)), [0, 0]);
}
