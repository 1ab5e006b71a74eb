//! What `bellows migrate` prints, on a real API server.

use bellows_testkit::{Cluster, Kind, Value, json};

use super::{HPA, bellows, cluster, kubectl, text, yaml};

const KEDA: &str = include_str!("../../manifests/keda.yaml");

/// Migrates one object and applies the result. Gives the exit code, and the stored Autoscaler.
async fn migrate_and_apply(cluster: &Cluster, input: &str) -> (Option<i32>, Value) {
    let output = bellows("migrate -f -", input).await;
    let printed = text(&output.stdout);
    assert!(!printed.is_empty(), "{}", text(&output.stderr));
    let stored = yaml(&kubectl(cluster, "create -o json -f -", &printed).await);
    kubectl(cluster, "delete autoscalers --all", "").await;
    assert_eq!(stored["spec"], yaml(&printed)["spec"]);
    assert_eq!(stored["metadata"]["labels"], yaml(&printed)["metadata"]["labels"]);
    (output.status.code(), stored)
}

#[tokio::test]
async fn every_export_of_an_hpa_migrates_to_the_spec_that_the_server_holds() {
    let cluster = cluster().await;
    kubectl(&cluster, "apply -f -", HPA).await;
    let status = yaml(include_str!("../../manifests/hpa-status.yaml"));
    cluster.set_status(Kind::HPA, "web", status).await;
    let native = cluster.get(Kind::HPA, "web").await;

    for export in [
        "get hpa --all-namespaces -o yaml --show-managed-fields",
        "get hpa web -o json",
        "get horizontalpodautoscalers.v1.autoscaling -o yaml",
        "get --raw /apis/autoscaling/v1/horizontalpodautoscalers",
        "get --raw /apis/autoscaling/v2/horizontalpodautoscalers",
    ] {
        let (code, stored) =
            migrate_and_apply(&cluster, &kubectl(&cluster, export, "").await).await;
        assert_eq!((code, &stored["spec"]), (Some(0), &native["spec"]), "{export}");
        assert_eq!(stored["metadata"]["labels"], json!({"team": "shop"}));
        assert_eq!(stored["metadata"]["annotations"], Value::Null, "{export}");
    }
}

#[tokio::test]
async fn a_migrated_scaled_object_applies_whether_it_is_whole_or_not() {
    let cluster = cluster().await;
    let (code, whole) = migrate_and_apply(&cluster, KEDA).await;
    assert_eq!((code, &whole["spec"]["mode"]), (Some(0), &Value::Null));
    assert_eq!(whole["metadata"]["labels"]["approved"], "yes");

    // Only cpu and memory are left, with which the schema would refuse scaleToZero.
    let input =
        KEDA.replace("type: prometheus", "type: kafka").replace("type: cron", "type: redis");
    let (code, partial) = migrate_and_apply(&cluster, &input).await;
    assert_eq!((code, &partial["spec"]["mode"]), (Some(1), &json!("Shadow")));
}
