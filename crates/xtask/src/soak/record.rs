//! What was seen from outside. Every time counts from the start of the run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::calls::Act;

/// A process of `bellows`, numbered in the order of their starts.
pub type Replica = usize;

#[derive(Default)]
pub struct Record {
    /// In the order of their arrival. Reads are left out, unless they were forbidden.
    pub calls: Vec<Call>,
    /// Each time that a replica took or renewed the Lease.
    pub holds: Vec<(Duration, Replica)>,
    pub blows: Vec<Blow>,
    /// How many spells of each weather have spoilt an order or a machine.
    pub spoilt: BTreeMap<Weather, usize>,
    /// Watches that the API server answered with 410.
    pub expired_watches: usize,
    pub exits: Vec<Exit>,
    pub panics: Vec<(Replica, String)>,
    /// Heap and stacks in MiB.
    pub memory: Vec<(Duration, Replica, f64)>,
    /// The last part of the run, in which no fault should end the leader.
    pub calm: Option<(Duration, Duration)>,

    /// A group's booting and running machines, whenever that number changed.
    pub sizes: Vec<(Duration, &'static str, usize)>,
    pub waves: Vec<Wave>,
    /// Pods that were not evicted before their machine was released.
    pub casualties: Vec<Casualty>,
    pub budgets: BTreeMap<String, Budget>,
    /// By name. No name is used twice.
    pub claims: BTreeMap<String, Claim>,
    /// Sandboxes that were seen bound to several live claims at once, with those claims.
    pub crowded: BTreeSet<(String, Vec<String>)>,
    /// When each pod was first seen to end, by UID.
    pub ended_pods: BTreeMap<String, Duration>,
    pub running_apps: BTreeSet<String>,

    /// How long it took to come to rest, or what was left over.
    pub rest: Option<Result<Duration, Vec<String>>>,
    /// What went wrong with the run itself.
    pub troubles: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub at: Duration,
    pub replica: Replica,
    pub act: Act,
    /// The status of the reply, if one came.
    pub code: Option<u16>,
}

impl Call {
    pub fn succeeded(&self) -> bool {
        matches!(self.code, Some(200..300))
    }
}

/// What is done to the leader or the API server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Kill,
    Terminate,
    /// SIGSTOP until another replica leads, and then SIGCONT.
    LongPause,
    /// The same, within the Lease.
    ShortPause,
    Restart,
    Expiry,
}

impl Fault {
    pub const ALL: [Self; 6] = [
        Self::Kill,
        Self::LongPause,
        Self::Terminate,
        Self::Restart,
        Self::ShortPause,
        Self::Expiry,
    ];
}

/// One occurrence of a fault.
#[derive(Clone, Debug)]
pub struct Blow {
    pub fault: Fault,
    pub leader: Replica,
    pub at: Duration,
    /// When the process was woken, or the API server was back.
    pub until: Duration,
    /// The call whose reply the leader was waiting for.
    pub in_hand: Option<Act>,
}

/// What is done to the cloud.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weather {
    Throttling,
    Hanging,
    LostReplies,
    StockOut,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub at: Duration,
    pub replica: Replica,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub last_words: String,
}

/// Pods that need one machine each, in a group that had none and serves nothing else.
#[derive(Clone, Debug)]
pub struct Wave {
    pub group: &'static str,
    pub pods: usize,
    pub at: Duration,
    pub served: bool,
}

#[derive(Clone, Debug)]
pub struct Casualty {
    pub pod: String,
    pub node: String,
    /// When it was first seen on that node.
    pub landed: Duration,
    pub released: Duration,
}

/// A Deployment under a PodDisruptionBudget.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    /// Its ready pods, whenever that number changed.
    pub ready: Vec<(Duration, usize)>,
    /// When its owner began to delete it.
    pub given_up: Option<Duration>,
}

#[derive(Clone, Debug, Default)]
pub struct Claim {
    /// The sandboxes that it was Bound to.
    pub sandboxes: BTreeSet<String>,
    /// The sandboxes that named it as their holder, each with the UID of its pod.
    pub pods: BTreeSet<(String, String)>,
    pub failure: Option<String>,
    /// When its owner began to delete it.
    pub given_up: Option<Duration>,
}

impl Record {
    /// The replica that last took or renewed the Lease, and when.
    pub fn last_hold(&self) -> Option<(Duration, Replica)> {
        self.holds.last().copied()
    }

    pub fn blows_of(&self, fault: Fault) -> impl Iterator<Item = &Blow> {
        self.blows.iter().filter(move |blow| blow.fault == fault)
    }

    /// When another replica next held the Lease, and which.
    pub fn successor(&self, blow: &Blow) -> Option<(Duration, Replica)> {
        self.holds.iter().copied().find(|&(at, holder)| at > blow.at && holder != blow.leader)
    }

    /// When another replica next changed the cluster or the cloud.
    pub fn next_action(&self, blow: &Blow) -> Option<Duration> {
        let mut later = self.calls.iter().filter(|it| it.at > blow.at && it.replica != blow.leader);
        later.find(|call| call.act.is_work()).map(|call| call.at)
    }
}

/// A shared record, and its clock.
#[derive(Clone)]
pub struct Recorder {
    began: Instant,
    record: Arc<Mutex<Record>>,
}

impl Recorder {
    pub fn new() -> Self {
        Self { began: Instant::now(), record: Arc::default() }
    }

    pub fn now(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn write(&self) -> MutexGuard<'_, Record> {
        lock(&self.record)
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
