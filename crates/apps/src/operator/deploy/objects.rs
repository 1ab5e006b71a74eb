//! Rendered objects, and the calls that make the cluster's equal to them.

use bellows_api::apps::{APPS, AppPhase};
use bellows_model::Key;
use bellows_model::keys::DIGEST;
use serde_json::{Value, json};

use super::{Deploy, Stage, stop};
use crate::digest::{digest, short};
use crate::keys;
use crate::operator::child::{Child, REVISION, State};
use crate::operator::ownership::owns_object;
use crate::operator::{Call, Job, Kind, Target};

const KINDS: [Kind; 5] =
    [Kind::Secret, Kind::Pod, Kind::Deployment, Kind::Service, Kind::Autoscaler];

/// A rendered object, with its owner and its digest.
pub(in crate::operator) struct Wanted {
    pub kind: Kind,
    pub name: String,
    pub object: Value,
    /// An autoscaled Deployment's fewest replicas.
    floor: Option<i64>,
}

impl Deploy<'_> {
    pub fn stamp(&self, objects: Vec<Value>) -> Vec<Wanted> {
        let app = &self.app.metadata;
        let autoscalers =
            objects.iter().filter(|it| it["kind"] == Kind::Autoscaler.identity().kind);
        let floors: Vec<(Value, Option<i64>)> = autoscalers
            .map(|it| (it["metadata"]["name"].clone(), it["spec"]["minReplicas"].as_i64()))
            .collect();
        let stamp = |mut object: Value| {
            let kind = KINDS.into_iter().find(|kind| object["kind"] == kind.identity().kind)?;
            let name = object["metadata"]["name"].as_str()?.to_owned();
            object["metadata"]["ownerReferences"] = json!([{
                "apiVersion": APPS.api_version(),
                "kind": APPS.kind,
                "name": app.name,
                "uid": app.uid,
                "controller": true,
            }]);
            if kind == Kind::Deployment {
                let template = &mut object["spec"]["template"];
                template["metadata"]["annotations"][REVISION] = short(&digest(template)).into();
                let instances = template["metadata"]["annotations"].get(keys::INSTANCES).cloned();
                if let Some(instances) = instances {
                    object["metadata"]["annotations"][keys::INSTANCES] = instances;
                }
            }
            object["metadata"]["annotations"][DIGEST] = digest(&object).into();
            let floor = floors.iter().find(|(of, _)| kind == Kind::Deployment && *of == name);
            Some(Wanted { kind, name, object, floor: floor.and_then(|(_, floor)| *floor) })
        };
        objects.into_iter().filter_map(stamp).collect()
    }

    /// Stops before any write if one of the names is another's.
    pub fn check_names<'w>(&self, mut wanted: impl Iterator<Item = &'w Wanted>) -> Stage {
        let is_anothers = |child: &Child| !child.belongs_to(&self.app.metadata);
        let taken = wanted.find(|it| self.child(it.kind, &it.name).is_some_and(is_anothers));
        let Some(Wanted { kind, name, .. }) = taken else { return Ok(()) };
        let kind = kind.identity().kind;
        let message =
            format!("{kind} {name} exists, and is not this app's; delete it, or rename the app");
        stop(AppPhase::Failed, "NameTaken", message, None)
    }

    /// Stops at the first object that is not as it should be.
    pub fn write(&self, wanted: &[Wanted], reason: &str, message: &str) -> Stage {
        for wanted in wanted {
            let child = self.child(wanted.kind, &wanted.name);
            if child.is_some_and(Child::is_leaving) {
                let message = format!("the old {} is still being deleted", wanted.name);
                return stop(AppPhase::Pending, reason, message, None);
            }
            if let Some(job) = self.apply(wanted, child) {
                return stop(AppPhase::Pending, reason, message.to_owned(), Some(job));
            }
        }
        Ok(())
    }

    fn apply(&self, wanted: &Wanted, child: Option<&Child>) -> Option<Job> {
        let Some(child) = child else { return Some(self.first_write(wanted, Call::Apply)) };
        let owned = child.owned();
        let is_same =
            wanted.object["metadata"]["annotations"][DIGEST].as_str() == child.annotation(DIGEST);
        if is_same && owns_object(&owned, &wanted.object) {
            return None;
        }
        let mut object = wanted.object.clone();
        object["metadata"]["uid"] = child.metadata.uid.as_str().into();
        // Leaving out a field that nobody else has set would reset it to 1, so until the Autoscaler
        // has written a count the present one is repeated, if it still is the present one.
        if let State::Deployment(progress) = &child.state
            && let Some(floor) = wanted.floor
            && owned["f:spec"].get("f:replicas").is_some()
        {
            object["spec"]["replicas"] = progress.replicas.max(floor).into();
            object["metadata"]["resourceVersion"] = child.metadata.resource_version.as_str().into();
        }
        Some(Job::on(child.kind, &child.metadata, Call::Apply(object)))
    }

    pub fn first_write(&self, wanted: &Wanted, call: fn(Value) -> Call) -> Job {
        let key = Key::new(self.app.metadata.namespace.as_str(), wanted.name.as_str());
        let target = Target { kind: wanted.kind, key };
        let mut object = wanted.object.clone();
        if let Some(floor) = wanted.floor {
            object["spec"]["replicas"] = floor.into();
        }
        Job { target, version: None, call: call(object), notice: None }
    }

    /// The deletion of an object of these kinds that the app owns and no longer renders.
    pub fn leftover(&self, wanted: &[Wanted], kinds: &[Kind]) -> Option<Job> {
        let is_wanted = |child: &Child| {
            wanted.iter().any(|it| it.kind == child.kind && it.name == child.metadata.name)
        };
        let mut children = kinds.iter().flat_map(|kind| self.owned(*kind));
        children.find(|child| !is_wanted(child) && !child.is_leaving()).map(delete)
    }

    pub fn owned(&self, kind: Kind) -> impl Iterator<Item = &Child> {
        self.children(kind).filter(|child| child.controller() == Some(&self.app.metadata.uid))
    }
}

pub(in crate::operator) fn delete(child: &Child) -> Job {
    Job::on(child.kind, &child.metadata, Call::Delete(child.metadata.uid.clone()))
}
