//! The manifests that the manual links to.

use bellows_testkit::{group, runtime_class};

use super::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/pools");

#[tokio::test]
async fn the_examples_apply_and_their_claims_are_served() {
    let stage = stage([group("boxes", 16, 64).label("cua.ai/gvisor", "enabled").nodes(1)]).await;
    stage.install_crds().await;
    stage.create(runtime_class("gvisor")).await;

    kubectl(&stage, &["apply", "-f", FOLDER]).await;

    let _bellows = serve_pools(&stage).await;
    kubectl(&stage, &["wait", "--for=condition=Ready", "osbc/mine", "--timeout=90s"]).await;
    await_counts(&stage, "first", [2, 1, 1]).await;
    await_sandbox(&stage, "episode").await;
    await_counts(&stage, "agents", [3, 2, 1]).await;
}
