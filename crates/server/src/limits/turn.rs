//! Changes that could pass a tenant's limits take turns, across all replicas, by way of a Lease.
//! Those that wait on one replica are served as a batch, for which the Lease is taken once.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::claims::Census;
use super::lease::{Lease, Reservation, Sighting, is_free, reservations};
use crate::fleet::Fleet;
use crate::names::Name;
use crate::refusal::{Refusal, Result};

/// Work is given up this long after the Lease was taken.
const LENGTH: Duration = Duration::from_secs(15);
/// For this long a batch takes more work, and a busy replica may go on without a rest.
const BATCH: Duration = Duration::from_secs(3);
/// Long enough for another replica to find the Lease free and take it.
const REST: Duration = Duration::from_millis(150);
pub const LONGEST_WAIT: Duration = Duration::from_secs(25);
const POLL_PAUSE: Duration = Duration::from_millis(25);

/// One tenant's turns on this replica.
#[derive(Default)]
pub struct Turns {
    /// Only the first in this queue waits for the desk, so whoever skips it is served almost next.
    queue: Arc<Mutex<()>>,
    desk: Arc<Mutex<Desk>>,
    waiting: AtomicUsize,
}

#[derive(Default)]
struct Desk {
    sighting: Option<Sighting>,
    /// Left by the last turn for the next.
    batch: Option<Batch>,
    census: Option<Census>,
    busy_since: Option<Instant>,
    released: Option<Instant>,
}

/// The Lease, while this replica holds it.
pub struct Batch {
    lease: Lease,
    version: String,
    began: Instant,
    /// By replica. They are stored when the Lease is released.
    pub reservations: BTreeMap<String, Reservation>,
}

pub struct Turn<'a> {
    fleet: &'a Fleet,
    tenant: &'a Name,
    pub batch: Batch,
    /// What the turn before this one, in the same batch, knew the tenant to have.
    pub census: Option<Census>,
    desk: OwnedMutexGuard<Desk>,
    _first_in_queue: Option<OwnedMutexGuard<()>>,
}

/// Does `work` while no other such work is done for the tenant.
pub async fn in_turn<T>(
    fleet: &Fleet,
    tenant: &Name,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let turn = Turn::take(fleet, tenant).await?;
    let outcome = turn.run(work).await;
    turn.pass_on(None).await;
    outcome
}

impl<'a> Turn<'a> {
    pub async fn take(fleet: &'a Fleet, tenant: &'a Name) -> Result<Self> {
        let (account, give_up) = (fleet.accounts.of(tenant), Instant::now() + LONGEST_WAIT);
        let turns = &account.turns;
        turns.waiting.fetch_add(1, Ordering::Relaxed);
        let first = timeout_at(give_up, turns.queue.clone().lock_owned()).await;
        turns.waiting.fetch_sub(1, Ordering::Relaxed);
        let first = first.map_err(|_| busy())?;
        let turn = Self::take_next(fleet, tenant, give_up).await?;
        Ok(Self { _first_in_queue: Some(first), ..turn })
    }

    /// Goes ahead of this replica's queue.
    pub async fn take_next(fleet: &'a Fleet, tenant: &'a Name, give_up: Instant) -> Result<Self> {
        let desk = fleet.accounts.of(tenant).turns.desk.clone();
        let mut desk = timeout_at(give_up, desk.lock_owned()).await.map_err(|_| busy())?;
        desk.release_if_due().await;
        let batch = match desk.batch.take() {
            Some(batch) => batch,
            None => desk.acquire(fleet, tenant, give_up).await?,
        };
        let census = desk.census.take();
        Ok(Self { fleet, tenant, batch, census, desk, _first_in_queue: None })
    }

    pub async fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let ends = self.batch.began + LENGTH;
        timeout_at(ends, work).await.unwrap_or_else(|_| Err(Refusal::timed_out()))
    }

    /// Ends the turn. If another waits here, it gets the Lease and `census`.
    pub async fn pass_on(mut self, census: Option<Census>) {
        let account = self.fleet.accounts.of(self.tenant);
        let is_awaited = account.turns.waiting.load(Ordering::Relaxed) > 0;
        if !is_awaited || self.fleet.cluster.has_write_in_doubt() {
            self.release().await;
            return;
        }
        let due = self.batch.began + BATCH;
        (self.desk.batch, self.desk.census) = (Some(self.batch), census);
        // Whoever waits may yet give up.
        tokio::spawn(async move {
            sleep_until(due).await;
            account.turns.desk.lock().await.release_if_due().await;
        });
    }

    /// Ends the turn and its batch, and says whether the reservations were stored. While a write
    /// may still be on its way, the Lease is left to run out.
    pub async fn release(mut self) -> bool {
        !self.fleet.cluster.has_write_in_doubt() && self.desk.release(self.batch).await
    }
}

impl Desk {
    async fn acquire(&mut self, fleet: &Fleet, tenant: &Name, give_up: Instant) -> Result<Batch> {
        self.rest_if_due().await;
        let (lease, holder) = (Lease::of(fleet, tenant), Some(&fleet.accounts.replica));
        while Instant::now() < give_up {
            let seen = lease.read().await?;
            if is_free(&seen, &mut self.sighting) {
                let (began, reservations) = (Instant::now(), reservations(&seen));
                let version = seen["metadata"]["resourceVersion"].as_str();
                if let Some(version) = lease.write(version, holder, &reservations).await? {
                    self.busy_since.get_or_insert(began);
                    return Ok(Batch { lease, version, began, reservations });
                }
            }
            sleep(POLL_PAUSE).await;
        }
        Err(busy())
    }

    async fn rest_if_due(&mut self) {
        let Some(rested) = self.released.map(|released| released + REST) else { return };
        if self.busy_since.is_some_and(|since| since.elapsed() >= BATCH) {
            sleep_until(rested).await;
        }
        if rested <= Instant::now() {
            self.busy_since = None;
        }
    }

    async fn release_if_due(&mut self) {
        if let Some(batch) = self.batch.take_if(|batch| batch.began.elapsed() >= BATCH) {
            self.release(batch).await;
        }
    }

    async fn release(&mut self, batch: Batch) -> bool {
        self.census = None;
        let written = batch.lease.write(Some(&batch.version), None, &batch.reservations).await;
        self.released = Some(Instant::now());
        matches!(written, Ok(Some(_)))
    }
}

pub fn busy() -> Refusal {
    Refusal::too_many("too many of this tenant's changes are waiting; try again")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_replica_that_has_long_been_busy_leaves_the_lease_free_for_a_while() {
        let released = Instant::now();
        let busy_since = Some(released - BATCH);
        let mut desk = Desk { busy_since, released: Some(released), ..Desk::default() };

        desk.rest_if_due().await;

        assert!(Instant::now() >= released + REST);
        assert_eq!(desk.busy_since, None);
    }
}
