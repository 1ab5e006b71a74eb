//! The API server: one namespace's objects, and what each step does to them.

use std::collections::BTreeMap;
use std::fmt;

use bellows_model::Time;
use bellows_pools::{Failure, Kind, Step, Version};
use serde_json::{Value, json};

use super::NAMESPACE;

/// The string, or "" for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn uid(object: &Value) -> &str {
    text(&object["metadata"]["uid"])
}

pub fn owner(object: &Value) -> &str {
    text(&object["metadata"]["ownerReferences"][0]["uid"])
}

pub fn is_leaving(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

/// Applies a JSON merge patch.
pub fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(fields) = patch else { return *target = patch.clone() };
    if !target.is_object() {
        *target = json!({});
    }
    for (name, value) in fields {
        match (value, target.as_object_mut()) {
            (Value::Null, Some(target)) => drop(target.remove(name)),
            _ => merge(&mut target[name], value),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Change {
    pub kind: Kind,
    pub name: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

pub struct Store {
    pub now: Time,
    pub objects: BTreeMap<(Kind, String), Value>,
    /// Why objects of a kind cannot be created.
    pub refusals: BTreeMap<Kind, String>,
    /// Those that have not been passed on yet.
    pub(super) changes: Vec<Change>,
    created: BTreeMap<Kind, usize>,
    version: u64,
}

impl Store {
    pub fn at(now: Time) -> Self {
        let (objects, refusals, changes, created) = Default::default();
        Self { now, objects, refusals, changes, created, version: 0 }
    }

    pub fn get(&self, kind: Kind, name: &str) -> Option<&Value> {
        self.objects.get(&(kind, name.to_owned()))
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = (&str, &Value)> {
        let from_first = self.objects.range((kind, String::new())..);
        let of_kind = from_first.take_while(move |((other, _), _)| *other == kind);
        of_kind.map(|((_, name), object)| (name.as_str(), object))
    }

    /// How many objects of a kind there have ever been.
    pub fn created(&self, kind: Kind) -> usize {
        self.created.get(&kind).copied().unwrap_or(0)
    }

    /// The present in whole seconds, as Kubernetes writes it.
    pub fn timestamp(&self) -> String {
        self.now.to_the_second().timestamp().to_string()
    }

    pub fn create(&mut self, kind: Kind, mut object: Value) {
        let name = text(&object["metadata"]["name"]).to_owned();
        assert!(self.get(kind, &name).is_none(), "{kind:?} {name} exists");
        let metadata = json!({
            "namespace": NAMESPACE,
            "uid": format!("uid-{}", self.version),
            "creationTimestamp": self.timestamp(),
        });
        merge(&mut object["metadata"], &metadata);
        *self.created.entry(kind).or_default() += 1;
        self.write(kind, &name, Some(object));
    }

    /// Changes an object, if it exists. A write that changes nothing makes no new version.
    pub fn update(&mut self, kind: Kind, name: &str, change: impl FnOnce(&mut Value)) {
        let Some(mut object) = self.get(kind, name).cloned() else { return };
        change(&mut object);
        if self.get(kind, name) != Some(&object) {
            self.write(kind, name, Some(object));
        }
    }

    pub fn patch(&mut self, kind: Kind, name: &str, patch: Value) {
        self.update(kind, name, |object| merge(object, &patch));
    }

    /// What runs is only marked, and goes when it has stopped.
    pub fn delete(&mut self, kind: Kind, name: &str) {
        let mark = json!({"metadata": {"deletionTimestamp": self.timestamp()}});
        match self.get(kind, name) {
            Some(object) if is_leaving(object) => {}
            Some(_) if matches!(kind, Kind::Pod | Kind::Vmi) => self.patch(kind, name, mark),
            Some(_) => self.write(kind, name, None),
            None => {}
        }
    }

    pub(super) fn write(&mut self, kind: Kind, name: &str, mut after: Option<Value>) {
        self.version += 1;
        let key = (kind, name.to_owned());
        let before = self.objects.remove(&key);
        if let Some(object) = &mut after {
            object["metadata"]["resourceVersion"] = self.version.to_string().into();
            self.objects.insert(key, object.clone());
        }
        self.changes.push(Change { kind, name: name.to_owned(), before, after });
    }

    pub(super) fn execute(&mut self, step: &Step) -> Result<(), Failure> {
        match step {
            Step::Create(kind, object) => return self.ensure(*kind, object),
            Step::SetStatus(at, status) => {
                self.require(at)?;
                self.update(at.kind, &at.name, |object| object["status"] = status.clone());
            }
            Step::Patch(at, patch) => {
                self.require(at)?;
                self.patch(at.kind, &at.name, patch.clone());
            }
            Step::Delete(at) if self.get(at.kind, &at.name).is_none() => {}
            Step::Delete(at) => {
                self.require(at)?;
                self.delete(at.kind, &at.name);
            }
            Step::Sweep(kind, name) => self.delete(*kind, name),
            Step::CheckGone(at) => {
                let found = self.get(at.kind, &at.name);
                if found.is_some_and(|it| uid(it) == &*at.uid && !is_leaving(it)) {
                    return Err(Failure::Conflict);
                }
            }
            Step::CheckCurrent(at) => self.require(at)?,
        }
        Ok(())
    }

    fn ensure(&mut self, kind: Kind, object: &Value) -> Result<(), Failure> {
        if let Some(refusal) = self.refusals.get(&kind) {
            return Err(Failure::Refused(refusal.clone()));
        }
        let name = text(&object["metadata"]["name"]);
        match self.get(kind, name) {
            None => self.create(kind, object.clone()),
            Some(found) if owner(found) == owner(object) => {}
            Some(_) => return Err(Failure::Refused(format!("{name} exists, and is not ours"))),
        }
        Ok(())
    }

    fn require(&self, at: &Version) -> Result<(), Failure> {
        let object = self.get(at.kind, &at.name).ok_or(Failure::Conflict)?;
        let version = &object["metadata"]["resourceVersion"];
        let is_current = at.resource_version.as_ref().is_none_or(|wanted| version == wanted);
        if uid(object) == &*at.uid && is_current { Ok(()) } else { Err(Failure::Conflict) }
    }
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "at {}:", self.now.timestamp())?;
        self.objects.iter().take(60).try_for_each(|((kind, name), object)| {
            writeln!(f, "{kind:?} {name} {} {}", uid(object), object["status"])
        })
    }
}
