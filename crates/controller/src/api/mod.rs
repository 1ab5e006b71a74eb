//! Calls to the API server: each has a deadline, none is retried, and writes pass the fence.

mod backoff;
mod bucket;
mod connect;
mod error;
mod fence;
mod meta;
mod pages;
mod resource;
mod stored;
mod version;

use std::sync::Arc;
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{Method, Request};
use http_body_util::BodyExt;
use kube::client::Body;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::timeout;

pub use self::backoff::Backoff;
pub use self::bucket::Bucket;
use self::bucket::RateLimit;
pub use self::error::{ApiError, Complaint};
pub use self::fence::{Deadline, Fence};
pub use self::meta::{Fields, Meta};
pub use self::pages::{ListMeta, PageSize};
pub use self::resource::{Query, Resource, Resources, UNFINISHED, encode};
pub use self::stored::{INSTALL_CRDS, Stored};
pub use self::version::ServerVersion;
use crate::{Connection, Error};

const CALL_DEADLINE: Duration = Duration::from_secs(15);

const JSON: &str = "application/json";
const NOTHING: Payload = Payload { format: JSON, json: Vec::new() };

/// The body of a request.
struct Payload {
    format: &'static str,
    json: Vec<u8>,
}

/// How often a read, change and write is tried while other writers get in between.
pub const CONFLICT_TRIES: usize = 6;

/// A bare client with connections of its own: it has no deadlines, no rate limit and no fence.
pub async fn client(connection: &Connection) -> Result<kube::Client, Error> {
    connect::client(connection).await.map(|(client, _)| client)
}

/// A handle on the API server. Clones share their connections.
#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    server: Arc<str>,
    limit: Option<Arc<RateLimit>>,
    in_background: bool,
    fence: Fence,
    deadline: Duration,
}

impl Api {
    /// Reads the credentials. No call is made yet.
    pub async fn connect(connection: &Connection) -> Result<Self, Error> {
        let limit = connection.rate_limit.map(RateLimit::new).transpose()?.map(Arc::new);
        let (client, server) = connect::client(connection).await?;
        let (server, fence) = (server.into(), Fence::open());
        Ok(Self { client, server, limit, in_background: false, fence, deadline: CALL_DEADLINE })
    }

    /// A handle that writes only while the fence is open.
    pub fn behind(&self, fence: Fence) -> Self {
        Self { fence, ..self.clone() }
    }

    /// A handle whose calls give way to all others under a rate limit.
    pub fn in_background(&self) -> Self {
        Self { in_background: true, ..self.clone() }
    }

    /// A handle with no rate limit and a deadline of its own.
    pub fn unlimited(&self, deadline: Duration) -> Self {
        Self { limit: None, deadline, ..self.clone() }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ApiError> {
        parse(&self.call(Method::GET, path, NOTHING, self.deadline).await?)
    }

    /// Like [`Self::get`], for an object that need not exist.
    pub async fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, ApiError> {
        match self.get(path).await {
            Err(error) if error.is_not_found() => Ok(None),
            other => other.map(Some),
        }
    }

    /// Sends an object or a patch, and reads the reply. A patch that is a list is a JSON patch, and
    /// any other a merge patch.
    pub async fn exchange<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, ApiError> {
        let json = serde_json::to_vec(body).map_err(ApiError::malformed)?;
        let format = match (&method, json.first()) {
            (&Method::PATCH, Some(b'[')) => "application/json-patch+json",
            (&Method::PATCH, _) => "application/merge-patch+json",
            _ => JSON,
        };
        parse(&self.call(method, path, Payload { format, json }, self.deadline).await?)
    }

    /// Applies an object on the server, and takes its fields from whoever has changed them.
    pub async fn apply<T: DeserializeOwned>(
        &self,
        path: &str,
        manager: &str,
        object: &impl Serialize,
    ) -> Result<T, ApiError> {
        let json = serde_json::to_vec(object).map_err(ApiError::malformed)?;
        let payload = Payload { format: "application/apply-patch+yaml", json };
        let path = format!("{path}?force=true&fieldManager={}", encode(manager));
        parse(&self.call(Method::PATCH, &path, payload, self.deadline).await?)
    }

    /// Like [`Self::exchange`], where the reply is of no interest.
    pub async fn write(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<(), ApiError> {
        self.exchange(method, path, body).await.map(|IgnoredAny| ())
    }

    /// Deletes an object if it still has this version. One that is already gone is no error.
    pub async fn delete(&self, path: &str, version: Option<&str>) -> Result<(), ApiError> {
        let options = json!({"preconditions": {"resourceVersion": version}});
        match self.write(Method::DELETE, path, &options).await {
            Err(error) if error.is_not_found() => Ok(()),
            other => other,
        }
    }

    /// Opens a stream. The caller sets the deadline for reading it.
    pub async fn stream(&self, path: &str) -> Result<Body, ApiError> {
        let opening = self.send(Method::GET, path, NOTHING);
        timeout(self.deadline, opening).await.map_err(|_| self.silent(self.deadline))?
    }

    /// The next piece of a reply, appended to `buffer`. Returns whether there may be more.
    pub async fn read_on(&self, body: &mut Body, buffer: &mut Vec<u8>) -> Result<bool, ApiError> {
        let Some(frame) = body.frame().await else { return Ok(false) };
        let frame = frame.map_err(|error| ApiError::transport(&self.server, &error))?;
        if let Some(data) = frame.data_ref() {
            buffer.extend_from_slice(data);
        }
        Ok(true)
    }

    /// The error for a server that has said nothing for so long.
    pub fn silent(&self, waited: Duration) -> ApiError {
        let (server, waited) = (&self.server, bellows_model::Human(waited));
        ApiError::Transport(format!("the API server at {server} did not answer within {waited}"))
    }

    async fn wait_for_turn(&self) {
        match &self.limit {
            Some(limit) if self.in_background => limit.wait_for_spare().await,
            Some(limit) => limit.wait().await,
            None => {}
        }
    }

    async fn call(
        &self,
        method: Method,
        path: &str,
        body: Payload,
        deadline: Duration,
    ) -> Result<Vec<u8>, ApiError> {
        self.wait_for_turn().await;
        let is_write = method != Method::GET;
        if is_write && !self.fence.is_open() {
            return Err(ApiError::NotLeading);
        }
        let call = async { self.read_all(self.send(method, path, body).await?).await };
        let call = async { timeout(deadline, call).await.map_err(|_| self.silent(deadline))? };
        if !is_write {
            return call.await;
        }
        self.fence.guard(call).await.map_err(|lapsed| ApiError::Transport(lapsed.to_string()))?
    }

    async fn send(&self, method: Method, path: &str, body: Payload) -> Result<Body, ApiError> {
        let mut request = Request::builder();
        if method != Method::GET {
            request = request.extension(self.fence.clone());
        }
        let request = request
            .method(method)
            .uri(path)
            .header(ACCEPT, JSON)
            .header(CONTENT_TYPE, body.format)
            .body(Body::from(body.json))
            .map_err(ApiError::malformed)?;
        let sent = self.client.send(request).await;
        let response = sent.map_err(|error| ApiError::transport(&self.server, &error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response.into_body());
        }
        Err(ApiError::refusal(status.as_u16(), &self.read_all(response.into_body()).await?))
    }

    async fn read_all(&self, mut body: Body) -> Result<Vec<u8>, ApiError> {
        let mut bytes = Vec::new();
        while self.read_on(&mut body, &mut bytes).await? {}
        Ok(bytes)
    }
}

pub fn parse<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, ApiError> {
    serde_json::from_slice(json).map_err(ApiError::malformed)
}
