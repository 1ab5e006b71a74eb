//! What one replica remembers of each tenant.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use tokio::sync::{RwLock, Semaphore};
use tokio::time::sleep;

use super::claims::Allowance;
use super::pace::{Lane, Pace};
use super::turn::Turns;
use crate::cluster::{Memory, Share};
use crate::lock;
use crate::names::{Name, uuid};
use crate::refusal::{Refusal, Result};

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
    general: Traffic,
    claim_reads: Traffic,
    proxy: Traffic,
    signed_urls: Traffic,
    memory: Memory,
    pub(super) turns: Turns,
    pub(super) allowance: RwLock<Allowance>,
}

#[derive(Default)]
struct Traffic {
    pace: Mutex<Pace>,
    slots: OnceLock<Arc<Semaphore>>,
    streams: Arc<AtomicU32>,
}

impl Account {
    fn traffic(&self, lane: Lane) -> &Traffic {
        match lane {
            Lane::General => &self.general,
            Lane::ClaimReads => &self.claim_reads,
            Lane::Proxy => &self.proxy,
            Lane::SignedUrls => &self.signed_urls,
        }
    }

    /// Lets a request in, after a short wait if it is slightly over the rate.
    pub async fn admit(&self, lane: Lane, rate: u32) -> Result<Share> {
        let (traffic, terms) = (self.traffic(lane), lane.terms());
        let delay = lock(&traffic.pace).admit(Instant::now(), &terms, rate).ok_or_else(|| {
            Refusal::too_many(format!(
                "this tenant is over its limit of {} {} a second; slow down, or ask an \
                 administrator to raise --tenant-max-rate",
                rate.saturating_mul(terms.multiple),
                terms.what
            ))
        })?;
        if !delay.is_zero() {
            sleep(delay).await;
        }
        let slots = traffic.slots.get_or_init(|| Arc::new(Semaphore::new(terms.calls_at_once)));
        Ok(Share { slots: slots.clone(), memory: self.memory.clone() })
    }

    pub fn open_stream(&self, entrance: Entrance, limit: u32) -> Result<Stream> {
        let streams = match entrance {
            Entrance::Token => &self.proxy.streams,
            Entrance::SignedUrl => &self.signed_urls.streams,
        };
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
