//! One exchange with a sandbox, streamed both ways on a connection of its own.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use http::{StatusCode, Uri, Version};
use hyper::client::conn::http1;
use hyper::upgrade::{self, OnUpgrade};
use hyper_util::rt::TokioIo;
use tokio::io::copy_bidirectional;
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::Failure::{self, Unavailable};
use super::headers::{Mount, is_websocket, mark_websocket};
use crate::listen::socket_for;
use crate::refusal::Refusal;

const CONNECT_DEADLINE: Duration = Duration::from_secs(5);
/// A command in a sandbox may run for long before it answers.
const ANSWER_DEADLINE: Duration = Duration::from_hours(1);

/// `lifetime` is dropped when the exchange ends, and cuts it off by ending first.
pub(super) async fn forward(
    address: SocketAddr,
    mount: &Mount,
    path: &str,
    mut request: Request,
    lifetime: impl Future<Output = ()> + Send + 'static,
) -> Result<Response, Failure> {
    let client = is_websocket(request.headers()).then(|| upgrade::on(&mut request));
    *request.uri_mut() = at_sandbox(path, request.uri())?;
    *request.version_mut() = Version::HTTP_11;
    mount.to_sandbox(request.headers_mut());
    if client.is_some() {
        mark_websocket(request.headers_mut());
    }

    let unreached = || Unavailable("the sandbox does not take connections");
    let stream = connect(address).await.map_err(|_| unreached())?;
    let (mut sender, connection) =
        http1::handshake(TokioIo::new(stream)).await.map_err(|_| unreached())?;
    let (upgraded, ends) = oneshot::channel();
    tokio::spawn(async move {
        let exchange = async {
            let _ = connection.with_upgrades().await;
            if let Ok((client, sandbox)) = ends.await {
                tunnel(client, sandbox).await;
            }
        };
        tokio::select! {
            () = exchange => {}
            () = lifetime => {}
        }
    });

    let answer = timeout(ANSWER_DEADLINE, sender.send_request(request)).await;
    let mut response =
        answer.ok().and_then(Result::ok).ok_or(Unavailable("the sandbox gave no answer"))?;
    mount.to_client(response.headers_mut());
    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        let client = client.ok_or(Unavailable("the sandbox switched protocols unasked"))?;
        let _ = upgraded.send((client, upgrade::on(&mut response)));
        mark_websocket(response.headers_mut());
    }
    *response.version_mut() = Version::HTTP_11;
    Ok(response.map(Body::new))
}

/// What the sandbox is asked for: the path below the service's root, and the client's query.
pub(super) fn at_sandbox(path: &str, asked: &Uri) -> Result<Uri, Refusal> {
    let query = asked.query().map(|query| format!("?{query}")).unwrap_or_default();
    format!("{path}{query}").parse().map_err(Refusal::bad_request)
}

async fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = timeout(CONNECT_DEADLINE, socket_for(address)?.connect(address)).await??;
    stream.set_nodelay(true)?;
    Ok(stream)
}

async fn tunnel(client: OnUpgrade, sandbox: OnUpgrade) {
    if let Ok((client, sandbox)) = tokio::try_join!(client, sandbox) {
        let _ = copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(sandbox)).await;
    }
}
