//! Limits, also against requests that race through two replicas.

use futures::future::join_all;

use super::*;

/// How many of `count` racing requests get `success`. All others must get a 403 with these words.
async fn race(
    callers: &[Caller; 2],
    (count, success, words): (usize, u16, &str),
    send: impl AsyncFn(&Caller, String) -> Answer,
) -> usize {
    let one = async |number: usize| loop {
        // On a slow machine, the wait for a turn can run out.
        let answer = send(&callers[number % 2], format!("n{number}")).await;
        if answer.status != 429 {
            return answer;
        }
    };
    let answers = join_all((0..count).map(one)).await;
    let (won, lost): (Vec<_>, Vec<_>) = answers.into_iter().partition(|it| it.status == success);
    lost.into_iter().for_each(|answer| answer.refuses(403, words));
    won.len()
}

#[tokio::test]
async fn requests_that_race_through_two_replicas_stop_exactly_at_each_limit() {
    let site = Site::new().await;
    let flags = [
        "--tenant-max-sandboxes=10",
        "--tenant-max-namespaces=3",
        "--tenant-max-keys=2",
        "--tenant-max-objects=8",
        "--tenant-max-claims=9",
    ];
    let (one, two) = (site.replica(&flags).await, site.replica(&flags).await);
    let ann = site.tenant(&one, "ann").await;
    let both = [ann.clone(), ann.through(&two)];

    let spaces =
        race(&both, (6, 201, "3 namespaces"), async |it, name| it.create_namespace(&name).await);
    assert_eq!(spaces.await, 2);
    let key = async |it: &Caller, name| it.post("/api/user-keys", json!({"name": name})).await;
    assert_eq!(race(&both, (6, 201, "2 user keys"), key).await, 2);
    let empty_pool = async |it: &Caller, name: String| it.create("ann", pool(&name, 0)).await;
    assert_eq!(race(&both, (8, 201, ""), empty_pool).await, 8);
    ann.create("ann", template("t")).await.refuses(403, "8 pools and templates");
    let grow = async |it: &Caller, name: String| {
        it.patch(&object("ann", POOLS, &name), json!({"spec": {"replicas": 3}})).await
    };
    assert_eq!(race(&both, (8, 200, "12 sandboxes, over its limit of 10"), grow).await, 3);
    let alone = async |it: &Caller, name: String| {
        it.create("ann", claim(&format!("own-{name}"), "t").spec("warmpool", "none")).await
    };
    assert_eq!(race(&both, (4, 201, "--tenant-max-sandboxes"), alone).await, 1);
    let pooled = async |it: &Caller, name: String| it.create("ann", claim(&name, "t")).await;
    assert_eq!(race(&both, (14, 201, "9 claims"), pooled).await, 8);

    let claims = site.list(Kind::CLAIM).await;
    let name = text(&claims[0]["metadata"]["name"]);
    ann.create("ann", claim(name, "t")).await.expect(409);
    ann.patch(&object("ann", CLAIMS, name), json!({"spec": {"warmpool": "none"}}))
        .await
        .expect(403);
    site.tenant(&two, "bob").await.create("bob", pool("p", 10)).await.expect(201);
}

#[tokio::test]
async fn a_burst_of_dedicated_claims_through_two_replicas_fills_the_limit_exactly() {
    let site = Site::new().await;
    let flags = ["--tenant-max-sandboxes=250"];
    let (one, two) = (site.replica(&flags).await, site.replica(&flags).await);
    let ann = site.tenant(&one, "ann").await;
    let alone = async |it: &Caller, name: String| {
        it.create("ann", claim(&name, "t").spec("warmpool", "none")).await
    };

    let both = [ann.clone(), ann.through(&two)];
    assert_eq!(race(&both, (300, 201, "251 sandboxes"), alone).await, 250);
}

#[tokio::test]
async fn reserved_claims_spare_the_turn_and_never_pass_the_limit() {
    let site = Site::new().await;
    let flags = ["--tenant-max-claims=100"];
    let (one, two) = (site.replica(&flags).await, site.replica(&flags).await);
    let ann = site.tenant(&one, "ann").await;
    ann.create("ann", claim("first", "t")).await.expect(201);
    let lease = site
        .list(Kind::LEASE)
        .await
        .into_iter()
        .find(|it| text(&it["metadata"]["name"]).contains("tenant-ann"))
        .unwrap();
    ann.create("ann", claim("second", "t")).await.expect(201);
    assert!(site.list(Kind::LEASE).await.contains(&lease));

    let pooled = async |it: &Caller, name: String| it.create("ann", claim(&name, "t")).await;
    race(&[ann.clone(), ann.through(&two)], (120, 201, "100 claims"), pooled).await;

    // The other replica's reservation counts in full, whether it is used or not.
    let made = site.list(Kind::CLAIM).await.len();
    assert!((100 - 100 / 16..=100).contains(&made), "{made}");
}

#[tokio::test]
async fn sandboxes_that_outlive_their_pool_count_and_lowering_is_always_allowed() {
    let site = Site::new().await;
    let replica = site.replica(&["--tenant-max-cores=8"]).await;
    let ann = site.tenant(&replica, "ann").await;
    ann.create("ann", pool("p", 1).bounds(0, 4)).await.expect(201);
    ann.create("ann", template("p").cores(3)).await.refuses(403, "12 cores, over its limit of 8");
    ann.create("ann", template("p").cores(2)).await.expect(201);
    let mut sandbox = Value::from(template("p-a").cores(20).namespace("ann"));
    sandbox["kind"] = Kind::SANDBOX.name.into();
    sandbox["metadata"]["labels"] = json!({"osgym.cua.ai/pool": "p"});
    site.create(sandbox).await;

    let path = object("ann", POOLS, "p");
    ann.patch(&path, json!({"spec": {"autoscaling": {"maxPoolSize": 2}}})).await.expect(200);
    ann.delete(&path).await.expect(200);
    let next = pool("q", 1).template("p");
    ann.create("ann", next.clone()).await.refuses(403, "22 cores");
    site.delete(Kind::SANDBOX, "ann/p-a").await;
    ann.create("ann", next).await.expect(201);
}

#[tokio::test]
async fn a_tenants_rate_is_used_up_by_that_tenant_alone() {
    let site = Site::new().await;
    let replica = site.replica(&["--tenant-max-rate=1"]).await;
    let (ann, bob) = (site.tenant(&replica, "ann").await, site.tenant(&replica, "bob").await);
    let forged =
        Caller { token: ann.token.as_ref().map(|it| it.replacen('.', ".9", 1)), ..ann.clone() };

    for _ in 0..30 {
        forged.get("/api/namespaces").await.refuses(401, "invalid");
    }
    ann.get("/api/namespaces").await.expect(200);
    let burst = join_all((0..60).map(|_| ann.get("/api/namespaces"))).await;

    let refused = burst.into_iter().find(|answer| answer.status != 200).unwrap();
    assert!(refused.head.contains("retry-after: 1"));
    refused.refuses(429, "1 requests a second");
    bob.get("/api/namespaces").await.expect(200);

    for (path, burst, words) in [
        (object("ann", CLAIMS, "c"), 30, "15 reads of claims a second"),
        ("/api/svc/ann/s-server/status".to_owned(), 10, "5 requests to sandboxes a second"),
    ] {
        let within = join_all((0..burst).map(|_| ann.get(&path))).await;
        assert!(within.iter().all(|answer| answer.status != 429), "{path}");
        let flood = join_all((0..10 * burst).map(|_| ann.get(&path))).await;
        let refused = flood.into_iter().find(|answer| answer.status == 429).unwrap();
        assert!(refused.head.contains("retry-after: 1"));
        refused.refuses(429, words);
    }
}

#[tokio::test]
async fn the_turn_of_a_replica_that_died_passes_on() {
    let site = Site::new().await;
    let replica = site.replica(&[]).await;
    let ann = site.tenant(&replica, "ann").await;
    let tenant = site.keys_json("list").await["keys"][0]["tenant"].clone();
    let lease = format!("kube-system/bellows-tenant-{}", text(&tenant));
    site.patch(Kind::LEASE, &lease, json!({"spec": {"holderIdentity": "dead"}})).await;

    ann.get(&objects("ann", POOLS)).await.expect(200);
    eventually("a pool is made", async || ann.create("ann", pool("p", 1)).await.status == 201)
        .await;

    assert_eq!(site.get(Kind::LEASE, &lease).await["spec"]["holderIdentity"], Value::Null);
}
