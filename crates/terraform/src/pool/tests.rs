//! What a real server cannot be made to do at will: lose replies, and fail between two calls.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use http::{Method, StatusCode, Uri};

use super::*;
use crate::plan;
use crate::settings::{Credentials, Settings};
use crate::testing::{config, path};

const NAMESPACE: &str = "/api/namespaces/demo";
const POOL_PATH: &str = "/demo/osgymsandboxwarmpools/demo";
const TEMPLATE: &str = "/demo/osgymsandboxtemplates/demo-template";

/// A Fleet API in memory.
#[derive(Default)]
struct Fleet {
    objects: BTreeMap<String, Json>,
    /// Each hits one call that has its method and a path that ends so. A 504 makes the change.
    faults: Vec<(Method, &'static str, u16)>,
    patches: Vec<Json>,
    tokens: u32,
}

type Shared = Arc<Mutex<Fleet>>;

impl Fleet {
    fn serve(&mut self, method: &Method, path: &str, body: Json) -> Result<Json, StatusCode> {
        if path == "/token" {
            self.tokens += 1;
            return Ok(json!({"access_token": "t0ken", "expires_in": 900}));
        }
        if path == "/api/namespaces" && method == Method::GET {
            return Ok(json!([]));
        }
        if method == Method::POST {
            let name = body["name"].as_str().or(body["metadata"]["name"].as_str()).unwrap();
            let path = format!("{path}/{name}");
            if self.objects.contains_key(&path) {
                return Err(StatusCode::CONFLICT);
            }
            return Ok(self.objects.entry(path).or_insert(body).clone());
        }
        if method == Method::DELETE {
            return self.objects.remove(path).ok_or(StatusCode::NOT_FOUND);
        }
        let object = self.objects.get_mut(path).ok_or(StatusCode::NOT_FOUND)?;
        if method == Method::PATCH {
            json_patch::merge(object, &body);
            self.patches.push(body);
        }
        Ok(object.clone())
    }
}

async fn answer(
    State(fleet): State<Shared>,
    method: Method,
    uri: Uri,
    body: String,
) -> (StatusCode, String) {
    let mut fleet = fleet.lock().unwrap();
    let path = uri.path().trim_start_matches("/api/k8s/apis/osgym.cua.ai/v1alpha1/namespaces");
    let body = serde_json::from_str(&body).unwrap_or_default();
    let hit = fleet.faults.iter().position(|it| it.0 == method && path.ends_with(it.1));
    let reply = match hit.map(|index| fleet.faults.remove(index).2) {
        None => fleet.serve(&method, path, body),
        Some(504) => fleet.serve(&method, path, body).and(Err(StatusCode::GATEWAY_TIMEOUT)),
        Some(status) => Err(StatusCode::from_u16(status).unwrap()),
    };
    match reply {
        Ok(object) => (StatusCode::OK, object.to_string()),
        Err(status) => (status, json!({"error": "no, t0ken and s3cret"}).to_string()),
    }
}

async fn connect(fleet: &Shared) -> Result<Client, Diagnostic> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let router = axum::Router::new().fallback(answer).with_state(fleet.clone());
    tokio::spawn(async { axum::serve(listener, router).await });
    let token_url = format!("{url}/token").parse().unwrap();
    let credentials = Credentials::Key { id: "id".into(), secret: "s3cret".into(), token_url };
    Client::connect(Settings { endpoint: url.parse().unwrap(), credentials }).await
}

struct Site {
    fleet: Shared,
    client: Client,
}

impl Site {
    async fn with(faults: &[(Method, &'static str, u16)]) -> Self {
        let fleet = Shared::default();
        let client = connect(&fleet).await.unwrap();
        fleet.lock().unwrap().faults = faults.to_vec();
        Self { fleet, client }
    }

    fn fleet(&self) -> std::sync::MutexGuard<'_, Fleet> {
        self.fleet.lock().unwrap()
    }

    fn paths(&self) -> Vec<String> {
        self.fleet().objects.keys().cloned().collect()
    }

    async fn create(&self, given: Json) -> Outcome {
        let planned = plan::pool(&Value::Null, &config(given)).unwrap();
        let created = create(&self.client, &planned).await;
        created.unwrap_or_else(|error| Outcome::new(Value::Null, [error]))
    }

    /// Refreshes, plans and updates, and checks that the next refresh finds the same.
    async fn apply(&self, state: &Value, given: Json) -> Value {
        let prior = read(&self.client, state).await.unwrap().state;
        let planned = plan::pool(&prior, &config(given)).unwrap();
        let state = update(&self.client, &prior, &planned).await.unwrap();
        assert_eq!(read(&self.client, &state).await.unwrap().state, state);
        state
    }
}

#[tokio::test]
async fn an_update_sends_only_what_changed_and_never_an_autoscaled_size() {
    let site = Site::with(&[]).await;
    let probe = r#"{ "tcpSocket": {"port": 80} }"#;
    let first = json!({"replicas": 3, "firmware": "efi", "readiness_probe_json": probe});
    let state = site.create(first).await.state;
    assert_eq!(read(&site.client, &state).await.unwrap().state, state);

    let state = site.apply(&state, json!({"autoscaling": {"spares": 2}})).await;
    let state = site.apply(&state, json!({"autoscaling": {"warm_hit_percent": 99.9}})).await;
    site.apply(&state, json!({"replicas": 3})).await;

    let scaling = json!({"minPoolSize": 0, "initialPoolSize": 0, "maxPoolSize": 50, "spares": 2});
    let expected = [
        json!({"spec": {"autoscaling": scaling}}),
        json!({"spec": {"vmTemplate": {"firmware": "bios", "probes": null}}}),
        json!({"spec": {"autoscaling": {"spares": null, "warmHitPercent": 99.9}}}),
        json!({"spec": {"autoscaling": null, "replicas": 3}}),
    ];
    assert_eq!(site.fleet().patches, expected);
}

#[tokio::test]
async fn a_deleted_template_or_pool_comes_back_and_a_destroy_leaves_nothing() {
    let site = Site::with(&[]).await;
    let state = site.create(json!({"replicas": 1})).await.state;
    let whole = site.fleet().objects.clone();

    site.fleet().objects.remove(TEMPLATE);
    assert_eq!(site.apply(&state, json!({"replicas": 1})).await, state);
    assert_eq!(site.fleet().objects, whole);

    site.fleet().objects.remove(POOL_PATH);
    assert_eq!(read(&site.client, &state).await.unwrap().state, Value::Null);
    let state = site.create(json!({"replicas": 1, "cpu_cores": 8})).await.state;
    assert_eq!(site.fleet().objects[TEMPLATE]["spec"]["vmTemplate"]["cpuCores"], 8);

    delete(&site.client, &state).await.unwrap();
    assert_eq!(site.paths(), [""; 0]);
}

#[tokio::test]
async fn a_create_survives_lost_replies_a_429_and_an_ended_token() {
    let site = Site::with(&[
        (Method::POST, "namespaces", 504),
        (Method::POST, "pools", 429),
        (Method::POST, "pools", 504),
        (Method::POST, "templates", 401),
        (Method::POST, "templates", 504),
    ])
    .await;
    assert_eq!(site.create(json!({"replicas": 1})).await.diagnostics, []);
    assert_eq!(site.paths(), [NAMESPACE, TEMPLATE, POOL_PATH]);
    assert_eq!(site.fleet().tokens, 2);
}

#[tokio::test]
async fn a_failed_create_leaves_nothing_and_shows_no_secret() {
    for (kind, status) in [("pools", 403), ("pools", 503), ("templates", 422), ("templates", 401)] {
        let fault = (Method::POST, kind, status);
        let site = Site::with(&[fault.clone(), fault]).await;
        let outcome = site.create(json!({"replicas": 1})).await;
        assert_eq!((outcome.state, site.paths()), (Value::Null, Vec::new()));
        assert!(outcome.diagnostics[0].detail.ends_with("no, *** and ***"));
    }
}

#[tokio::test]
async fn a_pool_that_cannot_be_taken_back_stays_in_the_state() {
    let site = Site::with(&[(Method::POST, "templates", 422), (Method::DELETE, "demo", 503)]).await;
    let outcome = site.create(json!({"replicas": 1})).await;
    assert_eq!(outcome.diagnostics[1].summary, "Fleet pool was left behind");
    assert!(outcome.state.is_wholly_known());
    delete(&site.client, &outcome.state).await.unwrap();
    assert_eq!(site.paths(), [""; 0]);
}

#[tokio::test]
async fn a_pool_or_template_that_was_there_is_not_touched() {
    for existing in [POOL_PATH, TEMPLATE] {
        let site = Site::with(&[]).await;
        let before = BTreeMap::from([NAMESPACE, existing].map(|it| (it.to_owned(), json!({}))));
        site.fleet().objects = before.clone();
        let outcome = site.create(json!({"replicas": 1})).await;
        assert_eq!((path(&outcome.diagnostics[0]), outcome.state), ("name".into(), Value::Null));
        assert_eq!(site.fleet().objects, before);
    }
}

#[tokio::test]
async fn a_namespace_that_was_there_outlives_a_rollback_and_a_destroy() {
    let site = Site::with(&[(Method::POST, "templates", 422)]).await;
    site.fleet().objects.insert(NAMESPACE.into(), json!({}));
    assert_eq!(site.create(json!({"replicas": 1})).await.state, Value::Null);
    assert_eq!(site.paths(), [NAMESPACE]);

    let state = site.create(json!({"replicas": 1})).await.state;
    delete(&site.client, &state).await.unwrap();
    assert_eq!(site.paths(), [NAMESPACE]);
}

#[tokio::test]
async fn a_refusal_at_the_start_is_on_the_argument_at_fault() {
    for (fault, argument) in [
        ((Method::POST, "token", 401), "client_secret"),
        ((Method::POST, "token", 404), "token_url"),
        ((Method::GET, "namespaces", 404), "endpoint"),
    ] {
        let fleet = Arc::new(Mutex::new(Fleet { faults: vec![fault], ..Fleet::default() }));
        assert_eq!(path(&connect(&fleet).await.err().unwrap()), argument);
    }
}

#[tokio::test]
async fn a_namespace_stays_when_nothing_is_left_to_say_whose_it_is() {
    let site = Site::with(&[]).await;
    site.fleet().objects.insert(NAMESPACE.into(), json!({}));
    let state = site.create(json!({"replicas": 1})).await.state;
    site.fleet().objects.retain(|path, _| path == NAMESPACE);

    delete(&site.client, &state).await.unwrap();

    assert_eq!(site.paths(), [NAMESPACE]);
}

#[tokio::test]
async fn an_imported_pool_that_was_deleted_comes_back_on_its_template() {
    let site = Site::with(&[]).await;
    site.create(json!({"replicas": 1})).await;
    site.fleet().objects.remove(POOL_PATH);
    site.fleet().objects.get_mut(TEMPLATE).unwrap()["metadata"]["annotations"] = json!({});

    assert_eq!(site.create(json!({"replicas": 1})).await.diagnostics, []);
    assert_eq!(site.paths(), [NAMESPACE, TEMPLATE, POOL_PATH]);
}

#[tokio::test]
async fn a_template_that_the_pool_was_pointed_at_is_neither_written_nor_deleted() {
    let other = "/demo/osgymsandboxtemplates/other";
    let site = Site::with(&[]).await;
    site.fleet().objects.extend([NAMESPACE, other].map(|it| (it.to_owned(), json!({}))));
    let state = site.create(json!({"replicas": 1})).await.state;
    site.fleet().objects.get_mut(POOL_PATH).unwrap()["spec"]["sandboxTemplateRef"]["name"] =
        "other".into();

    let prior = read(&site.client, &state).await.unwrap().state;
    let planned = plan::pool(&prior, &config(json!({"replicas": 1}))).unwrap();
    let error = update(&site.client, &prior, &planned).await.unwrap_err();
    delete(&site.client, &prior).await.unwrap();

    assert_eq!((path(&error), site.fleet().patches.len()), ("template_name".into(), 0));
    assert_eq!(site.paths(), [NAMESPACE, other]);
}
