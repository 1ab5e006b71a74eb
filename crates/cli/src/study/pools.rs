//! The pods that a warm pool's manifest would add.

use bellows_api::apps::PLAN_ANNOTATION;
use bellows_api::normalized;
use bellows_api::osgym::{Autoscaling, POOLS, Sandbox, TEMPLATES};
use bellows_model::{Cluster, Key, keys};
use serde::Deserialize;
use serde_json::{Value, json};

use super::policies::key_of;

pub const POOL: &str = POOLS.kind;
const TEMPLATE: &str = TEMPLATES.kind;

/// The manifest of one of its pods, and how many it lacks. `None` if its template is absent,
/// unreadable, a virtual machine or sized by a plan.
pub fn lacking(cluster: &Cluster, pool: &Value, objects: &[Value]) -> Option<(Value, usize)> {
    let (Key { namespace, name }, spec) = (key_of(pool), &pool["spec"]);
    let wanted = Key::new(namespace.clone(), spec["sandboxTemplateRef"]["name"].as_str()?);
    let template = objects.iter().find(|it| it["kind"] == TEMPLATE && key_of(it) == wanted)?;
    if !template["metadata"]["annotations"][PLAN_ANNOTATION].is_null() {
        return None;
    }
    let metadata =
        json!({"namespace": &*namespace, "name": &*name, "labels": {keys::POOL: &*name}});
    let sandbox = json!({"metadata": metadata, "spec": template["spec"]});
    let sandbox: Sandbox = serde_json::from_value(sandbox).ok()?;
    let pod = Some(bellows_pools::manifests::runner(&sandbox)).filter(|it| it["kind"] == "Pod")?;

    let present =
        cluster.pods_labelled(keys::POOL, &name).filter(|it| it.namespace == namespace).count();
    Some((pod, size(spec, present == 0)?.saturating_sub(present)))
}

/// The size before any claim. The greatest size wins over the least and the initial one.
fn size(spec: &Value, is_new: bool) -> Option<usize> {
    if !spec["autoscaling"].is_object() {
        return spec["replicas"].as_u64()?.try_into().ok();
    }
    let bounds = Autoscaling::deserialize(normalized(&spec["autoscaling"])).ok()?;
    let initial = if is_new { bounds.initial_pool_size } else { 0 };
    Some(initial.max(bounds.min_pool_size).min(bounds.max_pool_size) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_is_never_planned_above_its_greatest_size() {
        let of = |min: u32, initial: u32, is_new| {
            let bounds = json!({"minPoolSize": min, "initialPoolSize": initial, "maxPoolSize": 5});
            size(&json!({"autoscaling": bounds}), is_new)
        };
        assert_eq!([of(1, 3, true), of(1, 3, false)], [Some(3), Some(1)]);
        assert_eq!([of(1, 80, true), of(9, 0, false)], [Some(5), Some(5)]);
    }
}
