//! The soft taint that steers new pods away from nodes that are likely to go.

use std::collections::BTreeSet;
use std::time::Duration;

use bellows_model::{Name, Node, Time, keys};

use crate::census::Census;
use crate::timing::Alarm;
use crate::{Effect, Engine, NodeEdit};

const BETWEEN_BATCHES: Duration = Duration::from_secs(1);
const AFTER_FAILURE: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub(super) struct SoftTaints {
    in_flight: BTreeSet<Name>,
    next_batch: Time,
}

impl Engine {
    pub(super) fn write_soft_taints(&mut self, census: &Census, alarm: &mut Alarm) {
        let batch = self.settings.scale_down.soft_taint_batch as usize;
        let is_idle = self.shrink.soft_taints.in_flight.is_empty();
        let is_current = self.shrink.surveyed_at.is_some() && self.sights.is_sure();
        if self.settings.dry_run || !is_current || !is_idle {
            return;
        }
        let wanted = self.soft_tainted();
        let members = census.groups.iter().flat_map(|group| &group.members);
        let nodes = members.filter_map(|id| self.cluster.node(*id));
        let nodes = nodes.filter(|node| !self.shrink.removals.contains_key(&node.name));
        let edits = nodes.filter_map(|node| {
            let edit = self.soft_taint_edit(node, wanted.contains(&node.name))?;
            Some((node.name.clone(), node.uid.clone(), edit))
        });
        let edits: Vec<_> = edits.take(batch).collect();
        if edits.is_empty() || !alarm.passed(self.shrink.soft_taints.next_batch) {
            return;
        }
        self.shrink.soft_taints.next_batch = self.now + BETWEEN_BATCHES;
        for (node, uid, edit) in edits {
            self.shrink.soft_taints.in_flight.insert(node.clone());
            self.out.push(Effect::EditNode { node, uid, edit });
        }
    }

    fn soft_taint_edit(&self, node: &Node, is_wanted: bool) -> Option<NodeEdit> {
        let since = self.shrink.unneeded.get(&node.name).copied().unwrap_or(self.now);
        match (is_wanted, node.taint(keys::DELETION_CANDIDATE)) {
            (true, None) => Some(NodeEdit::Candidate(since)),
            (false, Some(_)) if !node.is_being_removed() => Some(NodeEdit::NotCandidate),
            _ => None,
        }
    }

    pub(crate) fn soft_taint_written(&mut self, node: &Name, succeeded: bool) {
        let taints = &mut self.shrink.soft_taints;
        taints.in_flight.remove(node);
        if !succeeded {
            taints.next_batch = self.now + AFTER_FAILURE;
        }
        self.due.shrink = crate::timing::earliest(self.due.shrink, Some(taints.next_batch));
    }
}
