//! Hints to the scheduler.

use bellows_model::keys;
use bellows_testkit::objects::{name, node_of, text};
use bellows_testkit::{Component, Kind, Stage, Value, eventually_eq, json, pod};

use crate::support::*;

/// Four pods that fill two machines only if a large one and a small one share each. The scheduler
/// is stopped, so that it drops no hint.
async fn stage_with_a_tight_plan() -> Stage {
    let mut stage = stage([slow_group()]).await;
    stage.stop(Component::Scheduler);
    for (name, cpu) in [("a", "1500m"), ("b", "1500m"), ("c", "2200m"), ("d", "2200m")] {
        stage.create(pod(name).cpu(cpu)).await;
    }
    stage
}

async fn nominations(stage: &Stage) -> Vec<(String, String)> {
    let pods = stage.list(Kind::POD).await;
    let nomination = |pod: &Value| {
        let node = pod["status"]["nominatedNodeName"].as_str()?;
        assert_eq!(text(&pod["metadata"]["annotations"][keys::HINT]), node);
        Some((name(pod).to_owned(), node.to_owned()))
    };
    pods.iter().filter_map(nomination).collect()
}

#[tokio::test]
async fn hints_are_written_and_renewed_and_the_scheduler_follows_them() {
    let mut stage = stage_with_a_tight_plan().await;
    let _bellows = stage.bellows(&[]).await;
    eventually_eq("hints", 4, async || nominations(&stage).await.len()).await;

    stage.set_status(Kind::POD, "a", json!({"nominatedNodeName": null})).await;
    eventually_eq("hints after one was dropped", 4, async || nominations(&stage).await.len()).await;
    let plan = nominations(&stage).await;
    for node in stage.nodes().await {
        stage.kubelets.mend_node(&node).await;
    }
    stage.start(Component::Scheduler).await;

    await_ready(&stage, 4).await;
    for (pod, node) in plan {
        assert_eq!(node_of(&stage.get(Kind::POD, &pod).await), Some(&*node), "{pod}");
    }
    assert_eq!(stage.cloud.ordered(), 2);
}

#[tokio::test]
async fn steering_can_be_turned_off() {
    let stage = stage_with_a_tight_plan().await;
    let bellows = stage.bellows(&["--steer-pods=false"]).await;

    await_metric(&bellows, r#"cluster_autoscaler_nodes_count{state="notStarted"}"#, 2.0).await;

    for_a_while("no pod is steered", async || hinted_pods(&stage).await.is_empty()).await;
}
