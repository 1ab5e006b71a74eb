//! Carrying out the engine's calls, and answering them.

use bellows_engine::{Effect, Event, Eviction, Inspection, Loss, NodeEdit};
use bellows_model::{Key, Kind, Name, Node, Object, Pod, Taint, TaintEffect, keys};

use super::{Call, LATENCY, Listings, World, seconds};

impl World {
    pub(super) fn carry_out(&mut self, effect: Effect) {
        let call = Call::of(&effect);
        let answer = match effect {
            Effect::Discover => {
                let result = self.attempt(call, |it| Ok(it.settings.groups.clone()));
                Event::Discovered { result, gpu_label: self.settings.nodes.gpu_label.clone() }
            }
            Effect::List { group } | Effect::Describe { group }
                if self.cloud(&group).listings == Listings::Hang =>
            {
                return;
            }
            Effect::List { group } => Event::Listed { result: self.list(&group), group },
            Effect::Describe { group } => Event::Described { result: self.describe(&group), group },
            Effect::Order { order, group, count } => {
                Event::Ordered { order, outcome: self.order(&group, count) }
            }
            Effect::Release { group, instances } => {
                Event::Released { outcome: self.release(&group, &instances), instances }
            }
            Effect::Save(text) => Event::Saved(self.attempt(call, |world| {
                world.stored = text;
                Ok(())
            })),
            Effect::EditNode { node, uid, edit } => {
                let result = self.attempt(call, |world| world.apply_edit(&node, &uid, &edit));
                Event::NodeEdited { node, edit, result }
            }
            Effect::Inspect { node } => {
                let result = self.attempt(call, |world| Ok(world.inspect(&node)));
                Event::Inspected { node, result }
            }
            Effect::Win { node, sandboxes, .. } => {
                let result = self.attempt(call, |world| Ok(world.win(&sandboxes)));
                Event::Won { node, result: result.map_err(Loss::Failed).flatten() }
            }
            Effect::Evict { pod, uid, grace_seconds } => {
                let result = self.attempt(call, |world| world.evict(&pod, &uid, grace_seconds));
                let result = result.map_or_else(Eviction::Failed, |()| Eviction::Accepted);
                Event::Evicted { uid, result }
            }
            Effect::Hint { pod, uid, node } => {
                let written = self.attempt(call, |world| world.hint(&pod, node)).is_ok();
                Event::Hinted { uid, written }
            }
            Effect::ReportBuffer(..) | Effect::Notice(_) => return,
        };
        let delay = LATENCY + self.delays.get(&call).copied().unwrap_or_default();
        self.in_this_life(delay, |world| world.tell(answer));
    }

    fn attempt<T>(
        &mut self,
        call: Call,
        act: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<T, String> {
        if self.failing.contains(&call) {
            return Err("the server says no".to_owned());
        }
        let result = act(self);
        if self.lost_answers.contains(&call) { Err("timed out".to_owned()) } else { result }
    }

    fn version(&self, node: &Name) -> Option<String> {
        let (_, version) = self.objects.get(&(Kind::Node, Key::global(node.clone())))?;
        Some(version.to_string())
    }

    /// Gives a node a new version, with no change that the model shows.
    pub fn heartbeat(&mut self, node: &str) {
        self.serial += 1;
        if let Some((_, version)) = self.objects.get_mut(&(Kind::Node, Key::global(node))) {
            *version = self.serial;
        }
    }

    fn inspect(&self, name: &Name) -> Option<Box<Inspection>> {
        let (id, node) = self.cluster.node_named(name)?;
        let pods = self.cluster.pods_on(id).map(|(_, pod)| pod.clone()).collect();
        Some(Box::new(Inspection { node: node.clone(), version: self.version(name)?, pods }))
    }

    fn apply_edit(&mut self, name: &Name, uid: &Name, edit: &NodeEdit) -> Result<(), String> {
        let found = self.cluster.node_named(name).filter(|(_, node)| node.uid == *uid);
        let mut node = found.ok_or("no such node")?.1.clone();
        match edit {
            NodeEdit::Candidate(_) => {
                taint(&mut node, keys::DELETION_CANDIDATE, TaintEffect::PreferNoSchedule);
            }
            NodeEdit::NotCandidate => untaint(&mut node, keys::DELETION_CANDIDATE),
            NodeEdit::Mark { cordon, .. } => {
                taint(&mut node, keys::TO_BE_DELETED, TaintEffect::NoSchedule);
                node.cordoned |= cordon;
            }
            NodeEdit::Unmark if node.committed => return Err("it is committed".to_owned()),
            NodeEdit::Unmark | NodeEdit::Restore => {
                untaint(&mut node, keys::TO_BE_DELETED);
                (node.cordoned, node.committed) = (false, false);
            }
            NodeEdit::Commit { version } if Some(version) != self.version(name).as_ref() => {
                return Err("it has changed".to_owned());
            }
            NodeEdit::Commit { .. } => node.committed = true,
        }
        self.put(Object::Node(node));
        Ok(())
    }

    fn evict(&mut self, key: &Key, uid: &Name, grace_seconds: u32) -> Result<(), String> {
        let is_running = |pod: &Pod| pod.uid == *uid && pod.deleted.is_none();
        if self.cluster.pod_named(key).is_some_and(|(_, pod)| is_running(pod)) {
            self.terminate(key, seconds(grace_seconds.into()));
        }
        Ok(())
    }

    fn hint(&mut self, key: &Key, node: Option<Name>) -> Result<(), String> {
        let (_, pod) = self.cluster.pod_named(key).ok_or("no such pod")?;
        if pod.node.is_some() || (pod.nominated_node.is_some() && !pod.is_hinted()) {
            return Err("it is not Bellows's to nominate".to_owned());
        }
        let hinted = Pod { nominated_node: node.clone(), hinted_node: node, ..pod.clone() };
        self.put(Object::Pod(hinted));
        Ok(())
    }

    /// Changes a node, if it is still there.
    pub fn edit_node(&mut self, name: &str, change: impl FnOnce(&mut Node)) {
        if let Some(mut node) = self.cluster.node_named(name).map(|(_, node)| node.clone()) {
            change(&mut node);
            self.put(Object::Node(node));
        }
    }

    pub fn taint(&mut self, name: &str, key: &str) {
        self.edit_node(name, |node| taint(node, key, TaintEffect::NoSchedule));
    }

    pub fn untaint(&mut self, name: &str, key: &str) {
        self.edit_node(name, |node| untaint(node, key));
    }

    /// Sets a node's Ready condition, and the taint that goes with it.
    pub fn set_ready(&mut self, name: &str, ready: bool) {
        let now = self.now;
        self.edit_node(name, |node| {
            (node.ready, node.ready_changed) = (ready, now);
            if ready {
                untaint(node, NOT_READY);
            } else {
                taint(node, NOT_READY, TaintEffect::NoSchedule);
            }
        });
    }
}

pub(super) const NOT_READY: &str = "node.kubernetes.io/not-ready";

fn taint(node: &mut Node, key: &str, effect: TaintEffect) {
    if node.taint(key).is_none() {
        node.taints.push(Taint { effect, ..Taint::no_schedule(key) });
    }
}

fn untaint(node: &mut Node, key: &str) {
    node.taints.retain(|taint| *taint.key != *key);
}
