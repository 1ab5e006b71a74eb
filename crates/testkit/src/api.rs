//! A thin JSON client for the API server.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, Request};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::Kind;
use crate::objects::{items, key, name};
use crate::wait::Deadline;

/// More would only open more connections.
pub(crate) const CALLS_AT_ONCE: usize = 16;
const CALL_TIMEOUT: Duration = Duration::from_secs(60);

const DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

/// A call that failed.
#[derive(Debug, thiserror::Error)]
#[error("{call}: {message}")]
pub struct ApiError {
    /// The HTTP status, if the API server answered.
    pub status: Option<u16>,
    call: String,
    message: String,
}

impl ApiError {
    /// Whether the same call may work later. A server that is starting forbids everything.
    pub(crate) fn is_transient(&self) -> bool {
        matches!(self.status, None | Some(403 | 429 | 500..))
    }
}

type Result<T> = std::result::Result<T, ApiError>;

/// One user's connection. Unlike [`Cluster`](crate::Cluster)'s shorthands, it returns failures.
#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    slots: Arc<Semaphore>,
}

impl Api {
    pub(crate) async fn connect(kubeconfig: &Path) -> anyhow::Result<Self> {
        let file = Kubeconfig::read_from(kubeconfig)?;
        let options = KubeConfigOptions::default();
        let mut config = kube::Config::from_custom_kubeconfig(file, &options).await?;
        config.default_retry = false;
        config.proxy_url = None;
        Ok(Self { client: config.try_into()?, slots: Arc::new(Semaphore::new(CALLS_AT_ONCE)) })
    }

    /// The underlying client, for typed calls and watches.
    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    /// Any call. A PATCH is a JSON merge patch, and a reply that is not JSON becomes a string.
    pub async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        let format = if method == Method::PATCH { "merge-patch+json" } else { "json" };
        self.send(method, path, format, body).await
    }

    /// Creates an object of one of [`Kind`]'s constants, by default in the default namespace.
    pub async fn create(&self, object: &Value) -> Result<Value> {
        let kind = Kind::ALL.iter().find(|kind| object["kind"] == kind.name);
        let kind = kind.ok_or_else(|| ApiError {
            status: Some(400),
            call: format!("create {}", key(object)),
            message: format!("kind {} is not among Kind's constants; use `call`", object["kind"]),
        })?;
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
        self.call(Method::POST, &kind.collection(Some(namespace)), Some(object)).await
    }

    /// Reads an object, if it exists.
    pub async fn get(&self, kind: Kind, key: &str) -> Result<Option<Value>> {
        found(self.call(Method::GET, &kind.path(key), None).await)
    }

    /// Reads all objects of a kind, in every namespace.
    pub async fn list(&self, kind: Kind) -> Result<Vec<Value>> {
        self.list_where(kind, "").await
    }

    /// Reads the objects that match a field selector such as `spec.nodeName=a`.
    pub async fn list_where(&self, kind: Kind, fields: &str) -> Result<Vec<Value>> {
        let fields =
            percent_encoding::utf8_percent_encode(fields, percent_encoding::NON_ALPHANUMERIC);
        let path = format!("{}?fieldSelector={fields}", kind.collection(None));
        Ok(items(&self.call(Method::GET, &path, None).await?["items"]).to_vec())
    }

    /// Applies a JSON merge patch.
    pub async fn patch(&self, kind: Kind, key: &str, patch: &Value) -> Result<Value> {
        self.call(Method::PATCH, &kind.path(key), Some(patch)).await
    }

    /// Patches the status subresource. A built-in kind's conditions merge by type, so others stay.
    pub async fn patch_status(&self, kind: Kind, key: &str, patch: &Value) -> Result<Value> {
        let path = format!("{}/status", kind.path(key));
        let format =
            if kind.is_custom() { "merge-patch+json" } else { "strategic-merge-patch+json" };
        self.send(Method::PATCH, &path, format, Some(patch)).await
    }

    /// Deletes an object with no grace period. Gives the server's reply, if it existed.
    pub async fn delete_now(&self, kind: Kind, key: &str) -> Result<Option<Value>> {
        let options = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
        found(self.call(Method::DELETE, &kind.path(key), Some(&options)).await)
    }

    /// Reads, changes and writes an object until no other writer gets in between.
    pub async fn update(&self, kind: Kind, key: &str, change: impl Fn(&mut Value)) -> Result<()> {
        let path = kind.path(key);
        loop {
            let mut object = self.call(Method::GET, &path, None).await?;
            change(&mut object);
            match self.call(Method::PUT, &path, Some(&object)).await {
                Err(error) if error.status == Some(409) => {}
                outcome => return outcome.map(drop),
            }
        }
    }

    /// Waits until `GROUP/VERSION`, and `plural` in it, is served and shows in discovery.
    pub(crate) async fn await_discovery(
        &self,
        api_version: &str,
        plural: Option<&str>,
    ) -> anyhow::Result<()> {
        let (group, version) = api_version.split_once('/').unwrap_or_default();
        let wanted = |resource: &Value| plural.is_none_or(|it| resource["resource"] == it);
        let deadline = Deadline::awaiting(format!("{api_version} to be discovered"));
        loop {
            let request = Request::get("/apis").header(ACCEPT, DISCOVERY).body(Vec::new())?;
            let groups: Value = self.client.request(request).await?;
            let listed = items(&groups["items"])
                .iter()
                .filter(|it| name(it) == group)
                .flat_map(|it| items(&it["versions"]))
                .filter(|it| it["version"] == version && it["freshness"] == "Current")
                .any(|it| items(&it["resources"]).iter().any(wanted));
            if listed && self.call(Method::GET, &format!("/apis/{api_version}"), None).await.is_ok()
            {
                return Ok(());
            }
            deadline.pause().await?;
        }
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        format: &str,
        body: Option<&Value>,
    ) -> Result<Value> {
        let failure =
            |status, message| ApiError { status, call: format!("{method} {path}"), message };
        let request = Request::builder()
            .method(&method)
            .uri(path)
            .header(CONTENT_TYPE, format!("application/{format}"))
            .body(body.map(Value::to_string).unwrap_or_default().into_bytes())
            .map_err(|error| failure(Some(400), error.to_string()))?;
        let _slot = self.slots.acquire().await;
        match timeout(CALL_TIMEOUT, self.client.request_text(request)).await {
            Ok(Ok(text)) => Ok(serde_json::from_str(&text).unwrap_or(Value::String(text))),
            Ok(Err(kube::Error::Api(status))) => Err(failure(Some(status.code), status.message)),
            Ok(Err(error)) => Err(failure(None, format!("{:#}", anyhow::Error::from(error)))),
            Err(_) => Err(failure(None, format!("no answer in {CALL_TIMEOUT:?}"))),
        }
    }
}

/// Turns "not found" into `None`.
pub(crate) fn found<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.status == Some(404) => Ok(None),
        outcome => outcome.map(Some),
    }
}
