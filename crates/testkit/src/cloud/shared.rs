//! What every dialect does to the cloud's machines.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use tokio::time::sleep;

use super::ledger::Ledger;
use super::{Call, Fault, Group, Machine, Order, faults, lifecycle};
use crate::Api;

pub(super) struct Shared {
    pub api: Api,
    pub groups: Vec<Group>,
    ledger: Mutex<Ledger>,
    tasks: Mutex<Option<JoinSet<()>>>,
}

/// Why a call gets no proper answer, for a dialect to say in its own way.
pub(super) enum Mishap {
    /// 503.
    Down,
    /// 500.
    Internal,
    /// 400.
    Refused,
    /// 429.
    Throttled,
    /// Success, with nothing in it.
    Blank,
}

/// Counts a call as hanging until it is answered, or its caller hangs up.
struct Hanging<'a>(&'a Shared);

impl<'a> Hanging<'a> {
    fn begin(cloud: &'a Shared) -> Self {
        let mut ledger = cloud.ledger();
        ledger.hanging += 1;
        ledger.most_hanging = ledger.most_hanging.max(ledger.hanging);
        Self(cloud)
    }
}

impl Drop for Hanging<'_> {
    fn drop(&mut self) {
        self.0.ledger().hanging -= 1;
    }
}

impl Shared {
    pub fn new(api: Api, groups: Vec<Group>) -> Self {
        Self { api, groups, ledger: Mutex::default(), tasks: Mutex::new(Some(JoinSet::new())) }
    }

    pub fn group(&self, id: &str) -> Option<&Group> {
        self.groups.iter().find(|group| group.id == id)
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn tasks(&self) -> MutexGuard<'_, Option<JoinSet<()>>> {
        self.tasks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if let Some(tasks) = self.tasks().as_mut() {
            tasks.spawn(task);
        }
    }

    pub fn stop(&self) {
        self.tasks().take();
    }

    /// Counts a call, draws its fault, and carries it out unless the fault prevents that. `work`
    /// gets the fault for [`Self::listed`].
    pub async fn handle<T, F: Future<Output = T>>(
        &self,
        call: Call,
        group: &str,
        work: impl FnOnce(Option<Fault>) -> F,
    ) -> Result<T, Mishap> {
        let (fault, mendings) = {
            let mut ledger = self.ledger();
            *ledger.calls.entry(call).or_default() += 1;
            if ledger.down {
                return Err(Mishap::Down);
            }
            (faults::draw(&mut ledger.rules, call, group), ledger.mendings.get(&call).copied())
        };
        let result = match fault {
            Some(Fault::ServerError) => return Err(Mishap::Internal),
            Some(Fault::Refused) => return Err(Mishap::Refused),
            Some(Fault::Throttled) => return Err(Mishap::Throttled),
            Some(Fault::EmptyReply) => return Err(Mishap::Blank),
            _ => work(fault).await,
        };
        if fault == Some(Fault::Hang) {
            let _counted = Hanging::begin(self);
            self.until(|ledger| ledger.mendings.get(&call).copied() != mendings).await;
        }
        if fault == Some(Fault::LostReply) { Err(Mishap::Internal) } else { Ok(result) }
    }

    /// The machines that a listing shows.
    pub fn listed(&self, group: &str, fault: Option<Fault>) -> Vec<Machine> {
        let ledger = self.ledger();
        let listed = ledger.members(group).filter(|it| it.made.elapsed() >= it.unlisted_for);
        let mut listed: Vec<Machine> = listed.cloned().collect();
        match fault {
            Some(Fault::EmptyList) => listed.clear(),
            Some(Fault::Truncated) => listed.truncate(listed.len() / 2),
            _ => {}
        }
        listed
    }

    /// Boots machines, and records the order.
    pub fn order(self: &Arc<Self>, group: &Group, count: u32) {
        self.launch(group, count);
        self.ledger().orders.push(Order { group: group.id.clone(), count, at: Instant::now() });
    }

    pub fn launch(self: &Arc<Self>, group: &Group, count: u32) {
        let mut ledger = self.ledger();
        for _ in 0..count {
            self.spawn(lifecycle::boot(self.clone(), group.clone(), ledger.add(group)));
        }
    }

    /// Deletes a machine. A second time is harmless.
    pub fn release(self: &Arc<Self>, instance: &str) {
        if let Some(machine) = self.ledger().begin_release(instance) {
            self.spawn(lifecycle::retire(self.clone(), machine));
        }
    }

    /// Waits for the test to lift a hold.
    pub async fn until(&self, lifted: impl Fn(&Ledger) -> bool) {
        while !lifted(&self.ledger()) {
            sleep(Duration::from_millis(20)).await;
        }
    }
}
