//! What LimitRanges and RuntimeClasses write into a new pod.

use serde_json::Value;

use super::policies::{is_manifest, key_of};

pub struct Admission<'a> {
    /// Manifests come first, so that they beat the records they replace.
    objects: Vec<&'a Value>,
}

impl<'a> Admission<'a> {
    pub fn of(objects: impl Iterator<Item = &'a Value>) -> Self {
        let admits = |it: &&Value| it["kind"] == "LimitRange" || it["kind"] == "RuntimeClass";
        let mut objects: Vec<&Value> = objects.filter(admits).collect();
        objects.sort_by_key(|object| !is_manifest(object));
        Self { objects }
    }

    /// The manifest, with the pod spec under this JSON pointer as the API server would store it.
    pub fn admitted(&self, manifest: &Value, pointer: &str) -> Value {
        let (namespace, mut manifest) = (key_of(manifest).namespace, manifest.clone());
        let Some(spec) = manifest.pointer_mut(pointer) else { return manifest };
        let is_here =
            |it: &&&Value| it["kind"] == "LimitRange" && key_of(it).namespace == namespace;
        let limits =
            self.objects.iter().filter(is_here).flat_map(|it| items(&it["spec"]["limits"]));
        for limit in limits.filter(|limit| limit["type"] == "Container") {
            for list in ["containers", "initContainers"] {
                let containers = spec.get_mut(list).and_then(Value::as_array_mut);
                containers.into_iter().flatten().for_each(|it| set_requests(it, limit));
            }
        }
        let is_named = |it: &&&Value| {
            it["kind"] == "RuntimeClass" && spec["runtimeClassName"] == *key_of(it).name
        };
        if let Some(class) = self.objects.iter().find(is_named) {
            set_runtime(spec, class);
        }
        manifest
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// Sets a field that is absent. A parent of the wrong type is left for the reader to report.
fn fill(object: &mut Value, path: &[&str], value: &Value) {
    match path.split_first() {
        None if object.is_null() => *object = value.clone(),
        Some((name, rest)) if object.is_null() || object.is_object() => {
            fill(&mut object[*name], rest, value);
        }
        _ => {}
    }
}

/// A container's own limit stands for its request before any default does.
fn set_requests(container: &mut Value, limit: &Value) {
    for defaults in ["defaultRequest", "default", "max", "min"] {
        for (resource, amount) in entries(&limit[defaults]) {
            if container["resources"]["limits"][resource].is_null() {
                fill(container, &["resources", "requests", resource], amount);
            }
        }
    }
}

fn set_runtime(spec: &mut Value, class: &Value) {
    for (resource, amount) in entries(&class["overhead"]["podFixed"]) {
        fill(spec, &["overhead", resource], amount);
    }
    for (label, value) in entries(&class["scheduling"]["nodeSelector"]) {
        fill(spec, &["nodeSelector", label], value);
    }
    fill(spec, &["tolerations"], &Value::Array(Vec::new()));
    if let Some(Value::Array(tolerations)) = spec.get_mut("tolerations") {
        tolerations.extend(items(&class["scheduling"]["tolerations"]).cloned());
    }
}
