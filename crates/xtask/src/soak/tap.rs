//! One process's own way to the API server and to the cloud, so that each call has an author.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::HOST;
use axum::http::request::Parts;
use axum::http::{self, StatusCode};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use tokio::net::TcpListener;
use tokio::sync::{Notify, oneshot};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::calls::Act;
use super::record::{Call, Recorder, Replica, lock};

const CLOUD_PREFIX: &str = "/internal-api/";
/// How long a watch that was cut stays blind, before it learns that it has expired.
const BLIND: Duration = Duration::from_secs(2);

/// Where the calls go.
#[derive(Clone)]
pub struct Upstream {
    pub api: kube::Client,
    pub cloud: kube::Client,
}

pub struct Tap {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    _server: JoinSet<()>,
}

struct Shared {
    replica: Replica,
    upstream: Upstream,
    recorder: Recorder,
    trap: Mutex<Option<Trap>>,
    cut: Notify,
    /// How many watches of each path were cut, and have not come back yet.
    cut_watches: Mutex<HashMap<String, usize>>,
}

struct Trap {
    wanted: fn(&Act) -> bool,
    sprung: oneshot::Sender<Caught>,
}

/// A call that was carried out. Its reply is held back until this is dropped.
pub struct Caught {
    pub act: Act,
    _hold: oneshot::Sender<()>,
}

impl Tap {
    pub async fn start(replica: Replica, upstream: Upstream, recorder: Recorder) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let (trap, cut, cut_watches) = Default::default();
        let shared = Arc::new(Shared { replica, upstream, recorder, trap, cut, cut_watches });
        let router = Router::new().fallback(answer).with_state(shared.clone());
        let mut server = JoinSet::new();
        server.spawn(async { drop(axum::serve(listener, router).await) });
        Ok(Self { address, shared, _server: server })
    }

    /// Waits for such a call to succeed.
    pub async fn catch(&self, wanted: fn(&Act) -> bool, patience: Duration) -> Option<Caught> {
        let (sprung, caught) = oneshot::channel();
        *lock(&self.shared.trap) = Some(Trap { wanted, sprung });
        timeout(patience, caught).await.ok()?.ok()
    }

    /// Cuts every watch, and has it go on from a version that the API server has forgotten.
    pub fn expire_watches(&self) {
        self.shared.cut.notify_waiters();
    }
}

/// While the API server is away, this answers as a load balancer does.
async fn answer(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    shared.pass_on(request).await.unwrap_or_else(|_| StatusCode::BAD_GATEWAY.into_response())
}

impl Shared {
    async fn pass_on(self: Arc<Self>, request: Request) -> Result<Response> {
        let (mut head, body) = request.into_parts();
        let body = to_bytes(body, usize::MAX).await?;
        let (act, client) = if head.uri.path().starts_with(CLOUD_PREFIX) {
            // Its Host header stays, since that is signed.
            (Act::of_cloud_call(&head.method, head.uri.path()), &self.upstream.cloud)
        } else {
            head.headers.remove(HOST);
            let sent = serde_json::from_slice(&body).unwrap_or_default();
            (Act::of_api_call(&head.method, head.uri.path(), &sent), &self.upstream.api)
        };
        if head.uri.query().is_some_and(|query| query.contains("watch=true")) {
            return self.watch(head).await;
        }

        let index = (!matches!(act, Act::Read(_))).then(|| self.note(act.clone(), None));
        let response = forward(client, head, body).await?;
        let status = response.status();
        match index {
            Some(index) => self.note_reply(index, status),
            None => self.note_if_forbidden(act.clone(), status),
        }
        if status.is_success() {
            self.spring_trap(act).await;
        }
        Ok(response)
    }

    fn note(&self, act: Act, code: Option<u16>) -> usize {
        let mut record = self.recorder.write();
        record.calls.push(Call { at: self.recorder.now(), replica: self.replica, act, code });
        record.calls.len() - 1
    }

    fn note_reply(&self, index: usize, status: StatusCode) {
        let mut record = self.recorder.write();
        let Some(call) = record.calls.get_mut(index) else { return };
        call.code = Some(status.as_u16());
        if call.act == Act::Hold && status.is_success() {
            record.holds.push((self.recorder.now(), self.replica));
        }
    }

    fn note_if_forbidden(&self, read: Act, status: StatusCode) {
        if status == StatusCode::FORBIDDEN {
            self.note(read, Some(status.as_u16()));
        }
    }

    async fn spring_trap(&self, act: Act) {
        let Some(trap) = lock(&self.trap).take_if(|trap| (trap.wanted)(&act)) else { return };
        let (hold, lifted) = oneshot::channel();
        drop(trap.sprung.send(Caught { act, _hold: hold }));
        let _ = lifted.await;
    }

    async fn watch(self: Arc<Self>, mut head: Parts) -> Result<Response> {
        let path = head.uri.path().to_owned();
        if self.take_cut(&path) {
            sleep(BLIND).await;
            head.uri = from_the_first_version(&head.uri).parse()?;
        }
        let (head, body) = forward(&self.upstream.api, head, Bytes::new()).await?.into_parts();
        self.note_if_forbidden(Act::Read(path.clone()), head.status);

        let recorder = self.recorder.clone();
        let lines = body.into_data_stream().inspect(move |piece| {
            if piece.as_ref().is_ok_and(|piece| says_expired(piece)) {
                recorder.write().expired_watches += 1;
            }
        });
        let cut = async move {
            self.cut.notified().await;
            *lock(&self.cut_watches).entry(path).or_default() += 1;
        };
        Ok(Response::from_parts(head, Body::from_stream(lines.take_until(cut))))
    }

    fn take_cut(&self, path: &str) -> bool {
        let mut cut = lock(&self.cut_watches);
        cut.get_mut(path).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }
}

async fn forward(client: &kube::Client, head: Parts, body: Bytes) -> Result<Response> {
    Ok(client.send(http::Request::from_parts(head, body.to_vec().into())).await?.map(Body::new))
}

fn from_the_first_version(uri: &http::Uri) -> String {
    let parameters = uri.query().unwrap_or_default().split('&');
    let others: Vec<_> = parameters.filter(|it| !it.starts_with("resourceVersion=")).collect();
    format!("{}?{}&resourceVersion=1", uri.path(), others.join("&"))
}

fn says_expired(piece: &[u8]) -> bool {
    str::from_utf8(piece).is_ok_and(|text| text.contains(r#""reason":"Expired","code":410"#))
}
