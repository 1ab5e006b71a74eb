//! The proxy and signed URLs. The test plays the pool controller, and its own server the sandbox.

use std::net::SocketAddr;

use bellows_testkit::{eventually_eq, own_address};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::*;

const ROOT: &str = "/api/svc/ann/box-server/";
const URLS: &str = "/api/signed-service-urls/ann";

async fn read_head(stream: &mut TcpStream) -> String {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap());
    }
    String::from_utf8(head).unwrap().to_lowercase()
}

/// Answers with the request's head, or echoes a WebSocket.
async fn backend() -> SocketAddr {
    let listener = TcpListener::bind((own_address(), 0)).await.unwrap();
    let address = listener.local_addr().unwrap();
    let serve = async |mut stream: TcpStream| {
        let head = read_head(&mut stream).await;
        if !head.contains("upgrade: websocket") {
            let reply = format!(
                "HTTP/1.1 200 OK\r\nLocation: /next\r\nContent-Length: {}\r\n\r\n{head}",
                head.len()
            );
            return stream.write_all(reply.as_bytes()).await;
        }
        stream
            .write_all(b"HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
            .await?;
        let (mut from, mut to) = stream.split();
        tokio::io::copy(&mut from, &mut to).await.map(drop)
    };
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(stream));
        }
    });
    address
}

async fn start_sandbox(site: &Site) {
    let address = backend().await;
    let mut sandbox = Value::from(template("box").service("server", 8000).namespace("ann"));
    sandbox["kind"] = Kind::SANDBOX.name.into();
    site.create(sandbox).await;
    set_status(site, Kind::SANDBOX, "ann/box", json!({"phase": "Ready", "podUid": "pod-1"})).await;
    let metadata = |labels| json!({"name": "box-server", "namespace": "ann", "labels": labels});
    site.create(json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": metadata(json!({"bellows.dev/sandbox": "box"})),
        "spec": {"ports": [{"port": 80, "targetPort": 8000}]},
    }))
    .await;
    site.create(json!({
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": metadata(json!({"kubernetes.io/service-name": "box-server"})),
        "addressType": "IPv4",
        "ports": [{"port": address.port()}],
        "endpoints": [{"addresses": [address.ip()], "targetRef": {"uid": "pod-1"}}],
    }))
    .await;
}

async fn set_status(site: &Site, kind: Kind, key: &str, status: Value) {
    let (path, patch) = (format!("{}/status", kind.path(key)), json!({"status": status}));
    site.api().call(Method::PATCH, &path, Some(&patch)).await.unwrap();
}

/// The first half of a bind, for a new claim.
async fn promise(site: &Site, ann: &Caller) {
    let uid = &ann.create("ann", claim("c", "box")).await.expect(201)["metadata"]["uid"];
    let holder = json!({"claim": {"name": "c", "uid": uid, "shutdownPolicy": "Retain"}});
    set_status(site, Kind::SANDBOX, "ann/box", holder).await;
}

async fn announce(site: &Site) {
    let uid = &site.get(Kind::SANDBOX, "ann/box").await["metadata"]["uid"];
    set_status(
        site,
        Kind::CLAIM,
        "ann/c",
        json!({"phase": "Bound", "sandbox": {"name": "box", "uid": uid}}),
    )
    .await;
}

async fn claimed_sandbox(site: &Site, replica: &Replica) -> Caller {
    let ann = site.tenant(replica, "ann").await;
    start_sandbox(site).await;
    promise(site, &ann).await;
    announce(site).await;
    ann
}

async fn websocket(caller: &Caller, path: &str) -> TcpStream {
    let mut stream =
        caller.open("GET", path, "Connection: Upgrade\r\nUpgrade: websocket\r\n").await;
    assert!(read_head(&mut stream).await.starts_with("http/1.1 101"));
    stream.write_u8(7).await.unwrap();
    assert_eq!(stream.read_u8().await.unwrap(), 7);
    stream
}

async fn await_closed(stream: &TcpStream) {
    eventually("the stream is closed", async || matches!(stream.try_read(&mut [0]), Ok(0))).await;
}

fn wanted(seconds: u32) -> Value {
    json!({"claim": "c", "sandbox": "box", "service": "box-server", "logicalService": "server", "label": "demo", "expiresInSeconds": seconds})
}

fn path_of(signed: &Value) -> &str {
    let url = text(&signed["url"]);
    &url[url.find("/api/").unwrap()..]
}

#[tokio::test]
async fn only_a_sandbox_that_is_claimed_right_now_is_reached() {
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    let ann = site.tenant(&replica, "ann").await;
    let expect_unavailable = async |why: &str| {
        let answer = ann.get(ROOT).await;
        assert!(answer.head.contains(why), "{answer:?}");
        assert_eq!(answer.expect(502), json!({"error": "upstream unavailable"}));
    };

    expect_unavailable("no sandbox has this service").await;
    start_sandbox(&site).await;
    expect_unavailable("not claimed").await;
    promise(&site, &ann).await;
    expect_unavailable("not claimed").await;
    announce(&site).await;

    let answer = ann.get(&format!("{ROOT}a%2Fb?x=1")).await;
    assert!(answer.head.contains("location: /api/svc/ann/box-server/next"), "{answer:?}");
    let seen = answer.expect(200);
    assert!(
        text(&seen).starts_with("get /a%2fb?x=1 ") && !text(&seen).contains("authorization"),
        "{seen}"
    );

    set_status(&site, Kind::SANDBOX, "ann/box", json!({"podUid": "pod-2"})).await;
    expect_unavailable("no endpoint").await;
    set_status(&site, Kind::SANDBOX, "ann/box", json!({"podUid": "pod-1"})).await;
    ann.delete(&object("ann", CLAIMS, "c")).await.expect(200);
    expect_unavailable("not claimed").await;
    ann.create("ann", claim("c", "box")).await.expect(201);
    announce(&site).await;
    expect_unavailable("not claimed").await;
}

#[tokio::test]
async fn open_streams_are_limited_and_end_with_their_key() {
    let site = Site::new().await;
    let replica = site.replica(&["--tenant-max-streams=1"]).await;
    let ann = claimed_sandbox(&site, &replica).await;
    let signed = ann.post(URLS, wanted(3600)).await.expect(201);

    let first = websocket(&ann, ROOT).await;
    ann.get(ROOT).await.refuses(429, "--tenant-max-streams");
    let by_url = websocket(&replica.anybody, path_of(&signed)).await;
    drop(first);
    eventually_eq("a request", 200, async || ann.get(ROOT).await.status).await;

    let roomy = site.replica(&[]).await;
    let by_token = websocket(&ann.through(&roomy), ROOT).await;
    site.keys_json("revoke ann").await;
    roomy.anybody.get(path_of(&signed)).await.expect(403);
    await_closed(&by_token).await;
    await_closed(&by_url).await;
}

#[tokio::test]
async fn an_open_stream_ends_with_its_claim_and_with_its_tenants_namespace() {
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    let ann = claimed_sandbox(&site, &replica).await;

    let streams = [websocket(&ann, ROOT).await, websocket(&ann, ROOT).await];
    ann.delete(&object("ann", CLAIMS, "c")).await.expect(200);
    promise(&site, &ann).await;
    announce(&site).await;
    for stream in &streams {
        await_closed(stream).await;
    }

    let stream = websocket(&ann, ROOT).await;
    let handover = json!({"metadata": {"labels": {"bellows.dev/tenant": "another"}}});
    site.patch(Kind::NAMESPACE, "ann", handover).await;
    await_closed(&stream).await;
}

#[tokio::test]
async fn a_listed_url_ends_with_the_key_that_listed_it_and_with_the_one_that_made_it() {
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    let (ann, anybody) = (claimed_sandbox(&site, &replica).await, &replica.anybody);
    let key = ann.post("/api/user-keys", json!({"name": "guest"})).await.expect(201);
    let guest = ann.log_in(&key).await;
    let anns = ann.post(URLS, wanted(3600)).await.expect(201);
    guest.post(URLS, wanted(3600)).await.expect(201);
    let (to_guest, to_ann) = (guest.get(URLS).await.expect(200), ann.get(URLS).await.expect(200));
    let ending = [&to_guest[0], &to_guest[1], &to_ann[1]];
    for signed in ending {
        anybody.get(path_of(signed)).await.expect(200);
    }

    ann.delete(&format!("/api/user-keys/{}", text(&key["id"]))).await.expect(204);
    for signed in ending {
        anybody.get(path_of(signed)).await.expect(403);
    }
    anybody.get(path_of(&anns)).await.expect(200);
}

#[tokio::test]
async fn a_signed_url_needs_no_token_until_it_is_revoked_expires_or_loses_its_claim() {
    let site = Site::new().await;
    let (one, two) = (site.replica(&["--tenant-max-signed-urls=2"]).await, site.replica(&[]).await);
    let (ann, anybody) = (claimed_sandbox(&site, &one).await, &two.anybody);
    for (field, value, status) in [
        ("claim", json!("d"), 404),
        ("sandbox", json!("other"), 400),
        ("service", json!("box-other"), 400),
        ("expiresInSeconds", json!(0), 400),
    ] {
        let mut wrong = wanted(60);
        wrong[field] = value;
        ann.post(URLS, wrong).await.refuses(status, field);
    }
    let (first, second) = (
        ann.post(URLS, wanted(3600)).await.expect(201),
        ann.post(URLS, wanted(3600)).await.expect(201),
    );
    ann.post(URLS, wanted(60)).await.refuses(403, "2 signed URLs");
    assert_eq!(ann.get(&format!("{URLS}?claim=c")).await.expect(200), json!([first, second]));
    assert_eq!(
        [&first["namespace"], &first["logicalService"], &first["label"]],
        ["ann", "server", "demo"]
    );

    let answer = anybody.get(&format!("{}page", path_of(&first))).await;
    assert!(answer.head.contains("content-security-policy: sandbox"), "{answer:?}");
    assert!(text(&answer.expect(200)).starts_with("get /page "));
    let swapped = path_of(&first).replace(text(&first["id"]), text(&second["id"]));
    anybody.get(&swapped).await.refuses(403, "invalid");

    let stream = websocket(anybody, path_of(&first)).await;
    ann.delete(&format!("{URLS}/{}", text(&first["id"]))).await.expect(204);
    anybody.get(path_of(&first)).await.expect(403);
    await_closed(&stream).await;
    assert!(ann.get(URLS).await.expect(200)[0]["revokedAt"].is_string());
    let brief = ann.post(URLS, wanted(1)).await.expect(201);
    eventually_eq("an old URL", 403, async || anybody.get(path_of(&brief)).await.status).await;

    let path = object("ann", CLAIMS, "c");
    let old = ann
        .patch(&path, json!({"metadata": {"labels": null, "annotations": null}}))
        .await
        .expect(200);
    anybody.get(path_of(&second)).await.expect(200);
    ann.delete(&path).await.expect(200);
    promise(&site, &ann).await;
    announce(&site).await;
    site.patch(
        Kind::CLAIM,
        "ann/c",
        json!({"metadata": {"annotations": old["metadata"]["annotations"]}}),
    )
    .await;
    anybody.get(path_of(&second)).await.expect(403);

    // With no controller, the claim and the sandbox outlive their namespace here.
    let last = ann.post(URLS, wanted(3600)).await.expect(201);
    anybody.get(path_of(&last)).await.expect(200);
    ann.delete("/api/namespaces/ann").await.expect(204);
    site.finish_deleting("ann").await;
    ann.create_namespace("ann").await.expect(201);
    ann.get(ROOT).await.expect(200);
    anybody.get(path_of(&last)).await.expect(403);
}
