//! A request's way: who calls, whether the namespace is theirs, and who answers.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_TYPE, HOST};
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::json;

use crate::cluster::{Cluster, member};
use crate::keys::{Key, Keyring, Keys};
use crate::limits::{Accounts, Entrance};
use crate::names::Name;
use crate::namespaces::{self, Space};
use crate::refusal::{Refusal, Result};
use crate::route::{self, Action, Route, SIGNED_PATH, TOKEN_PATH};
use crate::signed::{self, DeadUrls};
use crate::{Limits, Options, body, oauth, objects, proxy, reads, user_keys};

/// What all requests share.
pub struct Fleet {
    pub cluster: Cluster,
    /// The namespace of Bellows itself.
    pub home: Name,
    pub limits: Limits,
    pub token_lifetime: Duration,
    pub keys: Keys,
    pub keyring: Arc<Keyring>,
    pub accounts: Accounts,
    pub dead_urls: DeadUrls,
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
        Ok(Self {
            cluster: Cluster::new(client),
            home,
            limits: options.limits,
            token_lifetime: options.token_lifetime,
            keyring: Arc::new(Keyring::new(keys.clone())),
            keys,
            accounts: Accounts::new()?,
            dead_urls: DeadUrls::default(),
            prefix: url.map(|url| url.path().trim_end_matches('/').to_owned()).unwrap_or_default(),
            url: options.url,
            scheme: if options.certificate.is_some() { "https" } else { "http" },
        })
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
        self.accounts.of(&key.tenant).admit(Entrance::Token, self.limits.rate)?;
        let route = route::parse(request.method(), path)?;
        if let Route::In(namespace, Action::Proxy { service, path }) = &route {
            let space = namespaces::enter(&self, &key, namespace).await?;
            return proxy::with_token(self, key, &space, service, path, request).await;
        }
        let (head, body) = request.into_parts();
        // A change goes on if its client hangs up, since it may hold the tenant's turn.
        let work = tokio::spawn(async move { self.serve(&key, route, head, body).await });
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
                let space = namespaces::enter(self, key, &namespace).await?;
                self.act(key, &space, action, &head, &body).await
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
                cluster.get(&member(kind, &space.name, &name)).await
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
            Action::ListUrls => return signed::list(self, key, space, &head.headers, query).await,
            Action::SignUrl => return signed::create(self, key, space, &head.headers, body).await,
            Action::RevokeUrl(id) => return signed::revoke(self, space, &id).await,
            Action::Proxy { .. } => Err(route::wrong_method()),
        };
        reply.map(IntoResponse::into_response)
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
