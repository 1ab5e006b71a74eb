//! An API server in memory, with just enough of server-side apply.

use std::collections::{BTreeMap, VecDeque};

use bellows_apps::operator::{Call, FIELD_MANAGER, Failure, Job, Kind, Target};
use bellows_model::{Key, Time};
use serde_json::{Map, Value, json};

#[derive(Default)]
pub struct Store {
    pub objects: BTreeMap<Target, Value>,
    /// The changes that each kind's watch has yet to show.
    pub unseen: BTreeMap<Kind, VecDeque<(Key, Option<Value>)>>,
    pub now: Time,
    version: u64,
}

pub fn target(kind: Kind, object: &Value) -> Target {
    let text = |field: &str| object["metadata"][field].as_str().unwrap_or_default();
    Target { kind, key: Key::new(text("namespace"), text("name")) }
}

impl Store {
    /// Stores an object, and returns its version.
    pub fn put(&mut self, kind: Kind, mut object: Value) -> String {
        let target = target(kind, &object);
        let earlier = self.objects.get(&target).cloned().unwrap_or_default();
        self.version += 1;
        let (old, is_respecified) = (&earlier["metadata"], earlier["spec"] != object["spec"]);
        let kept =
            |field: &str, new: Value| if old[field].is_null() { new } else { old[field].clone() };
        let metadata = &mut object["metadata"];
        metadata["uid"] = kept("uid", format!("uid-{}", self.version).into());
        metadata["creationTimestamp"] = kept("creationTimestamp", json!(self.now.timestamp()));
        metadata["generation"] =
            (old["generation"].as_i64().unwrap_or(0) + i64::from(is_respecified)).into();
        metadata["resourceVersion"] = old["resourceVersion"].clone();
        if object != earlier {
            object["metadata"]["resourceVersion"] = self.version.to_string().into();
            self.unseen
                .entry(kind)
                .or_default()
                .push_back((target.key.clone(), Some(object.clone())));
            self.objects.insert(target, object.clone());
        }
        object["metadata"]["resourceVersion"].as_str().unwrap().to_owned()
    }

    pub fn delete(&mut self, target: &Target) {
        if self.objects.remove(target).is_some() {
            self.unseen.entry(target.kind).or_default().push_back((target.key.clone(), None));
        }
    }

    pub fn perform(&mut self, job: &Job) -> Result<Option<String>, Failure> {
        let present = self.objects.get(&job.target).cloned();
        let holds = |sent: &Value| {
            ["uid", "resourceVersion"].iter().all(|field| {
                let stored = present.as_ref().map(|it| &it["metadata"][field]);
                sent["metadata"][field].is_null() || stored == Some(&sent["metadata"][field])
            })
        };
        let mut object = present.clone().unwrap_or_default();
        match &job.call {
            Call::Apply(sent) | Call::Create(sent) if holds(sent) => {
                if job.version.is_none() && present.is_some() {
                    return Err(Failure::Conflict);
                }
                object = applied(sent, &object);
            }
            Call::SetStatus(sent) if holds(sent) => object["status"] = sent["status"].clone(),
            Call::Patch(patch) if holds(patch) => json_patch::merge(&mut object, patch),
            Call::Release(patch, key, version) if holds(patch) => {
                let app = self.objects.get(&Target { kind: Kind::App, key: key.clone() });
                if app.and_then(|it| it["metadata"]["resourceVersion"].as_str())
                    != version.as_deref()
                {
                    return Err(Failure::Conflict);
                }
                json_patch::merge(&mut object, patch);
            }
            Call::Delete(uid) if present.is_none() || object["metadata"]["uid"] == *uid => {
                self.delete(&job.target);
                return Ok(None);
            }
            _ => return Err(Failure::Conflict),
        }
        Ok(Some(self.put(job.target.kind, object)))
    }
}

fn applied(sent: &Value, present: &Value) -> Value {
    let mut object = sent.clone();
    let ours = json!({"manager": FIELD_MANAGER, "operation": "Apply", "fieldsV1": fields(sent)});
    object["metadata"]["managedFields"] = json!([ours]);
    object["status"] = present["status"].clone();
    if sent["kind"] == "Deployment" && sent["spec"]["replicas"].is_null() {
        let owned = &present["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"];
        let is_anothers = !present.is_null() && owned["f:replicas"].is_null();
        object["spec"]["replicas"] =
            if is_anothers { present["spec"]["replicas"].clone() } else { 1.into() };
    }
    object
}

/// Every list counts as one field here.
fn fields(value: &Value) -> Value {
    let inner = value.as_object().into_iter().flatten();
    inner.map(|(name, it)| (format!("f:{name}"), fields(it))).collect::<Map<_, _>>().into()
}
