//! KubeVirt's CRDs, as far as `fields.txt` describes them.

use serde_json::{Value, json};

use crate::Kind;
use crate::manifests::push;

const FIELDS: &str = include_str!("fields.txt");

pub(super) fn crd(kind: Kind, schema: &Value) -> Value {
    let (group, version) = kind.api_version.split_once('/').unwrap_or_default();
    let schema = json!({"openAPIV3Schema": schema});
    kind.crd(
        group,
        vec![json!({"name": version, "served": true, "storage": true, "schema": schema})],
    )
}

pub(super) fn of_vms() -> Value {
    let mut lines = FIELDS.lines().filter(|line| !line.starts_with('#')).peekable();
    let mut root = json!({"type": "object"});
    add_fields(&mut root, 0, &mut lines);
    root
}

/// Reads the lines that are indented this far, each with those below it.
fn add_fields<'a>(
    object: &mut Value,
    indent: usize,
    lines: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>,
) {
    while let Some(line) = lines.next_if(|line| line.len() - line.trim_start().len() == indent) {
        let mut words = line.split_whitespace();
        let (name, type_name) =
            (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let item_type = type_name.strip_prefix("[]");
        let mut field = of_type(item_type.unwrap_or(type_name));
        add_fields(&mut field, indent + 2, lines);
        object["properties"][name] =
            if item_type.is_some() { json!({"type": "array", "items": field}) } else { field };
        if words.next() == Some("required") {
            push(&mut object["required"], name.into());
        }
    }
}

fn of_type(name: &str) -> Value {
    match (name, name.strip_prefix("map:")) {
        (_, Some(values)) => json!({"type": "object", "additionalProperties": of_type(values)}),
        ("int-or-string", _) => json!({"x-kubernetes-int-or-string": true}),
        ("any", _) => json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}),
        _ => json!({"type": name}),
    }
}
