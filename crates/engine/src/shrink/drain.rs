//! The steps of a removal, each taken only while the node is still sure to be dispensable.

use std::time::Duration;

use bellows_model::{Key, Name, Node, NodeId, Pod, Role, SafeToEvict, Time, keys};
use bellows_nodes::{Blocker, Budgets, Keep};

use super::eviction::Evictions;
use super::removal::{Removal, Stage};
use super::{Abort, Cause};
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
            let step = match self.may_go_on(removal, id, alarm) {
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
        alarm: &mut Alarm,
    ) -> Result<bool, Abort> {
        let group = &self.fleet.groups[removal.group];
        let is_due = alarm.passed(removal.retry.not_before);
        if removal.is_being_undone() {
            return Ok(is_due);
        }
        let is_paused =
            self.brakes.0.is_some() && self.brakes.hold_shrinking(&group.spec.id, alarm);
        let is_sure = self.sights.is_sure() && group.is_sure() && self.brakes.0.is_some();
        if removal.committed {
            let is_wanted = !self.stopping || matches!(removal.stage, Stage::Releasing);
            return Ok(is_due && is_sure && !is_paused && is_wanted);
        }
        if self.stopping {
            return Err(Abort::Shutdown);
        }
        if is_paused {
            return Err(Abort::Keep(Keep::Paused));
        }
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

    /// People can protect a node or a pod at any moment of a drain.
    fn check_annotations(&self, removal: &Removal, id: NodeId) -> Result<(), Abort> {
        let is_optional = removal.cause == Cause::Consolidated;
        let is_exempt =
            |node: &Node| node.scale_down_disabled || (is_optional && node.do_not_disrupt);
        if self.cluster.node(id).is_some_and(is_exempt) {
            return Err(Abort::Keep(Keep::Disabled));
        }
        for (_, pod) in self.cluster.pods_on(id).filter(|(_, pod)| pod.deleted.is_none()) {
            if pod.safe_to_evict == SafeToEvict::No {
                return Err(Abort::Keep(Keep::Blocked(pod.key(), Blocker::Annotated)));
            }
            if is_optional && pod.do_not_disrupt {
                return Err(Abort::Keep(Keep::Blocked(pod.key(), Blocker::DoNotDisrupt)));
            }
        }
        Ok(())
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
            Stage::Marking | Stage::Committing => Next::Wait,
            Stage::Settling(until) => {
                enter_if(alarm.passed(*until) && !removal.queued, Stage::Checking(None))
            }
            Stage::Checking(read) => match read.take() {
                Some(read) => Next::Enter(Stage::Evicting(self.check(removal, &read, census)?)),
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
                self.check_is_empty(self.cluster.pods_on(id).map(|(_, pod)| pod))?;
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

    /// Applies the rules afresh to what the store holds, and says which pods to evict.
    fn check(
        &self,
        removal: &mut Removal,
        read: &Inspection,
        census: &Census,
    ) -> Result<Evictions, Abort> {
        self.check_node_and_blockers(removal, read)?;
        let kinds = self.sights.live_kinds();
        let judge = self.judge(&kinds);
        let keeps_last_ready =
            self.settings.consolidation.as_ref().is_some_and(|it| !it.evict_last_ready);
        let is_optional = removal.cause == Cause::Consolidated;
        if is_optional && read.node.do_not_disrupt {
            return Err(Abort::Keep(Keep::Disabled));
        }
        let mut evicted = Vec::new();
        for pod in &read.pods {
            let blocker = Blocker::of_disruption(&self.cluster, pod, !keeps_last_ready);
            if let Some(blocker) = blocker.filter(|_| is_optional) {
                return Err(Abort::Keep(Keep::Blocked(pod.key(), blocker)));
            }
            if !judge.must_evict(pod) {
                continue;
            }
            if removal.empty && !removal.committed {
                return Err(Abort::NewPod(pod.key()));
            }
            if judge.needs_seat(pod) && !removal.committed && !self.has_ready_seat(census, pod) {
                return Err(Abort::Keep(Keep::NoPlace(pod.key())));
            }
            evicted.push(pod);
        }
        Ok(Evictions::required(evicted, &self.settings.removal, is_optional && keeps_last_ready))
    }

    fn check_node_and_blockers(
        &self,
        removal: &mut Removal,
        read: &Inspection,
    ) -> Result<(), Abort> {
        let node = &read.node;
        let is_same =
            node.uid == removal.uid && node.provider_id.as_ref() == Some(&removal.instance);
        removal.committed = is_same && node.committed;
        if !is_same || !(node.committed || node.taint(keys::TO_BE_DELETED).is_some()) {
            return Err(Abort::Unmarked);
        }
        if node.scale_down_disabled && !node.committed {
            return Err(Abort::Keep(Keep::Disabled));
        }
        let (kinds, budgets) = (self.sights.live_kinds(), Budgets::new(&self.cluster));
        let judge = self.judge(&kinds);
        let blocked = read.pods.iter().find_map(|pod| Some((pod, judge.blocker(pod, &budgets)?)));
        blocked.map_or(Ok(()), |(pod, blocker)| Err(Abort::Keep(Keep::Blocked(pod.key(), blocker))))
    }

    /// Whether no volume and no annotation holds the machine any longer.
    fn is_let_go(&self, id: NodeId, since: Time, alarm: &mut Alarm) -> Result<bool, Abort> {
        let rules = &self.settings.removal;
        let Some(node) = self.cluster.node(id) else { return Ok(false) };
        if let Some(volume) = self.attached_volume(node, self.cluster.pods_on(id).map(|it| it.1)) {
            let is_late = alarm.passed(since + rules.detach_timeout);
            return if is_late { Err(Abort::StillAttached(volume)) } else { Ok(false) };
        }
        Ok(!node.delays_deletion || alarm.passed(since + rules.deletion_delay_timeout))
    }

    /// A volume that is attached and should detach. Those of the pods that stay never would.
    fn attached_volume<'a>(
        &self,
        node: &Node,
        staying: impl Iterator<Item = &'a Pod>,
    ) -> Option<Name> {
        let claims = staying.flat_map(|pod| {
            pod.claims.iter().map(|claim| Key::new(pod.namespace.clone(), claim.name.clone()))
        });
        let handles: Vec<&Name> = claims
            .filter_map(|key| self.cluster.claim(&key)?.volume.clone())
            .filter_map(|name| Some(&self.cluster.volume(&Key::global(name))?.csi.as_ref()?.handle))
            .collect();
        let stays = |volume: &Name| {
            volume.rsplit_once('^').is_some_and(|(_, id)| handles.iter().any(|it| ***it == *id))
        };
        node.attached_volumes.iter().find(|volume| !stays(volume)).cloned()
    }

    /// Daemons go last, since storage and network plugins must outlive the pods that use them.
    fn daemon_evictions(&self, removal: &Removal, id: NodeId) -> Evictions {
        let rules = &self.settings.removal;
        let usually = if removal.empty {
            rules.evict_daemons_when_empty
        } else {
            rules.evict_daemons_when_occupied
        };
        let pods = self.cluster.pods_on(id).map(|(_, pod)| pod);
        let daemons =
            pods.filter(|pod| pod.role == Role::Daemon && pod.daemon_eviction.unwrap_or(usually));
        Evictions::best_effort(daemons.filter(|_| !removal.doubted).collect(), rules)
    }

    fn check_is_empty<'a>(&self, mut pods: impl Iterator<Item = &'a Pod>) -> Result<(), Abort> {
        let judge = self.judge(&[]);
        match pods.find(|pod| judge.must_evict(pod)) {
            Some(pod) if pod.deleted.is_some() => Err(Abort::StillRunning(pod.key())),
            Some(pod) => Err(Abort::NewPod(pod.key())),
            None => Ok(()),
        }
    }

    /// Passes the point of no return, if the store shows that nothing is left on the node.
    fn commit(&mut self, removal: &mut Removal, read: Inspection) -> Result<Next, Abort> {
        self.check_node_and_blockers(removal, &read)?;
        self.check_is_empty(read.pods.iter())?;
        if removal.committed {
            return Ok(Next::Enter(Stage::Releasing));
        }
        self.out.push(removal.edit(NodeEdit::Commit { version: read.version }));
        Ok(Next::Enter(Stage::Committing))
    }
}
