//! What a pool will be after an apply.

use crate::objects;
use crate::protocol::Diagnostic;
use crate::schema::{Field, Kind, Mode, POOL};
use crate::validate::INVALID;
use crate::value::Value;

const TEMPLATE_SUFFIX: &str = "-template";
/// A template's name is a DNS label too.
const LONGEST_NEW_NAME: usize = 63 - TEMPLATE_SUFFIX.len();

pub fn template_name(pool: &str) -> String {
    format!("{pool}{TEMPLATE_SUFFIX}")
}

pub fn replaces(prior: &Value, planned: &Value) -> bool {
    !prior.is_null() && !planned.is_null() && prior.get("name") != planned.get("name")
}

pub fn pool(prior: &Value, config: &Value) -> Result<Value, Diagnostic> {
    let mut planned = with_defaults(&POOL, config, prior);
    if prior.is_null() || replaces(prior, config) {
        let name = config.get("name");
        // An imported pool may have a longer name, since its template has been named already.
        if let Some(length) = name.text().map(str::len).filter(|it| *it > LONGEST_NEW_NAME) {
            let detail = format!(
                "name must have at most {LONGEST_NEW_NAME} characters, not {length}, \
                 so that the template can be named NAME{TEMPLATE_SUFFIX}"
            );
            return Err(Diagnostic::error(INVALID, detail).at(&["name"]));
        }
        let template = name.text().map(|name| Value::Text(template_name(name)));
        planned.set("id", name.clone());
        planned.set("namespace", name.clone());
        planned.set("template_name", template.unwrap_or_else(Value::unknown));
    } else if planned == *prior {
        return Ok(planned);
    }
    // These move by themselves, so any change may find them different.
    planned.set("current_replicas", Value::unknown());
    planned.set("ready_replicas", Value::unknown());
    if config.get("replicas").is_null() {
        planned.set("replicas", Value::unknown());
    }
    Ok(planned)
}

/// A configured block, with defaults for what it leaves out and `prior` for what it cannot say.
pub fn with_defaults(fields: &[Field], config: &Value, prior: &Value) -> Value {
    if !matches!(config, Value::Object(_)) {
        return config.clone();
    }
    Value::object(fields, |field| {
        let (config, prior) = (config.get(field.name), prior.get(field.name));
        match (&field.kind, config) {
            _ if field.mode == Mode::ReadOnly => prior.clone(),
            (_, Value::Null) if field.mode == Mode::Defaulted => match field.default() {
                serde_json::Value::Null => prior.clone(),
                default => objects::value(field, default, &Value::Null),
            },
            (Kind::Single(inner), _) => with_defaults(inner, config, prior),
            (Kind::Set(inner), Value::Set(blocks)) => {
                Value::blocks(blocks.iter().map(|block| with_defaults(inner, block, &Value::Null)))
            }
            // Terraform takes the prior value as a sign that the two mean the same.
            (Kind::Json | Kind::Number, Value::Text(_) | Value::Number(_))
                if !prior.is_null()
                    && objects::meaning(field, config) == objects::meaning(field, prior) =>
            {
                prior.clone()
            }
            _ => config.clone(),
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::testing::{config, path};

    /// The state after this was applied and the pool has grown to seven.
    fn grown(given: Json) -> Value {
        let mut state = pool(&Value::Null, &config(given)).unwrap();
        for name in ["replicas", "current_replicas", "ready_replicas"] {
            state.set(name, Value::Number("7".into()));
        }
        state
    }

    #[test]
    fn defaults_and_names_are_known_at_plan_time() {
        let expected = config(json!({
            "id": "demo", "namespace": "demo", "template_name": "demo-template",
            "image_pull_secret": "ecr-credentials", "runtime": "kubevirt", "firmware": "bios",
            "autoscaling": {"min_pool_size": 0, "initial_pool_size": 0, "max_pool_size": 50},
            "service": [{"name": "a", "target_port": 1, "protocol": "TCP"}],
            "replicas": 7, "current_replicas": 7, "ready_replicas": 7,
        }));
        let given = json!({"autoscaling": {}, "service": [{"name": "a", "target_port": 1}]});
        assert_eq!(grown(given), expected);
    }

    #[test]
    fn a_grown_pool_and_a_respelled_probe_give_an_empty_plan() {
        let with = |probe| json!({"autoscaling": {}, "readiness_probe_json": probe});
        let prior = grown(with(r#"{"a":1,"b":2}"#));
        let respelled = config(with(r#"{ "b": 2.0, "a": 1, "c": null }"#));
        assert_eq!(pool(&prior, &respelled).unwrap(), prior);
        assert_ne!(pool(&prior, &config(with(r#"{"a":1}"#))).unwrap(), prior);
    }

    #[test]
    fn an_update_keeps_the_template_and_leaves_the_size_open() {
        let mut prior = grown(json!({"autoscaling": {}, "firmware": "efi"}));
        prior.set("template_name", Value::Text("imported".into()));
        let planned = pool(&prior, &config(json!({"autoscaling": {}}))).unwrap();
        assert_eq!(planned.get("firmware").text(), Some("bios"));
        assert_eq!(planned.get("template_name").text(), Some("imported"));
        assert!(planned.get("replicas").is_unknown() && !replaces(&prior, &planned));
    }

    #[test]
    fn an_unknown_value_stays_unknown_wherever_it_is() {
        let prior = grown(json!({"autoscaling": {}}));
        for field in POOL.iter().filter(|field| field.mode != Mode::ReadOnly) {
            let mut given = config(json!({"autoscaling": {}}));
            given.set(field.name, Value::Unknown(12, vec![0x80]));
            let planned = pool(&prior, &given).unwrap();
            assert_eq!(planned.get(field.name), given.get(field.name));
            assert_eq!(replaces(&prior, &planned), field.name == "name");
        }
    }

    #[test]
    fn only_a_new_pool_needs_room_in_its_name_for_the_template() {
        let named = |length| config(json!({"name": "a".repeat(length), "replicas": 1}));
        assert!(pool(&Value::Null, &named(54)).is_ok());
        assert_eq!(path(&pool(&Value::Null, &named(55)).unwrap_err()), "name");
        assert!(pool(&named(55), &named(55)).is_ok());
    }
}
