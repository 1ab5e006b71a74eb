pub(super) mod server;

use secrecy::ExposeSecret;
use serde_json::Value;

use super::signature::Signed;
use super::*;
use server::Step::{Close, CutBody, Echo, Hang, Reply};
use server::{Server, Step};

const DENIED: &str = r#"{"Code": "QuotaExceeded", "MESSAGE": "no more", "requestID": "r-1"}"#;

fn config(endpoint: &str) -> Config {
    let json = json!({
        "MasterId": "m", "ClusterId": "c-1", "Endpoint": endpoint,
        "AccessKeyID": "the-key-id", "SecretAccessKey": "hunter2",
    });
    Config::from_json(&json).unwrap()
}

fn provider(endpoint: &str) -> Baidu {
    Baidu::new(config(endpoint), DEADLINE).unwrap()
}

async fn scripted(script: &[Step]) -> (Baidu, Server) {
    let server = Server::start(script).await;
    (provider(&server.address), server)
}

pub(super) fn outcome<T>(result: Result<T, CloudError>) -> &'static str {
    match result {
        Ok(_) => "done",
        Err(CloudError::Refused { .. }) => "refused",
        Err(CloudError::NotSent(_)) => "not sent",
        Err(CloudError::Doubtful(_)) => "doubtful",
    }
}

#[tokio::test]
async fn what_is_sent_is_what_was_signed() {
    let server = Server::start(&[]).await;
    let endpoint = format!("{}/my gateway/", server.address);
    provider(&endpoint).grow("g&num=9 é", 3).await.unwrap();

    let request = &server.seen()[0];
    let query = "clusterUuid=c-1&groupId=g%26num%3D9%20%C3%A9&num=3";
    let line =
        format!("POST /my%20gateway/internal-api/v1/cluster/group/scaling_up?{query} HTTP/1.1");
    assert_eq!(request.line, line);
    assert_eq!(request.header("user-agent"), Some("cce-k8s:c-1"));
    assert_eq!(request.header("content-length"), Some("0"));
    assert_eq!(request.header("host"), Some(server.address.as_str()));
    let expected = config(&endpoint).keys.authorize(&Signed {
        method: "POST",
        path: b"/my gateway/internal-api/v1/cluster/group/scaling_up",
        query: &[("num", "3"), ("groupId", "g&num=9 é"), ("clusterUuid", "c-1")],
        headers: &["content-type", "host", "x-bce-date"]
            .map(|it| (it, request.header(it).unwrap())),
        timestamp: request.header("x-bce-date").unwrap(),
        valid_seconds: 1800,
    });
    assert_eq!(request.header("authorization"), Some(expected.expose_secret()));
}

#[tokio::test]
async fn an_order_is_sent_once_whatever_the_answer() {
    for (step, expected) in [
        (Reply(200, ""), "done"),
        (Reply(202, "<html>"), "done"),
        (CutBody(200), "done"),
        (Reply(400, DENIED), "refused"),
        (Reply(403, "<html>"), "refused"),
        (Reply(307, ""), "refused"),
        (Reply(429, DENIED), "not sent"),
        (Reply(303, ""), "doubtful"),
        (Reply(408, ""), "doubtful"),
        (Reply(500, DENIED), "doubtful"),
        (Reply(503, ""), "doubtful"),
        (Close, "doubtful"),
    ] {
        let (cloud, server) = scripted(&[step]).await;
        assert_eq!(outcome(cloud.grow("g", 1).await), expected, "{step:?}");
        assert_eq!(server.seen().len(), 1, "{step:?}");
    }
}

#[tokio::test]
async fn an_order_that_is_never_answered_is_doubtful() {
    let server = Server::start(&[Hang]).await;
    let cloud = Baidu::new(config(&server.address), Duration::from_secs(1)).unwrap();
    assert_eq!(outcome(cloud.grow("g", 1).await), "doubtful");
}

#[tokio::test]
async fn an_order_that_finds_no_listener_was_not_sent() {
    // Bound but not listening, so the port refuses and nobody else can take it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let cloud = provider(&socket.local_addr().unwrap().to_string());
    assert_eq!(outcome(cloud.grow("g", 1).await), "not sent");
}

#[tokio::test]
async fn an_order_never_rides_on_an_old_connection() {
    let (cloud, server) = scripted(&[Reply(200, r#"{"instanceList": []}"#)]).await;
    cloud.list("g").await.unwrap();
    tokio::task::yield_now().await;
    cloud.grow("g", 1).await.unwrap();
    assert_eq!(server.seen().len(), 2);
}

#[tokio::test]
async fn a_refusal_carries_the_clouds_words_and_no_secret() {
    let (cloud, server) = scripted(&[Reply(400, DENIED), Echo]).await;
    let denied = cloud.grow("g", 1).await.unwrap_err();
    assert_eq!(denied.to_string(), "QuotaExceeded: no more (status 400, request r-1)");

    let echoed = cloud.grow("g", 1).await.unwrap_err().to_string();
    let seen = server.seen();
    let signature = seen[1].header("authorization").unwrap().rsplit('/').next().unwrap();
    assert!(echoed.contains("bce-auth-v1/[hidden]/") && echoed.contains("from-header"), "{echoed}");
    assert!(!echoed.contains(signature), "{echoed}");
}

#[tokio::test]
async fn groups_are_listed_and_described() {
    let listed = Reply(200, r#"{"instanceList": [{"id": "i-1", "status": "RUNNING"}]}"#);
    let (cloud, server) = scripted(&[listed, Reply(200, r#"{"cpu": 4, "memory": 8}"#)]).await;
    assert_eq!(&*cloud.list("g").await.unwrap().instances[0].id, "cce://i-1");
    assert_eq!(cloud.describe("g").await.unwrap().capacity.cpu, 4000);
    for (request, path) in server.seen().iter().zip(["group/instances", "group"]) {
        let line =
            format!("GET /internal-api/v1/cluster/{path}?clusterUuid=c-1&groupId=g HTTP/1.1");
        assert_eq!(request.line, line);
    }
}

#[tokio::test]
async fn a_hollow_reply_is_not_an_empty_group() {
    for step in [Reply(200, "{}"), Reply(200, ""), Reply(200, "<html>"), CutBody(200)] {
        let (cloud, _server) = scripted(&[step]).await;
        assert_eq!(outcome(cloud.list("g").await), "doubtful", "{step:?}");
    }
}

#[tokio::test]
async fn a_release_keeps_its_token_across_retries_and_names_only_its_machines() {
    let (cloud, server) = scripted(&[Reply(429, ""), Close]).await;
    let machines = ["cce://i-1".into(), "cce://i-2".into()];
    cloud.release("g", &machines).await.unwrap();
    cloud.release("g", &machines).await.unwrap();

    let seen = server.seen();
    let [first, second, third, next] = seen.as_slice() else { panic!("{} calls", seen.len()) };
    assert!(first.line == second.line && first.line == third.line && first.line != next.line);
    let token = first.line.strip_prefix("POST /internal-api/v1/cluster?clientToken=").unwrap();
    assert_eq!(token.strip_suffix("&scalingDown= HTTP/1.1").unwrap().len(), 32);
    let entries = json!([{"instanceId": "i-1"}, {"instanceId": "i-2"}]);
    let body = json!({"clusterUuid": "c-1", "authCode": "", "nodeInfo": entries});
    assert_eq!(serde_json::from_str::<Value>(&third.body).unwrap(), body);
}

#[tokio::test]
async fn each_attempt_is_signed_anew() {
    let server = Server::start(&[Hang]).await;
    let cloud = Baidu::new(config(&server.address), Duration::from_secs(2)).unwrap();
    cloud.release("g", &["cce://i-1".into()]).await.unwrap();
    let seen = server.seen();
    assert_ne!(seen[0].header("x-bce-date"), seen[1].header("x-bce-date"));
}

#[tokio::test]
async fn a_release_that_was_once_in_doubt_cannot_end_as_certainly_undone() {
    let (denied, throttled) = (Reply(400, DENIED), Reply(429, ""));
    for (script, expected) in [
        (vec![denied], "refused"),
        (vec![throttled; 3], "not sent"),
        (vec![Close, denied], "doubtful"),
        (vec![Reply(500, ""), throttled, throttled], "doubtful"),
    ] {
        let (cloud, server) = scripted(&script).await;
        assert_eq!(outcome(cloud.release("g", &["cce://i-1".into()]).await), expected);
        assert_eq!(server.seen().len(), script.len());
    }
}

#[tokio::test]
async fn nothing_is_sent_for_no_machines_or_a_malformed_id() {
    let (cloud, server) = scripted(&[]).await;
    cloud.grow("g", 0).await.unwrap();
    cloud.release("g", &[]).await.unwrap();
    for id in ["", "cce://", "aws:///i-1"] {
        assert_eq!(outcome(cloud.release("g", &["cce://i-1".into(), id.into()]).await), "refused");
    }
    assert!(server.seen().is_empty());
}

#[test]
fn plain_http_is_warned_about_unless_it_stays_on_this_machine() {
    let warnings = |endpoint| provider(endpoint).warnings().join("\n");
    assert!(warnings("localhost:80").contains("pay-as-you-go disks and public IP"));
    assert!(!warnings("localhost:80").contains("plain HTTP"));
    assert!(!warnings("https://cce.example").contains("plain HTTP"));
    assert!(warnings("cce.example").contains("plain HTTP"));
}
