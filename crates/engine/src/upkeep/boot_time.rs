//! Measuring how long machines take to boot, which is how far look-ahead looks.

use std::time::Duration;

use bellows_model::Pod;
use bellows_nodes::{NodeState, Seat};

use crate::Engine;
use crate::census::Census;

impl Engine {
    /// Times the machines whose nodes have just become usable.
    pub(super) fn time_boots(&mut self, census: &Census) {
        for group in &mut self.fleet.groups {
            for machine in group.machines.values_mut().filter(|it| it.booting_since.is_some()) {
                // An earlier leader's machine may have been ready long before it was seen.
                let is_own = self.fleet.first_ordered.is_some_and(|first| first <= machine.slot);
                let is_usable = matches!(census.seats.get(&machine.slot),
                    Some(Seat::Node(node)) if census.state(*node) == Some(NodeState::Ready));
                if let Some(since) = machine.booting_since.take_if(|_| is_usable && is_own) {
                    group.boots.record(since, self.now);
                }
            }
        }
    }

    /// The boot time of the group that took the newest of these pods, else of the slowest group
    /// that has been measured, else the assumed one.
    pub(crate) fn boot_time_for(&self, pods: &[&Pod]) -> Duration {
        let bound = pods.iter().filter_map(|pod| Some((pod.created, pod.node.as_ref()?)));
        let node = bound.max().and_then(|(_, name)| self.cluster.node_named(name));
        let machine = node.and_then(|(_, node)| self.fleet.machine(node.provider_id.as_ref()?));
        let groups = &self.fleet.groups;
        machine
            .and_then(|(group, _)| groups[group].boots.usual())
            .or_else(|| groups.iter().filter_map(|group| group.boots.usual()).max())
            .unwrap_or(self.settings.scale_up.boot_time)
    }
}
