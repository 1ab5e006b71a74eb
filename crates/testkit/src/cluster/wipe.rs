//! Removes what a test left behind. No controller runs meanwhile, so this does their part too.

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use http::Method;
use serde_json::{Value, json};

use crate::api::{ApiError, CALLS_AT_ONCE, found};
use crate::objects::{items, key, name, text};
use crate::wait::Deadline;
use crate::{Api, Kind};

const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

pub(super) async fn wipe(api: &Api) -> Result<()> {
    let deadline = Deadline::awaiting("the last test's objects to go");
    loop {
        let mut left = Vec::new();
        // Custom resources go with their CRDs.
        for &kind in Kind::ALL.iter().filter(|kind| !kind.is_custom()) {
            let objects = api.list(kind).await?;
            let keys: Vec<_> =
                objects.iter().filter(|it| !is_built_in(kind, it)).map(key).collect();
            left.extend(keys.first().map(|key| format!("{} {key}", kind.name)));
            stream::iter(keys)
                .map(Ok)
                .try_for_each_concurrent(CALLS_AT_ONCE, |key| remove(api, kind, key))
                .await?;
        }
        if left.is_empty() {
            return Ok(());
        }
        deadline.pause().await.with_context(|| format!("still there: {}", left.join(", ")))?;
    }
}

/// What the API server made for itself has no other writer.
fn is_built_in(kind: Kind, object: &Value) -> bool {
    if kind == Kind::NAMESPACE {
        return SYSTEM_NAMESPACES.contains(&name(object));
    }
    if kind == Kind::API_SERVICE {
        return object["spec"]["service"].is_null();
    }
    let writers = items(&object["metadata"]["managedFields"]);
    !writers.is_empty() && writers.iter().all(|writer| writer["manager"] == "kube-apiserver")
}

async fn remove(api: &Api, kind: Kind, key: String) -> Result<(), ApiError> {
    let Some(reply) = api.delete_now(kind, &key).await? else { return Ok(()) };
    // A CRD's finalizer is the API server's own, and removes the custom resources.
    if kind != Kind::CRD && !items(&reply["metadata"]["finalizers"]).is_empty() {
        found(api.patch(kind, &key, &json!({"metadata": {"finalizers": null}})).await)?;
    }
    if kind == Kind::CRD {
        // The CRD may go at any moment. If it stays, the next round tries again.
        drop(free_objects_of(api, &reply["spec"]).await);
    }
    if kind == Kind::NAMESPACE {
        let finalized = json!({"metadata": {"name": key}, "spec": {"finalizers": []}});
        let path = format!("{}/finalize", kind.path(&key));
        found(api.call(Method::PUT, &path, Some(&finalized)).await)?;
    }
    Ok(())
}

/// A CRD stays for as long as one of its objects has a finalizer.
async fn free_objects_of(api: &Api, crd: &Value) -> Result<(), ApiError> {
    let (group, plural) = (text(&crd["group"]), text(&crd["names"]["plural"]));
    let root = format!("/apis/{group}/{}", text(&crd["versions"][0]["name"]));
    let list = api.call(Method::GET, &format!("{root}/{plural}"), None).await?;
    for mut object in items(&list["items"]).iter().cloned() {
        if object["metadata"]["finalizers"].take().is_null() {
            continue;
        }
        let scope = object["metadata"]["namespace"].as_str().map(|it| format!("/namespaces/{it}"));
        let path = format!("{root}{}/{plural}/{}", scope.unwrap_or_default(), name(&object));
        api.call(Method::PUT, &path, Some(&object)).await?;
    }
    Ok(())
}
