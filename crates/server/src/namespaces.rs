//! Namespaces, and whose they are. Ownership is read anew for every request.

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use bellows_api::Metadata;
use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::cluster::{Bare, NAMESPACES};
use crate::fleet::Fleet;
use crate::keys::Key;
use crate::limits;
use crate::names::{Name, TENANT_LABEL};
use crate::refusal::{Refusal, Result};

/// Label of a namespace: the UID that its tenant label is meant for. A copy has another.
const UID_LABEL: &str = "bellows.dev/namespace-uid";
/// How long a create waits for a namesake to finish going. Cua's clients give up at 30 s.
const PATIENCE: Duration = Duration::from_secs(20);
const POLL_PAUSE: Duration = Duration::from_millis(500);

/// A namespace that the caller was found to own, and that is not being deleted.
pub struct Space {
    pub name: Name,
    pub uid: String,
}

#[derive(Deserialize)]
pub struct Wanted {
    name: Name,
}

fn path(name: &Name) -> String {
    format!("{NAMESPACES}/{name}")
}

fn is_reserved(name: &str, home: &str) -> bool {
    name == home || name == "default" || name.starts_with("kube-")
}

fn is_owned(namespace: &Metadata, tenant: &str, home: &str) -> bool {
    let label = |key| namespace.labels.get(key).map(String::as_str);
    label(TENANT_LABEL) == Some(tenant)
        && label(UID_LABEL).is_none_or(|uid| uid == namespace.uid)
        && !is_reserved(&namespace.name, home)
}

fn check_access(fleet: &Fleet, key: &Key, namespace: &Metadata) -> Result<()> {
    let problem = if !is_owned(namespace, &key.tenant, &fleet.home) {
        "does not belong to this tenant"
    } else if !key.scope.is_empty() && key.scope.iter().all(|it| it.uid != namespace.uid) {
        "is outside this key's scope"
    } else {
        return Ok(());
    };
    Err(Refusal::forbidden(format!("namespace {} {problem}", namespace.name)))
}

async fn find(fleet: &Fleet, name: &Name) -> Result<Option<Metadata>> {
    Ok(fleet.cluster.find::<Bare>(&path(name)).await?.map(|it| it.metadata))
}

fn missing(name: &Name) -> Refusal {
    Refusal::not_found(format!("namespace {name} does not exist"))
}

fn still_going(name: &Name) -> String {
    format!("namespace {name} is still being deleted; create it again once it is gone")
}

/// The way to everything within a namespace.
pub async fn enter(fleet: &Fleet, key: &Key, name: &Name) -> Result<Space> {
    let namespace = find(fleet, name).await?.ok_or_else(|| missing(name))?;
    if namespace.deletion_timestamp.is_some() {
        return Err(Refusal::not_found(still_going(name)));
    }
    check_access(fleet, key, &namespace)?;
    Ok(Space { name: name.clone(), uid: namespace.uid })
}

async fn owned(fleet: &Fleet, tenant: &Name) -> Result<Vec<Metadata>> {
    let all: Vec<Bare> =
        fleet.cluster.list(NAMESPACES, &format!("{TENANT_LABEL}={tenant}")).await?;
    Ok(all
        .into_iter()
        .map(|it| it.metadata)
        .filter(|it| is_owned(it, tenant, &fleet.home))
        .collect())
}

/// All of a tenant's namespaces. Those being deleted are among them, as their sandboxes may still run.
pub async fn names(fleet: &Fleet, tenant: &Name) -> Result<Vec<Name>> {
    owned(fleet, tenant).await?.iter().map(|it| Name::new(&it.name)).collect()
}

pub async fn list(fleet: &Fleet, key: &Key) -> Result<Response> {
    let all = owned(fleet, &key.tenant).await?;
    let reached = all.iter().filter(|it| check_access(fleet, key, it).is_ok());
    Ok(Json(reached.map(shown).collect::<Value>()).into_response())
}

async fn reach(fleet: &Fleet, key: &Key, name: &Name) -> Result<Metadata> {
    let namespace = find(fleet, name).await?.ok_or_else(|| missing(name))?;
    check_access(fleet, key, &namespace).map(|()| namespace)
}

pub async fn get(fleet: &Fleet, key: &Key, name: &Name) -> Result<Response> {
    Ok(Json(shown(&reach(fleet, key, name).await?)).into_response())
}

pub async fn delete(fleet: &Fleet, key: &Key, name: &Name) -> Result<Response> {
    let namespace = reach(fleet, key, name).await?;
    if namespace.deletion_timestamp.is_none() {
        let options = json!({"preconditions": {"uid": namespace.uid}});
        match fleet.cluster.write(Method::DELETE, &path(name), &options).await {
            // A conflict means that this one is already going, or has gone.
            Err(refusal) if refusal.status != StatusCode::CONFLICT => return Err(refusal),
            _ => {}
        }
    }
    Ok(StatusCode::NO_CONTENT.into_response())
}

pub async fn create(fleet: &Fleet, key: &Key, Wanted { name }: Wanted) -> Result<Response> {
    await_vacancy(fleet, key, &name).await?;
    if is_reserved(&name, &fleet.home) {
        return Err(Refusal::forbidden(format!("the name {name} is reserved; choose another")));
    }
    if !key.scope.is_empty() {
        return Err(Refusal::forbidden("a key with a scope cannot create namespaces"));
    }
    let create = async {
        let mut others = owned(fleet, &key.tenant).await?;
        others.retain(|other| other.name != *name);
        Refusal::unless_room(others.len(), fleet.limits.namespaces, "namespaces", "namespaces")?;
        let metadata = json!({"name": name, "labels": {TENANT_LABEL: key.tenant}});
        let manifest = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        match fleet.cluster.write(Method::POST, NAMESPACES, &manifest).await {
            Err(refusal) if refusal.status == StatusCode::CONFLICT => Err(taken(&name)),
            reply => reply?.parse::<Bare>(),
        }
    };
    let uid = limits::in_turn(fleet, &key.tenant, create).await?.metadata.uid;
    let tie = json!({"metadata": {"uid": uid, "labels": {UID_LABEL: uid}}});
    let namespace: Bare = fleet.cluster.write(Method::PATCH, &path(&name), &tie).await?.parse()?;
    Ok((StatusCode::CREATED, Json(shown(&namespace.metadata))).into_response())
}

/// Deleting a pool and making it anew is common, and a namespace takes some seconds to go.
async fn await_vacancy(fleet: &Fleet, key: &Key, name: &Name) -> Result<()> {
    let began = Instant::now();
    while let Some(namespace) = find(fleet, name).await? {
        if namespace.deletion_timestamp.is_none() {
            return Err(taken(name));
        }
        if began.elapsed() > PATIENCE || check_access(fleet, key, &namespace).is_err() {
            return Err(Refusal::conflict(still_going(name)));
        }
        sleep(POLL_PAUSE).await;
    }
    Ok(())
}

fn taken(name: &Name) -> Refusal {
    Refusal::conflict(format!("namespace {name} already exists"))
}

fn shown(namespace: &Metadata) -> Value {
    json!({
        "name": namespace.name,
        "status": if namespace.deletion_timestamp.is_some() { "Terminating" } else { "Active" },
        "createdAt": namespace.creation_timestamp,
        "labels": namespace.labels,
    })
}
