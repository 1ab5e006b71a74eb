//! A scenario's ordinary manifests.

use std::collections::{BTreeMap, BTreeSet};

use bellows_api::autoscaler::{self, Autoscaler};
use bellows_api::{Metadata, normalized};
use bellows_api::{apps, osgym};
use bellows_controller::Kept;
use bellows_model::{Key, Kind, Object};
use bellows_replicas::Rules;
use bellows_sim::Scenario;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::document;
use crate::failure::Failure;
use crate::manifests::report::Report;
use crate::manifests::{Flaw, Manifest, strict};
use crate::picture::{modelled_kind, without_position};

const DEFAULT_NAMESPACE: &str = "default";
const HPA: &str = "HorizontalPodAutoscaler";
const AUTOSCALER: &str = autoscaler::IDENTITY.kind;
const TEMPLATE: &str = osgym::TEMPLATES.kind;
const POOL: &str = osgym::POOLS.kind;
const PLAN: &str = apps::PLANS.kind;
const PRIORITY_CLASS: &str = "PriorityClass";

/// PriorityClasses by name, from which the API server fills in pods.
pub struct Priorities(BTreeMap<String, Value>);

impl Priorities {
    pub fn among(manifests: &[&Manifest]) -> Self {
        let classes = manifests.iter().filter(|it| it.kind() == PRIORITY_CLASS);
        let entry = |it: &&Manifest| Some((it.name()?.to_owned(), it.object.clone()));
        Self(classes.filter_map(entry).collect())
    }

    pub fn admit(&self, object: &mut Value) {
        for pointer in ["/spec", "/spec/template/spec"] {
            if let Some(Value::Object(spec)) = object.pointer_mut(pointer)
                && let Some(class) = self.class_of(spec)
            {
                spec.insert("priority".to_owned(), class["value"].clone());
                if let Some(policy) = class.get("preemptionPolicy") {
                    spec.insert("preemptionPolicy".to_owned(), policy.clone());
                }
            }
        }
    }

    fn class_of(&self, spec: &Map<String, Value>) -> Option<&Value> {
        match spec.get("priorityClassName").and_then(Value::as_str).filter(|it| !it.is_empty()) {
            Some(name) => self.0.get(name),
            None if spec.contains_key("containers") && !spec.contains_key("priority") => {
                self.0.values().find(|class| class["globalDefault"] == true)
            }
            None => None,
        }
    }
}

pub fn key(metadata: &Metadata) -> Key {
    Key::new(metadata.namespace.as_str(), metadata.name.as_str())
}

/// What tells one object from another.
pub fn identity(manifest: &Manifest) -> (&str, &str, Option<&str>) {
    let kind = if manifest.kind() == HPA { AUTOSCALER } else { manifest.kind() };
    (kind, manifest.namespace().unwrap_or(DEFAULT_NAMESPACE), manifest.name())
}

/// Adds the objects to a scenario, and gives notes on those that count for nothing.
pub fn add(manifests: &[&Manifest], scenario: &mut Scenario) -> Result<BTreeSet<String>, Failure> {
    let (mut report, mut notes) = (Report::default(), BTreeSet::new());
    let (priorities, mut seen) = (Priorities::among(manifests), BTreeMap::new());
    for &manifest in manifests {
        if let Some(first) = seen.insert(identity(manifest), manifest) {
            let problem = format!("it is also at {}; keep one", first.place);
            report.error(manifest, Flaw::new("metadata.name", problem));
        }
        match (manifest.kind(), modelled_kind(manifest.kind())) {
            (AUTOSCALER | HPA, _) => {
                let autoscaler = read_autoscaler(manifest, manifests, scenario, &mut report);
                scenario.autoscalers.extend(autoscaler);
            }
            (TEMPLATE, _) => scenario.templates.extend(read_custom(manifest, &mut report)),
            (POOL, _) => scenario.pools.extend(read_pool(manifest, manifests, &mut report)),
            (PLAN, _) => {
                scenario.plans.extend(strict::read(manifest, &manifest.object, &mut report))
            }
            (PRIORITY_CLASS, _) => {}
            _ if let Some(Kept::Priorities(read)) = Kept::read(&manifest.object) => {
                let read = read.map_err(|problem| Flaw::new("data.priorities", problem));
                scenario.priorities = report.check(manifest, read);
            }
            (_, Some(kind)) if kind != Kind::Node => {
                let object = read_built_in(manifest, kind, &priorities);
                let Some(object) = report.check(manifest, object).flatten() else { continue };
                if let Object::Budget(budget) = &object {
                    let spec = normalized(&manifest.object["spec"]);
                    scenario.budget_specs.push((budget.key.clone(), spec));
                }
                if requests_nothing(&object) {
                    let mend = "check its containers' resources.requests";
                    notes.insert(format!("{manifest} requests no CPU and no memory; {mend}"));
                }
                scenario.objects.push(object);
            }
            (other, _) => {
                report.check(manifest, refuse_mistyped_kind(other));
                notes.insert(format!("no {other} is simulated"));
            }
        }
    }
    report.finish().map(|_| notes)
}

fn requests_nothing(object: &Object) -> bool {
    let pod = match object {
        Object::Pod(pod) => Some(pod),
        Object::Workload(workload) => workload.template.as_deref(),
        _ => None,
    };
    pod.is_some_and(|pod| pod.shape.requests.cpu == 0 && pod.shape.requests.memory == 0)
}

pub fn refuse_mistyped_kind(kind: &str) -> Result<(), Flaw> {
    let own =
        [document::KIND, AUTOSCALER, HPA, TEMPLATE, POOL, PLAN, PRIORITY_CLASS].map(String::from);
    let mut known = own.into_iter().chain(Kind::ALL.map(|kind| format!("{kind:?}")));
    let edits = |name: &str| strsim::osa_distance(&name.to_lowercase(), &kind.to_lowercase());
    match known.find(|name| edits(name) <= name.len() / 8 + 1) {
        Some(name) if name != kind && modelled_kind(kind).is_none() => {
            Err(Flaw::new("kind", format!("there is no such kind; did you mean {name}?")))
        }
        _ => Ok(()),
    }
}

fn read_built_in(
    manifest: &Manifest,
    kind: Kind,
    priorities: &Priorities,
) -> Result<Option<Object>, Flaw> {
    let mut object = normalized(&manifest.object);
    priorities.admit(&mut object);
    ingest(kind, &object, "")
}

/// `prefix` leads to the object in its document.
pub fn ingest(kind: Kind, object: &Value, prefix: &str) -> Result<Option<Object>, Flaw> {
    let reading = bellows_ingest::read(kind, &object.to_string());
    reading.map(|it| it.object).map_err(|error| {
        // It reads "OBJECT: FIELD: PROBLEM", with a position in the JSON that was made here.
        let message = without_position(error);
        let problem = message.split_once(": ").map_or(message.as_str(), |(_, problem)| problem);
        let (field, problem) = problem.split_once(": ").unwrap_or(("metadata", problem));
        Flaw::new(format!("{prefix}{field}"), problem)
    })
}

fn read_custom<Spec: DeserializeOwned, Status: Default>(
    manifest: &Manifest,
    report: &mut Report,
) -> Option<bellows_api::Object<Spec, Status>> {
    let read = strict::read::<Spec, ()>(manifest, &manifest.object, report)?;
    let namespace = identity(manifest).1.to_owned();
    let metadata = Metadata { namespace, ..read.metadata };
    Some(bellows_api::Object { metadata, spec: read.spec, status: Status::default() })
}

fn read_autoscaler(
    manifest: &Manifest,
    all: &[&Manifest],
    scenario: &Scenario,
    report: &mut Report,
) -> Option<Autoscaler> {
    if ["autoscaling/v1", "autoscaling/v2beta1"].contains(&manifest.api_version()) {
        let mend = "it is too old for a scenario; convert it with `bellows migrate`";
        return report.check(manifest, Err(Flaw::new("apiVersion", mend)));
    }
    let bellows_api::Object { metadata, spec, .. } =
        read_custom::<autoscaler::Spec, ()>(manifest, report)?;
    let rules = Rules::compile(&spec, &scenario.defaults);
    report.check(manifest, rules.map_err(|error| Flaw::new("spec", error.to_string())))?;
    let target = &spec.scale_target_ref;
    let found = refer(manifest, all, "spec.scaleTargetRef.name", &target.kind, &target.name);
    report.check(manifest, found)?;
    Some(Autoscaler { metadata, spec, status: None })
}

fn read_pool(manifest: &Manifest, all: &[&Manifest], report: &mut Report) -> Option<osgym::Pool> {
    let pool: osgym::Pool = read_custom(manifest, report)?;
    let template = &pool.spec.sandbox_template_ref.name;
    report
        .check(manifest, refer(manifest, all, "spec.sandboxTemplateRef.name", TEMPLATE, template));
    Some(pool)
}

/// Checks that an object of this kind and name is in the namespace of the one that names it.
fn refer(
    from: &Manifest,
    all: &[&Manifest],
    field: &str,
    kind: &str,
    name: &str,
) -> Result<(), Flaw> {
    let namespace = identity(from).1;
    let alike = all.iter().map(|it| identity(it)).filter(|it| (it.0, it.1) == (kind, namespace));
    let keys: Vec<Key> =
        alike.filter_map(|(_, _, name)| Some(Key::new(namespace, name?))).collect();
    find(Some(name), &keys, kind).map(drop).map_err(|problem| Flaw::new(field, problem))
}

/// The object that `NAME` or `NAMESPACE/NAME` means. With no name, the only one.
pub fn find(name: Option<&str>, keys: &[Key], kind: &str) -> Result<Key, String> {
    let is_meant = |key: &&Key| name.is_none_or(|it| *key.name == *it || key.to_string() == it);
    let all = || keys.iter().map(Key::to_string).collect::<Vec<_>>().join(", ");
    match (&keys.iter().filter(is_meant).collect::<Vec<_>>()[..], name) {
        ([only], _) => Ok((*only).clone()),
        ([], Some(name)) if !keys.is_empty() => {
            let hint = crate::suggest::did_you_mean(name, keys.iter().map(|it| &*it.name), "");
            let hint = hint.unwrap_or_else(|| format!("choose from {}", all()));
            Err(format!("there is no {kind} {name:?}; {hint}"))
        }
        ([], _) => Err(format!("the scenario has no such {kind}; add its manifest")),
        _ => Err(format!("it could be several; choose from {}", all())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_gets_its_class_or_else_the_default_one() {
        let usual = json!({"value": -20, "globalDefault": true, "preemptionPolicy": "Never"});
        let classes = [("usual".to_owned(), usual), ("high".to_owned(), json!({"value": 9}))];
        let priorities = Priorities(classes.into());
        let admitted = |class: Value| {
            let mut pod = json!({"spec": {"containers": [], "priorityClassName": class}});
            priorities.admit(&mut pod);
            json!([pod["spec"]["priority"], pod["spec"]["preemptionPolicy"]])
        };
        assert_eq!(admitted(json!("high")), json!([9, null]));
        assert_eq!(admitted(json!(null)), json!([-20, "Never"]));
        assert_eq!(admitted(json!("unknown")), json!([null, null]));
    }
}
