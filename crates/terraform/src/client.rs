//! Calls to the Fleet API.

mod failure;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bellows_api::Identity;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, StatusCode, Url, redirect, retry};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value as Json;
use tokio::sync::Mutex;

pub use self::failure::Failure;
use crate::protocol::Diagnostic;
use crate::settings::{Credentials, INVALID, Settings};

/// Longer than the API lets a change wait for its turn.
const TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a call is repeated while the answer is 429.
const PATIENCE: Duration = Duration::from_secs(120);
/// A token is dropped this long before it ends.
const TOKEN_MARGIN: Duration = Duration::from_secs(30);

/// The segments of a path below the endpoint.
pub type Path<'a> = Vec<&'a str>;

pub fn namespaces<'a>() -> Path<'a> {
    vec!["api", "namespaces"]
}

pub fn namespace(name: &str) -> Path<'_> {
    vec!["api", "namespaces", name]
}

pub fn collection(kind: Identity, namespace: &str) -> Path<'_> {
    vec!["api", "k8s", "apis", kind.group, kind.version, "namespaces", namespace, kind.plural]
}

pub fn object<'a>(kind: Identity, namespace: &'a str, name: &'a str) -> Path<'a> {
    [collection(kind, namespace), vec![name]].concat()
}

pub struct Client {
    http: reqwest::Client,
    settings: Settings,
    token: Mutex<Option<Token>>,
    is_stopping: AtomicBool,
}

struct Token {
    text: SecretString,
    asked_at: Instant,
    lasts: Duration,
}

impl Client {
    /// Tries the settings at once, since only then can Terraform point at the argument at fault.
    pub async fn connect(settings: Settings) -> Result<Self, Diagnostic> {
        let http = http_client(&settings).map_err(|error| {
            Diagnostic::error(INVALID, Failure::from_http("endpoint", error)).at(&["endpoint"])
        })?;
        let client = Self { http, settings, token: Mutex::default(), is_stopping: false.into() };
        let failure = match client.get(namespaces()).await {
            Err(failure) if !failure.is(StatusCode::FORBIDDEN) => failure,
            _ => return Ok(client),
        };
        let has_key = matches!(client.settings.credentials, Credentials::Key { .. });
        let argument = match &failure {
            Failure::NoToken { argument, .. } => *argument,
            _ if failure.is(StatusCode::UNAUTHORIZED) && has_key => "token_url",
            _ if failure.is(StatusCode::UNAUTHORIZED) => "access_token",
            _ => "endpoint",
        };
        let detail = format!("{failure}. Check {argument}.");
        Err(Diagnostic::error("Unable to use the Fleet API", detail).at(&[argument]))
    }

    /// Ends all waiting. Calls under way finish, so that their outcome is known.
    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }

    pub async fn get(&self, path: Path<'_>) -> Result<Json, Failure> {
        parse(&self.call(Method::GET, path, None).await?)
    }

    pub async fn find(&self, path: Path<'_>) -> Result<Option<Json>, Failure> {
        match self.get(path).await {
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => Ok(None),
            found => found.map(Some),
        }
    }

    pub async fn post(&self, path: Path<'_>, object: &Json) -> Result<Json, Failure> {
        parse(&self.call(Method::POST, path, Some(("application/json", object))).await?)
    }

    pub async fn patch(&self, path: Path<'_>, patch: &Json) -> Result<Json, Failure> {
        parse(&self.call(Method::PATCH, path, Some(("application/merge-patch+json", patch))).await?)
    }

    /// What is gone already counts as deleted.
    pub async fn delete(&self, path: Path<'_>) -> Result<(), Failure> {
        match self.call(Method::DELETE, path, None).await {
            Err(failure) if !failure.is(StatusCode::NOT_FOUND) => Err(failure),
            _ => Ok(()),
        }
    }

    async fn call(
        &self,
        method: Method,
        path: Path<'_>,
        body: Option<(&str, &Json)>,
    ) -> Result<String, Failure> {
        let url = self.url(&path)?;
        let mut may_renew = matches!(self.settings.credentials, Credentials::Key { .. });
        loop {
            let token = self.token().await?;
            let request = || {
                let request = self.http.request(method.clone(), url.clone());
                let request = request.bearer_auth(token.expose_secret());
                match body {
                    Some((kind, json)) => request.header(CONTENT_TYPE, kind).body(json.to_string()),
                    None => request,
                }
            };
            match self.send("endpoint", request).await? {
                (status, reply) if status.is_success() => return Ok(reply),
                (StatusCode::UNAUTHORIZED, _) if may_renew => {
                    may_renew = false;
                    *self.token.lock().await = None;
                }
                (status, reply) => {
                    return Err(Failure::refused(status, &reply, &self.secrets(&token)));
                }
            }
        }
    }

    fn url(&self, path: &[&str]) -> Result<Url, Failure> {
        // Escaping cannot keep these from naming the parent.
        if let Some(name) = path.iter().find(|name| matches!(**name, "" | "." | "..")) {
            return Err(Failure::NotSent(format!("{name:?} is not the name of an object")));
        }
        let mut url = self.settings.endpoint.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        Ok(url)
    }

    /// Sends a request to the URL of this argument, and again while the answer is 429.
    async fn send(
        &self,
        argument: &str,
        request: impl Fn() -> RequestBuilder,
    ) -> Result<(StatusCode, String), Failure> {
        let failed = |error| Failure::from_http(argument, error);
        let began = Instant::now();
        loop {
            let reply = request().send().await.map_err(failed)?;
            let status = reply.status();
            let may_wait = began.elapsed() < PATIENCE && !self.is_stopping();
            if status != StatusCode::TOO_MANY_REQUESTS || !may_wait {
                return Ok((status, reply.text().await.map_err(failed)?));
            }
            let asked = reply.headers().get(RETRY_AFTER);
            let seconds = asked.and_then(|header| header.to_str().ok()?.parse::<u64>().ok());
            tokio::time::sleep(Duration::from_secs(seconds.unwrap_or(1).clamp(1, 10))).await;
        }
    }

    async fn token(&self) -> Result<SecretString, Failure> {
        let (id, secret, token_url) = match &self.settings.credentials {
            Credentials::Token(token) => return Ok(token.clone()),
            Credentials::Key { id, secret, token_url } => (id, secret, token_url),
        };
        let mut kept = self.token.lock().await;
        if let Some(token) = kept.as_ref().filter(|it| it.asked_at.elapsed() < it.lasts) {
            return Ok(token.text.clone());
        }
        let request = || {
            self.http
                .post(token_url.clone())
                .basic_auth(id, Some(secret.expose_secret()))
                .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                .body("grant_type=client_credentials")
        };
        let asked_at = Instant::now();
        let (status, reply) = self.send("token_url", request).await.map_err(|failure| {
            Failure::NoToken { argument: "token_url", why: failure.to_string() }
        })?;
        // This reply is never quoted, since it may hold a token.
        let reply = parse(&reply).unwrap_or_default();
        let Some(text) = reply["access_token"].as_str().filter(|_| status.is_success()) else {
            return Err(Failure::no_token(status));
        };
        let lasts = Duration::from_secs(reply["expires_in"].as_u64().unwrap_or_default());
        let lasts = lasts.saturating_sub(TOKEN_MARGIN);
        Ok(kept.insert(Token { text: text.into(), asked_at, lasts }).text.clone())
    }

    /// What a server might echo, and must not be shown.
    fn secrets(&self, token: &SecretString) -> Vec<SecretString> {
        let mut secrets = vec![token.clone()];
        if let Credentials::Key { id, secret, .. } = &self.settings.credentials {
            secrets.push(STANDARD.encode(format!("{id}:{}", secret.expose_secret())).into());
            secrets.push(secret.clone());
        }
        secrets
    }
}

fn parse(reply: &str) -> Result<Json, Failure> {
    serde_json::from_str(reply)
        .map_err(|_| Failure::NoAnswer("the endpoint's answer is not JSON".to_owned()))
}

fn http_client(settings: &Settings) -> reqwest::Result<reqwest::Client> {
    // This fails only if a provider is installed already, which serves as well.
    let _ = crate::cryptography().install_default();
    let mut urls = vec![&settings.endpoint];
    if let Credentials::Key { token_url, .. } = &settings.credentials {
        urls.push(token_url);
    }
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("terraform-provider-fleets/", env!("CARGO_PKG_VERSION")))
        .timeout(TIMEOUT)
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        // A kept connection may have died unseen, which would leave a change in doubt.
        .pool_max_idle_per_host(0);
    if urls.iter().all(|url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))) {
        builder = builder.no_proxy();
    }
    if urls.iter().all(|url| url.scheme() == "http") {
        // Plain HTTP should work on a machine that has no CA certificates.
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}
