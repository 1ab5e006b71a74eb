//! The Helm chart and the plain manifests, under the real Helm, API server and promtool.

mod alerts;
mod installing;
mod refusals;
mod rendering;
mod running;
mod switches;

use std::fs;

use bellows_testkit::objects::{items, name, text};
use bellows_testkit::{Helm, Kind, Value, cargo, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_bellows");
/// The namespace of the release `bellows`.
const HOME: &str = "scaling";

/// Values that turn on all that the chart has.
fn everything() -> Value {
    json!({
        "nodes": {
            "cloudProvider": "baiducloud",
            "cloudConfig": {"secretName": "cloud"},
            "groups": [{"name": "workers", "min": 0, "max": 10}],
            "prices": {"workers": 0.25},
        },
        "autoscalers": {"prometheusAddresses": ["http://127.0.0.1:9090"]},
        "fleetApi": {"enabled": true, "url": "https://a.test/fleet", "tls": {"secretName": "api"}},
        "dashboard": {"enabled": true, "tls": {"secretName": "page"}},
        "monitoring": {
            "serviceMonitor": {"enabled": true},
            "prometheusRule": {"enabled": true},
            "grafanaDashboard": {"enabled": true},
        },
    })
}

/// `values`, with the changes merged in.
fn with(mut values: Value, changes: Value) -> Value {
    match changes {
        Value::Object(changes) => {
            for (key, change) in changes {
                values[&key] = with(values[&key].take(), change);
            }
            values
        }
        other => other,
    }
}

/// What `helm template` prints, or its complaint.
fn template(values: &Value, more: &[&str]) -> Result<String, String> {
    let helm = Helm::offline().expect("Helm is installed");
    let values = helm.values(values).expect("the values are written");
    let usual = ["template", "bellows", Helm::CHART, "--namespace", HOME, &values];
    helm.output(&[&usual, more].concat()).map_err(|error| error.to_string())
}

/// The objects of a release, hooks included.
struct Release(Vec<Value>);

impl Release {
    fn of(values: &Value) -> Self {
        Self::parse(&template(values, &[]).expect("the chart renders"))
    }

    fn parse(yaml: &str) -> Self {
        Self(serde_saphyr::from_multiple(yaml).expect("it is YAML"))
    }

    fn all(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |it| it["kind"] == kind)
    }

    /// `Null` if there is none.
    fn get(&self, kind: &str, wanted: &str) -> &Value {
        self.all(kind).find(|it| name(it) == wanted).unwrap_or(&Value::Null)
    }

    fn pod(&self) -> &Value {
        &self.get("Deployment", "bellows")["spec"]["template"]
    }

    fn arguments(&self) -> Vec<String> {
        arguments_of(self.pod())
    }

    fn has_argument(&self, wanted: &str) -> bool {
        self.arguments().iter().any(|it| it == wanted)
    }
}

/// As a kubelet passes them on, which reads `$$` as `$`.
fn arguments_of(pod: &Value) -> Vec<String> {
    let written = items(&pod["spec"]["containers"][0]["args"]);
    written.iter().map(|it| text(it).replace("$$", "$")).collect()
}

fn chart_file(path: &str) -> Value {
    let content = fs::read_to_string(cargo::workspace().join(Helm::CHART).join(path));
    serde_saphyr::from_str(&content.expect("the chart has it")).expect("it is YAML")
}
