//! The legacy CCE API over HTTP: signature, then faults, then the call itself.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use http::StatusCode;
use http::request::Parts;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::faults::{self, Call, Fault};
use super::{CLUSTER_ID, KEYS, Order, Shared, lifecycle, signature};
use crate::objects::{items, text};

/// A mistaken order should fail its test, not exhaust the machine.
const LARGEST_ORDER: u32 = 10_000;

pub(super) fn router(cloud: Arc<Shared>) -> Router {
    Router::new().fallback(serve).with_state(cloud)
}

struct Refusal {
    status: StatusCode,
    code: &'static str,
    message: String,
}

fn refusal(status: StatusCode, code: &'static str, message: impl Into<String>) -> Refusal {
    Refusal { status, code, message: message.into() }
}

fn invalid(message: impl Into<String>) -> Refusal {
    refusal(StatusCode::BAD_REQUEST, "InvalidParameter", message)
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let id = "emulated-request";
        let body = json!({"code": self.code, "message": self.message, "requestId": id});
        (self.status, [("x-bce-request-id", id)], Json(body)).into_response()
    }
}

struct Request {
    call: Call,
    query: HashMap<String, String>,
    body: Value,
}

impl Request {
    fn parse(head: &Parts, body: &[u8]) -> Result<Self, Refusal> {
        let query: HashMap<_, _> = signature::query(head).collect();
        let call = match (head.method.as_str(), head.uri.path().strip_prefix("/internal-api/v1")) {
            ("GET", Some("/cluster/group/instances")) => Call::List,
            ("GET", Some("/cluster/group")) => Call::Describe,
            ("POST", Some("/cluster/group/scaling_up")) => Call::Order,
            ("POST", Some("/cluster")) if query.contains_key("scalingDown") => Call::Release,
            _ => return Err(refusal(StatusCode::NOT_FOUND, "NoSuchObject", "no such call")),
        };
        Ok(Self { call, query, body: serde_json::from_slice(body).unwrap_or_default() })
    }

    fn parameter(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    fn cluster(&self) -> &str {
        match self.call {
            Call::Release => text(&self.body["clusterUuid"]),
            _ => self.parameter("clusterUuid"),
        }
    }

    /// Blank ids are passed over, because Cluster Autoscaler sends some with every release.
    fn instances(&self) -> impl Iterator<Item = &str> {
        let entries = items(&self.body["nodeInfo"]).iter();
        entries.map(|entry| text(&entry["instanceId"])).filter(|id| !id.is_empty())
    }
}

async fn serve(
    State(cloud): State<Arc<Shared>>,
    head: Parts,
    body: Bytes,
) -> Result<Json<Value>, Refusal> {
    if let Err(code) = signature::verify(&head, &KEYS, Timestamp::now()) {
        cloud.ledger().bad_signatures += 1;
        return Err(refusal(StatusCode::FORBIDDEN, code, "the request is not properly signed"));
    }
    let request = Request::parse(&head, &body)?;
    let internal = || refusal(StatusCode::INTERNAL_SERVER_ERROR, "InternalError", "it timed out");
    let mendings = cloud.ledger().mendings.get(&request.call).copied();
    let reply = match admit(&cloud, &request)? {
        None => carry_out(&cloud, &request),
        Some(Fault::LostReply) => carry_out(&cloud, &request).and_then(|_| Err(internal())),
        Some(Fault::Hang) => {
            let reply = carry_out(&cloud, &request);
            cloud.until(|ledger| ledger.mendings.get(&request.call).copied() != mendings).await;
            reply
        }
        Some(Fault::ServerError) => Err(internal()),
        Some(Fault::Refused) => {
            Err(refusal(StatusCode::BAD_REQUEST, "OperationDenied", "the cloud refuses this"))
        }
        Some(Fault::Throttled) => {
            Err(refusal(StatusCode::TOO_MANY_REQUESTS, "RateLimit", "too many requests"))
        }
        Some(Fault::EmptyList) => Ok(json!({"instanceList": []})),
        Some(Fault::EmptyReply) => Ok(json!({})),
    };
    reply.map(Json)
}

/// Counts the call, and draws its fault.
fn admit(cloud: &Shared, request: &Request) -> Result<Option<Fault>, Refusal> {
    let mut ledger = cloud.ledger();
    *ledger.calls.entry(request.call).or_default() += 1;
    if ledger.down {
        return Err(refusal(StatusCode::SERVICE_UNAVAILABLE, "ServiceUnavailable", "it is down"));
    }
    let owner = request.instances().find_map(|id| ledger.issued.get(id)).cloned();
    let group = owner.as_deref().unwrap_or(request.parameter("groupId"));
    Ok(faults::draw(&mut ledger.rules, request.call, group))
}

fn carry_out(cloud: &Arc<Shared>, request: &Request) -> Result<Value, Refusal> {
    let missing = |what: &str, id: &str| {
        refusal(StatusCode::NOT_FOUND, "NoSuchObject", format!("there is no {what} {id:?}"))
    };
    if request.cluster() != CLUSTER_ID {
        return Err(missing("cluster", request.cluster()));
    }
    let id = request.parameter("groupId");
    let group = || cloud.group(id).ok_or_else(|| missing("group", id));
    match request.call {
        Call::Describe => Ok(group()?.description()),
        Call::List => Ok(list(cloud, &group()?.id)),
        Call::Order => {
            let count = request.parameter("num").parse().ok();
            let count = count.filter(|count| (1..=LARGEST_ORDER).contains(count));
            let count =
                count.ok_or_else(|| invalid(format!("num must be 1 to {LARGEST_ORDER}")))?;
            cloud.launch(group()?, count);
            let mut ledger = cloud.ledger();
            ledger.orders.push(Order { group: id.to_owned(), count, at: Instant::now() });
            Ok(
                json!({"clusterUuid": CLUSTER_ID, "orderId": [format!("o-{}", ledger.orders.len())]}),
            )
        }
        Call::Release => release(cloud, request),
    }
}

fn list(cloud: &Shared, group: &str) -> Value {
    let ledger = cloud.ledger();
    let listed = ledger.members(group).filter(|it| it.made.elapsed() >= it.unlisted_for);
    let listed = listed.map(|it| json!({"id": it.id, "status": it.status.on_the_wire()}));
    json!({"instanceList": listed.collect::<Value>()})
}

/// Releasing a machine twice is harmless; naming one that never existed is an error.
fn release(cloud: &Arc<Shared>, request: &Request) -> Result<Value, Refusal> {
    if request.parameter("clientToken").is_empty() || request.instances().next().is_none() {
        return Err(invalid("a release needs a clientToken and an instanceId"));
    }
    let mut ledger = cloud.ledger();
    if let Some(id) = request.instances().find(|id| !ledger.issued.contains_key(*id)) {
        return Err(invalid(format!("there is no instance {id:?}")));
    }
    for machine in request.instances().filter_map(|id| ledger.begin_release(id)) {
        cloud.spawn(lifecycle::retire(cloud.clone(), machine));
    }
    Ok(json!({}))
}
