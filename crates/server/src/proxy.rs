//! The way to a claimed sandbox's services.

mod forward;
mod headers;
mod target;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::{Method, StatusCode};
use tokio::time::{Instant, sleep};

use self::forward::forward;
use self::headers::Mount;
use crate::fleet::Fleet;
use crate::keys::Key;
use crate::limits::Entrance;
use crate::names::Name;
use crate::namespaces::Space;
use crate::refusal::{Refusal, Result};
use crate::route::{self, PROXY_PATH};

const RECHECK_PAUSE: Duration = Duration::from_secs(2);
/// An open stream outlives a short outage of the API server, and no more.
const LONGEST_DOUBT: Duration = Duration::from_secs(30);

/// A request that has been let through to a service.
pub struct Passage<'a> {
    pub tenant: &'a Name,
    pub entrance: Entrance,
    pub namespace: &'a Name,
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
        namespace: &space.name,
        service,
        claim: None,
        root: format!("{PROXY_PATH}{}/{service}", space.name),
        path,
    };
    let is_allowed = move || {
        let (keyring, key) = (keyring.clone(), key.clone());
        async move { keyring.holds(&key).await }
    };
    pass(&fleet, passage, request, until_refused(is_allowed)).await
}

/// The exchange is cut off when `revoked` ends.
pub async fn pass(
    fleet: &Fleet,
    passage: Passage<'_>,
    request: Request,
    revoked: impl Future<Output = ()> + Send + 'static,
) -> Result<Response> {
    if request.method() == Method::CONNECT {
        return Err(route::wrong_method());
    }
    let Passage { tenant, entrance, namespace, service, claim, root, path } = passage;
    let stream = fleet.accounts.of(tenant).open_stream(entrance, fleet.limits.streams)?;
    let mount = Mount {
        host: format!("{service}.{namespace}.svc.cluster.local"),
        root: format!("{}{root}", fleet.prefix),
        entrance,
    };
    let lifetime = async move {
        let _counted = stream;
        revoked.await;
    };
    let exchange = async {
        let address = target::find(&fleet.cluster, namespace, service, claim).await?;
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

/// Ends once the answer is no, or has long been unknown.
pub async fn until_refused<F: Future<Output = Result<bool>>>(is_allowed: impl Fn() -> F) {
    let mut confirmed = Instant::now();
    while confirmed.elapsed() < LONGEST_DOUBT {
        sleep(RECHECK_PAUSE).await;
        match is_allowed().await {
            Ok(true) => confirmed = Instant::now(),
            Ok(false) => return,
            Err(_) => {}
        }
    }
}
