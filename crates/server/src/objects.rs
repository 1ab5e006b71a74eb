//! Creating and patching templates, pools and claims. What is written is exactly what was judged.

use std::sync::OnceLock;

use http::{Method, StatusCode};
use serde_json::{Map, Value};

use crate::admission::{self, Admitted, Leave, Spec};
use crate::body;
use crate::cluster::{CONFLICT_TRIES, Reply, collection, member, too_busy};
use crate::fleet::Fleet;
use crate::keys::Key;
use crate::limits::{self, Holdings};
use crate::names::Name;
use crate::namespaces::Space;
use crate::refusal::{Refusal, Result};
use crate::route::Writable;

pub async fn create(
    fleet: &Fleet,
    key: &Key,
    space: &Space,
    kind: Writable,
    given: Map<String, Value>,
) -> Result<Reply> {
    let new = admission::create(kind, &space.name, &given, Leave::of(fleet, key))?;
    let path = collection(kind.identity(), &space.name);
    let write =
        async { fleet.reenter(key, space).await?.write(Method::POST, &path, &new.object).await };
    let outcome = match &new.spec {
        Spec::Claim(claim) if !limits::is_dedicated(claim) => {
            limits::add_pooled_claim(fleet, &key.tenant, write).await
        }
        claim @ Spec::Claim(_) => {
            limits::add_dedicated_claim(fleet, &key.tenant, (&space.name, claim), write).await
        }
        spec => {
            let within_limits = async {
                let holdings = Holdings::read(fleet, &key.tenant).await?;
                let (used, limit) = (holdings.objects(), fleet.limits.objects);
                Refusal::unless_room(used, limit, "pools and templates", "objects")?;
                holdings.check(&fleet.limits, &space.name, new.name(), spec)?;
                write.await
            };
            limits::in_turn(fleet, &key.tenant, within_limits).await
        }
    };
    match (outcome, Name::new(new.name())) {
        // A client that repeats a create after a lost reply must learn that the first one worked.
        (Err(refusal), Ok(name)) if refusal.status == StatusCode::FORBIDDEN => {
            let cluster = fleet.reenter(key, space).await?;
            let exists = cluster.get(&member(kind.identity(), &space.name, &name)).await.is_ok();
            let taken =
                || Refusal::conflict(format!("{} {name} already exists", kind.identity().kind));
            Err(if exists { taken() } else { refusal })
        }
        (outcome, _) => outcome,
    }
}

pub async fn patch(
    fleet: &Fleet,
    key: &Key,
    space: &Space,
    (kind, name): (Writable, &Name),
    patch: &Map<String, Value>,
) -> Result<Reply> {
    let path = member(kind.identity(), &space.name, name);
    let first_uid = OnceLock::new();
    let judge = || async {
        let old: Value = fleet.reenter(key, space).await?.get(&path).await?.parse()?;
        let uid = &old["metadata"]["uid"];
        if first_uid.get_or_init(|| uid.clone()) != uid {
            let kind = kind.identity().kind;
            return Err(Refusal::not_found(format!(
                "{kind} {name} was deleted while this request waited"
            )));
        }
        let new = admission::patch(kind, &old, patch, Leave::of(fleet, key))?;
        check_growth(&old, &new, fleet.limits.body)?;
        Ok::<_, Refusal>(new)
    };
    // Most patches, such as renewals, cannot raise the tenant's usage and need not wait their turn.
    for _ in 0..CONFLICT_TRIES {
        let new = judge().await?;
        if limits::may_raise(new.before.as_ref(), &new.spec) {
            break;
        }
        if let Some(reply) = fleet.cluster.swap(&path, &new.object).await? {
            return Ok(reply);
        }
    }
    let within_limits = async {
        let holdings = Holdings::read(fleet, &key.tenant).await?;
        for _ in 0..CONFLICT_TRIES {
            let new = judge().await?;
            holdings.check(&fleet.limits, &space.name, name, &new.spec)?;
            if let Some(reply) = fleet.cluster.swap(&path, &new.object).await? {
                return Ok(reply);
            }
        }
        Err(too_busy())
    };
    limits::in_turn(fleet, &key.tenant, within_limits).await
}

/// Many small patches must not build what one request could not.
fn check_growth(old: &Value, new: &Admitted, limit: u64) -> Result<()> {
    let size = |object: &Value| object["spec"].to_string().len() as u64;
    if size(&new.object) > limit.max(size(old)) {
        return Err(body::too_large("the patched spec", limit));
    }
    Ok(())
}
