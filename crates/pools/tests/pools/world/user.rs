//! What a user writes and reads. Unless a test says otherwise, the pool is `warm`, and its
//! template is `small`.

use super::store::{merge, uid};
use super::*;

fn object(name: &str, mut spec: Value, changes: &Value) -> Value {
    merge(&mut spec, changes);
    json!({"metadata": {"name": name}, "spec": spec})
}

impl World {
    /// A static pool whose sandboxes are all ready.
    pub fn warm(replicas: u32) -> Self {
        Self::with(json!({}), json!({"replicas": replicas}))
    }

    /// A pool that has had 30 s, with these changes to its template and its spec.
    pub fn with(template: Value, pool: Value) -> Self {
        let mut world = Self::new();
        world.add_template("small", template);
        world.add_pool("warm", pool);
        world.run(seconds(30));
        world
    }

    pub fn add_template(&mut self, name: &str, changes: Value) {
        let usual = json!({"vmTemplate": {
            "containerDiskImage": "image:1",
            "runtime": "gvisor",
            "cpuCores": 1,
            "memory": "1Gi",
            "firmware": "bios",
            "nestedVirtualization": false,
            "services": [{"name": "server", "targetPort": 8000, "protocol": "TCP"}],
        }});
        self.store.create(Template, object(name, usual, &json!({"vmTemplate": changes})));
    }

    pub fn set_image(&mut self, image: &str) {
        let spec = json!({"vmTemplate": {"containerDiskImage": image}});
        self.change_spec(Template, "small", spec);
    }

    pub fn add_pool(&mut self, name: &str, changes: Value) {
        let usual = json!({"replicas": 1, "sandboxTemplateRef": {"name": "small"}});
        self.store.create(Pool, object(name, usual, &changes));
    }

    pub fn scale(&mut self, replicas: u32) {
        self.change_spec(Pool, "warm", json!({"replicas": replicas}));
    }

    pub fn change_spec(&mut self, kind: Kind, name: &str, spec: Value) {
        self.store.patch(kind, name, json!({"spec": spec}));
    }

    pub fn claim_with(&mut self, name: &str, changes: Value) {
        let usual = json!({"sandboxTemplateRef": {"name": "small"}});
        self.store.create(Claim, object(name, usual, &changes));
    }

    pub fn claim(&mut self, name: &str) {
        self.claim_with(name, json!({}));
    }

    /// Makes the claims `claim-0`, `claim-1` and so on.
    pub fn claim_many(&mut self, count: usize) {
        (0..count).for_each(|number| self.claim(&format!("claim-{number}")));
    }

    /// Makes a claim, and gives the name of its sandbox once it has one.
    #[track_caller]
    pub fn take_sandbox(&mut self, claim: &str, changes: Value) -> String {
        self.claim_with(claim, changes);
        self.run_until(|world| world.phase(claim) == "Bound");
        self.run(seconds(1));
        self.sandbox_of(claim)
    }

    pub fn release(&mut self, claim: &str) {
        self.store.delete(Claim, claim);
    }

    /// The time so far ahead, as a user writes it.
    pub fn time_in(&self, period: Duration) -> String {
        (self.store.now + period).timestamp().to_string()
    }

    /// An object, or `Null`.
    pub fn get(&self, kind: Kind, name: &str) -> &Value {
        self.store.get(kind, name).unwrap_or(&Value::Null)
    }

    pub fn has(&self, kind: Kind, name: &str) -> bool {
        self.store.get(kind, name).is_some()
    }

    pub fn names(&self, kind: Kind) -> Vec<String> {
        self.store.all(kind).map(|(name, _)| name.to_owned()).collect()
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.store.all(kind).count()
    }

    pub fn status(&self, kind: Kind, name: &str) -> &Value {
        &self.get(kind, name)["status"]
    }

    pub fn phase(&self, claim: &str) -> &str {
        text(&self.status(Claim, claim)["phase"])
    }

    pub fn bound(&self) -> usize {
        self.store.all(Claim).filter(|(name, _)| self.phase(name) == "Bound").count()
    }

    pub fn sandbox_of(&self, claim: &str) -> String {
        text(&self.status(Claim, claim)["sandbox"]["name"]).to_owned()
    }

    pub fn instance_uid(&self, sandbox: &str) -> String {
        uid(self.instance_of(sandbox).1).to_owned()
    }

    pub fn image_of(&self, sandbox: &str) -> &str {
        text(&self.get(Sandbox, sandbox)["spec"]["vmTemplate"]["containerDiskImage"])
    }

    /// The reason that an object shows.
    pub fn reason(&self, kind: Kind, name: &str) -> &str {
        text(&self.verdict(kind, name)["reason"])
    }

    pub fn message(&self, kind: Kind, name: &str) -> &str {
        text(&self.verdict(kind, name)["message"])
    }

    fn verdict(&self, kind: Kind, name: &str) -> &Value {
        let status = self.status(kind, name);
        if kind == Sandbox { status } else { &status["conditions"][0] }
    }

    /// The pool's replicas, and those that are ready and claimed, as its status has them.
    pub fn counts(&self) -> [u64; 3] {
        let status = self.status(Pool, "warm");
        ["replicas", "readyReplicas", "claimedReplicas"].map(|it| status[it].as_u64().unwrap_or(0))
    }

    /// Checks that there are so many sandboxes, each with its parts, and no other part.
    #[track_caller]
    pub fn assert_holds(&self, sandboxes: usize) {
        let found = [Sandbox, Pod, Service].map(|kind| self.count(kind));
        assert_eq!(found, [sandboxes; 3], "sandboxes, pods and services {}", self.store);
    }
}
