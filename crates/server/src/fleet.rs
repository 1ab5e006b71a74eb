//! A request's way: who calls, whether the namespace is theirs, and who answers.

#[cfg(test)]
mod tests;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use bellows_api::osgym::CLAIMS;
use http::header::{CONTENT_TYPE, HOST};
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::json;

use crate::cluster::{Cluster, member};
use crate::keys::{Key, Keyring, Keys};
use crate::limits::{Accounts, Lane};
use crate::names::Name;
use crate::namespaces::{self, Space};
use crate::refusal::{Refusal, Result};
use crate::route::{self, Action, Route, SIGNED_PATH, TOKEN_PATH};
use crate::signed::{self, DeadUrls};
use crate::{Limits, Options, body, oauth, objects, proxy, reads, user_keys};

/// What a request works with. Once it is admitted, its calls come out of its tenant's share.
pub struct Fleet {
    pub cluster: Cluster,
    pub keys: Keys,
    common: Arc<Common>,
}

impl Deref for Fleet {
    type Target = Common;

    fn deref(&self) -> &Common {
        &self.common
    }
}

/// What all requests share.
pub struct Common {
    /// The namespace of Bellows itself.
    pub home: Name,
    pub limits: Limits,
    pub token_lifetime: Duration,
    pub keyring: Arc<Keyring>,
    pub accounts: Accounts,
    pub dead_urls: DeadUrls,
    pub rechecks: proxy::Rechecks,
    pub reserved_names: Vec<String>,
    pub registries: Vec<String>,
    /// The path of the base URL; empty if it has none.
    pub prefix: String,
    url: Option<String>,
    scheme: &'static str,
}

impl Fleet {
    pub fn new(options: Options, client: kube::Client, home: Name) -> Result<Self> {
        let url = options.url.as_deref().map(str::parse::<Uri>).transpose();
        let url = url.map_err(|error| Refusal::bad_request(format!("--api-url: {error}")))?;
        // With calls of their own, keys are checked however busy some tenant keeps the rest.
        let keys = Keys::at(Cluster::new(client.clone()), home.clone());
        let common = Arc::new(Common {
            home,
            limits: options.limits,
            token_lifetime: options.token_lifetime,
            keyring: Arc::new(Keyring::new(keys.clone())),
            accounts: Accounts::new()?,
            dead_urls: DeadUrls::default(),
            rechecks: proxy::Rechecks::default(),
            reserved_names: options.reserved_names,
            registries: options.registries,
            prefix: url.map(|url| url.path().trim_end_matches('/').to_owned()).unwrap_or_default(),
            url: options.url,
            scheme: if options.certificate.is_some() { "https" } else { "http" },
        });
        Ok(Self { cluster: Cluster::new(client), keys, common })
    }

    fn calling_through(&self, cluster: Cluster) -> Self {
        let keys = Keys::at(cluster.clone(), self.home.clone());
        Self { cluster, keys, common: self.common.clone() }
    }

    /// Counts a request against its tenant's rate.
    pub async fn admit(&self, tenant: &Name, lane: Lane) -> Result<Arc<Self>> {
        let share = self.accounts.of(tenant).admit(lane, self.limits.rate).await?;
        Ok(Arc::new(self.calling_through(self.cluster.within(share))))
    }

    /// A name can pass to another tenant during any wait. This checks that it has not, and gives a
    /// handle whose calls wait for nothing more.
    pub async fn reenter(&self, key: &Key, space: &Space) -> Result<Cluster> {
        let fleet = self.calling_through(self.cluster.with_slot().await?);
        if namespaces::enter(&fleet, key, &space.name).await?.uid != space.uid {
            let message = format!("namespace {} was deleted while this request waited", space.name);
            return Err(Refusal::not_found(message));
        }
        Ok(fleet.cluster)
    }

    /// The base URL, as the sender of a request knows it.
    pub fn base_url(&self, headers: &HeaderMap) -> Result<String> {
        let from_host = || {
            let host = Authority::try_from(headers.get(HOST)?.as_bytes()).ok()?;
            Some(format!("{}://{host}", self.scheme))
        };
        let url = self.url.clone().or_else(from_host);
        url.ok_or_else(|| Refusal::bad_request("the request has no valid Host header"))
    }

    pub async fn answer(self: Arc<Self>, request: Request) -> Response {
        self.dispatch(request).await.unwrap_or_else(IntoResponse::into_response)
    }

    async fn dispatch(self: Arc<Self>, request: Request) -> Result<Response> {
        let uri = request.uri().clone();
        let path = without_prefix(uri.path(), &self.prefix);
        if path == TOKEN_PATH {
            return oauth::grant(&self, request).await;
        }
        if let Some(rest) = path.strip_prefix(SIGNED_PATH) {
            return signed::follow(self, rest, request).await;
        }
        let key = oauth::bearer(&self, request.headers()).await?;
        let route = route::parse(request.method(), path);
        let fleet = self.admit(&key.tenant, route.as_ref().map_or(Lane::General, lane)).await?;
        let route = route?;
        if let Route::In(namespace, Action::Proxy { service, path }) = &route {
            let space = namespaces::enter(&fleet, &key, namespace).await?;
            return proxy::with_token(fleet, key, &space, service, path, request).await;
        }
        let (head, body) = request.into_parts();
        // A change goes on if its client hangs up, since it may hold the tenant's turn.
        let work = tokio::spawn(async move { fleet.serve(&key, route, head, body).await });
        let crashed = |_| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "the request crashed");
        work.await.map_err(crashed)?.inspect_err(|refusal| {
            if refusal.status.is_server_error() {
                tracing::debug!("the Fleet API answered {}: {}", refusal.status, refusal.message);
            }
        })
    }

    async fn serve(&self, key: &Key, route: Route, head: Parts, body: Body) -> Result<Response> {
        let body = body::read(body, self.limits.body).await?;
        if head.method != Method::GET {
            reads::parameters(head.uri.query().unwrap_or_default(), &[])?;
        }
        match route {
            Route::Discover(path) => Ok(self.cluster.get(path).await?.into_response()),
            Route::ListNamespaces => namespaces::list(self, key).await,
            Route::CreateNamespace => namespaces::create(self, key, body::parse(&body)?).await,
            Route::GetNamespace(name) => namespaces::get(self, key, &name).await,
            Route::DeleteNamespace(name) => namespaces::delete(self, key, &name).await,
            Route::ListKeys => user_keys::list(self, key).await,
            Route::CreateKey => user_keys::create(self, key, &head.headers, &body).await,
            Route::DeleteKey(id) => user_keys::delete(self, key, &id).await,
            Route::In(namespace, action) => {
                // What may wait for a turn enters again. All else must not wait once it has entered.
                let cluster = match action {
                    Action::Create(_) | Action::Patch(..) | Action::SignUrl => self.cluster.clone(),
                    _ => self.cluster.with_slot().await?,
                };
                let fleet = self.calling_through(cluster);
                let space = namespaces::enter(&fleet, key, &namespace).await?;
                fleet.act(key, &space, action, &head, &body).await
            }
        }
    }

    async fn act(
        &self,
        key: &Key,
        space: &Space,
        action: Action,
        head: &Parts,
        body: &[u8],
    ) -> Result<Response> {
        let (cluster, query) = (&self.cluster, head.uri.query().unwrap_or_default());
        let reply = match action {
            Action::Get(kind, name) => {
                reads::parameters(query, &[])?;
                reads::get(cluster, kind, &space.name, &name).await
            }
            Action::Create(kind) => {
                objects::create(self, key, space, kind, body::parse(body)?).await
            }
            Action::Patch(kind, name) => {
                expect_merge_patch(&head.headers)?;
                objects::patch(self, key, space, (kind, &name), &body::parse(body)?).await
            }
            Action::Delete(kind, name) => {
                let path = member(kind.identity(), &space.name, &name);
                let options = json!({"propagationPolicy": "Background"});
                cluster.write(Method::DELETE, &path, &options).await
            }
            Action::List(kind) => return reads::list(cluster, kind, &space.name, query).await,
            Action::Log(pod) => return reads::log(cluster, &space.name, &pod, query).await,
            Action::ListUrls => {
                let urls = signed::list(self, key, space, &head.headers, query).await?;
                return cluster.counted(urls).await;
            }
            Action::SignUrl => return signed::create(self, key, space, &head.headers, body).await,
            Action::RevokeUrl(id) => return signed::revoke(self, space, &id).await,
            Action::Proxy { .. } => Err(route::wrong_method()),
        };
        reply.map(IntoResponse::into_response)
    }
}

fn lane(route: &Route) -> Lane {
    match route {
        Route::In(_, Action::Get(kind, _)) if *kind == CLAIMS => Lane::ClaimReads,
        Route::In(_, Action::Proxy { .. }) => Lane::Proxy,
        _ => Lane::General,
    }
}

/// A proxy in front may or may not have taken the prefix off, and a prefix may be `/api`.
fn without_prefix<'a>(path: &'a str, prefix: &str) -> &'a str {
    let rest = path.strip_prefix(prefix);
    rest.filter(|rest| rest.starts_with("/api/") || *rest == TOKEN_PATH).unwrap_or(path)
}

fn expect_merge_patch(headers: &HeaderMap) -> Result<()> {
    const WANTED: &str = "application/merge-patch+json";
    let given = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()?.split(';').next());
    if given.is_some_and(|given| given.trim().eq_ignore_ascii_case(WANTED)) {
        return Ok(());
    }
    let message = format!("only merge patches are taken; send Content-Type: {WANTED}");
    Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message))
}
