//! A cloud that boots machines after a delay, and goes wrong on request.
//!
//! A machine, its provider id and its Node share one name, such as `workers-1`.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use bellows_engine::{GroupSpec, Outcome};
use bellows_model::{Blueprint, Instance, InstanceState, Key, Kind, Listing, Name, Object, Time};
use bellows_nodes::fixtures::NodeBuilder;

use super::api::NOT_READY;
use super::{World, seconds};

const BOOT: Duration = seconds(30);
const WARM_UP: Duration = seconds(5);
const TIME_TO_FAIL: Duration = seconds(2);
const TIME_TO_DELETE: Duration = seconds(10);

/// What becomes of ordered machines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    #[default]
    Boots,
    OutOfStock,
    /// The cloud deletes them again.
    TakenBack,
    /// They drop out of the listing.
    Vanishes,
    NeverRegisters,
    NeverReady,
}

/// A way for an order or a deletion to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Refused,
    Throttled,
    /// It is carried out, and the reply is lost.
    Lost,
    /// The request is lost, which the caller cannot tell from a lost reply.
    Dropped,
}

/// What follows an accepted deletion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Deletion {
    #[default]
    Completes,
    Hangs,
    IsIgnored,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listings {
    #[default]
    Work,
    AreEmpty,
    Fail,
    /// Neither they nor descriptions are ever answered.
    Hang,
}

pub struct Group {
    pub described: NodeBuilder,
    pub delivered: NodeBuilder,
    pub fate: Fate,
    /// From an order to its Nodes, which then take a moment to be ready.
    pub boot: Duration,
    /// The next replies. After those, all goes well.
    pub order_replies: VecDeque<Reply>,
    pub release_replies: VecDeque<Reply>,
    pub deletion: Deletion,
    pub listings: Listings,
    /// How long a new machine is left out of listings.
    pub listing_lag: Duration,
    /// Whether a machine has no provider id until it runs.
    pub names_late: bool,
    pub protected: Vec<Name>,
    pub(super) machines: BTreeMap<Name, Machine>,
    made: u32,
}

pub(super) struct Machine {
    pub(super) state: InstanceState,
    pub(super) fate: Fate,
    pub(super) is_released: bool,
    pub(super) has_run: bool,
    listed_from: Time,
}

impl Machine {
    /// Whether it is a part of its group's size.
    pub(super) fn counts(&self) -> bool {
        !self.is_released && matches!(self.state, InstanceState::Creating | InstanceState::Running)
    }
}

/// Building.
impl World {
    /// Adds an empty group of up to 20 machines.
    pub fn group(mut self, id: &str, machine: NodeBuilder) -> Self {
        let machine = machine.label("group", id);
        let group = Group {
            described: machine.clone(),
            delivered: machine,
            fate: Fate::default(),
            boot: BOOT,
            order_replies: VecDeque::new(),
            release_replies: VecDeque::new(),
            deletion: Deletion::default(),
            listings: Listings::default(),
            listing_lag: Duration::ZERO,
            names_late: false,
            protected: Vec::new(),
            machines: BTreeMap::new(),
            made: 0,
        };
        self.groups.insert(id.into(), group);
        self.settings.groups.push(GroupSpec {
            id: id.into(),
            min: 0,
            max: 20,
            ..GroupSpec::default()
        });
        self
    }

    /// Sets the least and greatest size of the last group.
    pub fn sized(mut self, min: u32, max: u32) -> Self {
        let spec = self.settings.groups.last_mut().expect("a group was added");
        (spec.min, spec.max) = (min, max);
        self
    }

    /// Sets the hourly price of the last group's machines.
    pub fn priced(mut self, price: f64) -> Self {
        let id = self.settings.groups.last().expect("a group was added").id.clone();
        self.settings.prices.insert(id, price);
        self
    }

    /// Gives the last group ready nodes that are a day old.
    pub fn nodes(mut self, count: u32) -> Self {
        let group = self.settings.groups.last().expect("a group was added").id.clone();
        for _ in 0..count {
            let name = self.make_machine(&group, InstanceState::Running);
            let node = self.cloud(&group).delivered.clone().named(&name).instance(&name);
            self.put(Object::Node(node.build()));
        }
        self
    }

    pub fn cloud(&mut self, group: &str) -> &mut Group {
        self.groups.get_mut(group).expect("the group was added")
    }

    /// Adds a machine that has no Node.
    pub fn make_machine(&mut self, group: &str, state: InstanceState) -> Name {
        let now = self.now;
        let cloud = self.cloud(group);
        cloud.made += 1;
        let name: Name = format!("{group}-{}", cloud.made).into();
        let listed_from = now + cloud.listing_lag;
        let has_run = state == InstanceState::Running;
        let machine = Machine { state, has_run, fate: cloud.fate, is_released: false, listed_from };
        cloud.machines.insert(name.clone(), machine);
        name
    }
}

/// The provider's calls.
impl World {
    pub(super) fn list(&mut self, group: &str) -> Result<Listing, String> {
        let now = self.now;
        let cloud = self.cloud(group);
        let listed = cloud.machines.iter().filter(|(_, machine)| machine.listed_from <= now);
        let instances = listed.map(|(id, it)| match it.state.clone() {
            state if cloud.names_late && !it.has_run => Instance::unnamed(id, state),
            state => Instance { id: id.clone(), state },
        });
        match cloud.listings {
            Listings::Work => {
                Ok(Listing { instances: instances.collect(), protected: cloud.protected.clone() })
            }
            Listings::AreEmpty => Ok(Listing::default()),
            Listings::Fail | Listings::Hang => Err("no route to the cloud".to_owned()),
        }
    }

    pub(super) fn describe(&mut self, group: &str) -> Result<Blueprint, String> {
        Ok(self.cloud(group).described.clone().blueprint())
    }

    pub(super) fn order(&mut self, group: &Name, count: u32) -> Outcome {
        let reply = self.cloud(group).order_replies.pop_front();
        if is_carried_out(reply) {
            for _ in 0..count {
                let name = self.make_machine(group, InstanceState::Creating);
                self.meet_fate(group.clone(), name);
            }
        }
        outcome(reply)
    }

    pub(super) fn release(&mut self, group: &Name, instances: &[Name]) -> Outcome {
        let reply = self.cloud(group).release_replies.pop_front();
        let deletion = self.cloud(group).deletion;
        for id in instances.iter().filter(|_| is_carried_out(reply)) {
            let name = &Instance::key_of(id).map_or(id.clone(), Name::from);
            if let Some(machine) = self.cloud(group).machines.get_mut(name) {
                machine.is_released = true;
            }
            match deletion {
                Deletion::Completes => self.begin_deleting(group.clone(), name.clone()),
                Deletion::Hangs => self.set_state(group, name, InstanceState::Deleting),
                Deletion::IsIgnored => {}
            }
        }
        outcome(reply)
    }

    fn meet_fate(&mut self, group: Name, name: Name) {
        let Group { fate, boot, .. } = *self.cloud(&group);
        let fails = matches!(fate, Fate::OutOfStock | Fate::TakenBack | Fate::Vanishes);
        self.after(if fails { TIME_TO_FAIL } else { boot }, move |world| match fate {
            Fate::OutOfStock => {
                world.set_state(&group, &name, InstanceState::Failed("OutOfStock".into()));
            }
            Fate::TakenBack => world.begin_deleting(group, name),
            Fate::Vanishes => world.destroy(&group, &name),
            Fate::NeverRegisters => world.set_state(&group, &name, InstanceState::Running),
            Fate::NeverReady => world.register(&group, &name),
            Fate::Boots => {
                world.register(&group, &name);
                world.after(WARM_UP, move |world| world.set_ready(&name, true));
            }
        });
    }

    fn register(&mut self, group: &str, name: &Name) {
        if !self.cloud(group).machines.get(name).is_some_and(Machine::counts) {
            return;
        }
        self.set_state(group, name, InstanceState::Running);
        let (now, node) = (self.now, self.cloud(group).delivered.clone());
        let node = node.named(name).instance(name).unready().taint(NOT_READY);
        self.put(Object::Node(node.with(|it| (it.created, it.ready_changed) = (now, now)).build()));
    }

    fn set_state(&mut self, group: &str, name: &str, state: InstanceState) {
        if let Some(machine) = self.cloud(group).machines.get_mut(name) {
            machine.has_run |= state == InstanceState::Running;
            machine.state = state;
        }
    }

    fn begin_deleting(&mut self, group: Name, name: Name) {
        self.set_state(&group, &name, InstanceState::Deleting);
        self.after(TIME_TO_DELETE, move |world| world.destroy(&group, &name));
    }

    /// Takes a machine out of its group, and leaves its Node running.
    pub fn move_out(&mut self, group: &str, name: &str) {
        self.cloud(group).machines.remove(name);
    }

    /// Ends a machine, with its Node and its pods.
    pub fn destroy(&mut self, group: &str, name: &str) {
        self.cloud(group).machines.remove(name);
        for pod in self.pods_on(name) {
            self.delete(Kind::Pod, &pod.key());
        }
        self.delete(Kind::Node, &Key::global(name));
    }
}

fn is_carried_out(reply: Option<Reply>) -> bool {
    matches!(reply, None | Some(Reply::Lost))
}

fn outcome(reply: Option<Reply>) -> Outcome {
    match reply {
        None => Outcome::Done,
        Some(Reply::Refused) => Outcome::Refused { code: "Quota".into(), message: "no".into() },
        Some(Reply::Throttled) => Outcome::NotSent("too many requests".into()),
        Some(Reply::Lost | Reply::Dropped) => Outcome::Doubtful("timed out".into()),
    }
}
