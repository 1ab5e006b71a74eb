//! What must hold for a removal to go on.

use bellows_model::{Key, Name, Node, NodeId, Pod, SafeToEvict, Time, keys};
use bellows_nodes::{Blocker, Budgets, Keep, Limit};

use super::eviction::Evictions;
use super::removal::Removal;
use super::{Abort, Cause};
use crate::census::Census;
use crate::timing::Alarm;
use crate::{Engine, Inspection};

impl Engine {
    /// Whether the cluster, the pauses and a group's machines are all known well enough.
    pub(super) fn is_sure_of(&self, group: usize) -> bool {
        self.sights.is_sure() && self.brakes.0.is_some() && self.fleet.groups[group].is_sure()
    }

    /// Whether a group may lose the nodes that are leaving it. It may have lost others since they
    /// were chosen. Pauses that cannot be read are a doubt, and no reason to give up.
    pub(super) fn check_group(
        &self,
        group: usize,
        census: &Census,
        alarm: &mut Alarm,
    ) -> Result<(), Abort> {
        let (spec, counted) = (&self.fleet.groups[group].spec, &census.groups[group]);
        if self.brakes.0.is_some() && self.brakes.hold_shrinking(&spec.id, alarm) {
            return Err(Abort::Keep(Keep::Paused));
        }
        let nodes = counted.members.len() as u32;
        if nodes.saturating_sub(counted.counts.being_deleted) < spec.min {
            return Err(Abort::Keep(Keep::Limit(Limit::GroupMin(spec.min))));
        }
        Ok(())
    }

    /// People can protect a node or a pod at any moment of a drain.
    pub(super) fn check_annotations(&self, removal: &Removal, id: NodeId) -> Result<(), Abort> {
        let is_optional = removal.cause == Cause::Consolidated;
        let is_exempt =
            |node: &Node| node.scale_down_disabled || (is_optional && node.do_not_disrupt);
        if self.cluster.node(id).is_some_and(is_exempt) {
            return Err(Abort::Keep(Keep::Disabled));
        }
        if self.fleet.groups[removal.group].protected.contains(&removal.instance) {
            return Err(Abort::Keep(Keep::Protected));
        }
        for (_, pod) in self.cluster.pods_on(id).filter(|(_, pod)| pod.deleted.is_none()) {
            if pod.safe_to_evict == SafeToEvict::No {
                return Err(Abort::Keep(Keep::Blocked(pod.key(), Blocker::of_unsafe(pod))));
            }
            if is_optional && pod.do_not_disrupt {
                return Err(Abort::Keep(Keep::Blocked(pod.key(), Blocker::DoNotDisrupt)));
            }
        }
        Ok(())
    }

    /// Applies the rules afresh to what the store holds, and says which pods to evict.
    pub(super) fn check(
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

    pub(super) fn check_node_and_blockers(
        &self,
        removal: &mut Removal,
        read: &Inspection,
    ) -> Result<(), Abort> {
        let node = &read.node;
        let is_same = node.uid == removal.uid && node.runs_on(&removal.instance);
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
    pub(super) fn is_let_go(
        &self,
        id: NodeId,
        since: Time,
        alarm: &mut Alarm,
    ) -> Result<bool, Abort> {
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

    pub(super) fn check_is_empty<'a>(
        &self,
        mut pods: impl Iterator<Item = &'a Pod>,
    ) -> Result<(), Abort> {
        let judge = self.judge(&[]);
        match pods.find(|pod| judge.must_evict(pod)) {
            Some(pod) if pod.deleted.is_some() => Err(Abort::StillRunning(pod.key())),
            Some(pod) => Err(Abort::NewPod(pod.key())),
            None => Ok(()),
        }
    }
}
