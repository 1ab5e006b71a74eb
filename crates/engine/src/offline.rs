//! An engine for a cluster that was read once, and groups whose cloud is out of reach.

use std::time::Duration;

use bellows_model::{
    Blueprint, Cluster, InstanceState, Kind, KnownGroup, Name, Node, Object, Pod, Time, Verdict,
    keys,
};

use crate::fleet::{Backoff, Life, Machine, Order, Slot};
use crate::stored::Stored;
use crate::timing::Alarm;
use crate::{Engine, Event, Settings, Sight};

impl Engine {
    /// Takes one look at a cluster, as a dry run would. `unseen` are the kinds that could not be read.
    pub fn offline(
        mut settings: Settings,
        cluster: Cluster,
        groups: &[KnownGroup],
        unseen: &[Kind],
        now: Time,
    ) -> Self {
        settings.groups = groups.iter().map(|group| group.spec.clone()).collect();
        (settings.dry_run, settings.discovers) = (true, false);
        settings.scale_up.new_pod_delay = Duration::ZERO;
        let mut engine = Self::resuming(settings, Stored::default(), now);
        for kind in Kind::ALL {
            let sight = if unseen.contains(&kind) { Sight::Forbidden } else { Sight::Live };
            engine.sights.change(kind, sight, &cluster);
        }
        engine.cluster = cluster;
        engine.step(Event::Pauses(Some(Vec::new())), now);
        engine.step(Event::Priorities(None), now);
        engine.take_as_refused();
        for (index, group) in groups.iter().enumerate() {
            engine.take_group(index, group);
        }
        engine.fleet.has_answered = true;
        engine.look();
        engine
    }

    /// Plans and surveys once more, as after an [`Event::Priorities`] or [`Event::Pauses`].
    pub fn look(&mut self) {
        self.grow();
        self.survey();
        self.out.effects.clear();
    }

    /// The groups, for those who cannot ask the cloud.
    pub fn known_groups(&self, now: Time) -> Vec<KnownGroup> {
        let mut alarm = Alarm::at(now);
        let census = self.census(&mut alarm);
        let known = self.fleet.offered().map(|(index, group)| {
            let members =
                census.groups[index].members.iter().filter_map(|id| self.cluster.node(*id));
            let learned = group.learned.as_ref().map(|template| blueprint_of(template.node()));
            let blueprint = learned.or(group.blueprint.clone()).unwrap_or_default();
            KnownGroup {
                spec: group.spec.clone(),
                blueprint: Blueprint { price: Some(group.price()), ..blueprint },
                has_fallback_price: group.stated_price.is_none(),
                members: members.map(|node| node.name.clone()).collect(),
                on_order: census.groups[index].upcoming,
                backoff: group
                    .backoff
                    .left(&mut alarm)
                    .map(|left| (group.backoff.code.clone(), now + left)),
            }
        });
        known.collect()
    }

    /// No scheduler will come to say that a pod fits nowhere.
    fn take_as_refused(&mut self) {
        let is_untried = |pod: &&Pod| pod.verdict == Verdict::Untried;
        let untried = self.cluster.unbound_pods().map(|(_, pod)| pod).filter(is_untried);
        for pod in untried.cloned().collect::<Vec<_>>() {
            self.cluster.apply(Object::Pod(Pod { verdict: Verdict::Unschedulable, ..pod }));
        }
    }

    fn take_group(&mut self, index: usize, known: &KnownGroup) {
        self.described(&known.spec.id, Ok(known.blueprint.clone()));
        for name in &known.members {
            if let Some((_, node)) = self.cluster.node_named(name) {
                self.enlist(index, node.clone());
            }
        }
        let (id, slots) =
            (self.fleet.serials.next(), self.fleet.serials.slots(known.on_order as usize));
        let group = &mut self.fleet.groups[index];
        group.listing.succeed();
        group.orders.extend((!slots.is_empty()).then(|| Order::inherited(id, slots, self.now)));
        if let Some((cause, until)) = known.backoff.clone() {
            group.backoff = Backoff::until(cause, until);
        }
    }

    /// Makes a node a running machine of a group. Its name serves as its id, which is unique.
    pub(crate) fn enlist(&mut self, index: usize, node: Node) {
        let id: Name = format!("offline://{}", node.name).into();
        let candidate = node.taint(keys::DELETION_CANDIDATE);
        if let Some(since) = candidate.and_then(|taint| taint.value.parse().ok()) {
            self.shrink.unneeded.insert(node.name.clone(), Time::from_seconds(since));
        }
        let mut machine = Machine::new(Slot(self.fleet.serials.next()), node.created, false);
        machine.state = InstanceState::Running;
        machine.life = if node.ready { Life::Started } else { Life::Registered };
        self.fleet.groups[index].machines.insert(id.clone(), machine);
        self.cluster.apply(Object::Node(Node { provider_id: Some(id), ..node }));
    }
}

fn blueprint_of(node: &Node) -> Blueprint {
    let shared = node.labels.iter().filter(|(key, _)| ***key != *keys::HOSTNAME);
    Blueprint {
        labels: shared.map(|(key, value)| (key.clone(), value.clone())).collect(),
        taints: node.taints.clone(),
        capacity: node.capacity.clone(),
        allocatable: node.allocatable.clone(),
        price: None,
    }
}
