//! Builders for BkApps, and for the plans, templates and services that they name.

use serde_json::{Value, json};

use crate::manifests::push;
use crate::objects::split_key;
use crate::{Kind, secret};

/// Where `bellows` looks for instances and shared image credentials, unless told otherwise.
pub const CREDENTIALS_NAMESPACE: &str = "bellows-credentials";

/// An app with this [key](crate::objects::key), whose only process is one replica of `web`.
pub fn app(key: &str) -> AppBuilder {
    let (namespace, name) = split_key(key);
    let processes = json!([{"name": "web", "replicas": 1}]);
    let spec = json!({"build": {"image": "r.example/shop:3"}, "processes": processes});
    let mut app = manifest(Kind::APP, name, spec);
    app["metadata"]["namespace"] = namespace.into();
    AppBuilder(app)
}

/// A BkApp.
#[derive(Clone)]
#[must_use]
pub struct AppBuilder(Value);

impl AppBuilder {
    /// Sets an annotation.
    pub fn annotation(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["annotations"][key] = value.into();
        self
    }

    /// Sets a field of the process `web`.
    pub fn web(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.0["spec"]["processes"][0][field] = value.into();
        self
    }

    /// Adds a process.
    pub fn process(mut self, name: &str) -> Self {
        push(&mut self.0["spec"]["processes"], json!({"name": name}));
        self
    }

    /// Names the credential that its image is pulled with.
    pub fn pulled_with(mut self, credential: &str) -> Self {
        self.0["spec"]["build"]["imageCredentialsName"] = credential.into();
        self
    }

    /// Asks for an instance of a service.
    pub fn addon(mut self, service: &str) -> Self {
        push(&mut self.0["spec"]["addons"], json!({"name": service}));
        self
    }

    /// Gives it a pre-release hook, whose pod runs until [a test ends it](crate::Kubelets::finish).
    pub fn hook(mut self, command: &str) -> Self {
        self.0["spec"]["hooks"] = json!({"preRelease": {"command": [command]}});
        self
    }
}

impl From<AppBuilder> for Value {
    fn from(app: AppBuilder) -> Self {
        app.0
    }
}

/// A ResourcePlan with these limits.
pub fn resource_plan(name: &str, cpu: impl Into<Value>, memory: &str) -> Value {
    manifest(Kind::RESOURCE_PLAN, name, json!({"limits": {"cpu": cpu.into(), "memory": memory}}))
}

/// An AddOnTemplate for a sidecar of the same name.
pub fn sidecar(name: &str, image: &str) -> Value {
    let spec = json!({"type": "Sidecar", "content": {"name": name, "image": image}});
    manifest(Kind::ADD_ON_TEMPLATE, name, spec)
}

/// An AddOnService that is offered to every namespace, with the one plan `shared`.
pub fn add_on_service(name: &str) -> Value {
    manifest(Kind::ADD_ON_SERVICE, name, json!({"offeredTo": ["*"], "plans": [{"name": "shared"}]}))
}

/// A free instance of an [`add_on_service`], with a JSON object of plain strings as its values.
pub fn instance(service: &str, name: &str, values: Value) -> Value {
    let mut instance = secret(CREDENTIALS_NAMESPACE, name, values);
    instance["metadata"]["labels"] =
        json!({"bellows.dev/service": service, "bellows.dev/service-plan": "shared"});
    instance
}

fn manifest(kind: Kind, name: &str, spec: Value) -> Value {
    let metadata = json!({"name": name});
    let mut object =
        json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata});
    object["spec"] = spec;
    object
}
