//! Templates, pools and claims: what clients send, and what is refused.

use super::*;

#[tokio::test]
async fn a_pool_is_created_reconciled_and_deleted_as_cuas_clients_do_it() {
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    let ann = replica.anybody.log_in(&site.keys_json("create ann").await).await;
    let path = object("demo", POOLS, "demo");
    ann.get(&path).await.expect(404);

    let made = ann.create_namespace("demo").await.expect(201);
    assert_eq!([&made["name"], &made["status"]], ["demo", "Active"]);
    assert!(made["createdAt"].is_string() && made["labels"].is_object(), "{made}");
    let mut sent = Value::from(pool("demo", 1).namespace("demo"));
    (sent["metadata"]["labels"], sent["status"]) = (Value::Null, Value::Null);
    ann.create("demo", sent.clone()).await.expect(201);
    assert_eq!(ann.create("demo", sent.clone()).await.expect(409)["reason"], "AlreadyExists");
    ann.create("demo", template("demo").set("imagePullSecret", "ecr-credentials"))
        .await
        .expect(201);

    let labels = json!({"metadata": {"labels": {"bellows.dev/note": "kept", "own": "erased"}}});
    site.patch(Kind::POOL, "demo/demo", labels).await;
    sent["spec"] =
        json!({"replicas": 2, "sandboxTemplateRef": {"name": "demo"}, "autoscaling": null});
    sent["status"] = json!({"readyReplicas": 9});
    let patched = ann.patch(&path, sent).await.expect(200);
    assert_eq!(patched["metadata"]["labels"], json!({"bellows.dev/note": "kept"}));
    assert_eq!([&patched["spec"]["replicas"], &patched["status"]], [&json!(2), &Value::Null]);
    assert_eq!(ann.get(&objects("demo", POOLS)).await.expect(200)["items"], json!([patched]));

    ann.create("demo", claim("c", "demo")).await.expect(201);
    let end = "2030-01-01T00:00:00.123456Z";
    let renewal = json!({"spec": {"lifecycle": {"shutdownTime": end}}});
    let renewed = ann.patch(&object("demo", CLAIMS, "c"), renewal).await.expect(200);
    assert_eq!(renewed["spec"]["lifecycle"]["shutdownTime"], end);
    ann.get("/api/k8s/apis/osgym.cua.ai/v1alpha1").await.expect(200);

    ann.delete(&object("demo", CLAIMS, "c")).await.expect(200);
    ann.delete(&path).await.expect(200);
    ann.delete("/api/namespaces/demo").await.expect(204);
    ann.delete(&object("demo", TEMPLATES, "demo")).await.expect(404);
}

#[tokio::test]
async fn each_refusal_has_its_code_and_changes_nothing() {
    let site = Site::new().await;
    let replica = site.replica(&["--tenant-registry=example.test"]).await;
    let ann = site.tenant(&replica, "ann").await;
    let before = ann.create("ann", template("t")).await.expect(201);
    ann.create("ann", pool("t", 1)).await.expect(201);
    let path = object("ann", TEMPLATES, "t");
    let machine = |fields: Value| json!({"spec": {"vmTemplate": fields}});

    for (patch, status, words) in [
        (machine(json!({"runtimeClassName": "runc"})), 403, "--allow any-runtime"),
        (machine(json!({"tolerations": [{"operator": "Exists"}]})), 403, "--allow placement"),
        (machine(json!({"RuntimeClassName": "runc"})), 422, "spec.vmTemplate.RuntimeClassName"),
        (machine(json!({"containerDiskImage": "python"})), 403, "--allow any-registry"),
        (machine(json!({"memory": format!("9000.{}Gi", "0".repeat(40))})), 403, "max-memory"),
        (machine(json!({"memory": "lots"})), 422, "not a quantity"),
        (json!({"metadata": {"finalizers": ["a.b/c"]}}), 403, "metadata.finalizers"),
        (json!({"metadata": {"labels": {"osgym.cua.ai/pool": "p"}}}), 403, "reserved"),
        (json!({"metadata": {"resourceVersion": "1"}}), 409, "has changed"),
        (json!([{"op": "remove", "path": "/spec"}]), 400, "not valid"),
        (machine(json!({"command": ["x".repeat(4 << 20)]})), 413, "262144 bytes"),
    ] {
        ann.patch(&path, patch).await.refuses(status, words);
    }
    let merge = "Content-Type: application/merge-patch+json\r\n";
    let twice = r#"{"spec": {"vmTemplate": {"runtime": "gvisor", "runtime": "macos"}}}"#;
    ann.raw("PATCH", &path, merge, twice).await.refuses(403, "--allow macos");
    for format in ["json-patch+json", "apply-patch+yaml", "strategic-merge-patch+json", "json"] {
        let header = format!("Content-Type: application/{format}\r\n");
        ann.raw("PATCH", &path, &header, "{}").await.refuses(415, "merge-patch+json");
    }
    ann.delete(&format!("{path}?dryRun=All")).await.refuses(400, "dryRun");
    ann.get(&format!("{}?watch=true", objects("ann", CLAIMS))).await.refuses(400, "watch");
    for (method, path) in [
        ("PUT", path),
        ("DELETE", objects("ann", TEMPLATES)),
        ("GET", objects("ann", "osgymsandboxes")),
        ("PATCH", object("ann", CLAIMS, "c/status")),
        ("PATCH", object("ann", POOLS, "p/scale")),
        ("GET", "/api/k8s/apis/osgym.cua.ai/v1alpha1/osgymsandboxclaims".into()),
        ("GET", "/api/k8s/api/v1/namespaces/ann/secrets".into()),
        ("GET", "/api/k8s/api/v1/namespaces/ann/pods/p/exec".into()),
    ] {
        let body = ann.raw(method, &path, merge, "").await.expect(403);
        assert_eq!(body, json!({"error": "k8s request is not allowed"}), "{path}");
    }
    assert_eq!(site.list(Kind::TEMPLATE).await, [before]);
}

#[tokio::test]
async fn a_privilege_comes_with_a_key_and_what_it_made_can_still_be_resized() {
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    let ann = site.tenant(&replica, "ann").await;
    let tenant = site.keys_json("list").await["keys"][0]["tenant"].clone();
    let with = async |flags| {
        ann.log_in(
            &site.keys_json(&format!("create more --tenant {} {flags}", text(&tenant))).await,
        )
        .await
    };
    let (trusted, admin) = (with("--allow any-runtime").await, with("--admin").await);
    let (plain, mac) = (template("t").pod("plain", true), template("mac").set("runtime", "macos"));

    ann.create("ann", plain.clone())
        .await
        .refuses(403, "pod.plain needs the privilege any-runtime");
    trusted.create("ann", plain).await.expect(201);
    trusted.create("ann", mac.clone()).await.refuses(403, "privilege macos");
    admin.create("ann", mac).await.expect(201);
    admin.get("/api/namespaces/kube-system").await.expect(403);

    let path = object("ann", TEMPLATES, "t");
    ann.patch(&path, json!({"spec": {"vmTemplate": {"cpuCores": 2}}})).await.expect(200);
    let other_code = json!({"spec": {"vmTemplate": {"containerDiskImage": "other"}}});
    ann.patch(&path, other_code).await.refuses(403, "containerDiskImage cannot change");
}
