//! The manifests that the manual links to.

use super::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/apps");

#[tokio::test]
async fn the_examples_apply_and_their_app_runs() {
    let stage = stage_with_crds().await;

    kubectl(&stage, &["apply", "-f", FOLDER]).await;

    let user = stage.user(&Rights::apps()).await;
    let _bellows = Bellows::without_cloud(PROGRAM, &user, &[]).await.unwrap();
    stage.kubelets.finish("pre-rel-shop-0", 0).await;
    let status = await_phase(&stage, "shop", "Running").await;
    let layers: Vec<_> = items(&status["processes"]).iter().map(|it| &it["sizedBy"]).collect();
    assert_eq!(layers, ["Overlay", "Process"]);
    assert_eq!(status["instances"][0]["name"], "mysql-2");
    let pod = &pod_template(&stage, WEB).await["spec"];
    assert_eq!(pod["initContainers"][0]["resources"]["limits"]["cpu"], "100m");
    assert_eq!(pod["containers"][0]["readinessProbe"]["httpGet"]["port"], 80);

    await_field(&stage, Kind::ADD_ON_SERVICE, "mysql", "/status/bound", json!(1)).await;
    await_field(&stage, Kind::RESOURCE_PLAN, "small", "/status/updatedApps", json!(1)).await;
    for (what, row) in [
        ("bkapp/shop", "shop Running "),
        ("addonservice/mysql", "mysql 1 1 0 "),
        ("resourceplan/small", "small 0.5 256Mi 1 1 Complete "),
    ] {
        let lines = kubectl(&stage, &["get", what]).await;
        assert!(lines[1].starts_with(row), "{lines:?}");
    }
}
