//! The calls of a drain: reading a node afresh, and evicting its pods.

use bellows_engine::{Eviction, Inspection};
use bellows_ingest::read;
use bellows_model::{Key, Kind, Object};
use http::Method;
use serde_json::json;
use serde_json::value::RawValue;

use crate::api::{Api, ApiError, Resource, UNFINISHED};

pub async fn inspect(api: &Api, name: &str) -> Result<Option<Box<Inspection>>, ApiError> {
    let path = Resource::NODES.object(&Key::global(name));
    let Some(json) = api.find::<Box<RawValue>>(&path).await? else { return Ok(None) };
    let reading = read(Kind::Node, json.get()).map_err(ApiError::malformed)?;
    let Some(Object::Node(node)) = reading.object else {
        return Err(ApiError::malformed("it holds no node"));
    };
    let mut pods = Vec::new();
    let query = Resource::PODS.select("", &format!("spec.nodeName={name},{UNFINISHED}"));
    api.for_each(&query, |json| {
        if let Some(Object::Pod(pod)) = read(Kind::Pod, json).map_err(ApiError::malformed)?.object {
            pods.push(pod);
        }
        Ok(())
    })
    .await?;
    Ok(Some(Box::new(Inspection { node, version: reading.version, pods })))
}

pub async fn evict(api: &Api, pod: &Key, uid: &str, grace_seconds: u32) -> Eviction {
    let eviction = json!({
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"namespace": pod.namespace, "name": pod.name},
        "deleteOptions": {"gracePeriodSeconds": grace_seconds, "preconditions": {"uid": uid}},
    });
    let path = format!("{}/eviction", Resource::PODS.object(pod));
    match api.write(Method::POST, &path, &eviction).await {
        Err(error) if !says_pod_is_gone(&error) => Eviction::Failed(error.to_string()),
        _ => Eviction::Accepted,
    }
}

/// A conflict may also be a race for the disruption budget, and then the pod is still there.
fn says_pod_is_gone(error: &ApiError) -> bool {
    error.is_not_found() || (error.is_conflict() && error.to_string().contains("UID in"))
}
