//! The real operator, with workloads that run unless their image is `broken`.

mod store;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use bellows_apps::operator::{Call, Failure, Job, Kind, Operator, Target};
use bellows_apps::{Settings, keys};
use bellows_model::{Key, Time};
use serde_json::{Value, json};

pub use self::store::{Store, target};

pub const SECOND: Duration = Duration::from_secs(1);

pub enum Fault {
    Answer(Failure),
    LostReply,
}

pub struct World {
    pub store: Store,
    operator: Operator,
    /// What becomes of the next writes to each kind.
    pub faults: BTreeMap<Kind, VecDeque<Fault>>,
    /// The kinds whose watches show nothing for now.
    pub lagging: BTreeSet<Kind>,
    /// While set, no Deployment's pods come up.
    pub is_held: bool,
    /// Every call, as `apply Deployment shop--web`.
    pub calls: Vec<String>,
}

impl World {
    pub fn new() -> Self {
        let mut store = Store::default();
        store.now = Time::from_seconds(1_800_000_000);
        let operator = Operator::new(Settings::default());
        let (faults, lagging, calls) = Default::default();
        Self { store, operator, faults, lagging, is_held: false, calls }
    }

    /// Creates an object, or replaces all of it but its status.
    pub fn put(&mut self, kind: Kind, mut object: Value) {
        let earlier = self.store.objects.get(&target(kind, &object));
        if let Some(status) = earlier.and_then(|it| it.get("status")) {
            object["status"] = status.clone();
        }
        self.store.put(kind, object);
    }

    pub fn patch(&mut self, kind: Kind, path: &str, patch: Value) {
        let mut object = self.get(kind, path).clone();
        assert!(!object.is_null(), "there is no {kind:?} {path}");
        json_patch::merge(&mut object, &patch);
        self.store.put(kind, object);
    }

    /// The object at `NAME` or `NAMESPACE/NAME`, or null.
    pub fn get(&self, kind: Kind, path: &str) -> &Value {
        self.store.objects.get(&at(kind, path)).unwrap_or(&Value::Null)
    }

    pub fn all(&self, kind: Kind) -> Vec<Value> {
        let of_kind = self.store.objects.iter().filter(|(target, _)| target.kind == kind);
        of_kind.map(|(_, object)| object.clone()).collect()
    }

    /// Deletes an object. What it owns stays until [`Self::collect_garbage`].
    pub fn delete(&mut self, kind: Kind, path: &str) {
        self.store.delete(&at(kind, path));
    }

    pub fn collect_garbage(&mut self) {
        let apps: Vec<Value> =
            self.all(Kind::App).iter().map(|it| it["metadata"]["uid"].clone()).collect();
        for (target, object) in self.store.objects.clone() {
            let owner = &object["metadata"]["ownerReferences"][0]["uid"];
            if !owner.is_null() && !apps.contains(owner) {
                self.store.delete(&target);
            }
        }
    }

    pub fn status(&self, app: &str) -> &Value {
        &self.get(Kind::App, &format!("{app}/{app}"))["status"]
    }

    /// The phase and the reason, as `Failed HookFailed`.
    pub fn standing(&self, app: &str) -> String {
        let (phase, reason) = (&self.status(app)["phase"], &self.summary(app)["reason"]);
        format!("{} {}", phase.as_str().unwrap_or("-"), reason.as_str().unwrap_or("-"))
    }

    pub fn summary(&self, app: &str) -> &Value {
        let mut conditions = self.status(app)["conditions"].as_array().into_iter().flatten();
        conditions.find(|it| it["type"] == "AppProgressing").unwrap_or(&Value::Null)
    }

    pub fn deployment(&self, app: &str) -> &Value {
        self.get(Kind::Deployment, &format!("{app}/{app}--web"))
    }

    /// The calls since the last look, other than those to statuses.
    pub fn take_calls(&mut self) -> Vec<String> {
        self.calls.drain(..).filter(|call| !call.starts_with("status")).collect()
    }

    /// A `kill -9`, and a fresh list of everything.
    pub fn restart(&mut self) {
        self.operator = Operator::new(Settings::default());
        self.store.unseen.clear();
        for (target, object) in &self.store.objects {
            self.operator.apply(target.kind, object).unwrap();
        }
    }

    /// Runs until nothing more happens without time passing.
    pub fn settle(&mut self) {
        for _ in 0..10_000 {
            if !self.step() {
                return;
            }
        }
        panic!("it never rests: {:?}", &self.calls[self.calls.len() - 10..]);
    }

    /// Lets time pass, waking the operator only when it has asked for it.
    pub fn run(&mut self, length: Duration) {
        let end = self.store.now + length;
        self.settle();
        while let Some(due) = self.operator.due().filter(|due| *due <= end) {
            assert!(due > self.store.now, "a deadline was left in the past");
            self.store.now = due;
            self.settle();
        }
        self.store.now = end;
    }

    /// Shows the changes, plans once, and makes the calls. Returns whether anything happened.
    pub fn step(&mut self) -> bool {
        self.run_deployments();
        let mut has_news = false;
        for (kind, changes) in
            self.store.unseen.iter_mut().filter(|it| !self.lagging.contains(it.0))
        {
            for (key, object) in changes.drain(..) {
                has_news = true;
                match object {
                    Some(object) => self.operator.apply(*kind, &object).unwrap(),
                    None => self.operator.remove(*kind, &key),
                }
            }
        }
        let jobs = self.operator.plan(self.store.now);
        for job in &jobs {
            let outcome = self.perform(job);
            self.operator.answer(job, outcome.as_ref().map(Option::as_deref), self.store.now);
            self.check_nothing_is_shared();
        }
        has_news || !jobs.is_empty()
    }

    fn perform(&mut self, job: &Job) -> Result<Option<String>, Failure> {
        let verb = match job.call {
            Call::Apply(_) => "apply",
            Call::Create(_) => "create",
            Call::Delete(_) => "delete",
            Call::SetStatus(_) => "status",
            Call::Patch(_) => "bind",
            Call::Release(..) => "release",
        };
        self.calls.push(format!("{verb} {:?} {}", job.target.kind, job.target.key.name));
        match self.faults.get_mut(&job.target.kind).and_then(VecDeque::pop_front) {
            None => self.store.perform(job),
            Some(Fault::Answer(failure)) => Err(failure),
            Some(Fault::LostReply) => {
                self.store.perform(job).and(Err(Failure::Doubtful("lost".into())))
            }
        }
    }

    fn run_deployments(&mut self) {
        for mut deployment in self.all(Kind::Deployment).into_iter().filter(|_| !self.is_held) {
            let replicas = &deployment["spec"]["replicas"];
            let is_broken = deployment["spec"].to_string().contains("broken");
            let progressing = if is_broken { "False" } else { "True" };
            deployment["status"] = json!({
                "observedGeneration": deployment["metadata"]["generation"],
                "replicas": replicas,
                "availableReplicas": replicas,
                "updatedReplicas": if is_broken { Some(0) } else { replicas.as_u64() },
                "conditions": [
                    {"type": "Available", "status": "True"},
                    {"type": "Progressing", "status": progressing, "message": "it timed out",
                     "reason": "NewReplicaSetAvailable"},
                ],
            });
            self.store.put(Kind::Deployment, deployment);
        }
    }

    fn check_nothing_is_shared(&self) {
        let mut users = BTreeMap::new();
        for (target, object) in &self.store.objects {
            let Some(instance) = object["metadata"]["annotations"][keys::INSTANCES].as_str() else {
                continue;
            };
            let app = (&target.key.namespace, &object["metadata"]["labels"][keys::APP]);
            let first = users.insert(instance, app).unwrap_or(app);
            assert_eq!(first, app, "two apps have {instance}");
        }
    }
}

fn at(kind: Kind, path: &str) -> Target {
    let (namespace, name) = path.split_once('/').unwrap_or(("", path));
    Target { kind, key: Key::new(namespace, name) }
}
