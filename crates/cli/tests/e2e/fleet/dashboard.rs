//! Who may open the dashboard.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bellows_testkit::Browser;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;

fn pair(key: &Value) -> String {
    format!("{}:{}", text(&key["client_id"]), text(&key["client_secret"]))
}

fn basic(key: &Value) -> String {
    format!("Authorization: Basic {}\r\n", BASE64_STANDARD.encode(pair(key)))
}

#[tokio::test]
async fn beyond_loopback_only_an_administrators_key_opens_it_and_only_until_it_is_revoked() {
    let site = Site::new().await;
    let replica = site.replica(&["--dashboard-address=0.0.0.0:0"]).await;
    let url = replica.process.dashboard_url().unwrap().replace("0.0.0.0", "127.0.0.1");
    let visitor = Caller::at(&url);
    let admin = site.keys_json("create root --admin").await;
    let tenant = site.keys_json("create ann --allow host-path,placement").await;
    let at_the_api = replica.anybody.log_in(&admin).await;
    let user_key = at_the_api.post("/api/user-keys", json!({"name": "ci"})).await.expect(201);
    let mistyped = json!({"client_id": admin["client_id"], "client_secret": "wrong"});

    for path in ["/", "/main.js", "/changes"] {
        for header in [String::new(), basic(&tenant), basic(&user_key), basic(&mistyped)] {
            let words = visitor.raw("GET", path, &header, "").await.expect(401);
            assert!(text(&words).contains("keys create NAME --admin"), "{words}");
        }
        visitor.raw("GET", path, &basic(&admin), "").await.expect(200);
    }
    assert_eq!(replica.anybody.ask_for_token(&user_key).await.status, 200);
    assert_eq!(at_the_api.get("/changes").await.status, 404);

    let browser = Browser::start().await.unwrap();
    browser.open(&url.replace("://", &format!("://{}@", pair(&admin)))).await;
    eventually("the page is live", async || browser.texts("#link").await == ["Live"]).await;
    site.keys_json("revoke root").await;
    visitor.raw("GET", "/changes", &basic(&admin), "").await.expect(401);
    eventually("it says so", async || browser.texts("#link").await == ["Signed out"]).await;
    assert_eq!(browser.texts(".card").await, [""; 0]);
    assert!(!replica.process.log().contains(text(&admin["client_secret"])));
}

#[tokio::test]
async fn on_loopback_it_needs_no_key_but_takes_only_reads_under_a_local_name() {
    let site = Site::new().await;
    let replica = site.replica(&["--dashboard-address=127.0.0.1:0"]).await;
    let visitor = Caller::at(&replica.process.dashboard_url().unwrap());
    let page = visitor.get("/").await;
    assert!(page.head.contains("content-security-policy: default-src 'none'"), "{page:?}");
    page.expect(200);
    visitor.get("/Cargo.toml").await.expect(404);
    visitor.post("/changes", json!({})).await.expect(405);

    let first = visitor.get("/changes").await.expect(200);
    let later = visitor.get(&format!("/changes?since={}", text(&first["cursor"]))).await;
    assert_eq!((&first["isWhole"], &later.body["isWhole"]), (&json!(true), &json!(false)));

    let mut stream = TcpStream::connect(visitor.url.trim_start_matches("http://")).await.unwrap();
    let request = "GET /changes HTTP/1.1\r\nHost: example.test\r\nConnection: close\r\n\r\n";
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    assert!(reply.starts_with("HTTP/1.1 403"), "{reply}");
}

#[tokio::test]
async fn with_a_certificate_it_speaks_https() {
    let site = Site::new().await;
    let certs = site.folder().join("certs").display().to_string();
    let certificate = format!("--dashboard-tls-cert={certs}/apiserver.crt");
    let key = format!("--dashboard-tls-key={certs}/apiserver.key");
    let replica = site.replica(&["--dashboard-address=127.0.0.1:0", &certificate, &key]).await;
    let url = replica.process.dashboard_url().unwrap();
    let page = serving::kubectl(&site, &["--server", &url, "get", "--raw", "/index.html"]).await;
    assert!(url.starts_with("https://") && page.contains("<title>Bellows"), "{url}: {page}");
}
