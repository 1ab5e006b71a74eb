//! What is one tenant's is out of every other's reach.

use bellows_testkit::{namespace, pod};

use super::*;

/// Every kind of call that names a namespace.
async fn statuses_in(caller: &Caller, namespace: &str) -> Vec<u16> {
    let the_pool = object(namespace, POOLS, "p");
    let pods = format!("/api/k8s/api/v1/namespaces/{namespace}/pods");
    let urls = format!("/api/signed-service-urls/{namespace}");
    let answers = [
        caller.get(&objects(namespace, POOLS)).await,
        caller.get(&the_pool).await,
        caller.create(namespace, claim("c", "t")).await,
        caller.patch(&the_pool, json!({"spec": {"replicas": 0}})).await,
        caller.delete(&the_pool).await,
        caller.get(&pods).await,
        caller.get(&format!("{pods}/p/log")).await,
        caller.get(&format!("/api/svc/{namespace}/p-server/")).await,
        caller.get(&urls).await,
        caller.post(&urls, json!({})).await,
        caller.delete(&format!("{urls}/a")).await,
    ];
    let mut statuses: Vec<u16> = answers.iter().map(|it| it.status).collect();
    statuses.dedup();
    statuses
}

#[tokio::test]
async fn no_spelling_reaches_another_tenants_namespace_or_the_clusters_own() {
    let site = Site::new().await;
    let replica = site.replica(&["--tenant-reserved-namespace=ops-*"]).await;
    let (ann, bob) = (site.tenant(&replica, "ann").await, site.tenant(&replica, "bob").await);
    site.create(namespace("monitoring")).await;
    let before = ann.create("ann", pool("p", 1)).await.expect(201);

    for foreign in ["ann", "monitoring", "default", "kube-system"] {
        assert_eq!(statuses_in(&bob, foreign).await, [403], "{foreign}");
        assert_eq!(statuses_in(&replica.anybody, foreign).await, [401], "{foreign}");
        let path = format!("/api/namespaces/{foreign}");
        bob.get(&path).await.refuses(403, "does not belong to this tenant");
        bob.delete(&path).await.refuses(403, "does not belong to this tenant");
        bob.create_namespace(foreign).await.refuses(409, "already exists");
        bob.post("/api/user-keys", json!({"name": "k", "scope": [foreign]})).await.expect(403);
    }
    for (spelling, status) in [
        ("bob/../ann", 403),
        ("bob/%2e%2e/ann", 403),
        ("bob/osgymsandboxwarmpools/../../ann", 403),
        ("/ann", 403),
        ("bob%2f..%2fann", 400),
        ("bob%252f..%252fann", 400),
        ("bob\\..\\ann", 400),
        ("%61nn", 400),
        ("ANN", 400),
        ("ann.", 400),
        ("bob;ann", 400),
        ("..", 400),
        ("", 400),
    ] {
        assert_eq!(bob.get(&objects(spelling, POOLS)).await.status, status, "{spelling}");
    }
    bob.get(&object("bob", POOLS, "..%2f..%2fann%2fosgymsandboxwarmpools")).await.expect(400);
    bob.get(&format!("{}{}", bob.url, objects("ann", POOLS))).await.expect(403);
    bob.get("/api/svc/bob/../ann/p-server/").await.expect(400);
    bob.get("/api/svc/bob/p-server.ann/").await.expect(400);
    let selected = format!("{}?fieldSelector=metadata.namespace%3Dann", objects("bob", POOLS));
    assert_eq!(bob.get(&selected).await.expect(200)["items"], json!([]));
    let smuggled = pool("q", 1).namespace("ann").into();
    bob.post(&objects("bob", POOLS), smuggled).await.refuses(400, "metadata.namespace");
    for name in ["kube-next", "cert-manager", "istio-system", "ops-eu", "bellows-credentials"] {
        bob.create_namespace(name).await.refuses(403, "reserved");
    }

    assert_eq!(bob.namespaces().await, ["bob"]);
    assert_eq!(site.list(Kind::POOL).await, [before]);
}

#[tokio::test]
async fn a_name_that_passes_to_another_tenant_takes_no_rights_along() {
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    let (ann, bob) = (site.tenant(&replica, "ann").await, site.tenant(&replica, "bob").await);
    let labels = ann.get("/api/namespaces/ann").await.expect(200)["labels"].clone();

    ann.delete("/api/namespaces/ann").await.expect(204);
    assert_eq!(statuses_in(&ann, "ann").await, [404]);
    assert_eq!(ann.get("/api/namespaces/ann").await.expect(200)["status"], "Terminating");
    ann.delete("/api/namespaces/ann").await.expect(204);
    bob.create_namespace("ann").await.refuses(409, "still being deleted");
    site.finish_deleting("ann").await;
    assert_eq!(statuses_in(&ann, "ann").await, [404]);
    ann.delete("/api/namespaces/ann").await.refuses(404, "does not exist");

    bob.create_namespace("ann").await.expect(201);
    assert_eq!(statuses_in(&ann, "ann").await, [403]);

    bob.delete("/api/namespaces/ann").await.expect(204);
    site.finish_deleting("ann").await;
    let mut copy = namespace("ann");
    copy["metadata"]["labels"] = labels;
    site.create(copy).await;
    assert_eq!(statuses_in(&ann, "ann").await, [403]);
    assert!(ann.namespaces().await.is_empty());
}

#[tokio::test]
async fn a_scope_holds_for_the_very_namespaces_that_it_named() {
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    let ann = site.tenant(&replica, "ann").await;
    ann.create_namespace("other").await.expect(201);
    let key = ann.post("/api/user-keys", json!({"name": "ci", "scope": ["ann"]})).await.expect(201);
    let scoped = ann.log_in(&key).await;

    scoped.create("ann", pool("p", 1)).await.expect(201);
    assert_eq!(scoped.namespaces().await, ["ann"]);
    assert_eq!(statuses_in(&scoped, "other").await, [403]);
    scoped.delete("/api/namespaces/other").await.refuses(403, "outside this key's scope");
    scoped.create_namespace("ann").await.expect(409);
    scoped.create_namespace("new").await.refuses(403, "cannot create namespaces");
    scoped.get("/api/user-keys").await.refuses(403, "cannot manage keys");
    scoped
        .post("/api/user-keys", json!({"name": "wider"}))
        .await
        .refuses(403, "cannot manage keys");
    ann.post("/api/user-keys", json!({"name": "k", "scopes": ["ann"]}))
        .await
        .refuses(400, "scopes");

    ann.delete("/api/namespaces/ann").await.expect(204);
    let (again, ()) = tokio::join!(ann.create_namespace("ann"), site.finish_deleting("ann"));
    again.expect(201);
    assert_eq!(statuses_in(&scoped, "ann").await, [403]);
}

#[tokio::test]
async fn an_interrupted_create_is_finished_by_its_first_use_and_a_copy_of_it_is_nobodys() {
    const TIE: &str = "bellows.dev/namespace-uid";
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    let ann = site.tenant(&replica, "ann").await;
    let metadata = site.get(Kind::NAMESPACE, "ann").await["metadata"].take();
    let made: jiff::Timestamp = text(&metadata["creationTimestamp"]).parse().unwrap();
    let set_tie = async |value: Value| {
        site.patch(Kind::NAMESPACE, "ann", json!({"metadata": {"labels": {TIE: value}}})).await;
    };

    for of_a_copy in [Value::Null, format!("pending-{}", made.as_second() - 600).into()] {
        set_tie(of_a_copy).await;
        assert_eq!(statuses_in(&ann, "ann").await, [403]);
        assert!(ann.namespaces().await.is_empty());
    }
    set_tie(format!("pending-{}", made.as_second()).into()).await;
    assert_eq!(ann.namespaces().await, ["ann"]);
    ann.create("ann", pool("p", 1)).await.expect(201);
    assert_eq!(site.get(Kind::NAMESPACE, "ann").await["metadata"]["labels"][TIE], metadata["uid"]);
}

#[tokio::test]
async fn what_others_install_in_a_tenants_namespace_is_neither_shown_nor_deleted() {
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    let ann = site.tenant(&replica, "ann").await;
    site.create(pod("box").namespace("ann").label("bellows.dev/sandbox", "box")).await;
    site.create(pod("addon").namespace("ann").label("app", "addon")).await;
    let (metadata, ports) = (json!({"name": "addon", "namespace": "ann"}), json!([{"port": 80}]));
    site.create(
        json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": ports}}),
    )
    .await;
    let read = async |path: &str| ann.get(&format!("/api/k8s/api/v1/namespaces/ann/{path}")).await;

    for (path, expected) in [
        ("pods", &["box"][..]),
        ("pods?labelSelector=", &["box"]),
        ("pods?labelSelector=app&labelSelector=app%3Daddon", &[]),
        ("pods?labelSelector=!bellows.dev/sandbox", &[]),
        ("services", &[]),
    ] {
        let list = read(path).await.expect(200);
        let items = list["items"].as_array().unwrap();
        let names: Vec<&str> = items.iter().map(|it| text(&it["metadata"]["name"])).collect();
        assert_eq!(names, expected, "{path}");
    }
    read("pods/box").await.expect(200);
    for path in ["pods/addon", "pods/addon/log", "services/addon"] {
        read(path).await.refuses(404, "no sandbox has");
    }
    ann.delete("/api/namespaces/ann").await.refuses(409, "pods that are not sandboxes");
    site.delete(Kind::POD, "ann/addon").await;
    ann.delete("/api/namespaces/ann").await.expect(204);
}
