//! Exchanges over loopback, in which the test is both the client and the sandbox.

use std::convert::Infallible;

use axum::body::Body;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::time::timeout;

use super::*;

const PATIENCE: Duration = Duration::from_secs(60);
const UPGRADE: &str = "Connection: keep-alive, Upgrade\r\nUpgrade: WebSocket\r\n\r\n";

fn mount() -> Mount {
    Mount { host: "s.a.svc.cluster.local".into(), root: "/root".into(), entrance: Entrance::Token }
}

struct End(TcpStream);

impl End {
    async fn send(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).await.unwrap();
    }

    /// Reads up to a text, or to the end if that is empty. Gives it in lower case.
    async fn until(&mut self, text: &str) -> String {
        let mut seen = String::new();
        while text.is_empty() || !seen.ends_with(text) {
            let Ok(byte) = timeout(PATIENCE, self.0.read_u8()).await.unwrap() else { break };
            seen.push(byte.to_ascii_lowercase().into());
        }
        assert!(seen.ends_with(text), "{seen}");
        seen
    }
}

/// The client, the sandbox, and what revokes the exchange when it is dropped.
async fn exchange(head: &str) -> (End, End, watch::Sender<()>) {
    let listen = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (front, back) = (listen().await, listen().await);
    let (address, (permit, revoked)) = (back.local_addr().unwrap(), watch::channel(()));
    let mut client = End(TcpStream::connect(front.local_addr().unwrap()).await.unwrap());
    let revoked = std::sync::Mutex::new(Some(revoked));
    let answer = service_fn(move |request: http::Request<hyper::body::Incoming>| {
        let mut revoked = revoked.lock().unwrap().take().unwrap();
        async move {
            let lifetime = async move { revoked.changed().await.unwrap_or_default() };
            let answer = forward(address, &mount(), "/in", request.map(Body::new), lifetime).await;
            Ok::<_, Infallible>(answer.unwrap_or_else(|_| StatusCode::BAD_GATEWAY.into_response()))
        }
    });
    let stream = TokioIo::new(front.accept().await.unwrap().0);
    tokio::spawn(http1::Builder::new().serve_connection(stream, answer).with_upgrades());
    client.send(head).await;
    (client, End(back.accept().await.unwrap().0), permit)
}

#[tokio::test]
async fn both_bodies_stream_before_either_has_ended() {
    let head = "POST /out?a=%20 HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\n";
    let (mut client, mut sandbox, permit) = exchange(head).await;
    assert!(sandbox.until("one").await.starts_with("post /in?a=%20 http/1.1"));
    sandbox.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\ntwo\r\n").await;
    client.until("two").await;
    client.send("5\r\nthree\r\n0\r\n\r\n").await;
    sandbox.until("three\r\n0\r\n\r\n").await;
    sandbox.send("0\r\n\r\n").await;
    client.until("0\r\n\r\n").await;
    timeout(PATIENCE, permit.closed()).await.unwrap();
}

#[tokio::test]
async fn a_revoked_download_does_not_look_complete() {
    let (mut client, mut sandbox, permit) =
        exchange("GET / HTTP/1.1\r\nConnection: close\r\n\r\n").await;
    sandbox.until("\r\n\r\n").await;
    sandbox.send("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\none\r\n").await;
    client.until("one\r\n").await;
    drop(permit);
    assert_eq!(client.until("").await, "");
}

#[tokio::test]
async fn a_client_that_hangs_up_frees_its_stream() {
    let (client, mut sandbox, permit) = exchange("GET / HTTP/1.1\r\n\r\n").await;
    sandbox.until("\r\n\r\n").await;
    drop(client);
    timeout(PATIENCE, permit.closed()).await.unwrap();
}

#[tokio::test]
async fn a_websocket_passes_both_ways_until_it_is_revoked() {
    let head = format!("GET / HTTP/1.1\r\nSec-WebSocket-Key: k\r\n{UPGRADE}");
    let (mut client, mut sandbox, permit) = exchange(&head).await;
    let seen = sandbox.until("\r\n\r\n").await;
    assert!(seen.contains("upgrade: websocket") && seen.contains("sec-websocket-key: k"), "{seen}");
    sandbox.send(&format!("HTTP/1.1 101 Go\r\n{UPGRADE}first")).await;
    assert!(client.until("first").await.contains("connection: upgrade"));
    client.send("second").await;
    sandbox.until("second").await;
    drop(permit);
    assert_eq!([client.until("").await, sandbox.until("").await], ["", ""]);
}

#[tokio::test]
async fn credentials_and_what_binds_the_origin_do_not_pass() {
    let head = "GET / HTTP/1.1\r\nHost: gone\r\nAuthorization: gone\r\nProxy-Authorization: gone\r\n\
                Cookie: gone\r\nReferer: gone\r\nX-Forwarded-For: gone\r\nConnection: X-Hop, Upgrade\r\n\
                X-Hop: gone\r\nUpgrade: gone\r\nX-Own: kept\r\n\r\n";
    let (mut client, mut sandbox, _permit) = exchange(head).await;
    let request = sandbox.until("\r\n\r\n").await;
    let head = "HTTP/1.1 204 Done\r\nSet-Cookie: gone\r\nService-Worker-Allowed: gone\r\n\
                Clear-Site-Data: gone\r\nKeep-Alive: gone\r\nX-Own: kept\r\n\r\n";
    sandbox.send(head).await;
    let response = client.until("\r\n\r\n").await;

    assert!(request.contains("host: s.a.svc.cluster.local"), "{request}");
    assert!(response.contains("content-security-policy: sandbox "), "{response}");
    for head in [request, response] {
        assert!(head.contains("x-own: kept") && !head.contains("gone"), "{head}");
    }
}

#[test]
fn only_a_location_at_the_services_own_root_is_moved() {
    for (given, expected) in [
        ("/login?next=/", "/root/login?next=/"),
        ("http://s.a.svc.cluster.local/x", "/root/x"),
        ("http://s.a.svc.cluster.local.test/x", "http://s.a.svc.cluster.local.test/x"),
        ("//example.test/x", "//example.test/x"),
        ("next", "next"),
    ] {
        let mut headers = http::HeaderMap::new();
        headers.insert("location", given.parse().unwrap());
        mount().to_client(&mut headers);
        assert_eq!(headers["location"], expected);
    }
}

#[tokio::test]
async fn a_sandbox_that_is_dead_or_talks_nonsense_is_unavailable() {
    let deaf = TcpSocket::new_v4().unwrap();
    deaf.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (address, request) = (deaf.local_addr().unwrap(), Request::new(Body::empty()));
    let answer = forward(address, &mount(), "/", request, std::future::pending()).await;
    assert_eq!(answer.err(), Some(Failure::Unavailable("the sandbox does not take connections")));

    for reply in ["", "SSH-2.0\r\n\r\n", &format!("HTTP/1.1 101 Go\r\n{UPGRADE}")] {
        let (mut client, mut sandbox, _permit) = exchange("GET / HTTP/1.1\r\n\r\n").await;
        sandbox.until("\r\n\r\n").await;
        sandbox.send(reply).await;
        drop(sandbox);
        client.until("502 bad gateway").await;
    }
}
