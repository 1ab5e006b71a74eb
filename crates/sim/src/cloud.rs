//! A cloud whose machines boot after a delay, unless they are out of stock.
//!
//! A machine, its provider id and its Node share one name, such as `workers-1`.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_engine::{Event, Settings};
use bellows_model::{
    Blueprint, Error, Instance, InstanceState, Key, Kind, Name, Node, Object, Taint, Time,
};
use bellows_nodes::{Daemon, Template, default_price};

use crate::world::World;
use crate::{GroupOutcome, Machines, limits};

/// The last part of a boot, in which the Node exists and is not ready yet.
const WARM_UP: Duration = Duration::from_secs(5);
const TIME_TO_FAIL: Duration = Duration::from_secs(10);
const NOT_READY: &str = "node.kubernetes.io/not-ready";

pub(crate) struct Cloud(BTreeMap<Name, Group>);

struct Group {
    offer: Machines,
    price: f64,
    machines: BTreeMap<Name, Machine>,
    was_described: bool,
    is_listing_due: bool,
    /// How many of the machines are billed.
    billed: u32,
    outcome: GroupOutcome,
}

struct Machine {
    state: InstanceState,
    /// `None` for one that will fail, which costs nothing.
    billed_from: Option<Time>,
}

impl Cloud {
    pub fn new(groups: Vec<Machines>, settings: &Settings) -> Result<Self, Error> {
        limits::check_unique("groups", groups.iter().map(|group| &group.spec.id))?;
        let least = groups.iter().map(|group| group.initial.max(group.spec.min) as usize);
        limits::MACHINES.check(least.sum(), "the groups")?;
        let group = |mut offer: Machines| {
            let id = offer.spec.id.clone();
            let stated = offer.blueprint.price.or(settings.prices.get(&id).copied());
            offer.blueprint.price = stated;
            let price = stated.unwrap_or_else(|| default_price(&offer.blueprint.capacity));
            let outcome = GroupOutcome { id: id.clone(), ..GroupOutcome::default() };
            let machines = BTreeMap::new();
            (
                id,
                Group {
                    offer,
                    price,
                    machines,
                    was_described: false,
                    is_listing_due: false,
                    billed: 0,
                    outcome,
                },
            )
        };
        Ok(Self(groups.into_iter().map(group).collect()))
    }

    pub fn is_first_question(&mut self, group: &str) -> bool {
        self.0.get_mut(group).is_none_or(|it| !std::mem::replace(&mut it.was_described, true))
    }

    /// The sum of a figure of each group over the machines that are billed.
    fn billed(&self, figure: impl Fn(&Group) -> f64) -> f64 {
        self.0.values().fold(0.0, |total, group| total + figure(group) * f64::from(group.billed))
    }

    pub fn describe(&self, group: &str) -> Result<Blueprint, String> {
        Ok(self.0.get(group).ok_or("there is no such group")?.offer.blueprint.clone())
    }

    pub fn outcomes(&self, end: Time) -> Vec<GroupOutcome> {
        let outcome = |group: &Group| {
            let running = group.machines.values().map(|machine| machine.hours_until(end));
            let machine_hours = running.fold(group.outcome.machine_hours, |total, it| total + it);
            GroupOutcome {
                machine_hours,
                cost: machine_hours * group.price,
                ..group.outcome.clone()
            }
        };
        self.0.values().map(outcome).collect()
    }
}

impl Machine {
    fn hours_until(&self, end: Time) -> f64 {
        self.billed_from.map_or(0.0, |since| end.since(since).as_secs_f64() / 3600.0)
    }
}

impl World {
    /// Lists a group for the engine. Machines that change together share one listing.
    pub fn announce(&mut self, id: &Name) {
        let Some(group) = self.cloud.0.get_mut(id) else { return };
        if !std::mem::replace(&mut group.is_listing_due, true) {
            let id = id.clone();
            self.after(Duration::ZERO, move |world| world.list(&id));
        }
    }

    fn list(&mut self, group: &Name) {
        let Some(listed) = self.cloud.0.get_mut(group) else { return };
        listed.is_listing_due = false;
        let instances = listed
            .machines
            .iter()
            .map(|(id, it)| Instance { id: id.clone(), state: it.state.clone() });
        let result = Ok(instances.collect());
        self.tell(Event::Listed { group: group.clone(), result });
    }

    pub fn boot_initial_machines(&mut self) {
        let groups: Vec<_> =
            self.cloud.0.iter().map(|(id, it)| (id.clone(), it.offer.initial)).collect();
        for (group, count) in groups {
            for _ in 0..count {
                if let Some(name) = self.add_machine(&group, true) {
                    self.register(&group, &name, self.now - Duration::from_hours(24));
                    self.make_ready(&name);
                }
            }
        }
    }

    pub fn may_add_machines(&mut self, count: u32) -> bool {
        let present: usize = self.cloud.0.values().map(|group| group.machines.len()).sum();
        let checked = limits::MACHINES.check(present + count as usize, "the groups");
        checked.map_err(|error| self.fail(error)).is_ok()
    }

    fn count_machines(&mut self) {
        let cores = |group: &Group| group.offer.blueprint.allocatable.cpu as f64 / 1000.0;
        self.tally.level.cores = self.cloud.billed(cores);
        self.tally.level.hourly_cost = self.cloud.billed(|group| group.price);
    }

    pub fn order(&mut self, id: &Name) {
        let elapsed = self.elapsed();
        let Some(group) = self.cloud.0.get_mut(id) else { return };
        let is_in_stock = !group.offer.stock_outs.iter().any(|span| span.contains(&elapsed));
        *if is_in_stock { &mut group.outcome.bought } else { &mut group.outcome.failed } += 1;
        let (boot_time, id) = (group.offer.boot_time, id.clone());
        let Some(name) = self.add_machine(&id, is_in_stock) else { return };
        if !is_in_stock {
            let failed = InstanceState::Failed("out of stock".into());
            return self.after(TIME_TO_FAIL, move |world| _ = world.set_state(&id, &name, failed));
        }
        let warm_up = WARM_UP.min(boot_time / 2);
        self.after(boot_time - warm_up, move |world| {
            world.register(&id, &name, world.now);
            world.after(warm_up, move |world| world.make_ready(&name));
        });
    }

    pub fn release(&mut self, id: &Name, name: &Name) {
        let Some(group) = self.cloud.0.get_mut(id) else { return };
        let Some(machine) = group.machines.remove(name) else { return };
        group.outcome.machine_hours += machine.hours_until(self.now);
        group.billed -= u32::from(machine.billed_from.is_some());
        self.count_machines();
        self.announce(id);
        if let Some((node, _)) = self.cluster.node_named(name) {
            let pods: Vec<Key> = self.cluster.pods_on(node).map(|(_, pod)| pod.key()).collect();
            pods.iter().for_each(|pod| self.remove_pod(pod));
            self.delete(Kind::Node, &Key::global(name.clone()));
            self.tally.level.nodes -= 1;
        }
    }

    fn add_machine(&mut self, id: &Name, is_billed: bool) -> Option<Name> {
        let name: Name = format!("{id}-{}", self.next_serial()).into();
        let group = self.cloud.0.get_mut(id)?;
        group.billed += u32::from(is_billed);
        let machine =
            Machine { state: InstanceState::Creating, billed_from: is_billed.then_some(self.now) };
        group.machines.insert(name.clone(), machine);
        self.count_machines();
        self.announce(id);
        Some(name)
    }

    /// Gives `None` for a machine that was released meanwhile.
    fn set_state(&mut self, group: &Name, name: &Name, state: InstanceState) -> Option<()> {
        self.cloud.0.get_mut(group)?.machines.get_mut(name)?.state = state;
        self.announce(group);
        Some(())
    }

    fn register(&mut self, group: &Name, name: &Name, at: Time) {
        let blueprint = self
            .set_state(group, name, InstanceState::Running)
            .and(self.cloud.describe(group).ok());
        let Some(blueprint) = blueprint else { return };
        let template =
            Template::from_blueprint(&blueprint).with_daemons(&Daemon::declared(&self.cluster));
        let (mut node, daemons) = template.make(name);
        node.taints.push(Taint::no_schedule(NOT_READY));
        let provider_id = Some(name.clone());
        self.put(Object::Node(Node {
            provider_id,
            ready: false,
            created: at,
            ready_changed: at,
            ..node
        }));
        self.tally.level.nodes += 1;
        daemons.into_iter().for_each(|pod| self.put(Object::Pod(pod)));
    }

    fn make_ready(&mut self, name: &Name) {
        let Some((_, node)) = self.cluster.node_named(name) else { return };
        let is_initial = node.created < self.start;
        let mut node = Node { ready: true, ..node.clone() };
        node.ready_changed = if is_initial { node.created } else { self.now };
        node.taints.retain(|taint| *taint.key != *NOT_READY);
        self.put(Object::Node(node));
        self.wake_scheduler();
    }
}
