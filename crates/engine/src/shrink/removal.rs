//! One node's removal: its stages, how it starts and how it ends.
//!
//! ```text
//! mark -> settle -> inspect -> win -> evict -> detach -> daemons -> inspect -> commit -> release
//!   '------------ any doubt or failure: lift the taint, keep the node -------------'  |
//!                          only the cloud's definite refusal takes this back ---------'
//! ```

mod answers;

use std::collections::BTreeSet;
use std::time::Duration;

use bellows_model::{Name, NodeId, Time, keys};

use super::eviction::Evictions;
use super::{Abort, Cause};
use crate::census::Census;
use crate::fleet::Release;
use crate::notice::News;
use crate::timing::{Alarm, Retry};
use crate::{Counter, Effect, Engine, Inspection, NodeEdit, Subject};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// How long the watch may lag behind an edit, and so still show a taint that was lifted.
const WATCH_LAG: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub(crate) struct Removal {
    pub(super) node: Name,
    pub(super) uid: Name,
    pub(super) instance: Name,
    pub(super) group: usize,
    pub(crate) cause: Cause,
    pub(super) empty: bool,
    pub(super) stage: Stage,
    /// Whether a call is under way. No other is made until it is answered.
    pub(super) waiting: bool,
    pub(super) committed: bool,
    /// Whether some call to delete the machine may have been carried out.
    pub(super) doubted: bool,
    /// Whether it is committed, and a try to finish it has failed.
    is_stuck: bool,
    /// Whether it waits for its turn among the nodes of one consolidation.
    pub(super) queued: bool,
    /// The UIDs of the pods whose sandboxes it has won.
    pub(super) won: BTreeSet<Name>,
    pub(super) unsure_since: Option<Time>,
    pub(super) retry: Retry,
}

#[derive(Debug)]
pub(super) enum Stage {
    Marking,
    /// Letting the scheduler see the taint, until then.
    Settling(Time),
    /// Reading the node and its pods uncached, to see what must be evicted.
    Checking(Option<Box<Inspection>>),
    /// Closing the sandboxes of these pods to claims.
    Winning {
        pods: Vec<Name>,
        then: Box<Stage>,
    },
    Evicting(Evictions),
    /// Waiting, since then, for volumes and for annotations that delay deletion.
    Detaching(Time),
    EvictingDaemons(Evictions),
    /// Reading them again, to see that nothing is left.
    Confirming(Option<Box<Inspection>>),
    Committing,
    /// Committed and confirmed, and about to be deleted or being so.
    Releasing,
    Undoing(NodeEdit),
}

impl Removal {
    pub(super) fn subject(&self) -> Subject {
        Subject::Node(self.node.clone(), self.uid.clone())
    }

    pub(super) fn is_being_undone(&self) -> bool {
        matches!(self.stage, Stage::Undoing(_))
    }

    /// Whether it counts against the limit on parallel removals. One that the cloud keeps failing
    /// must not stop all others.
    pub(super) fn takes_a_turn(&self) -> bool {
        !self.is_being_undone() && !self.doubted && !self.is_stuck
    }

    pub(super) fn is_draining(&self) -> bool {
        !self.empty && !self.queued && !self.committed && !self.is_being_undone()
    }

    pub(super) fn edit(&mut self, edit: NodeEdit) -> Effect {
        self.waiting = true;
        Effect::EditNode { node: self.node.clone(), uid: self.uid.clone(), edit }
    }

    /// What was read before a wait says nothing about the pods that land during it.
    pub(super) fn forget_inspection(&mut self) {
        match &mut self.stage {
            Stage::Checking(read) | Stage::Confirming(read) => *read = None,
            Stage::Releasing => self.stage = Stage::Confirming(None),
            _ => {}
        }
    }

    pub(super) fn try_again(&mut self, now: Time) {
        self.retry.fail(now, FIRST_RETRY, LONGEST_RETRY);
    }
}

impl Engine {
    fn new_removal(&self, id: NodeId, group: usize, cause: Cause, stage: Stage) -> Option<Removal> {
        let node = self.cluster.node(id)?;
        Some(Removal {
            node: node.name.clone(),
            uid: node.uid.clone(),
            instance: self.fleet.groups[group].machines.keys().find(|id| node.runs_on(id))?.clone(),
            group,
            empty: false,
            stage,
            waiting: false,
            committed: cause == Cause::Committed,
            doubted: cause == Cause::Committed,
            is_stuck: false,
            queued: cause == Cause::Consolidated,
            cause,
            won: BTreeSet::new(),
            unsure_since: None,
            retry: Retry::default(),
        })
    }

    pub(super) fn start_removal(&mut self, id: NodeId, group: usize, cause: Cause, empty: bool) {
        let Some(removal) = self.new_removal(id, group, cause.clone(), Stage::Marking) else {
            return;
        };
        let mut removal = Removal { empty, ..removal };
        if !empty {
            self.note_drain_start();
        }
        let mark = NodeEdit::Mark { at: self.now, cordon: self.settings.removal.cordon };
        self.out.push(removal.edit(mark));
        self.out
            .tell(removal.subject(), News::Removing { node: removal.node.clone(), cause, empty });
        self.shrink.unneeded.remove(&removal.node);
        self.shrink.removals.insert(removal.node.clone(), removal);
        self.due.refresh = Some(self.now);
    }

    /// Finishes committed removals that nobody is working on, and lifts the taints of all others.
    pub(crate) fn adopt_marked_nodes(&mut self, census: &Census, alarm: &mut Alarm) {
        if self.settings.dry_run || !self.sights.is_live(bellows_model::Kind::Node) {
            return;
        }
        for (group, counted) in census.groups.iter().enumerate() {
            for &id in &counted.members {
                let Some(node) = self.cluster.node(id) else { continue };
                let is_marked = node.committed || node.taint(keys::TO_BE_DELETED).is_some();
                if !is_marked || self.shrink.removals.contains_key(&node.name) {
                    continue;
                }
                let undone_at = self.shrink.undone.get(&node.name);
                if undone_at.is_some_and(|at| !alarm.passed(*at + WATCH_LAG)) {
                    continue;
                }
                let removal = if node.committed {
                    self.new_removal(id, group, Cause::Committed, Stage::Settling(self.now))
                } else {
                    self.out.tell(node, News::TaintLifted);
                    let undoing = Stage::Undoing(NodeEdit::Unmark);
                    self.new_removal(id, group, Cause::Abandoned, undoing)
                };
                self.shrink.removals.extend(removal.map(|removal| (removal.node.clone(), removal)));
                self.due.shrink = Some(self.now);
            }
        }
    }

    /// Gives a removal up. A committed one cannot be, so it starts over after a pause.
    pub(super) fn abort(&mut self, removal: &mut Removal, why: Abort) {
        if removal.committed {
            removal.try_again(self.now);
            removal.stage = Stage::Settling(removal.retry.not_before);
            if !std::mem::replace(&mut removal.is_stuck, true) {
                self.out.tell(removal.subject(), News::RemovalStuck(why.to_string()));
            }
            return;
        }
        self.undo(removal, NodeEdit::Unmark, why);
    }

    fn undo(&mut self, removal: &mut Removal, edit: NodeEdit, why: Abort) {
        self.note_drain_given_up(&why);
        let rules = &self.settings.scale_down;
        if why.is_failure() {
            self.shrink.cooldowns.after_failure(removal.group, rules, self.now);
        }
        if why != Abort::Keep(bellows_nodes::Keep::Paused) {
            self.shrink.resting.insert(removal.node.clone(), self.now + rules.recheck_timeout);
        }
        (removal.stage, removal.retry) = (Stage::Undoing(edit), Retry::default());
        self.out.tell(removal.subject(), News::RemovalUndone(why));
    }

    /// Whether the cloud is deleting a removal's machine or has done so.
    pub(super) fn is_deleted(&self, removal: &Removal) -> bool {
        let machine = self.fleet.groups[removal.group].machines.get(&removal.instance);
        machine.is_none_or(|machine| machine.is_going() && machine.release != Release::Asked)
    }

    pub(super) fn finish(&mut self, removal: &Removal) {
        // A deletion that the cloud ignored is asked for again, and is still the same removal.
        let machine = self.fleet.machine_mut(&removal.instance);
        if machine.is_some_and(|machine| std::mem::replace(&mut machine.was_removed, true)) {
            return;
        }
        if !removal.empty {
            self.note_drain_end();
        }
        let reason = match removal.cause {
            Cause::Unready(_) => "unready",
            Cause::Consolidated => "consolidated",
            _ if removal.empty => "empty",
            _ => "underutilized",
        };
        let gpus =
            self.fleet.groups[removal.group].gpu_kind(self.settings.nodes.gpu_label.as_ref());
        self.out.count(Counter::ScaledDown(reason, gpus), 1);
        let (node, price) = (removal.node.clone(), self.fleet.groups[removal.group].price());
        self.out.announce(News::Removed { node, empty: removal.empty, price });
        self.shrink.cooldowns.after_delete(removal.group, &self.settings.scale_down, self.now);
    }
}
