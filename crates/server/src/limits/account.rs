//! What one replica remembers of each tenant.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::{Mutex as AsyncMutex, RwLock};

use super::claims::Allowance;
use super::turn::Sighting;
use crate::lock;
use crate::names::{Name, uuid};
use crate::refusal::{Refusal, Result};

/// After a rest, so many seconds' worth of requests may come at once.
const BURST: Duration = Duration::from_secs(5);

/// Only an administrator makes tenants, and only a proven caller opens an account, so they are few.
pub struct Accounts {
    /// Tells this process from other replicas.
    pub(super) replica: Name,
    all: Mutex<HashMap<Name, Arc<Account>>>,
}

impl Accounts {
    pub fn new() -> Result<Self> {
        Ok(Self { replica: uuid()?, all: Mutex::default() })
    }

    pub fn of(&self, tenant: &Name) -> Arc<Account> {
        lock(&self.all).entry(tenant.clone()).or_default().clone()
    }
}

/// How a request came in. Each has its own rate and streams, so that the strangers who are given a
/// signed URL cannot crowd the tenant out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entrance {
    Token,
    SignedUrl,
}

#[derive(Default)]
pub struct Account {
    by_token: Traffic,
    by_signed_url: Traffic,
    pub(super) turn: Arc<AsyncMutex<Option<Sighting>>>,
    pub(super) allowance: RwLock<Allowance>,
}

#[derive(Default)]
struct Traffic {
    pace: Mutex<Pace>,
    streams: Arc<AtomicU32>,
}

impl Account {
    fn traffic(&self, entrance: Entrance) -> &Traffic {
        match entrance {
            Entrance::Token => &self.by_token,
            Entrance::SignedUrl => &self.by_signed_url,
        }
    }

    pub fn admit(&self, entrance: Entrance, rate: u32) -> Result<()> {
        if lock(&self.traffic(entrance).pace).admits(Instant::now(), rate) {
            return Ok(());
        }
        Err(Refusal::too_many(format!(
            "this tenant is over its limit of {rate} requests a second; slow down, or ask an \
             administrator to raise --tenant-max-rate"
        )))
    }

    pub fn open_stream(&self, entrance: Entrance, limit: u32) -> Result<Stream> {
        let streams = &self.traffic(entrance).streams;
        let (open, stream) = (streams.fetch_add(1, Ordering::Relaxed), Stream(streams.clone()));
        Refusal::unless_room(open as usize, limit, "open requests to sandboxes", "streams")
            .map_err(|refusal| Refusal::too_many(refusal.message))?;
        Ok(stream)
    }
}

/// An open request to a sandbox, counted until this is dropped.
pub struct Stream(Arc<AtomicU32>);

impl Drop for Stream {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The time until which the requests so far have used up the rate.
#[derive(Default)]
struct Pace(Option<Instant>);

impl Pace {
    fn admits(&mut self, now: Instant, rate: u32) -> bool {
        let used_until =
            self.0.map_or(now, |it| it.max(now)) + Duration::from_secs(1) / rate.max(1);
        let admits = used_until <= now + BURST;
        if admits {
            self.0 = Some(used_until);
        }
        admits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_five_seconds_worth_and_refusals_cost_nothing() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let mut admitted = |seconds| {
            (0..5000).filter(|_| pace.admits(start + Duration::from_secs(seconds), 200)).count()
        };
        assert_eq!([admitted(0), admitted(1), admitted(3), admitted(600)], [1000, 200, 400, 1000]);
    }
}
