//! The Fleet API, as an ordinary user comes to it.

use std::path::{Path, PathBuf};

use http::Method;
use http::header::CONTENT_TYPE;
use serde_json::{Value, json};

use crate::bellows::http_client;
use crate::objects::{name, text};
use crate::process::free_port;
use crate::wait::OrFail;
use crate::{Bellows, Cluster, Kind, Rights, eventually};

/// A `bellows` that serves pools and the Fleet API, with the rights that those need.
pub struct Storefront {
    _bellows: Bellows,
    program: PathBuf,
    kubeconfig: PathBuf,
    url: String,
}

impl Storefront {
    /// Installs the CRDs, starts `program`, and waits until the API answers.
    pub async fn open(program: impl AsRef<Path>, cluster: &Cluster) -> Self {
        cluster.install_crds().await;
        let user = cluster.user(&Rights::pools().and(Rights::fleet_api())).await;
        let address = format!("127.0.0.1:{}", free_port().or_fail());
        let bellows = Bellows::without_cloud(&program, &user, &["--api-address", &address]).await;
        let (bellows, url, client) =
            (bellows.or_fail(), format!("http://{address}"), http_client().or_fail());
        eventually("the Fleet API answers", async || client.get(&url).send().await.is_ok()).await;
        let kubeconfig = cluster.admin().kubeconfig.clone();
        Self { _bellows: bellows, program: program.as_ref().to_owned(), kubeconfig, url }
    }

    /// A new tenant with no privileges, from `bellows keys create`.
    pub async fn customer(&self, name: &str) -> Customer {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(["keys", "create", name, "-n", "kube-system", "-o", "json"]);
        command.env("KUBECONFIG", &self.kubeconfig);
        let output = command.output().await.or_fail();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let key: Value = serde_json::from_slice(&output.stdout).or_fail();
        Customer {
            url: self.url.clone(),
            token_url: format!("{}/oauth/token", self.url),
            client_id: text(&key["client_id"]).to_owned(),
            client_secret: text(&key["client_secret"]).to_owned(),
        }
    }
}

/// A tenant. All that it does goes through the Fleet API.
pub struct Customer {
    url: String,
    token_url: String,
    client_id: String,
    client_secret: String,
}

impl Customer {
    /// The variables that point Cua's clients here and nowhere else, and turn their telemetry off.
    pub fn cua_variables(&self) -> Vec<(&str, &str)> {
        vec![
            ("CUA_FLEET_BASE_URL", &self.url),
            ("CUA_BASE_URL", &self.url),
            ("CUA_TOKEN_URL", &self.token_url),
            ("CUA_CLIENT_ID", &self.client_id),
            ("CUA_CLIENT_SECRET", &self.client_secret),
            ("CUA_TELEMETRY_ENABLED", "false"),
            ("DO_NOT_TRACK", "1"),
        ]
    }

    /// The variables that give the Terraform provider this API and this key.
    pub fn terraform_variables(&self) -> [(&str, &str); 4] {
        [
            ("CYCLOPS_ENDPOINT", &self.url),
            ("CYCLOPS_TOKEN_URL", &self.token_url),
            ("CYCLOPS_CLIENT_ID", &self.client_id),
            ("CYCLOPS_CLIENT_SECRET", &self.client_secret),
        ]
    }

    /// Creates a namespace.
    pub async fn create_namespace(&self, name: &str) {
        self.call(Method::POST, "/api/namespaces", &json!({"name": name})).await;
    }

    /// Creates a template, a pool or a claim.
    pub async fn create(&self, kind: Kind, object: impl Into<Value>) {
        let object = object.into();
        let collection = kind.collection(object["metadata"]["namespace"].as_str());
        let stored = self.call(Method::POST, &format!("/api/k8s{collection}"), &object).await;
        assert_eq!(name(&stored), name(&object));
    }

    /// Reads an object that exists.
    pub async fn get(&self, kind: Kind, key: &str) -> Value {
        self.call(Method::GET, &format!("/api/k8s{}", kind.path(key)), &Value::Null).await
    }

    /// Applies a JSON merge patch.
    pub async fn patch(&self, kind: Kind, key: &str, patch: Value) {
        self.call(Method::PATCH, &format!("/api/k8s{}", kind.path(key)), &patch).await;
    }

    /// Deletes an object.
    pub async fn delete(&self, kind: Kind, key: &str) {
        self.call(Method::DELETE, &format!("/api/k8s{}", kind.path(key)), &Value::Null).await;
    }

    /// The status and the body of any request.
    pub async fn send(&self, method: Method, path: &str, body: &str) -> (u16, String) {
        let format = if method == Method::PATCH { "merge-patch+json" } else { "json" };
        let request = http_client().or_fail().request(method, format!("{}{path}", self.url));
        let request = request.header(CONTENT_TYPE, format!("application/{format}"));
        let reply = request.bearer_auth(self.token().await).body(body.to_owned()).send().await;
        let reply = reply.or_fail();
        (reply.status().as_u16(), reply.text().await.or_fail())
    }

    async fn call(&self, method: Method, path: &str, body: &Value) -> Value {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (status, reply) = self.send(method.clone(), path, &body).await;
        assert!(status < 300, "{method} {path}: {status} {reply}");
        serde_json::from_str(&reply).unwrap_or_default()
    }

    /// A new access token.
    pub async fn token(&self) -> String {
        let request = http_client().or_fail().post(&self.token_url);
        let request = request.basic_auth(&self.client_id, Some(&self.client_secret));
        let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let reply = request.body("grant_type=client_credentials").send().await.or_fail();
        let grant = reply.error_for_status().or_fail().text().await.or_fail();
        text(&serde_json::from_str::<Value>(&grant).or_fail()["access_token"]).to_owned()
    }
}
