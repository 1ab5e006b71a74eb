//! The limit on claims. Counting them for each new one would be slow, so a replica that finds much
//! room reserves some of it, and fills that without asking.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use bellows_api::osgym::CLAIMS;
use futures::{StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use tokio::time::{Instant, timeout_at};

use super::NAMESPACES_AT_ONCE;
use super::turn::{LONGEST_WAIT, Reservation, Turn, busy};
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
    let mut turn = Turn::take(fleet, tenant).await?;
    let replica = fleet.accounts.replica.to_string();
    turn.reservations.remove(&replica);
    let outcome = turn.run(create_if_room(fleet, tenant, &turn, create)).await;
    let claims = outcome.as_ref().map_or(0, |(_, room)| (room / SHARE).min(MOST_RESERVED));
    let until = Timestamp::now().checked_add(HONOURED_FOR).unwrap_or(Timestamp::MAX);
    turn.reservations.insert(replica, Reservation { claims, until });
    let until = Some(Instant::now() + USED_FOR);
    if turn.end(outcome.as_ref().err()).await {
        *allowance = Allowance { left: AtomicI64::new(claims.into()), until };
    }
    outcome.map(|(created, _)| created)
}

/// Likewise, but always in the tenant's turn, which `create` needs for checks of its own.
pub async fn add_dedicated_claim<T>(
    fleet: &Fleet,
    tenant: &Name,
    create: impl Future<Output = Result<T>>,
) -> Result<T> {
    let turn = Turn::take(fleet, tenant).await?;
    let outcome = turn.run(create_if_room(fleet, tenant, &turn, create)).await;
    turn.end(outcome.as_ref().err()).await;
    outcome.map(|(created, _)| created)
}

/// Also gives the room that is left afterwards.
async fn create_if_room<T>(
    fleet: &Fleet,
    tenant: &Name,
    turn: &Turn<'_>,
    create: impl Future<Output = Result<T>>,
) -> Result<(T, u32)> {
    let count =
        |namespace: Name| async move { fleet.cluster.count(&collection(CLAIMS, &namespace)).await };
    let counts = stream::iter(namespaces::names(fleet, tenant).await?).map(count);
    let counts: Vec<usize> = counts.buffer_unordered(NAMESPACES_AT_ONCE).try_collect().await?;
    let reserved: usize = turn.reservations.values().map(|it| it.claims as usize).sum();
    let used = counts.into_iter().fold(reserved, usize::saturating_add);
    Refusal::unless_room(used, fleet.limits.claims, "claims", "claims")?;
    let room = fleet.limits.claims.saturating_sub(u32::try_from(used + 1).unwrap_or(u32::MAX));
    Ok((create.await?, room))
}
