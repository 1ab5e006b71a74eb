//! Starting, stopping, TLS, and missing rights.

use bellows_testkit::eventually_eq;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::*;

pub async fn kubectl(site: &Site, arguments: &[&str]) -> String {
    let cache = tempfile::tempdir().unwrap();
    let mut kubectl = Command::new(site.kubectl());
    kubectl.env("KUBECONFIG", &site.admin().kubeconfig).env("KUBECACHEDIR", cache.path());
    let output = kubectl.args(arguments).output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn a_missing_right_is_named() {
    let mut site = Site::new().await;
    let rights = Rights::fleet_api().without("osgymsandboxwarmpools");
    site.user = site.cluster.user(&rights).await;
    let replica = site.replica(&[]).await;
    let ann = site.tenant(&replica, "ann").await;
    ann.get(&objects("ann", POOLS))
        .await
        .refuses(503, "cannot list resource \"osgymsandboxwarmpools\"");
}

#[tokio::test]
async fn a_missing_crd_is_not_taken_for_a_missing_object() {
    let cluster = Cluster::with(&[]).await.unwrap();
    let site = Site { user: cluster.user(&Rights::fleet_api()).await, cluster };
    let replica = site.replica(&[]).await;
    let ann = site.tenant(&replica, "ann").await;

    ann.get(&object("ann", POOLS, "p")).await.refuses(503, "bellows crds");
}

#[tokio::test]
async fn it_serves_https_under_a_prefix_and_names_a_wrong_file() {
    let site = Site::new().await;
    let file = |name: &str| site.folder().join("certs").join(name).display().to_string();
    let (certificate, key) = (file("apiserver.crt"), file("apiserver.key"));
    let (cert_flag, key_flag) =
        (format!("--api-tls-cert={certificate}"), format!("--api-tls-key={key}"));
    let url = "--api-url=https://example.test/fleet";
    let (plain, secure) =
        (site.replica(&[url]).await, site.replica(&[url, &cert_flag, &key_flag]).await);
    let ann = site.tenant(&plain, "ann").await;

    let made = ann.post("/fleet/api/user-keys", json!({"name": "ci"})).await.expect(201);
    assert_eq!(made["token_url"], "https://example.test/fleet/oauth/token");
    let server = format!("--server={}", secure.anybody.url);
    let token = format!("--token={}", ann.token.unwrap());
    let answer =
        kubectl(&site, &[&server, &token, "get", "--raw", "/fleet/api/namespaces/ann"]).await;
    assert!(
        secure.anybody.url.starts_with("https://") && answer.contains("\"Active\""),
        "{answer}"
    );

    let swapped = ["--api-address=127.0.0.1:0", &format!("--api-tls-cert={key}"), &key_flag];
    let error =
        Bellows::without_cloud(PROGRAM, &site.user, &swapped).await.err().unwrap().to_string();
    assert!(error.contains("apiserver.key: the file holds no certificate"), "{error}");
}

#[tokio::test]
async fn a_replica_that_does_not_lead_serves_and_finishes_its_requests_when_told_to_stop() {
    let site = Site::new().await;
    let spec = json!({"holderIdentity": "another", "leaseDurationSeconds": 3600});
    let metadata = json!({"name": "cluster-autoscaler", "namespace": "kube-system"});
    site.create(json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec})).await;
    let mut replica = site.replica(&["--leader-elect=true"]).await;
    let ann = site.tenant(&replica, "ann").await;

    // The interim answer shows that the request is under way.
    let mut stream =
        ann.open("POST", "/api/user-keys", "Expect: 100-continue\r\nContent-Length: 2\r\n").await;
    assert_eq!(stream.read_u8().await.unwrap(), b'H');
    replica.process.signal("TERM");
    let host = ann.url.trim_start_matches("http://");
    eventually_eq("new connections", false, async || TcpStream::connect(host).await.is_ok()).await;
    stream.write_all(b"{}").await.unwrap();

    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    assert!(reply.contains("missing field `name`"), "{reply}");
    assert!(replica.process.exit().await.success());
}
