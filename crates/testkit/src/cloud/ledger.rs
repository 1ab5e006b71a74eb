//! What the emulated cloud owns, and its records of what it was asked.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use super::faults::{Call, Rule, Supply};
use super::group::Group;

/// A machine's state, as the cloud lists it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Status {
    /// Ordered, and still booting.
    Creating,
    /// Booted.
    Running,
    /// It will never boot.
    CreateFailed,
    /// Released, but not gone yet.
    Deleting,
}

impl Status {
    pub(super) fn on_the_wire(self) -> &'static str {
        match self {
            Self::Creating => "CREATING",
            Self::Running => "RUNNING",
            Self::CreateFailed => "CREATE_FAILED",
            Self::Deleting => "DELETING",
        }
    }
}

/// One machine.
#[derive(Clone, Debug)]
pub struct Machine {
    /// Its instance id.
    pub id: String,
    /// The name of its Node, whether or not that exists.
    pub node: String,
    /// Its group's id.
    pub group: String,
    /// Its state.
    pub status: Status,
    pub(super) has_booted: bool,
    pub(super) made: Instant,
    pub(super) unlisted_for: Duration,
}

/// An order that was carried out, whatever the answer was.
#[derive(Clone, Debug)]
pub struct Order {
    /// The group's id.
    pub group: String,
    /// How many machines.
    pub count: u32,
    /// When it arrived.
    pub at: Instant,
}

/// The release of one machine.
#[derive(Clone, Debug)]
pub struct Release {
    /// The machine, as it was just before.
    pub machine: Machine,
    /// Pods that were on it and had not been told to stop, apart from DaemonSet and mirror pods.
    pub killed: Vec<String>,
    /// Such pods that had been told to stop, but had not stopped yet.
    pub cut_short: Vec<String>,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub machines: BTreeMap<String, Machine>,
    /// The group of every machine that has ever existed, by instance id.
    pub issued: HashMap<String, String>,
    made_per_group: HashMap<String, u32>,

    pub orders: Vec<Order>,
    pub releases: Vec<Release>,
    pub calls: HashMap<Call, usize>,
    /// Everything that reached the front, whether or not it is a [`Call`].
    pub requests: usize,
    pub hanging: usize,
    pub most_hanging: usize,
    pub bad_signatures: usize,
    /// The last request of each kind.
    pub samples: BTreeMap<String, serde_json::Value>,

    pub rules: Vec<Rule>,
    pub supply: HashMap<String, Supply>,
    /// How often each call was mended, which is what a hanging call waits for.
    pub mendings: HashMap<Call, usize>,
    pub listing_delay: Duration,
    pub deletions_stuck: bool,
    pub down: bool,
}

impl Ledger {
    pub fn add(&mut self, group: &Group) -> Machine {
        let serial = self.made_per_group.entry(group.id.clone()).or_default();
        *serial += 1;
        let id = format!("i-{:06}", self.issued.len() + 1);
        let machine = Machine {
            node: if group.named_by_id { id.clone() } else { format!("{}-{serial}", group.id) },
            id: id.clone(),
            group: group.id.clone(),
            status: Status::Creating,
            has_booted: false,
            made: Instant::now(),
            unlisted_for: self.listing_delay,
        };
        self.issued.insert(id.clone(), group.id.clone());
        self.machines.insert(id, machine.clone());
        machine
    }

    pub fn is_booting(&self, id: &str) -> bool {
        self.machines.get(id).is_some_and(|machine| machine.status == Status::Creating)
    }

    /// Gives false if the machine was released meanwhile.
    pub fn finish_boot(&mut self, id: &str, status: Status) -> bool {
        let booting = self.machines.get_mut(id).filter(|it| it.status == Status::Creating);
        let has_booted = status == Status::Running;
        booting.map(|it| (it.status, it.has_booted) = (status, has_booted)).is_some()
    }

    /// Gives the machine as it was, unless it was released before.
    pub fn begin_release(&mut self, id: &str) -> Option<Machine> {
        let machine = self.machines.get_mut(id).filter(|it| it.status != Status::Deleting)?;
        let before = machine.clone();
        machine.status = Status::Deleting;
        Some(before)
    }

    pub fn members(&self, group: &str) -> impl Iterator<Item = &Machine> {
        self.machines.values().filter(move |machine| machine.group == group)
    }
}
