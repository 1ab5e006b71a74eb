//! Each fault is named in a condition and an event, changes no count, and ends when it is mended.

use bellows_testkit::objects::name;
use bellows_testkit::{rule, widget_crd};

use super::*;

const NO_METRIC: &str = "FailedGetExternalMetric";

#[tokio::test]
async fn what_is_missing_or_failing_is_named_until_it_is_mended() {
    let mut rig = Rig::new().await;
    rig.metrics.unregister().await;
    let _bellows = rig.bellows(&[]).await;
    rig.deploy("web", 2).await;
    rig.deploy("typo", 2).await;
    for autoscaler in [
        queued("web"),
        queued("absent"),
        queued("widget").scales(Kind::WIDGET, "widget"),
        queued("unscalable").scales(Kind::DAEMON_SET, "agent"),
        quick("typo").metric(metric::external("typo", target::average("10 jobs"))),
    ] {
        rig.stage.create(autoscaler).await;
    }

    for (name, of_type, reason, words) in [
        ("web", ACTIVE, NO_METRIC, "external.metrics.k8s.io is not served; install"),
        ("absent", ABLE, "FailedGetScale", "Deployment.apps/absent does not exist"),
        ("widget", ABLE, "FailedGetScale", r#"serves no kind "Widget""#),
        ("unscalable", ABLE, "FailedGetScale", "DaemonSet has no scale subresource"),
        ("typo", ACTIVE, "InvalidSpec", "spec.metrics[0].external.target.averageValue"),
    ] {
        rig.await_trouble(name, of_type, reason, words).await;
    }

    rig.metrics = MetricsApis::start(&rig.stage).await.unwrap();
    rig.metrics.fail("web");
    for name in ["web", "absent", "widget", "typo"] {
        rig.want(name, 3);
    }
    rig.await_trouble("web", ACTIVE, NO_METRIC, "web is failing").await;
    rig.assert_writes("web", &[]).await;
    assert!(rig.scales.writes("typo").is_empty());

    rig.metrics.mend("web");
    rig.deploy("absent", 1).await;
    rig.stage.install_crd(&widget_crd()).await;
    rig.stage.create(widget("widget", 1)).await;
    rig.change_spec("typo", json!({"metrics": [queue("typo")]})).await;
    for name in ["web", "absent", "typo"] {
        rig.await_replicas(name, 3).await;
        rig.await_status(name, "state", "ReadyForNewScale").await;
    }
    rig.await_replicas_of(Kind::WIDGET, "widget", 3).await;
}

/// The controller's rights, less the rules for a resource or an API group.
fn rights_without(words: &[&str]) -> Rights {
    let mut rights = Rights::autoscaler();
    rights.everywhere.retain(|rule| !words.iter().any(|word| rule.to_string().contains(word)));
    rights
}

impl Rig {
    /// Adds a rule to the role of every user so far.
    async fn grant(&self, rule: Value) {
        let roles = self.stage.list(Kind::CLUSTER_ROLE).await;
        for role in roles.iter().filter(|role| name(role).starts_with("user-")) {
            let rules = [items(&role["rules"]), std::slice::from_ref(&rule)].concat();
            self.stage.patch(Kind::CLUSTER_ROLE, name(role), json!({"rules": rules})).await;
        }
    }
}

#[tokio::test]
async fn each_missing_rule_is_named_and_needs_no_restart() {
    let rig = Rig::new().await;
    rig.deploy("web", 1).await;
    rig.want("web", 3);
    rig.stage.create(queued("web")).await;

    // It could not tell whether an HPA drives the target.
    let blind = rig.bellows_with(&rights_without(&["horizontalpodautoscalers"]), &[]).await;
    rig.await_trouble("web", ABLE, "FailedWatch", "resources: [horizontalpodautoscalers]").await;
    drop(blind);

    let _bellows = rig.bellows_with(&rights_without(&["*/scale", "external"]), &[]).await;
    rig.await_trouble("web", ABLE, "FailedGetScale", "[deployments/scale], verbs: [get]").await;
    rig.grant(rule("apps", "deployments/scale", "get")).await;
    rig.await_trouble("web", ACTIVE, NO_METRIC, "resources: [web], verbs: [list]").await;
    rig.grant(rule("external.metrics.k8s.io", "web", "list")).await;
    rig.await_condition("web", ABLE, "FailedUpdateScale", "verbs: [patch]").await;
    rig.await_event("web", "FailedRescale", "verbs: [patch]").await;
    rig.assert_writes("web", &[]).await;
    rig.grant(rule("apps", "deployments/scale", "patch")).await;
    rig.await_replicas("web", 3).await;
}
