use http::Method;
use serde_json::{Value, json};

use super::*;
use crate::objects::{items, text};
use crate::{Kind, autoscaler, eventually, eventually_eq, metric, pod, target};

const CUSTOM: &str = "/apis/custom.metrics.k8s.io/v1beta2/namespaces/default";
const QUEUE: &str = "/apis/external.metrics.k8s.io/v1beta1/namespaces/default/queue";

async fn values(cluster: &Cluster, path: &str) -> Vec<String> {
    let list = cluster.api().call(Method::GET, path, None).await.unwrap();
    items(&list["items"]).iter().map(|item| text(&item["value"]).to_owned()).collect()
}

async fn add_ready_pods(cluster: &Cluster, app: &str, count: u32) {
    for number in 0..count {
        let name = format!("{app}-{number}");
        cluster.create(pod(&name).label("app", app).cpu("1")).await;
        let long_ago = "2020-01-01T00:00:00Z";
        let ready = json!({"type": "Ready", "status": "True", "lastTransitionTime": long_ago});
        let status = json!({"phase": "Running", "startTime": long_ago, "conditions": [ready]});
        cluster.set_status(Kind::POD, &name, status).await;
    }
}

#[tokio::test]
async fn the_native_controller_scales_by_all_five_sources_in_both_custom_versions() {
    for version in ["v1beta2", "v1beta1"] {
        let mut cluster = Cluster::with(&[]).await.unwrap();
        let metrics = MetricsApis::serve(&cluster, version).await.unwrap();
        add_ready_pods(&cluster, "web", 2).await;
        cluster.create(pod("web").deployment(2)).await;
        metrics.share(Series::cpu("web"), || 1.5);
        metrics.set(Series::pods("web", "requests"), 1);
        metrics.set(Series::object(Kind::SERVICE, "web", "hits"), 2);
        metrics.compute(Series::external("queue"), || 3.0);
        let hpa = autoscaler("web")
            .metric(metric::resource("cpu", target::utilization(50)))
            .metric(metric::container("main", "cpu", target::average(1)))
            .metric(metric::pods("requests", target::average(10)))
            .metric(metric::object(Kind::SERVICE, "web", "hits", target::value(10)))
            .metric(metric::external("queue", target::value(10)));
        cluster.create(hpa.native()).await;
        let log = cluster.scale_log();
        cluster.start_hpa(Duration::from_secs(1), 1, &[]).await;

        let types = async || {
            let hpa = cluster.get(Kind::HPA, "web").await;
            items(&hpa["status"]["currentMetrics"]).iter().map(|it| it["type"].clone()).collect()
        };
        let all = json!(["Resource", "ContainerResource", "Pods", "Object", "External"]);
        eventually_eq::<Value, _>("the metrics that were read", all, types).await;
        eventually_eq("the writes", [3], async || log.writes("web")).await;
    }
}

#[tokio::test]
async fn selectors_pick_series_and_pods() {
    let cluster = Cluster::with(&[]).await.unwrap();
    let metrics = MetricsApis::start(&cluster).await.unwrap();
    add_ready_pods(&cluster, "web", 2).await;
    add_ready_pods(&cluster, "db", 1).await;
    metrics.set(Series::external("queue").label("topic", "a"), 1);
    metrics.set(Series::external("queue").label("topic", "b"), 2);
    metrics.set(Series::external("other/queue"), 3);
    metrics.set(Series::pods("db", "requests"), 4);
    metrics.set(Series::pods("web", "requests"), 5);
    metrics.set(Series::pods("web", "requests").pod("web-1"), 6);
    metrics.set(Series::object(Kind::NAMESPACE, "default", "jobs"), 7);

    assert_eq!(values(&cluster, QUEUE).await, ["1", "2"]);
    assert_eq!(values(&cluster, &format!("{QUEUE}?labelSelector=topic%3Db")).await, ["2"]);
    let web = format!("{CUSTOM}/pods/*/requests?labelSelector=app%3Dweb");
    assert_eq!(values(&cluster, &web).await, ["5", "6"]);
    assert_eq!(values(&cluster, &format!("{CUSTOM}/metrics/jobs")).await, ["7"]);
    metrics.remove(Series::external("queue").label("topic", "a"));
    assert_eq!(values(&cluster, QUEUE).await, ["2"]);
}

#[tokio::test]
async fn a_metric_fails_hangs_or_lags_until_it_is_mended() {
    let cluster = Cluster::with(&[]).await.unwrap();
    let metrics = MetricsApis::start(&cluster).await.unwrap();
    let refusal = async || cluster.api().call(Method::GET, QUEUE, None).await.unwrap_err().status;
    metrics.fail("queue");
    assert_eq!(refusal().await, Some(500));

    metrics.hang("queue");
    let (answer, ()) = tokio::join!(values(&cluster, QUEUE), async {
        eventually("the read arrives", async || metrics.reads("queue").len() == 2).await;
        metrics.set(Series::external("queue"), 9);
        metrics.mend("queue");
    });
    assert_eq!(answer, ["9"]);

    let delay = Duration::from_millis(200);
    metrics.delay("queue", delay);
    metrics.delay_all(delay);
    values(&cluster, QUEUE).await;
    assert!(metrics.reads("queue")[2].elapsed() >= 2 * delay);

    metrics.unregister().await;
    assert_eq!(refusal().await, Some(404));
}
