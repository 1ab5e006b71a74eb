//! The pods that a warm pool's manifest would add.

use bellows_api::osgym::Sandbox;
use bellows_model::{Cluster, Key, keys};
use serde_json::{Value, json};

use super::policies::key_of;

pub const POOL: &str = "OSGymSandboxWarmPool";
const TEMPLATE: &str = "OSGymSandboxTemplate";

/// The manifest of one of its pods, and how many it lacks. `None` if its template is absent,
/// unreadable, a virtual machine or sized by a plan.
pub fn lacking(cluster: &Cluster, pool: &Value, objects: &[Value]) -> Option<(Value, usize)> {
    let (Key { namespace, name }, spec) = (key_of(pool), &pool["spec"]);
    let wanted = Key::new(namespace.clone(), spec["sandboxTemplateRef"]["name"].as_str()?);
    let template = objects.iter().find(|it| it["kind"] == TEMPLATE && key_of(it) == wanted)?;
    if !template["metadata"]["annotations"]["bellows.dev/plan"].is_null() {
        return None;
    }
    let metadata =
        json!({"namespace": &*namespace, "name": &*name, "labels": {keys::POOL: &*name}});
    let sandbox = json!({"metadata": metadata, "spec": template["spec"]});
    let sandbox: Sandbox = serde_json::from_value(sandbox).ok()?;
    let pod = Some(bellows_pools::manifests::runner(&sandbox)).filter(|it| it["kind"] == "Pod")?;

    let present =
        cluster.pods_labelled(keys::POOL, &name).filter(|it| it.namespace == namespace).count();
    let least = |field: &str| spec["autoscaling"][field].as_u64().unwrap_or(0);
    let size = match spec["autoscaling"].is_object() {
        true if present == 0 => least("minPoolSize").max(least("initialPoolSize")),
        true => least("minPoolSize"),
        false => spec["replicas"].as_u64()?,
    };
    Some((pod, usize::try_from(size).unwrap_or(usize::MAX).saturating_sub(present)))
}
