//! The limit on claims. Counting them for each new one would be slow, so a replica that finds much
//! room reserves some of it, and fills that without asking.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use bellows_api::osgym::CLAIMS;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use tokio::time::{Instant, timeout_at};

use super::lease::Reservation;
use super::turn::{LONGEST_WAIT, Turn, busy};
use super::{Holdings, NAMESPACES_AT_ONCE};
use crate::admission::Spec;
use crate::cluster::collection;
use crate::fleet::Fleet;
use crate::names::Name;
use crate::namespaces;
use crate::refusal::{Refusal, Result};

const MOST_RESERVED: u32 = 64;
/// At most one in so many free places is reserved, so that other replicas find room too.
const SHARE: u32 = 16;
const USED_FOR: Duration = Duration::from_mins(4);
/// The minute more allows for calls under way, and for clocks that differ.
const HONOURED_FOR: Duration = Duration::from_mins(5);

/// What is left of this replica's reservation.
#[derive(Default)]
pub struct Allowance {
    left: AtomicI64,
    until: Option<Instant>,
}

impl Allowance {
    fn spend(&self) -> bool {
        self.until.is_some_and(|until| Instant::now() < until)
            && self.left.fetch_sub(1, Ordering::Relaxed) > 0
    }
}

/// Runs `create` if the tenant has room for one more claim.
pub async fn add_pooled_claim<T>(
    fleet: &Fleet,
    tenant: &Name,
    create: impl Future<Output = Result<T>>,
) -> Result<T> {
    let (account, give_up) = (fleet.accounts.of(tenant), Instant::now() + LONGEST_WAIT);
    // The lock is held through each create, so that a count finds none of this replica's under way.
    let shared = timeout_at(give_up, account.allowance.read()).await.map_err(|_| busy())?;
    if shared.spend() {
        return create.await;
    }
    drop(shared);
    let mut allowance = timeout_at(give_up, account.allowance.write()).await.map_err(|_| busy())?;
    if allowance.spend() {
        let _shared = allowance.downgrade();
        return create.await;
    }
    *allowance = Allowance::default();
    // All of the tenant's pooled claims wait for this one, so it must not wait in the queue.
    let mut turn = Turn::take_next(fleet, tenant, give_up).await?;
    let replica = fleet.accounts.replica.to_string();
    turn.batch.reservations.remove(&replica);
    let create_if_room = async {
        let room = room_after_one(fleet, &turn, count(fleet, tenant).await?)?;
        Ok((create.await?, room))
    };
    let outcome = turn.run(create_if_room).await;
    let claims = outcome.as_ref().map_or(0, |(_, room)| (room / SHARE).min(MOST_RESERVED));
    let until = Timestamp::now().checked_add(HONOURED_FOR).unwrap_or(Timestamp::MAX);
    turn.batch.reservations.insert(replica, Reservation { claims, until });
    let until = Some(Instant::now() + USED_FOR);
    if turn.release().await {
        *allowance = Allowance { left: AtomicI64::new(claims.into()), until };
    }
    outcome.map(|(created, _)| created)
}

/// The most that a tenant can have, while its turns do nothing but add dedicated claims. What is
/// done outside a turn either lowers the usage or fills a reservation.
pub struct Census {
    began: Instant,
    claims: usize,
    holdings: Holdings,
}

/// Runs `create` if the tenant has room for one more claim and for its sandbox.
pub async fn add_dedicated_claim<T>(
    fleet: &Fleet,
    tenant: &Name,
    (namespace, claim): (&Name, &Spec),
    create: impl Future<Output = Result<T>>,
) -> Result<T> {
    let asked = Instant::now();
    let mut turn = Turn::take(fleet, tenant).await?;
    let (earlier, mut kept) = (turn.census.take(), None);
    // No object has such a name, so the claim never takes the place of a namesake that has gone.
    let entry = |census: &Census| format!("#{}", census.claims);
    let check = |census: &Census| {
        room_after_one(fleet, &turn, census.claims)?;
        census.holdings.check(&fleet.limits, namespace, &entry(census), claim)
    };
    let create_if_room = async {
        // The caller may have made room since, so only a census newer than its request refuses it.
        let census = match earlier.filter(|it| it.began > asked || check(it).is_ok()) {
            Some(census) => census,
            None => Census {
                began: Instant::now(),
                claims: count(fleet, tenant).await?,
                holdings: Holdings::read(fleet, tenant).await?,
            },
        };
        let census = kept.insert(census);
        check(census)?;
        let created = create.await?;
        let entry = entry(census);
        census.holdings.0.entry(namespace.clone()).or_default().put(&entry, claim);
        census.claims += 1;
        Ok(created)
    };
    let outcome = turn.run(create_if_room).await;
    // After a server's error, the claim may or may not exist.
    let is_unsure = outcome.as_ref().is_err_and(|refusal| refusal.status.is_server_error());
    turn.pass_on(kept.filter(|_| !is_unsure)).await;
    outcome
}

async fn count(fleet: &Fleet, tenant: &Name) -> Result<usize> {
    let count =
        |namespace: Name| async move { fleet.cluster.count(&collection(CLAIMS, &namespace)).await };
    let counts = stream::iter(namespaces::names(fleet, tenant).await?).map(count);
    let counts: Vec<usize> = counts.buffer_unordered(NAMESPACES_AT_ONCE).try_collect().await?;
    Ok(counts.into_iter().fold(0, usize::saturating_add))
}

/// The room that one more claim would leave, if it fits.
fn room_after_one(fleet: &Fleet, turn: &Turn<'_>, existing: usize) -> Result<u32> {
    let reserved = turn.batch.reservations.values().map(|it| it.claims as usize);
    let used = reserved.fold(existing, usize::saturating_add);
    Refusal::unless_room(used, fleet.limits.claims, "claims", "claims")?;
    Ok(fleet.limits.claims.saturating_sub(u32::try_from(used + 1).unwrap_or(u32::MAX)))
}
