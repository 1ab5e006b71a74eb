//! What PriorityClasses and autoscalers make of a workload.

use std::collections::BTreeMap;
use std::sync::Arc;

use bellows_model::{Key, Kind, Pod};
use serde_json::Value;

use super::families::Family;

const BUILT_IN_CLASSES: [(&str, i32); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

#[derive(Clone, Copy, Default)]
struct Class {
    value: i32,
    never_preempts: bool,
}

/// An autoscaler's bounds.
#[derive(Clone, Copy)]
pub struct Bounds {
    min: u32,
    max: u32,
    /// Whether the autoscaler is a manifest, and so has not acted yet.
    pub is_new: bool,
}

#[derive(Default)]
pub struct Policies {
    classes: BTreeMap<String, Class>,
    default_class: Class,
    pub bounds: BTreeMap<Family, Bounds>,
}

pub fn is_manifest(object: &Value) -> bool {
    object["metadata"]["uid"].as_str().is_none_or(str::is_empty)
}

pub fn key_of(object: &Value) -> Key {
    let field = |name: &str| object["metadata"][name].as_str().filter(|it| !it.is_empty());
    let name = field("name").or_else(|| field("generateName")).unwrap_or_default();
    Key::new(field("namespace").unwrap_or("default"), name)
}

impl Policies {
    /// A manifest beats a record of the same thing.
    pub fn of<'a>(objects: impl Iterator<Item = &'a Value>) -> Result<Self, String> {
        let built_in = BUILT_IN_CLASSES
            .map(|(name, value)| (name.into(), Class { value, never_preempts: false }));
        let mut policies = Self { classes: built_in.into(), ..Self::default() };
        let mut objects: Vec<&Value> = objects.collect();
        objects.sort_by_key(|object| is_manifest(object));
        for object in objects {
            match object["kind"].as_str() {
                Some("PriorityClass") => policies.add_class(object)?,
                Some("HorizontalPodAutoscaler" | "Autoscaler") => policies.add_bounds(object)?,
                _ => {}
            }
        }
        Ok(policies)
    }

    fn add_class(&mut self, object: &Value) -> Result<(), String> {
        let name = key_of(object).name;
        let value = object["value"].as_i64().and_then(|value| i32::try_from(value).ok());
        let value = value.ok_or(format!("PriorityClass {name}: value must be a whole number"))?;
        let class = Class { value, never_preempts: object["preemptionPolicy"] == "Never" };
        if object["globalDefault"] == true {
            self.default_class = class;
        }
        self.classes.insert(name.to_string(), class);
        Ok(())
    }

    fn add_bounds(&mut self, object: &Value) -> Result<(), String> {
        let (key, spec) = (key_of(object), &object["spec"]);
        let count = |field: &str, default: u32| match &spec[field] {
            Value::Null => Ok(default),
            stated => (stated.as_u64().and_then(|it| u32::try_from(it).ok()))
                .ok_or(format!("the autoscaler {key}: spec.{field} must be a whole number")),
        };
        let (min, max) = (count("minReplicas", 1)?, count("maxReplicas", u32::MAX)?);
        let target = &spec["scaleTargetRef"];
        let kind = target["kind"].as_str().and_then(Kind::workload);
        if let Some((kind, name)) =
            kind.zip(target["name"].as_str()).filter(|_| spec["mode"] != "Shadow")
        {
            let bounds = Bounds { min, max, is_new: is_manifest(object) };
            self.bounds.insert((kind, Key::new(key.namespace, name)), bounds);
        }
        Ok(())
    }

    /// A count within its autoscaler's bounds. An autoscaler leaves a target at zero alone.
    pub fn bounded(&self, family: &Family, replicas: u32) -> u32 {
        match self.bounds.get(family) {
            Some(bounds) if replicas > 0 => replicas.min(bounds.max).max(bounds.min),
            _ => replicas,
        }
    }

    /// Gives a pod its priority, as admission would. False if its class is not known.
    pub fn admit(&self, pod: &mut Pod, class: Option<&str>) -> bool {
        let Some(class) = class.map_or(Some(&self.default_class), |name| self.classes.get(name))
        else {
            return false;
        };
        let shape = Arc::make_mut(&mut pod.shape);
        if shape.priority == 0 {
            shape.priority = class.value;
        }
        shape.never_preempts |= class.never_preempts;
        true
    }
}
