//! What a platform team has defined. Unless a test says otherwise, the app is `shop` in the
//! namespace `team`, with the one process `web`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bellows_api::apps::BkApp;
pub use bellows_apps::Reason::*;
use bellows_apps::{Catalog, Secret, Vault, extend, latest, provision, render};
pub use bellows_apps::{Problem, Rendered, Settings, keys};
use serde::de::DeserializeOwned;
pub use serde_json::{Value, json};

pub const ADD_ONS: &str = "bellows.dev/add-ons";
pub const HOME: &str = "bellows-credentials";

pub struct Site {
    pub catalog: Catalog,
    pub vault: Vault,
    pub settings: Settings,
}

pub fn read<T: DeserializeOwned>(object: &Value) -> T {
    T::deserialize(object).expect("the object fits its type")
}

/// Changes to a manifest.
pub trait Edit: Sized {
    /// Sets the field at a path with slashes, and makes the objects on the way.
    fn set(self, path: &str, value: Value) -> Value;

    fn annotated(self, key: &str, value: impl ToString) -> Value;
}

impl Edit for Value {
    fn set(mut self, path: &str, value: Value) -> Value {
        *path.split('/').fold(&mut self, |at, step| match step.parse::<usize>() {
            Ok(index) => &mut at[index],
            Err(_) => &mut at[step],
        }) = value;
        self
    }

    fn annotated(mut self, key: &str, value: impl ToString) -> Value {
        self["metadata"]["annotations"][key] = value.to_string().into();
        self
    }
}

pub fn shop() -> Value {
    json!({
        "metadata": {"name": "shop", "namespace": "team"},
        "spec": {"build": {"image": "r.example/shop:3"}, "processes": [{"name": "web"}]},
    })
}

/// With the process `worker` and a hook besides.
pub fn full_shop() -> Value {
    shop()
        .set("spec/processes", json!([{"name": "web"}, {"name": "worker"}]))
        .set("spec/hooks/preRelease/command", json!(["migrate"]))
}

pub fn template(name: &str, of_type: &str, content: Value) -> Value {
    json!({"metadata": {"name": name}, "spec": {"type": of_type, "content": content}})
}

pub fn sidecar(name: &str, image: &str) -> Value {
    template(name, "Sidecar", json!({"name": name, "image": image}))
}

pub fn secret(namespace: &str, name: &str, values: Value) -> Value {
    json!({"metadata": {"name": name, "namespace": namespace}, "stringData": values})
}

/// A service that is offered to `team`, with the one plan `small`.
pub fn mysql() -> Value {
    let spec = json!({"offeredTo": ["team"], "plans": [{"name": "small"}]});
    json!({"metadata": {"name": "mysql"}, "spec": spec})
}

pub fn instance(name: &str, values: Value) -> Value {
    let labels = json!({keys::SERVICE: "mysql", keys::SERVICE_PLAN: "small"});
    secret(HOME, name, values).set("metadata/labels", labels)
}

pub fn with_mysql(app: Value) -> Value {
    app.set("spec/addons", json!([{"name": "MySQL"}]))
}

impl Site {
    pub fn new() -> Self {
        let settings = Settings::default();
        Self { catalog: Catalog::default(), vault: Vault::new(&settings), settings }
    }

    pub fn plan(mut self, name: &str, spec: Value) -> Self {
        self.catalog.set_plan(read(&json!({"metadata": {"name": name}, "spec": spec})));
        self
    }

    pub fn template(mut self, template: Value) -> Self {
        self.catalog.set_template(read(&template));
        self
    }

    pub fn service(mut self, service: Value) -> Self {
        self.catalog.set_service(read(&service));
        self
    }

    pub fn secret(mut self, secret: Value) -> Self {
        self.vault.set(Secret::read(&secret).expect("the Secret can be read"));
        self
    }

    pub fn attempt(&self, app: &Value) -> Result<Rendered, Problem> {
        let app: BkApp = read(app);
        let sources = latest(&app, &self.catalog)?;
        let credentials = provision(&app, &self.catalog, &self.vault, &self.settings)?;
        render(&app, &sources, &credentials, &|_| false, &self.settings)
    }

    #[track_caller]
    pub fn render(&self, app: &Value) -> Rendered {
        self.attempt(app).unwrap_or_else(|problem| panic!("{problem}"))
    }

    /// Checks that an app is refused for this reason and with all these words.
    #[track_caller]
    pub fn refuses(&self, app: &Value, reason: bellows_apps::Reason, words: &[&str]) {
        let Err(problem) = self.attempt(app) else { panic!("it was accepted: {app}") };
        assert_eq!(problem.reason, reason, "{problem}");
        for word in words {
            assert!(problem.to_string().contains(word), "{word:?} is not in: {problem}");
        }
    }

    pub fn extend(&self, workload: &Value) -> Result<Value, Problem> {
        let (mut extended, metadata) = (workload.clone(), read(&workload["metadata"]));
        extend(&mut extended, &metadata, &self.catalog, &self.settings).map(|_| extended)
    }
}

pub fn objects(rendered: &Rendered) -> impl Iterator<Item = &Value> {
    rendered.secrets.iter().chain(&rendered.hook).chain(&rendered.workloads)
}

/// An object, or `Null`.
pub fn object<'a>(rendered: &'a Rendered, kind: &str, name: &str) -> &'a Value {
    let is_it = |it: &&Value| it["kind"] == kind && it["metadata"]["name"] == name;
    objects(rendered).find(is_it).unwrap_or(&Value::Null)
}

/// The spec of a process's pods, or of the hook's.
pub fn pod<'a>(rendered: &'a Rendered, process: &str) -> &'a Value {
    match (process, &rendered.hook) {
        ("hook", Some(hook)) => &hook["spec"],
        _ => {
            &object(rendered, "Deployment", &format!("shop--{process}"))["spec"]["template"]["spec"]
        }
    }
}

pub fn container<'a>(rendered: &'a Rendered, process: &str) -> &'a Value {
    &pod(rendered, process)["containers"][0]
}

pub fn resources(limits: [&str; 2], requests: [&str; 2]) -> Value {
    let amounts = |[cpu, memory]: [&str; 2]| json!({"cpu": cpu, "memory": memory});
    json!({"limits": amounts(limits), "requests": amounts(requests)})
}

/// One field of each item of a list.
pub fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().into_iter().flatten().filter_map(|item| item[field].as_str()).collect()
}

/// A Secret's values, in the clear.
pub fn decoded(secret: &Value) -> Value {
    let decode = |value: &Value| {
        let bytes = BASE64_STANDARD.decode(value.as_str().expect("text")).expect("base64");
        String::from_utf8(bytes).expect("UTF-8")
    };
    let data = secret["data"].as_object().expect("the Secret has data");
    data.iter().map(|(key, value)| (key.clone(), decode(value))).collect()
}
