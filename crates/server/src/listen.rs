//! Connections, from the first accepted to the last drained.

mod stall;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use futures::FutureExt;
use futures::future::BoxFuture;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use self::stall::Impatient;
use crate::fleet::Fleet;
use crate::names::Name;
use crate::tls::Tls;
use crate::{Error, Options};

const MOST_CONNECTIONS: usize = 8192;
const BACKLOG: u32 = 4096;
const HANDSHAKE_DEADLINE: Duration = Duration::from_secs(10);
/// Also how long a connection may lie idle between requests.
const HEAD_DEADLINE: Duration = Duration::from_secs(30);
/// How long a client may take none of what is sent to it.
const WRITE_DEADLINE: Duration = Duration::from_mins(1);
const LARGEST_BUFFER: usize = 64 * 1024;
/// With the controller's own parting, this fits a pod's usual 30 s.
const DRAIN_DEADLINE: Duration = Duration::from_secs(4);

/// What a server is for.
#[derive(Clone, Copy)]
pub(crate) struct Purpose {
    /// What the log calls it.
    pub title: &'static str,
    /// What its flags begin with.
    pub flags: &'static str,
}

type Answer = dyn Fn(Request) -> BoxFuture<'static, Response> + Send + Sync;

/// The Fleet API or the dashboard, listening but not yet answering.
pub struct Server {
    listener: TcpListener,
    tls: Option<Tls>,
    answer: Arc<Answer>,
}

impl Server {
    /// Takes the Fleet API's address. `namespace` is where keys are kept.
    pub fn bind(options: Options, client: kube::Client, namespace: &str) -> Result<Self, Error> {
        let address =
            options.address.ok_or_else(|| Error::bad_input("--api-address is missing"))?;
        let files = options.certificate.clone().zip(options.private_key.clone());
        let fleet = Fleet::new(options, client, Name::new(namespace)?);
        let fleet = Arc::new(fleet.map_err(|refusal| Error::bad_input(refusal.message))?);
        let purpose = Purpose { title: "the Fleet API", flags: "--api" };
        Self::open(purpose, address, files, move |request| fleet.clone().answer(request).boxed())
    }

    /// `files` are a certificate and its key.
    pub(crate) fn open(
        purpose: Purpose,
        address: SocketAddr,
        files: Option<(PathBuf, PathBuf)>,
        answer: impl Fn(Request) -> BoxFuture<'static, Response> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let Purpose { title, flags } = purpose;
        let tls =
            files.map(|(certificate, key)| Tls::load(purpose, certificate, key)).transpose()?;
        let listener = listen(address).map_err(|error| {
            Error::failed(format!("cannot listen on {address}: {error}; change {flags}-address"))
        })?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        let bound = listener.local_addr().unwrap_or(address);
        tracing::info!("serving {title} at {scheme}://{bound}");
        Ok(Self { listener, tls, answer: Arc::new(answer) })
    }

    /// Answers for as long as `work` runs, and then lets the requests under way finish.
    pub async fn serve_during<T>(self, work: impl Future<Output = T>) -> T {
        let (stop, stopping) = watch::channel(());
        let accepting = tokio::spawn(self.accept(stopping));
        let outcome = work.await;
        drop(stop);
        let _ = accepting.await;
        outcome
    }

    async fn accept(mut self, mut stopping: watch::Receiver<()>) {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept(), if connections.len() < MOST_CONNECTIONS => {
                    let Ok((stream, _)) = accepted else {
                        // Most likely no file descriptor is left, until some connection ends.
                        sleep(Duration::from_millis(100)).await;
                        continue;
                    };
                    let tls = self.tls.as_mut().map(Tls::acceptor);
                    connections.spawn(greet(stream, tls, self.answer.clone(), stopping.clone()));
                }
                Some(_) = connections.join_next() => {}
                _ = stopping.changed() => break,
            }
        }
        drop(self.listener);
        let drained = async { while connections.join_next().await.is_some() {} };
        let _ = timeout(DRAIN_DEADLINE, drained).await;
    }
}

/// A socket that in time notices a peer that has vanished.
pub fn socket_for(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_keepalive(true)?;
    Ok(socket)
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = socket_for(address)?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn greet(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    answer: Arc<Answer>,
    stopping: watch::Receiver<()>,
) {
    let _ = stream.set_nodelay(true);
    let stream = Impatient::new(stream, WRITE_DEADLINE);
    let Some(tls) = tls else { return converse(stream, answer, stopping).await };
    if let Ok(Ok(stream)) = timeout(HANDSHAKE_DEADLINE, tls.accept(stream)).await {
        converse(stream, answer, stopping).await;
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    answer: Arc<Answer>,
    mut stopping: watch::Receiver<()>,
) {
    let answer = service_fn(move |request: http::Request<Incoming>| {
        answer(request.map(Body::new)).map(Ok::<_, Infallible>)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEAD_DEADLINE)
        .max_buf_size(LARGEST_BUFFER)
        // Otherwise a reply may be copied, and the copy would not count against its tenant.
        .writev(true)
        .serve_connection(TokioIo::new(stream), answer)
        .with_upgrades();
    let mut connection = pin!(connection);
    tokio::select! {
        _ = connection.as_mut() => return,
        _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
