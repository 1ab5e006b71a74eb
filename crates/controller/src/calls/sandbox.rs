//! A drain's half of the compare-and-swap that decides between it and a claim.

use bellows_api::osgym::{SANDBOXES, SandboxPhase};
use bellows_engine::Loss;
use bellows_model::{Key, Time};
use futures::{StreamExt, TryStreamExt, stream};
use http::Method;
use serde_json::{Value, json};

use crate::api::{Api, ApiError, CONFLICT_TRIES, INSTALL_CRDS, Resource};

const RESOURCE: Resource = Resource::custom(SANDBOXES);
const READS_AT_ONCE: usize = 16;

/// Marks sandboxes as drained, unless a claim holds one. A sandbox that was marked is lost to its
/// pool even if the node stays, so all are read before the first is written, and the writes go one
/// by one.
pub async fn win(api: &Api, sandboxes: &[Key], at: Time) -> Result<(), Loss> {
    let reads: Vec<_> = sandboxes.iter().map(|key| read_free(api, key)).collect();
    let read: Vec<_> = stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await?;
    for (key, sandbox) in sandboxes.iter().zip(read) {
        swap(api, key, sandbox, at).await?;
    }
    Ok(())
}

/// A sandbox that is still to be marked; `None` if it is marked or does not exist.
async fn read_free(api: &Api, key: &Key) -> Result<Option<Value>, Loss> {
    let sandbox: Value = match api.get(&RESOURCE.object(key)).await {
        Ok(sandbox) => sandbox,
        Err(error) if is_gone(api, key, &error).await => return Ok(None),
        Err(error) => return Err(Loss::Failed(error.to_string())),
    };
    let claim = &sandbox["status"]["claim"];
    if !claim.is_null() {
        let claim = claim["name"].as_str().unwrap_or_default().into();
        return Err(Loss::Claimed { sandbox: key.clone(), claim });
    }
    Ok(Some(sandbox).filter(|sandbox| !is_marked(sandbox)))
}

/// Without the CRD, the answer is a bare 404, or a 403 for a role that has no rule for it.
async fn is_gone(api: &Api, key: &Key, error: &ApiError) -> bool {
    let may_lack_crd = error.is_not_found() || error.is_forbidden();
    error.says_missing(&key.name)
        || (may_lack_crd && RESOURCE.served(api).await.is_err_and(|it| it.is_not_found()))
}

fn is_marked(sandbox: &Value) -> bool {
    sandbox["status"]["drainedAt"].is_string()
}

async fn swap(api: &Api, key: &Key, mut read: Option<Value>, at: Time) -> Result<(), Loss> {
    let path = format!("{}/status", RESOURCE.object(key));
    let mut tries = 1..CONFLICT_TRIES;
    while let Some(sandbox) = read {
        match api.exchange(Method::PUT, &path, &marked(&sandbox, at)).await {
            Ok(stored) if is_marked(&stored) => break,
            Ok(_) => {
                return Err(Loss::Failed(format!(
                    "status.drainedAt of {key} was dropped; {INSTALL_CRDS}"
                )));
            }
            Err(error)
                if (error.is_conflict() || error.is_not_found()) && tries.next().is_some() =>
            {
                read = read_free(api, key).await?;
            }
            Err(error) => return Err(Loss::Failed(error.to_string())),
        }
    }
    Ok(())
}

/// Its metadata carries the `resourceVersion` that was read.
fn marked(sandbox: &Value, at: Time) -> Value {
    let mut status = sandbox["status"].as_object().cloned().unwrap_or_default();
    status.insert("drainedAt".into(), json!(at.timestamp()));
    status.insert("phase".into(), json!(SandboxPhase::Terminating));
    json!({
        "apiVersion": SANDBOXES.api_version(),
        "kind": SANDBOXES.kind,
        "metadata": sandbox["metadata"],
        "status": status,
    })
}
