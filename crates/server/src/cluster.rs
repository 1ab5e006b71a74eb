//! Calls to the API server: each has a deadline, and none is retried.

mod share;

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use axum::body::{Body, Bytes, to_bytes};
use axum::response::{IntoResponse, Response};
use bellows_api::{Identity, Metadata};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method, Request, StatusCode};
use http_body_util::{BodyExt, Limited};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

pub use self::share::{Memory, Share};
use crate::names::Name;
use crate::refusal::{Refusal, Result};

const CALL_DEADLINE: Duration = Duration::from_secs(15);
const LONGEST_WAIT_FOR_SLOT: Duration = Duration::from_secs(15);
/// Each takes a connection, and the controller needs the API server too.
const CALLS_AT_ONCE: usize = 64;
const LARGEST_REPLY: usize = 64 << 20;
const PAGE_SIZE: &str = "500";
/// How often a read, change and write is tried while other writers get in between.
pub const CONFLICT_TRIES: usize = 16;

pub const NAMESPACES: &str = "/api/v1/namespaces";
pub const PODS: Identity = kind("", "v1", "Pod", "pods");
pub const SECRETS: Identity = kind("", "v1", "Secret", "secrets");
pub const SERVICES: Identity = kind("", "v1", "Service", "services");
pub const LEASES: Identity = kind("coordination.k8s.io", "v1", "Lease", "leases");
pub const SLICES: Identity = kind("discovery.k8s.io", "v1", "EndpointSlice", "endpointslices");

pub const fn kind(
    group: &'static str,
    version: &'static str,
    kind: &'static str,
    plural: &'static str,
) -> Identity {
    Identity { group, version, kind, plural }
}

/// The path of all objects of a kind in a namespace.
pub fn collection(kind: Identity, namespace: &Name) -> String {
    let root = if kind.group.is_empty() { "api" } else { "apis" };
    format!("/{root}/{}/namespaces/{namespace}/{}", kind.api_version(), kind.plural)
}

/// The path of one object.
pub fn member(kind: Identity, namespace: &Name, name: &Name) -> String {
    format!("{}/{name}", collection(kind, namespace))
}

pub fn with_query<T: AsRef<str>>(path: &str, pairs: &[(&str, T)]) -> String {
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// An object of which only the metadata matters.
#[derive(Debug, Deserialize)]
pub struct Bare {
    pub metadata: Metadata,
}

/// A successful answer.
pub struct Reply {
    status: StatusCode,
    content_type: HeaderValue,
    body: Bytes,
}

impl Reply {
    /// The error gives only a position, since the text may be a Secret's.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            let message =
                format!("the API server's answer is malformed at byte {}", error.column());
            Refusal::new(StatusCode::BAD_GATEWAY, message)
        })
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        (self.status, [(CONTENT_TYPE, self.content_type)], self.body).into_response()
    }
}

#[derive(Deserialize)]
struct Page<T> {
    metadata: PageMetadata,
    items: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageMetadata {
    #[serde(default)]
    r#continue: String,
    remaining_item_count: Option<usize>,
}

/// A handle on the API server. Clones share their connections.
#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
    slots: Arc<Semaphore>,
    share: Share,
    own_slot: Option<Arc<Slot>>,
    unanswered_writes: Arc<AtomicU32>,
}

/// The right to make a call: one of the tenant's share, and one of the replica's.
type Slot = [OwnedSemaphorePermit; 2];

impl Cluster {
    pub fn new(client: kube::Client) -> Self {
        let slots = || Arc::new(Semaphore::new(CALLS_AT_ONCE));
        let share = Share { slots: slots(), memory: Memory::default() };
        Self { client, slots: slots(), share, own_slot: None, unanswered_writes: Arc::default() }
    }

    /// A handle for one request of a tenant.
    pub fn within(&self, share: Share) -> Self {
        Self { share, own_slot: None, unanswered_writes: Arc::default(), ..self.clone() }
    }

    /// A handle that keeps a slot, so that nothing waits between its calls. Whoever has one must
    /// not wait for another slot or for a turn.
    pub async fn with_slot(&self) -> Result<Self> {
        Ok(Self { own_slot: Some(self.slot().await?), ..self.clone() })
    }

    async fn slot(&self) -> Result<Arc<Slot>> {
        if let Some(slot) = &self.own_slot {
            return Ok(slot.clone());
        }
        let take = |slots: Arc<Semaphore>| async {
            timeout(LONGEST_WAIT_FOR_SLOT, slots.acquire_owned()).await.ok()?.ok()
        };
        let of_tenant = take(self.share.slots.clone()).await.ok_or_else(|| {
            Refusal::too_many("too many of this tenant's requests are waiting; send fewer at once")
        })?;
        let of_replica = take(self.slots.clone()).await.ok_or_else(|| {
            Refusal::unavailable("too many calls are waiting for the API server; try again")
        })?;
        Ok(Arc::new([of_tenant, of_replica]))
    }

    /// Whether this request sent a write that the API server may yet carry out.
    pub fn has_write_in_doubt(&self) -> bool {
        self.unanswered_writes.load(Ordering::Relaxed) > 0
    }

    /// Counts a response that Bellows built itself as it does the API server's answers.
    pub async fn counted(&self, response: Response) -> Result<Response> {
        let ((head, body), mut buffer) = (response.into_parts(), self.share.memory.buffer());
        buffer.push(&to_bytes(body, usize::MAX).await.map_err(Refusal::unavailable)?);
        buffer.check_room()?;
        Ok(Response::from_parts(head, Body::from(buffer.freeze())))
    }

    pub async fn get(&self, path: &str) -> Result<Reply> {
        self.call(Method::GET, path, Vec::new()).await
    }

    /// Reads an object that need not exist.
    pub async fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        match self.get(path).await {
            Err(refusal) if refusal.status == StatusCode::NOT_FOUND => Ok(None),
            reply => reply?.parse().map(Some),
        }
    }

    /// Reads all objects that match a label selector, which may be empty.
    pub async fn list<T: DeserializeOwned>(&self, path: &str, labels: &str) -> Result<Vec<T>> {
        let (mut items, mut next) = (Vec::new(), String::new());
        loop {
            let query = [("labelSelector", labels), ("limit", PAGE_SIZE), ("continue", &next)];
            let page: Page<T> = self.get(&with_query(path, &query)).await?.parse()?;
            items.extend(page.items);
            next = page.metadata.r#continue;
            if next.is_empty() {
                return Ok(items);
            }
        }
    }

    pub async fn count(&self, path: &str) -> Result<usize> {
        let page: Page<IgnoredAny> = self.get(&format!("{path}?limit=1")).await?.parse()?;
        match page.metadata.remaining_item_count {
            _ if page.metadata.r#continue.is_empty() => Ok(page.items.len()),
            Some(remaining) => Ok(remaining.saturating_add(page.items.len())),
            None => Ok(self.list::<IgnoredAny>(path, "").await?.len()),
        }
    }

    /// A PATCH is a merge patch.
    pub async fn write(&self, method: Method, path: &str, body: &Value) -> Result<Reply> {
        self.call(method, path, body.to_string().into_bytes()).await
    }

    /// Replaces the version that the object names. `None` if that is no longer the current one.
    pub async fn swap(&self, path: &str, object: &Value) -> Result<Option<Reply>> {
        match self.write(Method::PUT, path, object).await {
            Err(refusal) if refusal.status == StatusCode::CONFLICT => Ok(None),
            reply => reply.map(Some),
        }
    }

    async fn call(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Reply> {
        let (is_patch, is_write) = (method == Method::PATCH, method != Method::GET);
        let format = if is_patch { "application/merge-patch+json" } else { "application/json" };
        let request = Request::builder().method(method).uri(path).header(CONTENT_TYPE, format);
        let request = request.body(body.into()).map_err(Refusal::bad_request)?;
        let _slot = self.slot().await?;
        let exchange = async {
            self.unanswered_writes.fetch_add(is_write.into(), Ordering::Relaxed);
            let response = self.client.send(request).await.map_err(|error| unreached(&error))?;
            let (head, body) = response.into_parts();
            if head.status != StatusCode::GATEWAY_TIMEOUT {
                self.unanswered_writes.fetch_sub(is_write.into(), Ordering::Relaxed);
            }
            let (mut body, mut buffer) =
                (Limited::new(body, LARGEST_REPLY), self.share.memory.buffer());
            while let Some(frame) = body.frame().await {
                buffer.push(&frame.map_err(|_| broke_off())?.into_data().unwrap_or_default());
                // A change that was made must not look refused.
                if !is_write {
                    buffer.check_room()?;
                }
            }
            Ok::<_, Refusal>((head, buffer.freeze()))
        };
        let (head, body) =
            timeout(CALL_DEADLINE, exchange).await.map_err(|_| Refusal::timed_out())??;
        if !head.status.is_success() {
            return Err(refused(path, head.status, &body));
        }
        let content_type = head.headers.get(CONTENT_TYPE).cloned();
        let content_type = content_type.unwrap_or(HeaderValue::from_static("text/plain"));
        Ok(Reply { status: head.status, content_type, body })
    }
}

pub fn too_busy() -> Refusal {
    Refusal::conflict("the object keeps being changed by others; try again")
}

fn broke_off() -> Refusal {
    let message = "the API server's answer broke off or is too long; list with ?limit=";
    Refusal::new(StatusCode::BAD_GATEWAY, message)
}

/// Only the system's own error is quoted: others can hold what a credential plugin printed.
fn unreached(error: &kube::Error) -> Refusal {
    let first: &(dyn Error + 'static) = error;
    let mut causes = std::iter::successors(Some(first), |&error| error.source());
    let cause = causes.find_map(|cause| cause.downcast_ref::<std::io::Error>());
    let cause = cause.map(|cause| format!(": {cause}")).unwrap_or_default();
    Refusal::unavailable(format!("cannot reach the API server{cause}"))
}

/// Clients act on 401, 403 and 404, so those must never be about how Bellows is installed.
fn refused(path: &str, status: StatusCode, body: &[u8]) -> Refusal {
    let refusal = Refusal::from_kubernetes(status, body);
    let says = |words| refusal.message.contains(words);
    match status.as_u16() {
        401 => Refusal::unavailable("the API server refused the credentials of Bellows"),
        403 if says("because it is being terminated") => Refusal::not_found(&refusal.message),
        403 if says("\" cannot ") => Refusal::unavailable(format!(
            "{}; grant the rules in deploy/chart/rules/fleet-api.yaml",
            refusal.message
        )),
        404 if path.starts_with("/apis/osgym.cua.ai/") && !says("\" not found") => {
            Refusal::unavailable("pools are not served; run `bellows crds | kubectl apply -f -`")
        }
        _ => refusal,
    }
}
