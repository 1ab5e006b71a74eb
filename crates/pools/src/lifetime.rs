//! When claims and pools end, by their specs.

use std::time::Duration;

use bellows_api::Metadata;
use bellows_api::osgym::{Claim, ClaimPhase, Pool, ShutdownPolicy};
use bellows_model::Time;

use crate::objects::created;

const DEFAULT_BIND_DEADLINE_SECONDS: u32 = 900;

/// The time by which an object is certainly so old. Kubernetes rounds its creation down.
pub(crate) fn aged(metadata: &Metadata, age: Duration) -> Time {
    created(metadata) + age + Duration::from_secs(1)
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

pub(crate) fn bind_deadline(claim: &Claim) -> Duration {
    seconds(claim.spec.bind_deadline.unwrap_or(DEFAULT_BIND_DEADLINE_SECONDS))
}

/// By its lifecycle, or else by its TTL. `None` also for a time beyond the calendar.
pub(crate) fn shutdown_time(claim: &Claim) -> Option<Time> {
    match &claim.spec.lifecycle {
        Some(lifecycle) => {
            let time = lifecycle.shutdown_time.as_ref()?.parse::<jiff::Timestamp>();
            time.ok().map(Time::from)
        }
        None => Some(created(&claim.metadata) + seconds(claim.spec.ttl_seconds_after_created?)),
    }
}

pub(crate) fn shutdown_policy(claim: &Claim) -> ShutdownPolicy {
    match (&claim.spec.lifecycle, claim.spec.ttl_seconds_after_created) {
        (Some(lifecycle), _) => lifecycle.shutdown_policy,
        (None, Some(_)) => ShutdownPolicy::Delete,
        (None, None) => ShutdownPolicy::Retain,
    }
}

pub(crate) fn renews_itself(claim: &Claim) -> bool {
    claim.spec.lifecycle.as_ref().is_some_and(|lifecycle| lifecycle.auto_renew)
        && claim.status.phase != Some(ClaimPhase::Failed)
}

pub(crate) fn end_of_pool(pool: &Pool) -> Option<Time> {
    Some(aged(&pool.metadata, seconds(pool.spec.ttl_seconds_after_created?)))
}
