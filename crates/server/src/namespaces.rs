//! Namespaces, and whose they are. Ownership is read anew for every request.

mod reserved;
mod tie;

use std::time::Duration;

use axum::Json;
use axum::response::{IntoResponse, Response};
use bellows_api::Metadata;
use bellows_api::osgym::SANDBOX_LABEL;
use http::{Method, StatusCode};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use self::tie::UID_LABEL;
use crate::cluster::{Bare, NAMESPACES, PODS, collection};
use crate::fleet::Fleet;
use crate::keys::Key;
use crate::limits;
use crate::names::{Name, TENANT_LABEL};
use crate::refusal::{Refusal, Result};

/// How long a create waits for a namesake to finish going. Cua's clients give up at 30 s.
const PATIENCE: Duration = Duration::from_secs(20);
const POLL_PAUSE: Duration = Duration::from_millis(500);

/// A namespace that the caller was found to own, and that is not being deleted.
#[derive(Clone)]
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

/// No label makes one of these a tenant's.
fn is_the_clusters(name: &str, home: &str) -> bool {
    name == home || name == "default" || name.starts_with("kube-")
}

fn is_owned(namespace: &Metadata, tenant: &str, home: &str) -> bool {
    namespace.labels.get(TENANT_LABEL).is_some_and(|owner| owner == tenant)
        && (tie::is_tied(namespace) || tie::is_pending(namespace))
        && !is_the_clusters(&namespace.name, home)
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
    if !tie::is_tied(&namespace) {
        finish_create(fleet, name, &namespace.uid).await?;
    }
    Ok(Space { name: name.clone(), uid: namespace.uid })
}

/// Whether a namespace that was entered is still the same one, and still this tenant's.
pub async fn is_kept(fleet: &Fleet, tenant: &Name, space: &Space) -> Result<bool> {
    Ok(find(fleet, &space.name).await?.is_some_and(|it| {
        it.uid == space.uid && it.deletion_timestamp.is_none() && is_owned(&it, tenant, &fleet.home)
    }))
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
        check_only_sandboxes(fleet, name).await?;
        let options = json!({"preconditions": {"uid": namespace.uid}});
        match fleet.cluster.write(Method::DELETE, &path(name), &options).await {
            // A conflict means that this one is already going, or has gone.
            Err(refusal) if refusal.status != StatusCode::CONFLICT => return Err(refusal),
            _ => {}
        }
    }
    Ok(StatusCode::NO_CONTENT.into_response())
}

/// An administrator may have installed something here, not knowing that the name was taken.
async fn check_only_sandboxes(fleet: &Fleet, name: &Name) -> Result<()> {
    let (pods, foreign) = (collection(PODS, name), format!("!{SANDBOX_LABEL}"));
    if fleet.cluster.list::<Bare>(&pods, &foreign).await?.is_empty() {
        return Ok(());
    }
    Err(Refusal::conflict(format!(
        "namespace {name} has pods that are not sandboxes; ask an administrator to remove them"
    )))
}

pub async fn create(fleet: &Fleet, key: &Key, Wanted { name }: Wanted) -> Result<Response> {
    await_vacancy(fleet, key, &name).await?;
    if is_the_clusters(&name, &fleet.home) || reserved::is_reserved(&name, &fleet.reserved_names) {
        return Err(Refusal::forbidden(format!("the name {name} is reserved; choose another")));
    }
    if !key.scope.is_empty() {
        return Err(Refusal::forbidden("a key with a scope cannot create namespaces"));
    }
    let create = async {
        let mut others = owned(fleet, &key.tenant).await?;
        others.retain(|other| other.name != *name);
        Refusal::unless_room(others.len(), fleet.limits.namespaces, "namespaces", "namespaces")?;
        let labels = json!({TENANT_LABEL: key.tenant, UID_LABEL: tie::pending(Timestamp::now())});
        let metadata = json!({"name": name, "labels": labels});
        let manifest = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        match fleet.cluster.write(Method::POST, NAMESPACES, &manifest).await {
            Err(refusal) if refusal.status == StatusCode::CONFLICT => Err(taken(&name)),
            reply => reply?.parse::<Bare>(),
        }
    };
    let uid = limits::in_turn(fleet, &key.tenant, create).await?.metadata.uid;
    let namespace = finish_create(fleet, &name, &uid).await?;
    Ok((StatusCode::CREATED, Json(shown(&namespace))).into_response())
}

/// If the create is interrupted before this, the namespace's first use does it.
async fn finish_create(fleet: &Fleet, name: &Name, uid: &str) -> Result<Metadata> {
    let tie = json!({"metadata": {"uid": uid, "labels": {UID_LABEL: uid}}});
    Ok(fleet.cluster.write(Method::PATCH, &path(name), &tie).await?.parse::<Bare>()?.metadata)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_namespace_of_an_earlier_release_is_still_its_tenants() {
        let namespace = crate::frozen::metadata("ann");
        assert!(is_owned(&namespace, "ann-000000000000", "kube-system"));
        assert!(!is_owned(&namespace, "bob-000000000000", "kube-system"));
    }
}
