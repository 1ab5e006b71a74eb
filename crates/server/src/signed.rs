//! URLs that reach one service of one claim with no token: making, listing and revoking them.

mod follow;
#[cfg(test)]
mod fuzz;
mod record;

use axum::Json;
use axum::response::{IntoResponse, Response};
use bellows_api::Metadata;
use bellows_api::osgym::{CLAIMS, Claim, ClaimPhase, SANDBOXES, Sandbox};
use futures::{StreamExt, TryStreamExt, stream};
use http::header::CACHE_CONTROL;
use http::{HeaderMap, StatusCode};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

pub use self::follow::{DeadUrls, follow};
use self::record::{MARK, Record};
use crate::cluster::{Bare, CONFLICT_TRIES, collection, member, too_busy};
use crate::fleet::Fleet;
use crate::keys::Key;
use crate::limits::{self, NAMESPACES_AT_ONCE};
use crate::names::{Name, uuid};
use crate::namespaces::{self, Space};
use crate::refusal::{Refusal, Result};
use crate::{body, reads};

const LONGEST_LIFE: u32 = 7 * 24 * 3600;
const LONGEST_LABEL: usize = 256;
/// They must fit the claim's annotations.
const MOST_PER_CLAIM: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wanted {
    claim: Name,
    sandbox: Name,
    service: Name,
    logical_service: Option<String>,
    label: Option<String>,
    expires_in_seconds: u32,
}

pub async fn create(
    fleet: &Fleet,
    key: &Key,
    space: &Space,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<Response> {
    let (base_url, wanted): (_, Wanted) = (fleet.base_url(headers)?, body::parse(body)?);
    if !(1..=LONGEST_LIFE).contains(&wanted.expires_in_seconds) {
        return Err(Refusal::bad_request(format!("expiresInSeconds: write 1 to {LONGEST_LIFE}")));
    }
    if wanted
        .label
        .as_ref()
        .is_some_and(|it| it.len() > LONGEST_LABEL || it.contains(char::is_control))
    {
        return Err(Refusal::bad_request(format!(
            "label: write one line of up to {LONGEST_LABEL} bytes"
        )));
    }
    let (claim_uid, logical_service) = check_service(fleet, space, &wanted).await?;
    let now = Timestamp::now();
    let life = SignedDuration::from_secs(wanted.expires_in_seconds.into());
    let record = Record {
        id: uuid()?,
        key: key.client_id.clone(),
        namespace_uid: space.uid.clone(),
        claim_uid,
        claim: wanted.claim,
        sandbox: wanted.sandbox,
        service: wanted.service,
        logical_service,
        label: wanted.label,
        created_at: now,
        expires_at: now.checked_add(life).map_err(Refusal::bad_request)?,
        revoked_at: None,
    };
    let store = async {
        fleet.reenter(key, space).await?;
        let used = count_live(fleet, &key.tenant, now).await?;
        Refusal::unless_room(used, fleet.limits.signed_urls, "signed URLs", "signed-urls")?;
        edit(fleet, space, &record, |records| add(records, &record, now)).await
    };
    limits::in_turn(fleet, &key.tenant, store).await?;
    let answer = Json(record.shown(&base_url, &space.name, key));
    Ok((StatusCode::CREATED, [(CACHE_CONTROL, "no-store")], answer).into_response())
}

/// The claim's UID and the service's name in the template, if the claim holds that service.
async fn check_service(fleet: &Fleet, space: &Space, wanted: &Wanted) -> Result<(String, String)> {
    let Wanted { claim: name, sandbox, service, logical_service, .. } = wanted;
    let claim = fleet.cluster.find::<Claim>(&member(CLAIMS, &space.name, name)).await?;
    let claim = claim.ok_or_else(|| Refusal::not_found(format!("there is no claim {name}")))?;
    let bound = claim.status.sandbox.filter(|_| claim.status.phase == Some(ClaimPhase::Bound));
    let bound = bound.ok_or_else(|| Refusal::conflict(format!("claim {name} is not Bound")))?;
    if bound.name != **sandbox {
        return Err(Refusal::bad_request(format!("sandbox: claim {name} holds {}", bound.name)));
    }
    let held: Sandbox =
        fleet.cluster.get(&member(SANDBOXES, &space.name, sandbox)).await?.parse()?;
    let mut declared = held.spec.vm_template.services.into_iter().map(|it| it.name);
    let found = declared.find(|name| {
        **service == format!("{sandbox}-{name}")
            && logical_service.as_ref().is_none_or(|it| it == name)
    });
    let mend = "write SANDBOX-NAME, where NAME is logicalService and a service of the template";
    let found = found.ok_or_else(|| Refusal::bad_request(format!("service: {mend}")))?;
    Ok((claim.metadata.uid, found))
}

/// URLs that have ended stay listed until their place is needed.
fn add(records: &mut Vec<Record>, new: &Record, now: Timestamp) -> Result<()> {
    if records.len() >= MOST_PER_CLAIM {
        let ended = records.iter().position(|record| !record.is_live(now)).ok_or_else(|| {
            Refusal::forbidden(format!(
                "a claim may have {MOST_PER_CLAIM} signed URLs; revoke some"
            ))
        })?;
        records.remove(ended);
    }
    records.push(new.clone());
    Ok(())
}

async fn count_live(fleet: &Fleet, tenant: &Name, now: Timestamp) -> Result<usize> {
    let read = |namespace: Name| async move { in_namespace(fleet, &namespace).await };
    let each = stream::iter(namespaces::names(fleet, tenant).await?).map(read);
    let all: Vec<Record> = each.buffer_unordered(NAMESPACES_AT_ONCE).try_concat().await?;
    let keys = fleet.keys.of_tenant(tenant).await?;
    let has_key = |record: &Record| keys.iter().any(|key| key.client_id == record.key);
    Ok(all.iter().filter(|record| record.is_live(now) && has_key(record)).count())
}

async fn in_namespace(fleet: &Fleet, namespace: &Name) -> Result<Vec<Record>> {
    let claims: Vec<Bare> = fleet.cluster.list(&collection(CLAIMS, namespace), MARK).await?;
    Ok(claims.iter().flat_map(|claim| record::read(&claim.metadata)).collect())
}

/// Changes the records of the claim that `about` belongs to.
async fn edit(
    fleet: &Fleet,
    space: &Space,
    about: &Record,
    change: impl Fn(&mut Vec<Record>) -> Result<()>,
) -> Result<()> {
    let path = member(CLAIMS, &space.name, &about.claim);
    for _ in 0..CONFLICT_TRIES {
        let reply = fleet.cluster.get(&path).await?;
        let metadata: Metadata = reply.parse::<Bare>()?.metadata;
        if metadata.uid != about.claim_uid {
            return Err(Refusal::not_found(format!("claim {} is gone", about.claim)));
        }
        let (mut claim, mut records): (Value, _) = (reply.parse()?, record::read(&metadata));
        change(&mut records)?;
        json_patch::merge(&mut claim, &record::as_patch(&records));
        if fleet.cluster.swap(&path, &claim).await?.is_some() {
            return Ok(());
        }
    }
    Err(too_busy())
}

pub async fn list(
    fleet: &Fleet,
    key: &Key,
    space: &Space,
    headers: &HeaderMap,
    query: &str,
) -> Result<Response> {
    let base_url = fleet.base_url(headers)?;
    let records = match reads::parameters(query, &["claim"])?.first() {
        Some((_, claim)) => {
            let claim = fleet
                .cluster
                .find::<Bare>(&member(CLAIMS, &space.name, &Name::new(claim)?))
                .await?;
            claim.map(|claim| record::read(&claim.metadata)).unwrap_or_default()
        }
        None => in_namespace(fleet, &space.name).await?,
    };
    let keys = fleet.keys.of_tenant(&key.tenant).await?;
    let has_maker = |record: &&Record| keys.iter().any(|key| key.client_id == record.key);
    let shown = records.iter().filter(has_maker).map(|it| it.shown(&base_url, &space.name, key));
    Ok(([(CACHE_CONTROL, "no-store")], Json(shown.collect::<Value>())).into_response())
}

pub async fn revoke(fleet: &Fleet, space: &Space, id: &Name) -> Result<Response> {
    let found = in_namespace(fleet, &space.name).await?.into_iter().find(|it| it.id == *id);
    let found = found.ok_or_else(|| Refusal::not_found(format!("there is no signed URL {id}")))?;
    let mark = |records: &mut Vec<Record>| {
        for record in records.iter_mut().filter(|record| record.id == *id) {
            record.revoked_at.get_or_insert_with(Timestamp::now);
        }
        Ok(())
    };
    edit(fleet, space, &found, mark).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}
