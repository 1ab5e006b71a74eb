//! The scheduler, the kubelets, KubeVirt, the garbage collector and drains.

use super::store::{is_leaving, owner, uid};
use super::*;

/// Its pods wait for ever.
pub const MISSING_IMAGE: &str = "missing";
/// Its pods fail at once, as when a kubelet does not admit them.
pub const REJECTED_IMAGE: &str = "rejected";
const REACTION: Duration = millis(20);

pub(super) enum Happening {
    Boot(Kind, Value),
    Stop(Kind, Value),
    Collect,
    Launch(String),
}

fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

fn child_of(parent: &Value, name: &str) -> Value {
    let owners = json!([{"kind": "Parent", "name": name, "uid": uid(parent), "controller": true}]);
    json!({"metadata": {"name": name, "ownerReferences": owners}})
}

impl World {
    pub(super) fn react(&mut self, Change { kind, name, before, after }: &Change) {
        let start_time = self.start_time;
        let stop_time = self.stop_time;
        let mut expect = |delay, happening| self.after(delay, Event::Cluster(happening));
        match (kind, before, after) {
            (Pod | Vmi, None, Some(new)) => {
                let is_rejected = new["spec"]["containers"][0]["image"] == REJECTED_IMAGE;
                let delay = if is_rejected { REACTION } else { start_time };
                expect(delay, Happening::Boot(*kind, new.clone()));
            }
            (Pod | Vmi, Some(old), Some(new)) if is_leaving(new) && !is_leaving(old) => {
                expect(stop_time, Happening::Stop(*kind, new.clone()));
            }
            (Vm, None, _) | (Vmi, _, None) => expect(REACTION, Happening::Launch(name.clone())),
            _ => {}
        }
        let may_orphan = before.is_none() || after.is_none();
        if may_orphan && !std::mem::replace(&mut self.is_collection_due, true) {
            self.after(seconds(1), Event::Cluster(Happening::Collect));
        }
    }

    pub(super) fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::Boot(kind, object) if self.still_has(kind, &object) => {
                self.boot(kind, &object);
            }
            Happening::Stop(kind, object) if self.still_has(kind, &object) => {
                self.store.write(kind, name(&object), None);
            }
            Happening::Boot(..) | Happening::Stop(..) => {}
            Happening::Collect => self.collect_garbage(),
            Happening::Launch(name) => self.launch(&name),
        }
    }

    fn still_has(&self, kind: Kind, object: &Value) -> bool {
        uid(self.get(kind, name(object))) == uid(object)
    }

    fn boot(&mut self, kind: Kind, object: &Value) {
        let status = match text(&object["spec"]["containers"][0]["image"]) {
            MISSING_IMAGE => {
                let state = json!({"waiting": {"reason": "ImagePullBackOff"}});
                json!({"containerStatuses": [{"image": MISSING_IMAGE, "state": state}]})
            }
            REJECTED_IMAGE => json!({"phase": "Failed", "reason": "OutOfcpu"}),
            _ => json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}),
        };
        let open: Vec<_> =
            NODES.into_iter().filter(|node| !self.closed_nodes.contains(*node)).collect();
        let node = open[self.boots % open.len()];
        self.boots += 1;
        self.store.patch(kind, name(object), json!({"spec": {"nodeName": node}, "status": status}));
    }

    fn launch(&mut self, name: &str) {
        let (Some(vm), None) = (self.store.get(Vm, name), self.store.get(Vmi, name)) else {
            return;
        };
        self.store.create(Vmi, child_of(vm, name));
        let instance = self.get(Vmi, name);
        let launcher = child_of(instance, &format!("launcher-{}", uid(instance)));
        self.store.create(Pod, launcher);
    }

    fn collect_garbage(&mut self) {
        self.is_collection_due = false;
        let objects = &self.store.objects;
        let living: BTreeSet<_> = objects.values().map(uid).chain([""]).collect();
        let orphans = objects.iter().filter(|(_, object)| !living.contains(owner(object)));
        for (kind, name) in orphans.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.store.delete(kind, &name);
        }
    }

    /// A sandbox's VirtualMachineInstance, or else its pod.
    pub fn instance_of(&self, sandbox: &str) -> (Kind, &Value) {
        let kind = if self.store.get(Vmi, sandbox).is_some() { Vmi } else { Pod };
        (kind, self.get(kind, sandbox))
    }

    pub fn sandboxes_on(&self, node: &str) -> Vec<String> {
        let mut names = self.names(Sandbox);
        names.retain(|name| self.instance_of(name).1["spec"]["nodeName"] == node);
        names
    }

    pub fn close_node(&mut self, node: &str) {
        self.closed_nodes.insert(node.to_owned());
        self.show_node(node);
    }

    pub fn open_node(&mut self, node: &str) {
        self.closed_nodes.remove(node);
        self.show_node(node);
    }

    /// Swaps a sandbox as a drain does, and says whether the drain has won it.
    pub fn win_for_drain(&mut self, sandbox: &str) -> bool {
        let is_free = self.status(Sandbox, sandbox)["claim"].is_null();
        if is_free {
            let mark = json!({"status": {"drainedAt": self.store.timestamp()}});
            self.store.patch(Sandbox, sandbox, mark);
        }
        is_free
    }

    pub fn evict(&mut self, sandbox: &str) {
        let kind = self.instance_of(sandbox).0;
        self.store.delete(kind, sandbox);
    }
}
