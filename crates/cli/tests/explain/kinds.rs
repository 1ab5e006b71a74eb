//! Each kind in each of its states.

use bellows_testkit::{app, autoscaler, claim, metric, pool, sidecar, target, template};

use super::*;

fn with_status(object: impl Into<Value>, status: Value) -> Value {
    let mut object = object.into();
    object["status"] = status;
    object
}

fn condition(of_type: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"type": of_type, "status": status, "reason": reason, "message": message})
}

fn scaler() -> bellows_testkit::AutoscalerBuilder {
    autoscaler("web").bounds(2, 9).metric(metric::external("queue", target::value(10)))
}

#[test]
fn each_restraint_on_a_count_comes_with_its_remedy() {
    for (of_type, status, reason, remedy) in [
        ("ScalingLimited", "True", "TooFewReplicas", "lower minReplicas below 2"),
        ("ScalingLimited", "True", "ScaleUpLimit", "spec.behavior.scaleUp.policies"),
        ("AbleToScale", "True", "ScaleDownStabilized", "WindowSeconds, which is 5m"),
        ("AbleToScale", "False", "ShadowMode", "set spec.mode to Live"),
        ("AbleToScale", "False", "TargetAlreadyDriven", "delete one of the two"),
        ("ScalingActive", "False", "Paused", "remove spec.pause"),
        ("ScalingActive", "False", "FailedGetExternalMetric", "mend that metric's source"),
    ] {
        let conditions = [condition(of_type, status, reason, "its cause")];
        let object = with_status(scaler(), json!({"currentReplicas": 3, "conditions": conditions}));
        let phrases = ["web has 3 replicas: its cause.", "queue has no reading", remedy];
        assert_says(&explain("bas/web", &[object]), &phrases);
    }
}

#[test]
fn a_native_hpa_is_read_by_the_same_rules() {
    let found =
        "the HPA was able to successfully calculate a replica count from external metric queue";
    let reading = json!({"metric": {"name": "queue"}, "current": {"value": "10500m"}});
    let status = json!({
        "currentReplicas": 3, "desiredReplicas": 3, "observedGeneration": 1,
        "currentMetrics": [{"type": "External", "external": reading}],
        "conditions": [condition("ScalingActive", "True", "ValidMetricFound", found)],
    });
    let mut hpa = with_status(scaler().native(), status);
    let phrases =
        ["follows external metric queue.", "at 10.5, within the tolerance of its target of 10"];
    assert_says(&explain("hpa/web", &[hpa.clone()]), &phrases);

    hpa["metadata"]["generation"] = 2.into();
    hpa["spec"]["metrics"][0]["external"]["metric"]["name"] = "other".into();
    assert_says(&explain("hpa/web", &[hpa]), &["other has no reading", "before the last edit"]);
}

#[test]
fn an_autoscalers_manifest_is_checked() {
    let sound = explain("autoscaler/web", &[scaler().spec("maxReplica", 4).into()]);
    assert_says(&sound, &["has a sound spec", "range 2 to 9", "unknown spec.maxReplica"]);
    let memory = scaler().metric(metric::resource("memory", target::average("512Mi")));
    let paused = explain("bas/web", &[memory.spec("pause", json!({"direction": "Up"})).into()]);
    assert_says(&paused, &["its target is 512Mi a pod", "pause no replica is added"]);
    let wrong = explain("autoscaler/web", &[scaler().bounds(5, 2).into()]);
    assert_says(&wrong, &["web scales nothing: spec.maxReplicas: must be at least"]);

    let mut old = scaler().native();
    old["apiVersion"] = "autoscaling/v1".into();
    for (kind, object, words) in [
        ("bas", scaler().spec("maxReplicas", "many").into(), "Autoscaler web: spec.maxReplicas"),
        ("hpa", old, "bellows migrate"),
    ] {
        let answer = bellows(&format!("explain {kind}/web -f -"), &object.to_string());
        assert_eq!(answer.code, Some(2));
        assert_says(&answer.errors, &[words]);
    }
}

#[test]
fn a_pools_size_names_what_set_it() {
    for (size, claimed, words, remedy) in [
        (5, 4, "size 5, for 4 claims and 1 spare", "autoscaling.spares"),
        (
            8,
            8,
            "8, its maxPoolSize, though 8 claims and 1 spare want 9",
            "raise spec.autoscaling.max",
        ),
        (2, 0, "2, its minPoolSize", "lower spec.autoscaling.minPoolSize"),
        (6, 1, "6 until the cool-down ends", "cooldownSeconds"),
    ] {
        let status = json!({"replicas": size, "claimedReplicas": claimed, "spares": 1});
        let object = with_status(pool("demo", size).bounds(2, 8), status);
        assert_says(&explain("pool/demo", &[object]), &[words, remedy]);
    }
    let fixed = with_status(pool("demo", 3), json!({"replicas": 3, "readyReplicas": 2}));
    let phrases = ["has 3 sandboxes: 2 ready, 0 claimed and 1 starting", "as spec.replicas says"];
    assert_says(&explain("pool/demo", &[fixed]), &phrases);
}

#[test]
fn a_claims_manifest_is_told_what_is_missing() {
    let all: [Value; 3] =
        [claim("mine", "demo").into(), template("demo").into(), pool("demo", 1).into()];
    assert_says(&explain("claim/mine", &all[..1]), &["the template demo does not exist"]);
    assert_says(&explain("claim/mine", &all[..2]), &["no pool that spec.warmpool allows"]);
    assert_says(&explain("claim/mine", &all), &["pool demo has no sandbox", "apply it"]);
}

#[test]
fn a_claim_that_is_settled_says_how_and_its_message_stays_text() {
    let bound = json!({"phase": "Bound", "sandbox": {"name": "demo-1"}});
    let answer = explain("claim/mine", &[with_status(claim("mine", "demo"), bound)]);
    assert_says(&answer, &["mine has the sandbox demo-1.", "to release"]);
    let lost = [condition("Ready", "False", "SandboxLost", "lost\nin\u{1b}[1m colour")];
    let failed = with_status(claim("mine", "demo"), json!({"phase": "Failed", "conditions": lost}));
    assert_says(&explain("claim/mine", &[failed]), &["failed: lost in [1m colour.", "new claim"]);
}

#[test]
fn an_apps_manifest_is_told_why_it_would_fail() {
    let answer = explain("bka/shop", &[app("shop").web("resQuotaPlan", "huge").into()]);
    assert_says(&answer, &["shop would fail: spec.processes[0].resQuotaPlan", "\"huge\""]);
}

#[test]
fn an_app_shows_the_edits_that_it_lacks_and_what_holds_them() {
    let source = |name, link| {
        json!({"kind": "AddOnTemplate", "name": name, "link": link, "active": true, "content": {},
               "digest": "a".repeat(64), "latestDigest": "b".repeat(64)})
    };
    let amounts = json!({"cpu": "2", "memory": "1Gi"});
    let status = json!({
        "phase": "Running",
        "conditions": [condition("AppProgressing", "False", "Deployed", "all is up to date")],
        "processes": [{"name": "web", "sizedBy": "Override", "limits": amounts, "requests": amounts}],
        "sources": [source("logs", "Name"), source("proxy", "Pin")],
        "instances": [{"service": "mysql", "plan": "small", "name": "db-1"}],
        "ignored": ["spec.domainResolution"],
    });
    let halted = json!({"state": "Halted", "message": "the app team/cart failed with it"});
    let objects = [with_status(app("shop"), status), with_status(sidecar("logs", "log:2"), halted)];
    let phrases = [
        "shop is Running: all is up to date.",
        "the annotation bkapp.paas.bk.tencent.com/proc-res-override",
        "its rollout is Halted: the app team/cart failed with it",
        "mend the template logs",
        "is pinned at aaaaaaaaaaaa; the latest is bbbbbbbbbbbb",
        "write proxy@bbbbbbbbbbbb in bellows.dev/add-ons",
        "service mysql has the instance db-1",
        "ignored spec.domainResolution",
    ];
    assert_says(&explain("app/shop", &objects), &phrases);
}
