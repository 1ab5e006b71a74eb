//! A machine's life: it boots, joins the cluster, and one day leaves it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use super::{Group, Machine, Release, Shared, Status, Supply};
use crate::api::ApiError;
use crate::objects::{is_finished, is_terminating, items, key};
use crate::{Api, Kind, node};

const RETRY: Duration = Duration::from_millis(200);
/// A CSINode follows its Node. Only it makes the scheduler retry a pod that met a volume limit.
const DRIVER_START: Duration = Duration::from_secs(1);

pub(super) async fn boot(cloud: Arc<Shared>, group: Group, machine: Machine) {
    sleep(group.boot_time).await;
    let supply = || cloud.ledger().supply.get(&group.id).copied().unwrap_or_default();
    cloud.until(|ledger| ledger.supply.get(&group.id) != Some(&Supply::Held)).await;
    match supply() {
        Supply::OutOfStock => drop(cloud.ledger().finish_boot(&machine.id, Status::CreateFailed)),
        Supply::NeverRegisters => drop(cloud.ledger().finish_boot(&machine.id, Status::Running)),
        Supply::Normal | Supply::Held => join(&cloud, &group, &machine).await,
    }
}

/// Registers a machine that was there before the test began.
pub(super) async fn preexist(
    cloud: &Shared,
    group: &Group,
    machine: Machine,
) -> Result<(), ApiError> {
    let Machine { id, node, .. } = &machine;
    for object in group.csi_node(node, id).into_iter().chain([group.settled_node(node, id)]) {
        cloud.api.create(&object).await?;
    }
    cloud.ledger().finish_boot(id, Status::Running);
    Ok(())
}

async fn join(cloud: &Shared, group: &Group, machine: &Machine) {
    let Machine { id, node, .. } = machine;
    if !cloud.ledger().is_booting(id) {
        return;
    }
    let object = group.fresh_node(node, id);
    persist(|| cloud.api.create(&object)).await;
    if let Some(object) = group.csi_node(node, id) {
        sleep(DRIVER_START).await;
        persist(|| cloud.api.create(&object)).await;
    }
    if cloud.ledger().finish_boot(id, Status::Running) {
        settle(&cloud.api, group, node).await;
    } else {
        leave(&cloud.api, node).await;
    }
}

/// Ends each of a new node's teething troubles at its own time.
async fn settle(api: &Api, group: &Group, name: &str) {
    let readiness = async {
        sleep(group.not_ready_for?).await;
        persist(|| node::set_ready(api, name, true, Duration::ZERO)).await
    };
    let taint = async {
        let (key, time) = group.startup_taint.as_ref()?;
        sleep(*time).await;
        persist(|| api.update(Kind::NODE, name, |node| node::drop_taint(node, key))).await
    };
    let gpus = async {
        sleep(group.gpus_after?).await;
        let patch = json!({"status": group.resources(true)});
        persist(|| api.patch_status(Kind::NODE, name, &patch)).await
    };
    tokio::join!(readiness, taint, gpus);
}

pub(super) async fn retire(cloud: Arc<Shared>, machine: Machine) {
    let pods = pods_on(&cloud.api, &machine.node).await;
    let victims = || pods.iter().filter(|pod| !is_finished(pod) && !belongs_to_node(pod));
    cloud.ledger().releases.push(Release {
        machine: machine.clone(),
        killed: victims().filter(|pod| !is_terminating(pod)).map(key).collect(),
        cut_short: victims().filter(|pod| is_terminating(pod)).map(key).collect(),
    });
    cloud.until(|ledger| !ledger.deletions_stuck).await;
    leave(&cloud.api, &machine.node).await;
    cloud.ledger().machines.remove(&machine.id);
}

/// Does at once what the node controller and the pod collector would do within a minute or two.
async fn leave(api: &Api, node: &str) {
    persist(|| api.delete_now(Kind::NODE, node)).await;
    persist(|| api.delete_now(Kind::CSI_NODE, node)).await;
    for pod in pods_on(api, node).await.iter().map(key) {
        persist(|| api.delete_now(Kind::POD, &pod)).await;
    }
}

async fn pods_on(api: &Api, node: &str) -> Vec<Value> {
    let selector = format!("spec.nodeName={node}");
    persist(|| api.list_where(Kind::POD, &selector)).await.unwrap_or_default()
}

fn belongs_to_node(pod: &Value) -> bool {
    let metadata = &pod["metadata"];
    items(&metadata["ownerReferences"]).iter().any(|owner| owner["kind"] == "DaemonSet")
        || !metadata["annotations"]["kubernetes.io/config.mirror"].is_null()
}

/// Repeats a call until the API server is there to answer it.
async fn persist<T, F>(call: impl Fn() -> F) -> Option<T>
where
    F: Future<Output = Result<T, ApiError>>,
{
    loop {
        let error = match call().await {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        if !error.is_transient() {
            // 404: the node was released meanwhile. 409: an earlier try did get through.
            if !matches!(error.status, Some(404 | 409)) {
                eprintln!("emulated cloud: {error}");
            }
            return None;
        }
        sleep(RETRY).await;
    }
}
