//! HTTPS: discovery, then the count of reads and the faults, then the answer.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::serve::Listener;
use axum::{Json, Router};
use http::{Method, StatusCode};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::answers::{CUSTOM, Question, RESOURCE};
use super::{Fault, Shared};
use crate::objects::{items, name};
use crate::{Cluster, Kind};

/// Gives the port, and the task that serves it.
pub(super) async fn start(cluster: &Cluster, shared: Arc<Shared>) -> Result<(u16, JoinHandle<()>)> {
    let (certificate, key) = cluster.certificate_pair();
    let chain = CertificateDer::pem_file_iter(certificate)?.collect::<Result<_, _>>()?;
    #[allow(deprecated, reason = "ring is the only provider in this workspace")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?;
    let listener = TlsListener {
        tcp: TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?,
        acceptor: Arc::new(config).into(),
        handshakes: JoinSet::new(),
    };
    let port = listener.local_addr()?.port();
    let router = Router::new()
        .route("/apis/{group}/{version}", get(discover))
        .route("/apis/{group}/{version}/namespaces/{namespace}/{*rest}", get(read))
        .route("/apis/{group}/{version}/pods", get(read_everywhere))
        .with_state(shared);
    Ok((port, tokio::spawn(async { drop(axum::serve(listener, router).await) })))
}

/// Shakes hands with many clients at once, so that a slow one holds up no other.
struct TlsListener {
    tcp: TcpListener,
    acceptor: TlsAcceptor,
    handshakes: JoinSet<io::Result<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            tokio::select! {
                (stream, peer) = Listener::accept(&mut self.tcp) => {
                    let acceptor = self.acceptor.clone();
                    self.handshakes.spawn(async move {
                        stream.set_nodelay(true)?;
                        Ok((acceptor.accept(stream).await?, peer))
                    });
                }
                Some(outcome) = self.handshakes.join_next() => {
                    if let Ok(Ok(connection)) = outcome {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.tcp.local_addr()
    }
}

/// A failure, in the form of a Kubernetes Status.
pub(super) enum Refusal {
    NotFound(String),
    Internal(String),
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (code, reason, message) = match self {
            Self::NotFound(message) => (StatusCode::NOT_FOUND, "NotFound", message),
            Self::Internal(message) => {
                (StatusCode::INTERNAL_SERVER_ERROR, "InternalError", message)
            }
        };
        let status = json!({
            "apiVersion": "v1",
            "kind": "Status",
            "status": "Failure",
            "code": code.as_u16(),
            "reason": reason,
            "message": message,
        });
        (code, Json(status)).into_response()
    }
}

/// Clients take an empty list for a broken API, so each lists one resource.
async fn discover(Path((group, version)): Path<(String, String)>) -> Json<Value> {
    let (name, kind) = match group.as_str() {
        RESOURCE => ("pods", "PodMetrics"),
        CUSTOM => ("pods/emulated", "MetricValueList"),
        _ => ("emulated", "ExternalMetricValueList"),
    };
    Json(json!({
        "apiVersion": "v1",
        "kind": "APIResourceList",
        "groupVersion": format!("{group}/{version}"),
        "resources": [
            {"name": name, "singularName": "", "kind": kind, "namespaced": true, "verbs": ["get"]},
        ],
    }))
}

async fn read(
    State(shared): State<Arc<Shared>>,
    Path((group, version, namespace, rest)): Path<(String, String, String, String)>,
    Query(query): Query<HashMap<String, String>>,
) -> Result<Json<Value>, Refusal> {
    let question = Question::parse(&group, &version, &namespace, &rest, &query)?;
    let key = question.key();
    let delay = {
        let mut state = shared.state();
        state.metric(&key).reads.push(Instant::now());
        state.delay
    };
    if !delay.is_zero() {
        sleep(delay).await;
    }
    suffer_fault(&shared, &key).await?;
    let series = shared.state().metric(&key).series.clone();
    question.answer(&shared.api, &series).await.map(Json)
}

/// The usage of pods in all namespaces.
async fn read_everywhere(
    State(shared): State<Arc<Shared>>,
    Path((group, version)): Path<(String, String)>,
    Query(query): Query<HashMap<String, String>>,
) -> Result<Json<Value>, Refusal> {
    let listed = shared.api.call(Method::GET, &Kind::NAMESPACE.collection(None), None).await;
    let namespaces = listed.map_err(|error| Refusal::Internal(error.to_string()))?;
    let mut all = Vec::new();
    for namespace in items(&namespaces["items"]).iter().map(name) {
        let place = (group.clone(), version.clone(), namespace.to_owned(), "pods".to_owned());
        let Json(list) = read(State(shared.clone()), Path(place), Query(query.clone())).await?;
        all.extend_from_slice(items(&list["items"]));
    }
    let api_version = format!("{group}/{version}");
    let kind = "PodMetricsList";
    Ok(Json(json!({"apiVersion": api_version, "kind": kind, "metadata": {}, "items": all})))
}

async fn suffer_fault(shared: &Shared, metric: &str) -> Result<(), Refusal> {
    loop {
        let mended = shared.mended.notified();
        let fault = shared.state().metric(metric).fault;
        match fault {
            None => return Ok(()),
            Some(Fault::Fail) => return Err(Refusal::Internal(format!("{metric} is failing"))),
            Some(Fault::Hang) => mended.await,
            Some(Fault::Delay(delay)) => {
                sleep(delay).await;
                return Ok(());
            }
        }
    }
}
