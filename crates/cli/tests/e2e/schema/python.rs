//! Autoscalers made with the official Python client's models.

use bellows_testkit::objects::items;
use bellows_testkit::{
    Kind, MetricsApis, Python, Rights, Series, eventually, eventually_eq, json, pod,
};

use super::yaml;
use crate::support::stage;

const REQUIREMENTS: &str = include_str!("../../clients/kubernetes.txt");
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/clients/create_autoscaler.py");

#[tokio::test]
async fn the_python_clients_scaling_rules_are_stored_whole_and_limit_a_climb() {
    let python = Python::with(REQUIREMENTS).await;
    let stage = stage([]).await;
    stage.install_crds().await;
    stage.create(pod("web").deployment(1)).await;
    let metrics = MetricsApis::start(&stage).await.unwrap();
    let log = stage.scale_log();

    let stored = yaml(&python.run(SCRIPT, &[], stage.admin()).await);
    let expected = json!({
        "scaleUp": {
            "policies": [
                {"type": "Pods", "value": 3, "periodSeconds": 1800},
                {"type": "Percent", "value": 400, "periodSeconds": 1800},
            ],
            "selectPolicy": "Min",
            "stabilizationWindowSeconds": 0,
            "tolerance": "0.05",
        },
        "scaleDown": {"stabilizationWindowSeconds": 600},
    });
    assert_eq!(stored["behavior"], expected);

    // 7% over the target is outside the given tolerance, and inside the usual one.
    metrics.set(Series::external("queue"), "10700m");
    stage.patch(Kind::AUTOSCALER, "web", json!({"spec": {"syncPeriodSeconds": 1}})).await;
    let user = stage.user(&Rights::nodes().and(Rights::autoscaler())).await;
    let _bellows = stage.bellows_as(&user, &["--cloud-provider=none"]).await;
    eventually_eq("counts written", [2], async || log.writes("web")).await;

    // The load asks for 30. From 1, the policies allow 4 and 5, and the smaller one counts.
    metrics.set(Series::external("queue"), 300);
    eventually("a pass is held back at the limit", async || {
        let status = &stage.get(Kind::AUTOSCALER, "web").await["status"];
        status["currentReplicas"] == 4
            && status["desiredReplicas"] == 4
            && items(&status["conditions"]).iter().any(|it| it["reason"] == "ScaleUpLimit")
    })
    .await;
    assert_eq!(log.writes("web"), [2, 4]);
}
