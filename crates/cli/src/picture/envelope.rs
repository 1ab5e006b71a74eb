//! The few fields that tell what an object is, read without copying the rest.

use std::collections::BTreeMap;

use bellows_model::Time;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

/// A group, a kind, a namespace and a name.
pub type Identity = [String; 4];

/// Its parts stay raw, so that an odd one is no error in an object that nothing reads.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope<'a> {
    pub api_version: String,
    pub kind: String,
    #[serde(borrow)]
    metadata: Option<&'a RawValue>,
    spec: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
    data: Option<&'a RawValue>,
    #[serde(borrow, rename = "binaryData")]
    binary_data: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    name: Option<String>,
    generate_name: Option<String>,
    namespace: Option<String>,
    uid: Option<String>,
    creation_timestamp: Option<String>,
}

#[derive(Default, Deserialize)]
struct Spec {
    template: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct Status {
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Condition {
    last_transition_time: Option<String>,
    last_heartbeat_time: Option<String>,
}

impl<'a> Envelope<'a> {
    /// The parser's own words could quote a Secret.
    pub fn read(json: &'a str) -> Result<Self, String> {
        serde_json::from_str(json)
            .map_err(|_| "this is no Kubernetes object with an apiVersion and a kind".to_owned())
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn name(&self) -> String {
        self.metadata().name.unwrap_or_default()
    }

    /// `None` if the API server is to make up its name.
    pub fn identity(&self) -> Option<Identity> {
        let Metadata { name, generate_name, namespace, .. } = self.metadata();
        if name.is_none() && generate_name.is_some() {
            return None;
        }
        let namespace = namespace.filter(|it| !it.is_empty()).unwrap_or_else(|| "default".into());
        Some([self.group().to_owned(), self.kind.clone(), namespace, name.unwrap_or_default()])
    }

    /// Whether a cluster has stored it. `kubectl create --dry-run` prints a status of zeros.
    pub fn is_live(&self) -> bool {
        self.metadata().uid.is_some_and(|uid| !uid.is_empty()) || !is_blank(&part(self.status))
    }

    pub fn has_template(&self) -> bool {
        part::<Spec>(self.spec).template.is_some()
    }

    pub fn data_keys(&self) -> impl Iterator<Item = String> {
        let keys = |data| part::<BTreeMap<String, IgnoredAny>>(data).into_keys();
        keys(self.data).chain(keys(self.binary_data))
    }

    pub fn newest_time(&self) -> Option<Time> {
        let conditions = part::<Status>(self.status).conditions.into_iter();
        let changes = conditions.flat_map(|it| [it.last_transition_time, it.last_heartbeat_time]);
        changes.chain([self.metadata().creation_timestamp]).filter_map(|it| time(&it?)).max()
    }

    fn metadata(&self) -> Metadata {
        part(self.metadata)
    }
}

pub fn time(text: &str) -> Option<Time> {
    text.parse::<jiff::Timestamp>().ok().map(Time::from)
}

fn part<'a, T: Deserialize<'a> + Default>(raw: Option<&'a RawValue>) -> T {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
    }
}
