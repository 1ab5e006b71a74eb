//! `bellows plan` on a live cluster.

use bellows_testkit::{Kind, MetricsApis, Rights, Series, Stage, User, Value, group, json, pod};

use crate::support::*;

async fn plan(stage: &Stage, user: &User, more: &[&str]) -> Value {
    let kubeconfig = format!("--kubeconfig={}", user.kubeconfig.display());
    let output = stage.run(&[&["plan", "-o", "json", &kubeconfig], more].concat()).await;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("JSON")
}

#[tokio::test]
async fn a_reader_learns_what_the_controller_then_buys() {
    let stage = stage([group("workers", 4, 16).label("agentpool", "workers").nodes(1)]).await;
    let metrics = MetricsApis::start(&stage).await.unwrap();
    metrics.set(Series::cpu("web"), "250m");
    metrics.set(Series::usage("web", "memory"), "1Mi");
    let web = |replicas| pod("web").cpu("1500m").deployment(replicas);
    stage.create(web(7)).await;
    stage.create(pod("huge").cpu("9")).await;
    await_ready(&stage, 2).await;
    await_refused(&stage, 6).await;
    let reader = stage.user(&Rights::read_only()).await;

    let first = plan(&stage, &reader, &[]).await;
    assert_eq!(
        (&first["add"][0]["group"], &first["add"][0]["count"]),
        (&json!("workers"), &json!(3))
    );
    assert_eq!(first["unplaceable"][0]["name"], "huge");
    let usage = &first["usage"]["widest"][0];
    assert_eq!(usage["name"], "Deployment default/web", "{first}");
    assert_eq!(
        (&usage["requested"]["millicores"], &usage["used"]["millicores"]),
        (&json!(3000), &json!(500))
    );

    // Neither a manifest nor an edited copy counts the pods that are there a second time.
    let mut copy = stage.get(Kind::DEPLOYMENT, "web").await;
    copy["spec"]["replicas"] = 11.into();
    let file = stage.folder().join("web.json");
    for manifest in [web(11), copy] {
        std::fs::write(&file, manifest.to_string()).unwrap();
        let laid_over = plan(&stage, &reader, &["--live", "-f", file.to_str().unwrap()]).await;
        assert_eq!(laid_over["add"][0]["count"], 5, "{laid_over}");
        assert!(laid_over["notes"].to_string().contains("makes 4 pods and ends 0"), "{laid_over}");
    }

    let _bellows = stage.bellows(&[]).await;
    await_ready(&stage, 7).await;
    assert_eq!(stage.cloud.ordered(), 3);
    let last = plan(&stage, &reader, &[]).await;
    assert_eq!(
        (&last["add"], &last["cost"]["before"]),
        (&json!([]), &first["cost"]["after"]),
        "{last}"
    );
}
