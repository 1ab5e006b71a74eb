//! The steps of a removal, each taken only while the node is still sure to be dispensable.

use std::time::Duration;

use bellows_model::{Name, NodeId, Role};

use super::Abort;
use super::eviction::Evictions;
use super::removal::{Removal, Stage};
use crate::census::Census;
use crate::timing::Alarm;
use crate::{Effect, Engine, Inspection, NodeEdit};

/// How long a removal waits for a watch or the cloud to come back before it is undone.
const PATIENCE_WHEN_UNSURE: Duration = Duration::from_secs(120);
/// How often reading or committing may fail before the removal is undone.
const MOST_FAILURES: u32 = 5;

/// What a removal does next.
enum Next {
    Wait,
    Enter(Stage),
}

impl Engine {
    pub(crate) fn advance_removals(&mut self, census: &Census, alarm: &mut Alarm) {
        let names: Vec<Name> = self.shrink.removals.keys().cloned().collect();
        for name in names {
            let Some(mut removal) = self.shrink.removals.remove(&name) else { continue };
            if self.advance(&mut removal, census, alarm) {
                self.shrink.removals.insert(name, removal);
            } else {
                self.due.refresh = Some(self.now);
                self.stir_shrinking();
            }
        }
    }

    /// Takes a removal as far as it can go now, and says whether it goes on.
    fn advance(&mut self, removal: &mut Removal, census: &Census, alarm: &mut Alarm) -> bool {
        while !removal.waiting {
            if removal.committed && self.is_deleted(removal) {
                self.finish(removal);
                return false;
            }
            let node = self.cluster.node_named(&removal.node);
            let Some((id, node)) = node.filter(|(_, node)| node.uid == removal.uid) else {
                return false;
            };
            // Such a node cannot be untainted, and is adopted as committed instead.
            if node.committed && matches!(removal.stage, Stage::Undoing(NodeEdit::Unmark)) {
                return false;
            }
            let step = match self.may_go_on(removal, id, census, alarm) {
                Ok(true) => self.take_step(removal, id, census, alarm),
                Ok(false) => {
                    removal.forget_inspection();
                    Ok(Next::Wait)
                }
                Err(why) => Err(why),
            };
            match step {
                Ok(Next::Wait) => break,
                Ok(Next::Enter(stage)) => removal.stage = stage,
                Err(why) => self.abort(removal, why),
            }
        }
        true
    }

    /// Whether to take the next step now, wait, or give up.
    fn may_go_on(
        &self,
        removal: &mut Removal,
        id: NodeId,
        census: &Census,
        alarm: &mut Alarm,
    ) -> Result<bool, Abort> {
        let is_due = alarm.passed(removal.retry.not_before);
        if removal.is_being_undone() {
            return Ok(is_due);
        }
        let is_sure = self.is_sure_of(removal.group);
        if removal.committed {
            let group = &self.fleet.groups[removal.group].spec.id;
            let is_wanted = !self.stopping || matches!(removal.stage, Stage::Releasing);
            return Ok(is_due && is_sure && is_wanted && !self.brakes.hold_shrinking(group, alarm));
        }
        if self.stopping {
            return Err(Abort::Shutdown);
        }
        self.check_group(removal.group, census, alarm)?;
        if removal.retry.failures > MOST_FAILURES {
            return Err(Abort::Api("the node could not be read or committed".to_owned()));
        }
        self.check_annotations(removal, id)?;
        removal.unsure_since = (!is_sure).then(|| removal.unsure_since.unwrap_or(self.now));
        match removal.unsure_since {
            Some(since) if alarm.passed(since + PATIENCE_WHEN_UNSURE) => Err(Abort::Unsure),
            _ => Ok(is_due && is_sure),
        }
    }

    fn take_step(
        &mut self,
        removal: &mut Removal,
        id: NodeId,
        census: &Census,
        alarm: &mut Alarm,
    ) -> Result<Next, Abort> {
        let enter_if = |is_done: bool, stage| if is_done { Next::Enter(stage) } else { Next::Wait };
        Ok(match &mut removal.stage {
            Stage::Marking | Stage::Winning { .. } | Stage::Committing => Next::Wait,
            Stage::Settling(until) => {
                enter_if(alarm.passed(*until) && !removal.queued, Stage::Checking(None))
            }
            Stage::Checking(read) => match read.take() {
                Some(read) => {
                    let evicting = Stage::Evicting(self.check(removal, &read, census)?);
                    Next::Enter(self.win_sandboxes(removal, &read.pods, evicting))
                }
                None => self.inspect(removal),
            },
            Stage::Evicting(evictions) => {
                enter_if(self.evict(evictions, id, alarm)?, Stage::Detaching(self.now))
            }
            Stage::Detaching(since) => {
                let is_free = self.is_let_go(id, *since, alarm)?;
                enter_if(is_free, Stage::EvictingDaemons(self.daemon_evictions(removal, id)))
            }
            Stage::EvictingDaemons(evictions) => {
                enter_if(self.evict(evictions, id, alarm)?, Stage::Confirming(None))
            }
            Stage::Confirming(read) => match read.take() {
                Some(read) => self.commit(removal, *read)?,
                None => self.inspect(removal),
            },
            Stage::Releasing => {
                let pods = || self.cluster.pods_on(id).map(|(_, pod)| pod);
                self.check_is_empty(pods())?;
                if let Some(pod) = pods().find(|pod| removal.must_win(pod)) {
                    return Err(Abort::NewPod(pod.key()));
                }
                removal.waiting = true;
                self.release(removal.group, vec![removal.instance.clone()]);
                Next::Wait
            }
            Stage::Undoing(edit) => {
                let edit = edit.clone();
                self.out.push(removal.edit(edit));
                Next::Wait
            }
        })
    }

    fn inspect(&mut self, removal: &mut Removal) -> Next {
        removal.waiting = true;
        self.out.push(Effect::Inspect { node: removal.node.clone() });
        Next::Wait
    }

    /// Daemons go last, since storage and network plugins must outlive the pods that use them.
    fn daemon_evictions(&self, removal: &Removal, id: NodeId) -> Evictions {
        let rules = &self.settings.removal;
        let usually = if removal.empty {
            rules.evict_daemons_when_empty
        } else {
            rules.evict_daemons_when_occupied
        };
        let pods = self.cluster.pods_on(id).map(|(_, pod)| pod).filter(|it| !removal.must_win(it));
        let daemons =
            pods.filter(|pod| pod.role == Role::Daemon && pod.daemon_eviction.unwrap_or(usually));
        Evictions::best_effort(daemons.filter(|_| !removal.doubted).collect(), rules)
    }

    /// Passes the point of no return, if the store shows that nothing is left on the node.
    fn commit(&mut self, removal: &mut Removal, read: Inspection) -> Result<Next, Abort> {
        self.check_node_and_blockers(removal, &read)?;
        self.check_is_empty(read.pods.iter())?;
        if read.pods.iter().any(|pod| removal.must_win(pod)) {
            return Ok(Next::Enter(self.win_sandboxes(
                removal,
                &read.pods,
                Stage::Confirming(None),
            )));
        }
        if removal.committed {
            return Ok(Next::Enter(Stage::Releasing));
        }
        self.out.push(removal.edit(NodeEdit::Commit { version: read.version }));
        Ok(Next::Enter(Stage::Committing))
    }
}
