//! The attributes of the provider and of a pool. What a CRD says of one is read from that CRD.

use std::sync::LazyLock;

use bellows_api::osgym::{POOLS, TEMPLATES};
use serde_json::{Value as Json, json};

use crate::protocol::{Attribute, Block, NestedBlock, Nesting};

/// An attribute or a block.
pub struct Field {
    pub name: &'static str,
    pub kind: Kind,
    pub mode: Mode,
    /// A JSON pointer into `{"pool": ..., "template": ...}`, or into the block that holds it.
    pub pointer: String,
    /// Its OpenAPI schema: the description, the default, and what is allowed.
    pub rules: Json,
}

pub enum Kind {
    Text,
    Number,
    /// Text that holds JSON.
    Json,
    /// A block that is there once or not at all.
    Single(Vec<Field>),
    Set(Vec<Field>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Required,
    Optional,
    /// Optional, and never shown.
    Secret,
    /// Optional, and filled in by the provider.
    Defaulted,
    ReadOnly,
}

/// The resource `fleets_pool`.
pub static POOL: LazyLock<Vec<Field>> = LazyLock::new(|| pool(&bellows_api::crds()));

/// The provider's arguments.
pub static SETTINGS: LazyLock<Vec<Field>> = LazyLock::new(|| {
    let argument = |name, mode, meaning: &str| {
        let description = format!("{meaning} By default {}.", variable(name));
        let rules = json!({"description": description});
        Field { name, kind: Kind::Text, mode, pointer: String::new(), rules }
    };
    vec![
        argument("endpoint", Mode::Optional, "The URL of the Fleet API."),
        argument("access_token", Mode::Secret, "A bearer token. It wins over a key."),
        argument("client_id", Mode::Optional, "The id of a key."),
        argument("client_secret", Mode::Secret, "The secret of that key."),
        argument("token_url", Mode::Optional, "Where a key gets tokens: ENDPOINT/oauth/token."),
    ]
});

/// The environment variable that stands in for an argument of the provider.
pub fn variable(argument: &str) -> String {
    format!("CYCLOPS_{}", argument.to_uppercase())
}

/// Pools and their namespaces have such names.
const DNS_LABEL: &str = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";

fn pool(crds: &[Json]) -> Vec<Field> {
    use Mode::{Defaulted, Optional, ReadOnly, Required};

    let schema_of = |kind: &str| {
        let crd = crds.iter().find(|crd| crd["spec"]["names"]["kind"] == kind);
        crd.map(|crd| &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"])
    };
    let both = json!({
        "properties": {"pool": schema_of(POOLS.kind), "template": schema_of(TEMPLATES.kind)},
    });
    let of_pool = |name, mode, path| Field::new(name, mode, &both, format!("/pool/{path}"));
    let of_vm = |name, mode, path| {
        Field::new(name, mode, &both, format!("/template/spec/vmTemplate/{path}"))
    };
    let probe = |name, path, purpose: &str| Field {
        kind: Kind::Json,
        rules: json!({"description": format!("A container's probe, as JSON, that {purpose}.")}),
        ..of_vm(name, Optional, path)
    };
    vec![
        of_pool("name", Required, "metadata/name")
            .with("pattern", DNS_LABEL)
            .with("description", "The name of the pool and its namespace. A new one replaces it."),
        of_pool("id", ReadOnly, "metadata/name").with("description", "The same as name."),
        of_pool("namespace", ReadOnly, "metadata/name").with("description", "The same as name."),
        of_pool("template_name", ReadOnly, "spec/sandboxTemplateRef/name"),
        of_pool("replicas", Defaulted, "spec/replicas"),
        of_pool("current_replicas", ReadOnly, "status/replicas"),
        of_pool("ready_replicas", ReadOnly, "status/readyReplicas"),
        of_pool("autoscaling", Optional, "spec/autoscaling").holding(&[
            ("min_pool_size", Defaulted, "minPoolSize"),
            ("initial_pool_size", Defaulted, "initialPoolSize"),
            ("max_pool_size", Defaulted, "maxPoolSize"),
            ("spares", Optional, "spares"),
            ("warm_hit_percent", Optional, "warmHitPercent"),
            ("cooldown_seconds", Optional, "cooldownSeconds"),
        ]),
        of_vm("cpu_cores", Required, "cpuCores"),
        of_vm("memory", Required, "memory"),
        of_vm("container_disk_image", Required, "containerDiskImage"),
        // This default is the provider's own, so a template that lacks the field does not have it.
        of_vm("image_pull_secret", Defaulted, "imagePullSecret").with(SENT, "ecr-credentials"),
        of_vm("runtime", Defaulted, "runtime"),
        of_vm("firmware", Defaulted, "firmware"),
        probe("readiness_probe_json", "probes/readinessProbe", "says when a sandbox is ready"),
        probe("liveness_probe_json", "probes/livenessProbe", "says whether a sandbox is alive"),
        of_vm("service", Optional, "services").holding(&[
            ("name", Required, "name"),
            ("target_port", Required, "targetPort"),
            ("protocol", Defaulted, "protocol"),
        ]),
    ]
}

/// The rule for a default that the API server does not fill in.
const SENT: &str = "x-provider-default";

impl Field {
    fn new(name: &'static str, mode: Mode, parent: &Json, pointer: String) -> Self {
        let keys = pointer.split('/').skip(1);
        let rules = keys.fold(parent, |schema, key| &schema["properties"][key]).clone();
        let is_number = rules["type"] == "integer" || rules["type"] == "number";
        Self { name, kind: if is_number { Kind::Number } else { Kind::Text }, mode, pointer, rules }
    }

    fn with(mut self, rule: &str, value: &str) -> Self {
        self.rules[rule] = value.into();
        self
    }

    /// Makes it a block with these attributes.
    fn holding(self, attributes: &[(&'static str, Mode, &str)]) -> Self {
        let items = self.rules.get("items");
        let inner = attributes.iter().map(|&(name, mode, key)| {
            Self::new(name, mode, items.unwrap_or(&self.rules), format!("/{key}"))
        });
        let inner = inner.collect();
        Self { kind: if items.is_some() { Kind::Set(inner) } else { Kind::Single(inner) }, ..self }
    }

    /// What it is when the configuration leaves it out.
    pub fn default(&self) -> &Json {
        self.rules.get(SENT).unwrap_or(&self.rules["default"])
    }

    fn description(&self) -> String {
        self.rules["description"].as_str().unwrap_or_default().to_owned()
    }
}

/// The fields as Terraform is told them.
pub fn block(fields: &[Field], description: &str) -> Block {
    let mut told = Block { description: description.to_owned(), ..Block::default() };
    for field in fields {
        let nested = |inner, nesting: Nesting| NestedBlock {
            type_name: field.name.to_owned(),
            block: Some(block(inner, &field.description())),
            nesting: nesting.into(),
        };
        let attribute = |type_name| Attribute {
            name: field.name.to_owned(),
            type_json: Json::from(type_name).to_string().into_bytes(),
            description: field.description(),
            required: field.mode == Mode::Required,
            optional: matches!(field.mode, Mode::Optional | Mode::Secret | Mode::Defaulted),
            computed: matches!(field.mode, Mode::Defaulted | Mode::ReadOnly),
            sensitive: field.mode == Mode::Secret,
        };
        match &field.kind {
            Kind::Text | Kind::Json => told.attributes.push(attribute("string")),
            Kind::Number => told.attributes.push(attribute("number")),
            Kind::Single(inner) => told.block_types.push(nested(inner, Nesting::Single)),
            Kind::Set(inner) => told.block_types.push(nested(inner, Nesting::Set)),
        }
    }
    told
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::config;
    use crate::{plan, validate, value::Value};

    #[test]
    fn descriptions_enums_ranges_and_defaults_follow_the_crds() {
        let mut crds = bellows_api::crds();
        let template = crds.iter_mut().find(|crd| crd["spec"]["names"]["kind"] == TEMPLATES.kind);
        let schema = &mut template.unwrap()["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        let vm = &mut schema["properties"]["spec"]["properties"]["vmTemplate"]["properties"];
        vm["cpuCores"]["maximum"] = 8.into();
        vm["runtime"]["enum"] = json!(["wasm"]);
        vm["firmware"]["default"] = "efi".into();
        vm["memory"]["description"] = "Edited.".into();
        let edited = pool(&crds);

        let large = config(json!({"replicas": 1, "cpu_cores": 9}));
        let wasm = config(json!({"replicas": 1, "runtime": "wasm"}));
        let observed = |fields: &[Field]| {
            let memory = block(fields, "").attributes.into_iter().find(|it| it.name == "memory");
            (
                validate::fields(fields, &large, &[]).is_empty(),
                validate::fields(fields, &wasm, &[]).is_empty(),
                plan::with_defaults(fields, &large, &Value::Null).get("firmware").clone(),
                memory.unwrap().description == "Edited.",
            )
        };
        assert_eq!(observed(&POOL), (true, false, Value::Text("bios".into()), false));
        assert_eq!(observed(&edited), (false, true, Value::Text("efi".into()), true));
    }

    #[test]
    fn every_attribute_is_found_in_its_crd_and_described() {
        fn check(fields: &[Field]) {
            for field in fields {
                assert_ne!(field.description(), "", "{}", field.name);
                match &field.kind {
                    Kind::Json => {}
                    Kind::Single(inner) | Kind::Set(inner) => check(inner),
                    _ => assert!(field.rules["type"].is_string(), "{}", field.name),
                }
                if field.mode == Mode::Defaulted && field.name != "replicas" {
                    assert!(!field.default().is_null(), "{}", field.name);
                }
            }
        }
        check(&POOL);
    }

    #[test]
    fn the_autoscaling_block_has_every_field_of_the_crd() {
        let block = POOL.iter().find(|field| field.name == "autoscaling").unwrap();
        let Kind::Single(inner) = &block.kind else { panic!("it is not a single block") };
        assert_eq!(inner.len(), block.rules["properties"].as_object().unwrap().len());
    }

    #[test]
    fn the_token_and_the_secret_are_sensitive() {
        let sensitive = block(&SETTINGS, "").attributes.into_iter().filter(|it| it.sensitive);
        assert!(sensitive.map(|it| it.name).eq(["access_token", "client_secret"]));
    }
}
