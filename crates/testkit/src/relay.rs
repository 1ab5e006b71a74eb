//! A go-between on loopback that lists a user's writes, and can hold or refuse them.
//!
//! It sees what the stored objects cannot show: an apply that changes nothing, and a refused one.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::Result;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use http::header::HOST;
use http::{Method, StatusCode};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::wait::OrFail;
use crate::{Api, Kind, User};

/// A call other than a GET.
#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    /// Its method. A server-side apply is a PATCH.
    pub method: Method,
    /// Its path, without the query.
    pub path: String,
    /// What was sent, or `Null` if that was no JSON.
    pub body: Value,
    /// The status of the reply, once there is one.
    pub code: Option<u16>,
}

/// Passes calls on to the API server, with one user's rights.
pub struct Relay {
    /// That user, with a kubeconfig that leads through here.
    pub user: User,
    shared: Arc<Shared>,
    _kubeconfig: NamedTempFile,
    _server: JoinSet<()>,
}

struct Shared {
    api: Api,
    ledger: watch::Sender<Ledger>,
}

#[derive(Default)]
struct Ledger {
    writes: Vec<Write>,
    /// How many more writes to each path are refused.
    conflicts: HashMap<String, u32>,
    held: Option<String>,
}

impl Relay {
    /// Starts serving.
    pub async fn start(user: &User) -> Self {
        Self::try_start(user).await.or_fail()
    }

    async fn try_start(user: &User) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let kubeconfig = NamedTempFile::new()?;
        std::fs::write(&kubeconfig, self::kubeconfig(listener.local_addr()?))?;

        let shared = Arc::new(Shared { api: user.api.clone(), ledger: watch::Sender::default() });
        let router = Router::new().fallback(answer).with_state(shared.clone());
        let mut server = JoinSet::new();
        server.spawn(async { drop(axum::serve(listener, router).await) });
        let user = User { kubeconfig: kubeconfig.path().to_owned(), api: user.api.clone() };
        Ok(Self { user, shared, _kubeconfig: kubeconfig, _server: server })
    }

    /// Every write so far, in the order of arrival.
    pub fn writes(&self) -> Vec<Write> {
        self.shared.ledger.borrow().writes.clone()
    }

    /// The replies to the writes to one object, apart from its subresources.
    pub fn replies(&self, kind: Kind, key: &str) -> Vec<Option<u16>> {
        let path = kind.path(key);
        self.writes().iter().filter(|write| write.path == path).map(|write| write.code).collect()
    }

    /// Answers the next writes to an object with 409 Conflict.
    pub fn conflict(&self, kind: Kind, key: &str, times: u32) {
        self.shared.ledger.send_modify(|ledger| _ = ledger.conflicts.insert(kind.path(key), times));
    }

    /// Keeps the writes to an object waiting, until [`Self::let_go`].
    pub fn hold(&self, kind: Kind, key: &str) {
        self.shared.ledger.send_modify(|ledger| ledger.held = Some(kind.path(key)));
    }

    /// Passes the held writes on.
    pub fn let_go(&self) {
        self.shared.ledger.send_modify(|ledger| ledger.held = None);
    }
}

async fn answer(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let outcome = shared.pass_on(request).await;
    outcome.unwrap_or_else(|error| failure(StatusCode::BAD_GATEWAY, &format!("{error:#}")))
}

impl Shared {
    async fn pass_on(&self, request: Request) -> Result<Response> {
        let (mut head, body) = request.into_parts();
        head.headers.remove(HOST);
        let body = to_bytes(body, usize::MAX).await?.to_vec();
        if head.method == Method::GET {
            return self.forward(http::Request::from_parts(head, body)).await;
        }

        let path = head.uri.path().to_owned();
        let sent = serde_json::from_slice(&body).unwrap_or_default();
        let write =
            Write { method: head.method.clone(), path: path.clone(), body: sent, code: None };
        let (mut index, mut conflicts) = (0, false);
        self.ledger.send_modify(|ledger| {
            index = ledger.writes.len();
            ledger.writes.push(write);
            if let Some(left @ 1..) = ledger.conflicts.get_mut(&path) {
                *left -= 1;
                conflicts = true;
            }
        });
        self.ledger.subscribe().wait_for(|ledger| ledger.held.as_ref() != Some(&path)).await?;
        let response = if conflicts {
            failure(StatusCode::CONFLICT, "the object has been modified")
        } else {
            self.forward(http::Request::from_parts(head, body)).await?
        };
        let code = response.status().as_u16();
        self.ledger.send_modify(|ledger| ledger.writes[index].code = Some(code));
        Ok(response)
    }

    async fn forward(&self, request: http::Request<Vec<u8>>) -> Result<Response> {
        Ok(self.api.client().send(request.map(Into::into)).await?.map(Body::new))
    }
}

/// A kubeconfig for plain HTTP, with no user.
pub(crate) fn kubeconfig(server: SocketAddr) -> String {
    let cluster = json!({"server": format!("http://{server}")});
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "relay", "cluster": cluster}],
        "contexts": [{"name": "relay", "context": {"cluster": "relay"}}],
        "current-context": "relay",
    });
    config.to_string()
}

pub(crate) fn failure(code: StatusCode, message: &str) -> Response {
    let status = json!({
        "apiVersion": "v1",
        "kind": "Status",
        "status": "Failure",
        "code": code.as_u16(),
        "reason": code.canonical_reason().map(|reason| reason.replace(' ', "")),
        "message": message,
    });
    (code, Json(status)).into_response()
}
