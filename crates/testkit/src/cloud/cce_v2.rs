//! CCE's v2 API over HTTP: signature and STS token, then faults, then the call itself.

mod objects;

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::{Json, Router};
use http::StatusCode;
use http::request::Parts;
use jiff::Timestamp;
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;

use super::legacy::{LARGEST_ORDER, Refusal, invalid, mishap, refusal};
use super::{CLUSTER_ID, Call, Fault, Front, Group, KEYS, Shared, signature};
use crate::Cluster;
use crate::objects::{items, text};

const TOKEN: &str = "emulated/session+token=";
const TOKEN_HEADER: &str = "x-bce-security-token";

pub(super) async fn serve(cloud: &Arc<Shared>, cluster: &Cluster) -> anyhow::Result<Front> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let settings = json!({
        "API": "v2",
        "ClusterId": CLUSTER_ID,
        "Endpoint": format!("http://{}", listener.local_addr()?),
        "AccessKeyID": KEYS.access,
        "SecretAccessKey": KEYS.secret,
        "SessionToken": TOKEN,
        "ReleaseDisksAndIP": true,
    });
    let config = cluster.folder().join("cloud.config");
    std::fs::write(&config, format!("{settings:#}"))?;
    let serving = axum::serve(listener, Router::new().fallback(answer).with_state(cloud.clone()));
    cloud.spawn(async { drop(serving.await) });
    let group_flags = vec!["--node-group-auto-discovery=baiducloud".to_owned()];
    let _guard = Box::new(());
    Ok(Front { provider: "baiducloud", config, group_flags, group_id: str::to_owned, _guard })
}

#[derive(Clone, Copy, Debug)]
enum Route {
    Cluster,
    Groups,
    Group,
    Instances,
    Tasks,
    Events,
    ScaleUp,
    ScaleDown,
    Replicas,
}

struct Request {
    route: Route,
    /// The group or instance that it is about.
    subject: String,
    query: HashMap<String, String>,
    body: Value,
}

impl Request {
    fn parse(head: &Parts, body: &[u8]) -> Result<Self, Refusal> {
        let query: HashMap<_, _> = signature::query(head).collect();
        let path = head.uri.path().strip_prefix("/api/cce/service/v2/").unwrap_or_default();
        let steps: Vec<_> = path.split('/').collect();
        let (route, subject) = match (head.method.as_str(), &steps[..]) {
            (_, ["cluster", other, ..]) if *other != CLUSTER_ID => {
                return Err(missing("cluster", other));
            }
            ("GET", ["cluster", _]) => (Route::Cluster, ""),
            ("GET", ["cluster", _, "instancegroups"]) => (Route::Groups, ""),
            ("GET", ["cluster", _, "instancegroup", id]) => (Route::Group, *id),
            ("GET", ["cluster", _, "instancegroup", id, "instances"]) => (Route::Instances, *id),
            ("PUT", ["cluster", _, "instancegroup", id, "scaleup"]) => (Route::ScaleUp, *id),
            ("PUT", ["cluster", _, "instancegroup", id, "scaledown"]) => (Route::ScaleDown, *id),
            ("PUT", ["cluster", _, "instancegroup", id, "replicas"]) => (Route::Replicas, *id),
            ("GET", ["tasks", "InstanceGroupReplicas"]) => {
                (Route::Tasks, query.get("targetID").map_or("", String::as_str))
            }
            ("GET", ["event", "instance", id]) => (Route::Events, *id),
            _ => return Err(missing("call", head.uri.path())),
        };
        let (subject, body) = (subject.to_owned(), serde_json::from_slice(body));
        Ok(Self { route, subject, query, body: body.unwrap_or_default() })
    }

    fn call(&self) -> Call {
        match self.route {
            Route::Instances => Call::List,
            Route::ScaleUp => Call::Order,
            Route::ScaleDown | Route::Replicas => Call::Release,
            _ => Call::Describe,
        }
    }

    fn number(&self, name: &str) -> Option<usize> {
        self.query.get(name)?.parse().ok()
    }

    fn page(&self, key: &str, all: impl Iterator<Item = Value>, total: usize) -> Value {
        let size = self.number("pageSize").unwrap_or(10);
        let before = self.number("pageNo").unwrap_or(1).saturating_sub(1).saturating_mul(size);
        let entries: Value = all.skip(before).take(size).collect();
        // Baidu's samples echo 0 for the page's number and size.
        json!({"page": {"pageNo": 0, "pageSize": 0, "totalCount": total, key: entries}})
    }
}

fn missing(what: &str, id: &str) -> Refusal {
    refusal(StatusCode::NOT_FOUND, "NoSuchObject", format!("there is no {what} {id:?}"))
}

fn authenticate(head: &Parts) -> Result<(), &'static str> {
    signature::verify(head, &KEYS, Timestamp::now())?;
    let header = |name| head.headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let signed = header("authorization").split('/').nth(4).unwrap_or_default();
    let is_signed = signed.is_empty() || signed.contains(TOKEN_HEADER);
    if is_signed && header(TOKEN_HEADER) == TOKEN { Ok(()) } else { Err("InvalidSessionToken") }
}

async fn answer(
    State(cloud): State<Arc<Shared>>,
    head: Parts,
    body: Bytes,
) -> Result<Json<Value>, Refusal> {
    cloud.ledger().requests += 1;
    if let Err(code) = authenticate(&head) {
        cloud.ledger().bad_signatures += 1;
        return Err(refusal(StatusCode::FORBIDDEN, code, "the request is not properly signed"));
    }
    let request = Request::parse(&head, &body)?;
    cloud.ledger().samples.insert(format!("{:?}", request.route), sample(&head, &request));
    let work = |fault| std::future::ready(carry_out(&cloud, &request, fault));
    match cloud.handle(request.call(), &request.subject, work).await {
        Ok(reply) => reply.map(|mut reply| {
            reply["requestID"] = "emulated-request".into();
            Json(reply)
        }),
        Err(other) => mishap(other),
    }
}

fn sample(head: &Parts, request: &Request) -> Value {
    let headers = head.headers.iter().map(|(name, it)| (name.to_string(), it.to_str().ok().into()));
    json!({
        "method": head.method.as_str(),
        "path": head.uri.path(),
        "query": request.query,
        "headers": headers.collect::<Map<_, _>>(),
        "body": request.body,
    })
}

fn carry_out(
    cloud: &Arc<Shared>,
    request: &Request,
    fault: Option<Fault>,
) -> Result<Value, Refusal> {
    let group = || cloud.group(&request.subject).ok_or_else(|| missing("group", &request.subject));
    Ok(match request.route {
        Route::Cluster => {
            json!({"cluster": {"spec": {"containerNetworkConfig": {"maxPodsPerNode": 110}}}})
        }
        Route::Groups => {
            let all = cloud.groups.iter().map(|group| objects::group(cloud, group));
            request.page("list", all, cloud.groups.len())
        }
        Route::Group => json!({"instanceGroup": objects::group(cloud, group()?)}),
        Route::Instances => {
            let id = &group()?.id;
            // A truncated list keeps its total; an empty one denies that there is anything.
            let total = cloud.listed(id, fault.filter(|it| *it != Fault::Truncated)).len();
            request.page("list", cloud.listed(id, fault).iter().map(objects::instance), total)
        }
        Route::Tasks => request.page("items", [objects::task(cloud, group()?)].into_iter(), 1),
        Route::Events => objects::events(cloud, &request.subject),
        _ if fault == Some(Fault::EmptyList) => json!({}),
        Route::ScaleUp => scale_up(cloud, group()?, request)?,
        Route::ScaleDown => scale_down(cloud, group()?, &request.body)?,
        Route::Replicas => set_replicas(cloud, group()?, &request.body)?,
    })
}

fn scale_up(cloud: &Arc<Shared>, group: &Group, request: &Request) -> Result<Value, Refusal> {
    let current = objects::counted(cloud, group).len();
    let count = request.number("upToReplicas").and_then(|target| target.checked_sub(current));
    let count = count.and_then(|count| u32::try_from(count).ok());
    let count = count.filter(|count| (1..=LARGEST_ORDER).contains(count));
    cloud.order(group, count.ok_or_else(|| invalid("upToReplicas must be above replicas"))?);
    Ok(json!({"taskID": "task-up"}))
}

/// Whatever would leave a machine billed is refused, so that a test shows it.
fn scale_down(cloud: &Arc<Shared>, group: &Group, body: &Value) -> Result<Value, Refusal> {
    let options = &body["deleteOption"];
    if body["cleanPolicy"] != "Delete" || !options.is_object() || options["moveOut"] == true {
        return Err(invalid("the machines would be kept"));
    }
    let members = objects::counted(cloud, group);
    let chosen = items(&body["instancesToBeRemoved"]).iter().map(|id| {
        let member = members.iter().find(|machine| objects::cce_id(machine) == text(id));
        member.ok_or_else(|| missing("instance", text(id)))
    });
    let chosen = chosen.collect::<Result<Vec<_>, _>>()?;
    chosen.iter().for_each(|machine| cloud.release(&machine.id));
    Ok(json!({"taskID": "task-down"}))
}

/// The victims of a lower target are the oldest machines, which are the likeliest to be busy.
fn set_replicas(cloud: &Arc<Shared>, group: &Group, body: &Value) -> Result<Value, Refusal> {
    let members = objects::counted(cloud, group);
    let target = body["replicas"].as_u64().and_then(|target| usize::try_from(target).ok());
    let excess = target.and_then(|target| members.len().checked_sub(target));
    let excess = excess.ok_or_else(|| invalid("this emulator only lowers replicas"))?;
    members.iter().take(excess).for_each(|machine| cloud.release(&machine.id));
    Ok(json!({}))
}
