//! The config, the keys, and finding the groups.

use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use super::*;

#[test]
fn the_endpoint_is_regional_and_https_unless_it_says_otherwise() {
    let url = |stated, region| settings::endpoint(stated, region).map(String::from);
    assert_eq!(url("", Some("gz")).unwrap(), "https://cce.gz.baidubce.com/");
    assert_eq!(url("cce.example:8443", Some("gz")).unwrap(), "https://cce.example:8443/");
    assert_eq!(url("http://cce.example", None).unwrap(), "http://cce.example/");
    assert!(url("", None).is_err() && url("", Some("other.example/")).is_err());
}

#[test]
fn a_bad_setting_or_flag_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let complaint = |config: &Value, named, discovery| {
        crate::connect(&flags(&folder, config, named, discovery)).err().unwrap().to_string()
    };
    let good = config("http://127.0.0.1");
    for (key, value) in [
        ("API", json!("hunter2")),
        ("ReleaseDisksAndIP", Value::Null),
        ("ReleaseDisksAndIP", json!("hunter2")),
        ("ClusterId", json!("../hunter2")),
        ("SessionToken", json!("hunter2\nagain")),
        ("CredentialsFile", json!("absent.json")),
    ] {
        let mut config = good.clone();
        config[key] = value;
        let message = complaint(&config, &["g"], &[]);
        assert!(message.contains(key) && !message.contains("hunter2"), "{message}");
    }
    assert!(complaint(&good, &[], &[]).contains("no group to scale"));
    assert!(complaint(&good, &["a/b"], &[]).contains("--nodes"));
    assert!(complaint(&good, &[], &["asg:tag=a"]).contains("baiducloud:namePrefix="));
}

#[tokio::test]
async fn rotated_keys_are_used_at_once_and_a_half_written_file_is_passed_over() {
    let rig = Rig::new(&[ACCEPTED, ACCEPTED, Step::Reply(403, r#"{"message": "second"}"#)]).await;
    let rotated =
        json!({"AccessKeyID": "new-id", "SecretAccessKey": "x", "SessionToken": "second"});
    let mut error = rig.cloud.list("g").await.unwrap_err();
    for text in [rotated.to_string(), "{\"Access".to_owned()] {
        std::fs::write(rig.folder.path().join("cloud.config"), text).unwrap();
        error = rig.cloud.list("g").await.unwrap_err();
    }
    let seen = rig.server.seen();
    let tokens: Vec<_> = seen.iter().filter_map(|it| it.header("x-bce-security-token")).collect();
    assert_eq!(tokens, ["first", "second", "second"]);
    assert!(seen[2].header("authorization").unwrap().contains("/new-id/"));
    assert!(!error.to_string().contains("second"), "{error}");
}

#[tokio::test]
async fn enabled_groups_are_discovered_with_their_bounds_and_named_ones_win() {
    let group = |id: &str, name: &str, enabled: bool, min: u32| {
        let scaling = json!({"enabled": enabled, "minReplicas": min, "maxReplicas": 5});
        json!({"spec": {
            "cceInstanceGroupID": id, "instanceGroupName": name, "clusterAutoscalerSpec": scaling,
        }})
    };
    let all = [
        group("named", "web-a", true, 1),
        group("found", "web-b", true, 2),
        group("off", "web-c", false, 0),
        group("other", "db", true, 0),
        group("inverted", "web-d", true, 6),
    ];
    let rig = Rig::with(&[page(5, &all)], &["named"], &["baiducloud:namePrefix=web-"]).await;
    let groups = rig.cloud.groups().await.unwrap();
    let bounds: Vec<_> = groups.iter().map(|it| (&*it.id, it.min, it.max)).collect();
    assert_eq!(bounds, [("named", 0, 99), ("found", 2, 5)]);
}

#[tokio::test]
async fn wrong_keys_and_an_unknown_group_are_refused_but_an_outage_is_not() {
    let wrong_keys = Step::Reply(403, r#"{"code": "SignatureDoesNotMatch"}"#);
    let unknown = Step::Reply(404, r#"{"code": "NoSuchObject", "message": "not found"}"#);
    for (script, cause) in
        [(vec![wrong_keys], "check SecretAccessKey"), (vec![page(0, &[]), unknown], "group g: not")]
    {
        let error = Rig::new(&script).await.cloud.groups().await.unwrap_err();
        assert!(matches!(&error, CloudError::Refused { message, .. } if message.contains(cause)));
    }
    assert_eq!(Rig::new(&[Step::Close]).await.cloud.groups().await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_certificate_that_cannot_be_trusted_is_refused_by_both_apis() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = made.signing_key.serialize_der().try_into().unwrap();
    let tls =
        rustls::ServerConfig::builder_with_provider(crate::baidu::client::cryptography().into());
    let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = tls.with_single_cert(vec![made.cert.der().clone()], key).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut config = config(&format!("https://{}", listener.local_addr().unwrap()));
    let acceptor = TlsAcceptor::from(Arc::new(tls));
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            drop(acceptor.accept(stream).await);
        }
    });
    let folder = tempfile::tempdir().unwrap();
    config["MasterId"] = "m".into();
    for api in ["v2", "legacy"] {
        config["API"] = api.into();
        let cloud = crate::connect(&flags(&folder, &config, &["g"], &[])).unwrap();
        let error = cloud.list("g").await.unwrap_err();
        assert!(matches!(&error, CloudError::Refused { code, .. } if code == "BadCertificate"));
    }
}
