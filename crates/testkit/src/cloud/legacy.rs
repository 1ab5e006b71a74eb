//! The legacy CCE API over HTTP: signature, then faults, then the call itself.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use http::StatusCode;
use http::request::Parts;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::shared::Mishap;
use super::{CLUSTER_ID, Call, Fault, Front, KEYS, Shared, signature};
use crate::Cluster;
use crate::objects::{items, text};

/// A mistaken order should fail its test, not exhaust the machine.
pub(super) const LARGEST_ORDER: u32 = 10_000;

pub(super) async fn serve(cloud: &Arc<Shared>, cluster: &Cluster) -> anyhow::Result<Front> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let settings = json!({
        "ClusterId": CLUSTER_ID,
        "MasterId": "m-emulated",
        "Region": "bj",
        "Endpoint": listener.local_addr()?.to_string(),
        "AccessKeyID": KEYS.access,
        "SecretAccessKey": KEYS.secret,
    });
    let config = cluster.folder().join("cloud.config");
    std::fs::write(&config, format!("{settings:#}"))?;
    let serving = axum::serve(listener, Router::new().fallback(answer).with_state(cloud.clone()));
    cloud.spawn(async { drop(serving.await) });
    let groups = cloud.groups.iter().map(|it| format!("--nodes={}:{}:{}", it.min, it.max, it.id));
    let (group_flags, _guard) = (groups.collect(), Box::new(()));
    Ok(Front { provider: "baiducloud", config, group_flags, group_id: str::to_owned, _guard })
}

pub(super) struct Refusal {
    status: StatusCode,
    code: &'static str,
    message: String,
}

pub(super) fn refusal(
    status: StatusCode,
    code: &'static str,
    message: impl Into<String>,
) -> Refusal {
    Refusal { status, code, message: message.into() }
}

pub(super) fn invalid(message: impl Into<String>) -> Refusal {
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

async fn answer(
    State(cloud): State<Arc<Shared>>,
    head: Parts,
    body: Bytes,
) -> Result<Json<Value>, Refusal> {
    cloud.ledger().requests += 1;
    if let Err(code) = signature::verify(&head, &KEYS, Timestamp::now()) {
        cloud.ledger().bad_signatures += 1;
        return Err(refusal(StatusCode::FORBIDDEN, code, "the request is not properly signed"));
    }
    let request = Request::parse(&head, &body)?;
    let owner = request.instances().find_map(|id| cloud.ledger().issued.get(id).cloned());
    let group = owner.as_deref().unwrap_or(request.parameter("groupId"));
    let work = |fault| std::future::ready(carry_out(&cloud, &request, fault));
    cloud.handle(request.call, group, work).await.map_or_else(mishap, |reply| reply.map(Json))
}

pub(super) fn mishap(mishap: Mishap) -> Result<Json<Value>, Refusal> {
    let (status, code, message) = match mishap {
        Mishap::Blank => return Ok(Json(json!({}))),
        Mishap::Down => (StatusCode::SERVICE_UNAVAILABLE, "ServiceUnavailable", "it is down"),
        Mishap::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "InternalError", "it timed out"),
        Mishap::Refused => (StatusCode::BAD_REQUEST, "OperationDenied", "the cloud refuses this"),
        Mishap::Throttled => (StatusCode::TOO_MANY_REQUESTS, "RateLimit", "too many requests"),
    };
    Err(refusal(status, code, message))
}

fn carry_out(
    cloud: &Arc<Shared>,
    request: &Request,
    fault: Option<Fault>,
) -> Result<Value, Refusal> {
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
        Call::List => Ok(list(cloud, &group()?.id, fault)),
        Call::Order => {
            let count = request.parameter("num").parse().ok();
            let count = count.filter(|count| (1..=LARGEST_ORDER).contains(count));
            let count =
                count.ok_or_else(|| invalid(format!("num must be 1 to {LARGEST_ORDER}")))?;
            cloud.order(group()?, count);
            let order = format!("o-{}", cloud.ledger().orders.len());
            Ok(json!({"clusterUuid": CLUSTER_ID, "orderId": [order]}))
        }
        Call::Release => release(cloud, request),
    }
}

fn list(cloud: &Shared, group: &str, fault: Option<Fault>) -> Value {
    let listed = cloud.listed(group, fault).into_iter();
    let listed = listed.map(|it| json!({"id": it.id, "status": it.status.on_the_wire()}));
    json!({"instanceList": listed.collect::<Value>()})
}

/// Releasing a machine twice is harmless; naming one that never existed is an error.
fn release(cloud: &Arc<Shared>, request: &Request) -> Result<Value, Refusal> {
    if request.parameter("clientToken").is_empty() || request.instances().next().is_none() {
        return Err(invalid("a release needs a clientToken and an instanceId"));
    }
    if let Some(id) = request.instances().find(|id| !cloud.ledger().issued.contains_key(*id)) {
        return Err(invalid(format!("there is no instance {id:?}")));
    }
    request.instances().for_each(|id| cloud.release(id));
    Ok(json!({}))
}
