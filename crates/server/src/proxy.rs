//! The way to a claimed sandbox's services.

mod forward;
#[cfg(test)]
mod fuzz;
mod headers;
mod recheck;
mod target;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use futures::FutureExt;
use http::{Method, StatusCode};

use self::forward::forward;
use self::headers::Mount;
pub use self::recheck::{REVOCATION_PAUSE, Rechecks, until_refused};
use self::target::Hold;
use crate::fleet::Fleet;
use crate::keys::Key;
use crate::limits::Entrance;
use crate::names::Name;
use crate::namespaces::{self, Space};
use crate::refusal::{Refusal, Result};
use crate::route::{self, PROXY_PATH};

/// Between checks of the namespace and the claim behind an open stream.
const HOLD_PAUSE: Duration = Duration::from_secs(10);

/// A request that has been let through to a service.
pub struct Passage<'a> {
    pub tenant: &'a Name,
    pub entrance: Entrance,
    pub space: &'a Space,
    pub service: &'a Name,
    /// The UID of the claim that must hold the sandbox, if not any.
    pub claim: Option<&'a str>,
    /// The path that stands for the service's root, without the base URL's.
    pub root: String,
    /// The path within the service.
    pub path: &'a str,
}

/// Why a sandbox cannot be called.
#[derive(Debug, PartialEq)]
enum Failure {
    Unavailable(&'static str),
    Refused(Refusal),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

pub async fn with_token(
    fleet: Arc<Fleet>,
    key: Arc<Key>,
    space: &Space,
    service: &Name,
    path: &str,
    request: Request,
) -> Result<Response> {
    let (tenant, keyring) = (key.tenant.clone(), fleet.keyring.clone());
    let passage = Passage {
        tenant: &tenant,
        entrance: Entrance::Token,
        space,
        service,
        claim: None,
        root: format!("{PROXY_PATH}{}/{service}", space.name),
        path,
    };
    let is_allowed = move || {
        let (keyring, key) = (keyring.clone(), key.clone());
        async move { keyring.holds(&key).await }
    };
    pass(&fleet, passage, request, until_refused(REVOCATION_PAUSE, is_allowed)).await
}

/// The exchange is cut off when `revoked` ends, or when the tenant loses the sandbox.
pub async fn pass(
    fleet: &Arc<Fleet>,
    passage: Passage<'_>,
    request: Request,
    revoked: impl Future<Output = ()> + Send + 'static,
) -> Result<Response> {
    if request.method() == Method::CONNECT {
        return Err(route::wrong_method());
    }
    let Passage { tenant, entrance, space, service, claim, root, path } = passage;
    let namespace = &space.name;
    let stream = fleet.accounts.of(tenant).open_stream(entrance, fleet.limits.streams)?;
    let mount = Mount {
        host: format!("{service}.{namespace}.svc.cluster.local"),
        root: format!("{}{root}", fleet.prefix),
        entrance,
    };
    let exchange = async {
        let (address, hold) = target::find(&fleet.cluster, namespace, service, claim).await?;
        // The name may have passed to another tenant while those reads waited their turn.
        if !namespaces::is_kept(fleet, tenant, space).await? {
            return Err(Refusal::not_found(format!("namespace {namespace} is gone")).into());
        }
        let lost = until_lost(fleet, tenant, space, hold);
        let lifetime = async move {
            let _counted = stream;
            tokio::select! {
                () = revoked => {}
                () = lost => {}
            }
        };
        forward(address, &mount, path, request, lifetime).await
    };
    match exchange.await {
        Ok(response) => Ok(response),
        Err(Failure::Refused(refusal)) => Err(refusal),
        // Cua's clients take any status below 500 for a sandbox that is ready.
        Err(Failure::Unavailable(why)) => {
            let refusal = Refusal::new(StatusCode::BAD_GATEWAY, "upstream unavailable");
            Ok(([("bellows-reason", why)], refusal).into_response())
        }
    }
}

/// Ends once the tenant has lost the namespace, or the claim its sandbox.
fn until_lost(
    fleet: &Arc<Fleet>,
    tenant: &Name,
    space: &Space,
    hold: Hold,
) -> impl Future<Output = ()> + use<> {
    let subject = format!("hold {tenant} {} {} {}", space.uid, hold.claim_uid, hold.sandbox_uid);
    let shared = (fleet.clone(), tenant.clone(), space.clone(), hold);
    let is_allowed = move || {
        let (fleet, tenant, space, hold) = shared.clone();
        async move {
            Ok(namespaces::is_kept(&fleet, &tenant, &space).await?
                && hold.lasts(&fleet.cluster, &space.name).await?)
        }
    };
    fleet.rechecks.share(subject, until_refused(HOLD_PAUSE, is_allowed).boxed())
}
