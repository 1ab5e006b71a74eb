//! Letting a swap's nodes drain in turn, each once the pods of the last are Ready again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_model::{Key, Kind, Name, Owner, Time};

use crate::Engine;
use crate::shrink::Abort;
use crate::timing::Alarm;

/// How long moved pods may take to be Ready again.
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Debug, Default)]
pub(super) struct Moves {
    /// The workloads whose pods were moved, by their UIDs.
    workloads: BTreeMap<Name, Moved>,
    /// The pools whose idle sandboxes were.
    pools: BTreeSet<Key>,
    /// When a drain was last seen under way.
    since: Time,
}

#[derive(Debug)]
struct Moved {
    namespace: Name,
    owner: Owner,
    ready_before: usize,
}

impl Moves {
    pub(super) fn are_awaited(&self) -> bool {
        !self.workloads.is_empty() || !self.pools.is_empty()
    }
}

impl Engine {
    pub(super) fn start_next_drain(&mut self, alarm: &mut Alarm) {
        let Some(rules) = &self.settings.consolidation else { return };
        let draining = self.shrink.removals.values().filter(|it| it.is_draining()).count();
        if !rules.wait_for_ready {
            let most = self.settings.scale_down.drain_parallelism as usize;
            for name in self.queued_nodes().iter().take(most.saturating_sub(draining)) {
                self.give_turn(name);
            }
        } else if draining > 0 {
            self.shrink.consolidation.moves.since = self.now;
        } else if self.settle_moves(alarm)
            && let Some(name) = self.queued_nodes().first()
        {
            self.note_moved(name);
            self.give_turn(name);
        }
    }

    fn queued_nodes(&self) -> Vec<Name> {
        let queued = self.shrink.removals.values().filter(|it| it.queued && !it.is_being_undone());
        queued.map(|removal| removal.node.clone()).collect()
    }

    fn give_turn(&mut self, node: &Name) {
        if let Some(removal) = self.shrink.removals.get_mut(node) {
            removal.queued = false;
        }
    }

    /// Whether the wait for moved pods is over. If it ran out, the queued nodes are kept.
    fn settle_moves(&mut self, alarm: &mut Alarm) -> bool {
        let moves = &self.shrink.consolidation.moves;
        if !moves.are_awaited() {
            return true;
        }
        let is_over = moves.workloads.values().all(|moved| self.has_recovered(moved))
            && moves.pools.iter().all(|pool| self.is_warm_again(pool, moves.since));
        if !is_over {
            if !alarm.passed(moves.since + PATIENCE) {
                return false;
            }
            for name in self.queued_nodes() {
                let Some(mut removal) = self.shrink.removals.remove(&name) else { continue };
                self.abort(&mut removal, Abort::MovedPodsUnready);
                self.shrink.removals.insert(name, removal);
            }
        }
        self.shrink.consolidation.moves.workloads.clear();
        self.shrink.consolidation.moves.pools.clear();
        self.stir_shrinking();
        true
    }

    fn note_moved(&mut self, node: &Name) {
        let Some((id, _)) = self.cluster.node_named(node) else { return };
        for (_, pod) in self.cluster.pods_on(id).filter(|(_, pod)| !pod.is_fixture()) {
            let pool = pod.idle_in().map(|pool| Key::new(pod.namespace.clone(), pool.clone()));
            self.shrink.consolidation.moves.pools.extend(pool);
            // The owner of a sandbox's pod ends with it.
            let owner = pod.owner.as_deref().filter(|_| pod.sandbox().is_none());
            let Some(owner) = owner.cloned() else { continue };
            let ready_before = self.ready_pods(&owner.uid);
            let moved = Moved { namespace: pod.namespace.clone(), ready_before, owner };
            self.shrink.consolidation.moves.workloads.insert(moved.owner.uid.clone(), moved);
        }
        self.shrink.consolidation.moves.since = self.now;
    }

    /// Whether a workload has as many Ready pods as before, or all that it still wants.
    fn has_recovered(&self, moved: &Moved) -> bool {
        let key = Key::new(moved.namespace.clone(), moved.owner.name.clone());
        let wanted = match Kind::of_owner(&moved.owner).filter(|kind| self.sights.is_live(*kind)) {
            Some(kind) => self.cluster.workload(kind, &key).map_or(0, |it| it.replicas as usize),
            None => usize::MAX,
        };
        self.ready_pods(&moved.owner.uid) >= moved.ready_before.min(wanted)
    }

    /// Whether the sandboxes that a pool had begun by the end of a drain are ready. Counting would
    /// not do, since claims take sandboxes and change the pool's size all the while.
    fn is_warm_again(&self, pool: &Key, drained_at: Time) -> bool {
        self.cluster.idle_sandboxes(pool).all(|pod| pod.ready || pod.created > drained_at)
    }

    fn ready_pods(&self, owner: &Name) -> usize {
        let pods = self.cluster.pods_owned_by(owner);
        pods.filter(|(_, pod)| pod.is_serving()).count()
    }
}
