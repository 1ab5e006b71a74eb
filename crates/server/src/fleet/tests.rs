//! Races and overload, against an API server in memory whose timing the test decides.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::Mutex;

use bellows_api::osgym::{POOLS, SANDBOX_LABEL};
use futures::future::join_all;
use futures::{FutureExt, poll};
use serde_json::Value;

use super::*;
use crate::keys::NewKey;
use crate::lock;
use crate::names::TENANT_LABEL;
use crate::route::Writable;

#[derive(Default)]
struct Api {
    lease: Value,
    namespace: Value,
    pool: Value,
    claims: Vec<Value>,
    /// Each as `METHOD last-segment`.
    calls: Vec<String>,
    times_out: &'static str,
    on_lease: Option<fn(&mut Api)>,
}

impl Api {
    fn answer(&mut self, call: &str, mut body: Value) -> (u16, Value) {
        self.calls.push(call.to_owned());
        let list = |items: &[Value]| (200, json!({"metadata": {}, "items": items}));
        match call {
            _ if call == self.times_out => (504, Value::Null),
            "GET bellows-tenant-ann" => (200, self.lease.clone()),
            "POST leases" | "PUT bellows-tenant-ann" => {
                self.on_lease.take().inspect(|change| change(self));
                body["metadata"]["resourceVersion"] = self.calls.len().to_string().into();
                self.lease = body.clone();
                (200, body)
            }
            "GET space" => (200, self.namespace.clone()),
            "GET namespaces" => list(std::slice::from_ref(&self.namespace)),
            "GET p" => (200, self.pool.clone()),
            "GET pod" => {
                (200, json!({"metadata": {"name": "pod", "labels": {SANDBOX_LABEL: "s"}}}))
            }
            "GET osgymsandboxclaims" => list(&self.claims),
            "POST osgymsandboxclaims" => {
                self.claims.push(body.clone());
                (201, body)
            }
            _ => list(&[]),
        }
    }

    fn count(&self, call: &str) -> usize {
        self.calls.iter().filter(|it| *it == call).count()
    }

    fn is_lease_held(&self) -> bool {
        !self.lease["spec"]["holderIdentity"].is_null()
    }
}

fn namespace(tenant: &str, uid: &str) -> Value {
    let labels = json!({TENANT_LABEL: tenant, "bellows.dev/namespace-uid": uid});
    json!({"metadata": {"name": "space", "uid": uid, "labels": labels}})
}

fn name(text: &str) -> Name {
    Name::new(text).unwrap()
}

struct Scene {
    api: Arc<Mutex<Api>>,
    fleet: Fleet,
    key: Key,
}

impl Scene {
    fn new(limits: Limits) -> Self {
        let pool = json!({
            "apiVersion": POOLS.api_version(),
            "kind": POOLS.kind,
            "metadata": {"name": "p", "uid": "first", "resourceVersion": "1"},
            "spec": {"replicas": 1, "sandboxTemplateRef": {"name": "t"}},
        });
        let api = Api { namespace: namespace("ann", "first"), pool, ..Api::default() };
        let api = Arc::new(Mutex::new(api));
        let served = api.clone();
        let service = tower::service_fn(move |request: http::Request<kube::client::Body>| {
            let api = served.clone();
            async move {
                let last = request.uri().path().rsplit('/').next().unwrap();
                let call = format!("{} {last}", request.method());
                let body = request.into_body().collect_bytes().await.unwrap();
                let body = serde_json::from_slice(&body).unwrap_or_default();
                let (status, body) = lock(&api).answer(&call, body);
                let body =
                    if call == "GET log" { vec![0; 8 << 20] } else { body.to_string().into() };
                let response = http::Response::builder().status(status);
                Ok::<_, Infallible>(response.body(Body::from(body)).unwrap())
            }
        });
        let options = Options { limits, ..Options::default() };
        let fleet = Fleet::new(options, kube::Client::new(service, "home"), name("home")).unwrap();
        let key = NewKey::for_tenant("ann", name("ann"), BTreeSet::new()).unwrap().key;
        Self { api, fleet, key }
    }

    async fn admit(&self, tenant: &str, lane: Lane) -> Arc<Fleet> {
        self.fleet.admit(&name(tenant), lane).await.unwrap()
    }

    async fn send(&self, action: Action, body: Value) -> Response {
        let request = http::Request::post("/").header(CONTENT_TYPE, "application/merge-patch+json");
        let (head, body) = request.body(Body::from(body.to_string())).unwrap().into_parts();
        let fleet = self.admit("ann", Lane::General).await;
        fleet.serve(&self.key, Route::In(name("space"), action), head, body).await.into_response()
    }

    async fn claim(&self, claim: &str, pool: &str) -> u16 {
        let spec = json!({"sandboxTemplateRef": {"name": "t"}, "warmpool": pool});
        let claim = json!({"metadata": {"name": claim}, "spec": spec});
        self.send(Action::Create(Writable::Claim), claim).await.status().as_u16()
    }

    /// The statuses of so many dedicated claims that come at once.
    async fn burst(&self, count: usize) -> Vec<u16> {
        join_all((0..count).map(async |it| self.claim(&format!("c{it}"), "none").await)).await
    }

    async fn write(&self, what: &str) -> u16 {
        let spec = json!({"replicas": 2, "sandboxTemplateRef": {"name": "t"}});
        let pool = json!({"metadata": {"name": "p"}, "spec": spec});
        let action = match what {
            "create" => Action::Create(Writable::Pool),
            "patch" => Action::Patch(Writable::Pool, name("p")),
            pool => return self.claim("c", pool).await,
        };
        self.send(action, pool).await.status().as_u16()
    }
}

#[tokio::test]
async fn a_write_that_waited_never_lands_in_a_later_namespace_of_the_same_name() {
    let to_another: fn(&mut Api) = |api| api.namespace = namespace("bob", "second");
    let to_the_same: fn(&mut Api) = |api| api.namespace = namespace("ann", "second");
    for (change, status) in [(to_another, 403), (to_the_same, 404)] {
        for what in ["create", "patch", "none", "default"] {
            let scene = Scene::new(Limits::default());
            lock(&scene.api).on_lease = Some(change);

            assert_eq!(scene.write(what).await, status, "{what}");

            let calls = &lock(&scene.api).calls;
            assert!(!calls.iter().any(|it| it.starts_with("POST osgym") || it == "PUT p"));
        }
    }
}

#[tokio::test]
async fn a_patch_that_waited_never_lands_on_a_later_object_of_the_same_name() {
    let scene = Scene::new(Limits::default());
    assert_eq!(scene.write("patch").await, 200);
    lock(&scene.api).on_lease = Some(|api| api.pool["metadata"]["uid"] = "second".into());

    assert_eq!(scene.write("patch").await, 404);
    assert_eq!(lock(&scene.api).count("PUT p"), 1);
}

#[tokio::test]
async fn a_timeout_leaves_the_lease_held_only_if_a_write_was_sent() {
    for (call, is_held) in [("GET namespaces", false), ("POST osgymsandboxclaims", true)] {
        for pool in ["none", "default"] {
            let scene = Scene::new(Limits::default());
            lock(&scene.api).times_out = call;

            assert_eq!(scene.claim("c", pool).await, 504);
            assert_eq!(lock(&scene.api).is_lease_held(), is_held, "{call}");
        }
    }
}

#[tokio::test]
async fn a_burst_of_dedicated_claims_shares_lease_and_lists_and_stops_at_the_limit() {
    let by_sandboxes = Limits { sandboxes: 70, ..Limits::default() };
    for limits in [by_sandboxes, Limits { claims: 70, ..Limits::default() }] {
        let scene = Scene::new(limits);

        let statuses = scene.burst(100).await;

        assert_eq!(statuses.iter().filter(|status| **status == 201).count(), 70);
        let api = lock(&scene.api);
        assert_eq!(api.claims.len(), 70);
        assert!(api.count("GET bellows-tenant-ann") < 20 && api.count("GET osgymsandboxes") < 20);
        assert!(!api.is_lease_held());
    }
}

#[tokio::test]
async fn a_pooled_claim_goes_ahead_of_the_queue() {
    let scene = Scene::new(Limits::default());

    let (_, status) = tokio::join!(scene.burst(100), scene.claim("pooled", "default"));

    assert_eq!(status, 201);
    let claims = &lock(&scene.api).claims;
    let place = claims.iter().position(|it| it["metadata"]["name"] == "pooled").unwrap();
    assert!(place < 50, "{place}");
}

#[tokio::test]
async fn a_tenant_that_takes_every_slot_it_can_leaves_some_for_others() {
    let (scene, mut taken) = (Scene::new(Limits::default()), Vec::new());
    for lane in [Lane::General, Lane::ClaimReads, Lane::Proxy, Lane::SignedUrls] {
        let ann = scene.admit("ann", lane).await;
        let take = || tokio::task::unconstrained(ann.cluster.with_slot()).now_or_never();
        taken.extend(std::iter::from_fn(take).map(Result::unwrap));
    }

    assert_eq!(taken.len(), 48);
    scene.admit("bob", Lane::General).await.cluster.get("/version").await.unwrap();
}

#[tokio::test]
async fn a_request_that_waits_for_a_slot_has_not_entered_its_namespace_yet() {
    let scene = Scene::new(Limits::default());
    let ann = scene.admit("ann", Lane::General).await;
    let mut taken = join_all((0..16).map(|_| ann.cluster.with_slot())).await;
    let mut delete =
        scene.send(Action::Delete(Writable::Pool, name("p")), Value::Null).boxed_local();
    assert!(poll!(&mut delete).is_pending());
    let next_in_line = async {
        let _slot = ann.cluster.with_slot().await;
        lock(&scene.api).calls.clone()
    };

    taken.pop();
    let (_, calls) = tokio::join!(delete, next_in_line);

    assert_eq!(calls, ["GET space", "DELETE p"]);
}

#[tokio::test]
async fn replies_count_against_their_tenant_until_they_are_dropped() {
    let scene = Scene::new(Limits::default());
    let log = || scene.send(Action::Log(name("pod")), Value::Null);
    let mut unread = join_all((0..16).map(|_| log())).await;
    assert!(unread.iter().all(|response| response.status() == 200));

    assert_eq!(log().await.status(), 429);
    assert_eq!(scene.write("create").await, 200);
    scene.admit("bob", Lane::General).await.cluster.get("/log").await.unwrap();
    unread.pop();
    assert_eq!(log().await.status(), 200);
}
