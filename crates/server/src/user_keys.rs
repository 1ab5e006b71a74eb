//! The keys that tenants make for themselves.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::CACHE_CONTROL;
use http::{HeaderMap, StatusCode};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::fleet::Fleet;
use crate::keys::{Key, NewKey, Scoped};
use crate::names::Name;
use crate::refusal::{Refusal, Result};
use crate::route::TOKEN_PATH;
use crate::{body, limits, namespaces};

const LONGEST_NAME: usize = 128;

/// A misspelled `scope` would give a key to everything, so no other field is taken.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wanted {
    name: String,
    scope: Option<Vec<Name>>,
}

pub async fn create(
    fleet: &Fleet,
    key: &Key,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<Response> {
    may_manage(key)?;
    let token_url = format!("{}{TOKEN_PATH}", fleet.base_url(headers)?);
    let Wanted { name, scope: names } = body::parse(body)?;
    if !(1..=LONGEST_NAME).contains(&name.len()) || name.contains(char::is_control) {
        return Err(Refusal::bad_request(format!(
            "name: write one line of 1 to {LONGEST_NAME} bytes"
        )));
    }
    let mut scope: Vec<Scoped> = Vec::new();
    for name in names.unwrap_or_default() {
        if scope.iter().all(|scoped| scoped.name != name) {
            let uid = namespaces::enter(fleet, key, &name).await?.uid;
            scope.push(Scoped { name, uid });
        }
    }
    let new = NewKey::for_user(&name, key, scope)?;
    let store = async {
        Refusal::unless_room(
            of_tenant(fleet, key).await?.len(),
            fleet.limits.keys,
            "user keys",
            "keys",
        )?;
        fleet.keys.store(&new.key).await
    };
    limits::in_turn(fleet, &key.tenant, store).await?;
    let mut answer = shown(&new.key);
    answer["client_secret"] = new.secret.expose_secret().into();
    answer["token_url"] = token_url.into();
    Ok((StatusCode::CREATED, [(CACHE_CONTROL, "no-store")], Json(answer)).into_response())
}

pub async fn list(fleet: &Fleet, key: &Key) -> Result<Response> {
    may_manage(key)?;
    let keys: Value = of_tenant(fleet, key).await?.iter().map(shown).collect();
    Ok(Json(json!({"keys": keys})).into_response())
}

pub async fn delete(fleet: &Fleet, key: &Key, id: &Name) -> Result<Response> {
    may_manage(key)?;
    let found = of_tenant(fleet, key).await?.into_iter().find(|it| it.client_id == *id);
    let found = found.ok_or_else(|| Refusal::not_found(format!("there is no user key {id}")))?;
    fleet.keys.remove(&[found]).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

fn may_manage(key: &Key) -> Result<()> {
    match key.parent {
        Some(_) => {
            Err(Refusal::forbidden("a user key cannot manage keys; use the tenant's own key"))
        }
        None => Ok(()),
    }
}

async fn of_tenant(fleet: &Fleet, key: &Key) -> Result<Vec<Key>> {
    let mut keys = fleet.keys.of_tenant(&key.tenant).await?;
    keys.retain(|key| key.parent.is_some());
    keys.sort_by_key(|key| key.created_at);
    Ok(keys)
}

fn shown(key: &Key) -> Value {
    let scope: Vec<&Name> = key.scope.iter().map(|scoped| &scoped.name).collect();
    json!({"id": key.client_id, "client_id": key.client_id, "name": key.name, "scope": scope})
}
