//! Carrying out the engine's calls, and answering them.

use bellows_engine::{Effect, Event, Inspection, NodeEdit, Outcome};
use bellows_model::{Key, Name, Node, Object, Pod, Taint, TaintEffect, Time, keys};

use crate::world::{LATENCY, World};

impl World {
    pub fn dispatch(&mut self, effect: Effect) {
        if !matches!(effect, Effect::Notice(_) | Effect::ReportBuffer(..)) {
            self.after(LATENCY, move |world| world.carry_out(effect));
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        let answer = match effect {
            // The cloud here tells of each change itself, and an engine that awaits an answer does
            // not ask again. So polling costs nothing.
            Effect::List { .. } => return,
            Effect::Describe { group } if !self.cloud.is_first_question(&group) => return,
            Effect::Describe { group } => {
                self.announce(&group);
                Event::Described { result: self.cloud.describe(&group), group }
            }
            Effect::Save(_) => Event::Saved(Ok(())),
            Effect::Order { order, group, count } => {
                if self.may_add_machines(count) {
                    (0..count).for_each(|_| self.order(&group));
                }
                Event::Ordered { order, outcome: Outcome::Done }
            }
            Effect::Release { group, instances } => {
                instances.iter().for_each(|instance| self.release(&group, instance));
                Event::Released { instances, outcome: Outcome::Done }
            }
            Effect::EditNode { node, edit, .. } => {
                Event::NodeEdited { result: self.edit_node(&node, &edit), node, edit }
            }
            Effect::Inspect { node } => Event::Inspected { result: Ok(self.inspect(&node)), node },
            Effect::Win { node, sandboxes, at } => {
                Event::Won { node, result: self.win(&sandboxes, at) }
            }
            Effect::Evict { pod, uid, .. } => {
                Event::Evicted { result: self.evict(&pod, &uid), uid }
            }
            Effect::Hint { pod, uid, node } => {
                Event::Hinted { uid, written: self.hint(&pod, node) }
            }
            Effect::Discover | Effect::ReportBuffer(..) | Effect::Notice(_) => return,
        };
        self.tell(answer);
    }

    /// Nobody else edits a node here, so its version need not change.
    pub fn inspect(&self, name: &Name) -> Option<Box<Inspection>> {
        let (id, node) = self.cluster.node_named(name)?;
        let pods = self.cluster.pods_on(id).map(|(_, pod)| pod.clone()).collect();
        Some(Box::new(Inspection { node: node.clone(), version: String::new(), pods }))
    }

    pub fn edit_node(&mut self, name: &Name, edit: &NodeEdit) -> Result<(), String> {
        let mut node = self.cluster.node_named(name).ok_or("there is no such node")?.1.clone();
        match *edit {
            NodeEdit::Candidate(since) => {
                taint(&mut node, keys::DELETION_CANDIDATE, since, TaintEffect::PreferNoSchedule);
            }
            NodeEdit::NotCandidate => untaint(&mut node, keys::DELETION_CANDIDATE),
            NodeEdit::Mark { at, cordon } => {
                taint(&mut node, keys::TO_BE_DELETED, at, TaintEffect::NoSchedule);
                node.cordoned |= cordon;
            }
            NodeEdit::Unmark | NodeEdit::Restore => {
                untaint(&mut node, keys::TO_BE_DELETED);
                (node.cordoned, node.committed) = (false, false);
                self.wake_scheduler();
            }
            NodeEdit::Commit { .. } => node.committed = true,
        }
        self.put(Object::Node(node));
        Ok(())
    }

    pub fn hint(&mut self, key: &Key, node: Option<Name>) -> bool {
        let waiting = self.cluster.pod_named(key).filter(|(_, pod)| pod.node.is_none());
        let Some((_, pod)) = waiting else { return false };
        self.put(Object::Pod(Pod {
            nominated_node: node.clone(),
            hinted_node: node,
            ..pod.clone()
        }));
        true
    }
}

fn taint(node: &mut Node, key: &str, at: Time, effect: TaintEffect) {
    untaint(node, key);
    node.taints.push(Taint { key: key.into(), value: at.seconds().to_string().into(), effect });
}

fn untaint(node: &mut Node, key: &str) {
    node.taints.retain(|taint| *taint.key != *key);
}
