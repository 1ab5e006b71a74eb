//! A replica's memory of keys. It spares the API server, and never outlasts a revocation.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Mutex as AsyncMutex;
use tokio::time::{Instant, sleep_until, timeout};

use super::key::is_client_id;
use super::{Key, Keys, TRUST};
use crate::lock;
use crate::refusal::{Refusal, Result};

/// Anybody can ask for an unknown key, so lists of all keys are at least this far apart.
const LIST_PAUSE: Duration = Duration::from_millis(250);
const DEADLINE: Duration = Duration::from_secs(20);

pub struct Keyring {
    keys: Keys,
    known: Mutex<HashMap<String, Arc<Entry>>>,
    last_list: Arc<AsyncMutex<Option<Listing>>>,
}

struct Entry {
    key: Arc<Key>,
    last_read: AsyncMutex<Reading>,
}

struct Reading {
    began: Instant,
    exists: Result<bool>,
}

struct Listing {
    began: Instant,
    next: Instant,
    outcome: Result<()>,
}

impl Keyring {
    pub fn new(keys: Keys) -> Self {
        Self { keys, known: Mutex::default(), last_list: Arc::default() }
    }

    /// The key with this id, if the caller proves to hold it and it is not revoked.
    pub async fn check(
        self: &Arc<Self>,
        client_id: &str,
        is_proven: impl Fn(&Key) -> bool,
    ) -> Result<Option<Arc<Key>>> {
        let asked = Instant::now();
        let check = async {
            // Only a proven caller gets to cause a read of its own.
            let entry = self.find(client_id, asked).await?.filter(|entry| is_proven(&entry.key));
            let Some(entry) = entry else { return Ok(None) };
            if let Some(parent) = &entry.key.parent {
                match self.find(parent, asked).await? {
                    Some(parent) if self.exists(&parent, asked).await? => {}
                    _ => return Ok(None),
                }
            }
            Ok(self.exists(&entry, asked).await?.then(|| entry.key.clone()))
        };
        let checked: Result<_> =
            timeout(DEADLINE, check).await.unwrap_or_else(|_| Err(Refusal::timed_out()));
        // The cause is in the log: it is no business of a caller who may be anybody.
        checked.map_err(|_| Refusal::unavailable("keys cannot be checked now; try again"))
    }

    /// Whether a key that was proven before is still in force.
    pub async fn holds(self: &Arc<Self>, key: &Key) -> Result<bool> {
        Ok(self.check(&key.client_id, |known| known == key).await?.is_some())
    }

    async fn find(self: &Arc<Self>, client_id: &str, asked: Instant) -> Result<Option<Arc<Entry>>> {
        let known = || lock(&self.known).get(client_id).cloned();
        if known().is_none() && is_client_id(client_id) {
            self.list_since(asked).await?;
        }
        Ok(known())
    }

    /// Waits for a list that began after `asked`. All who wait share it.
    async fn list_since(self: &Arc<Self>, asked: Instant) -> Result<()> {
        let mut last = self.last_list.clone().lock_owned().await;
        if let Some(listing) = last.as_ref().filter(|listing| listing.began > asked) {
            return listing.outcome.clone();
        }
        let keyring = self.clone();
        // On a task of its own, so that hanging up neither skips the pause nor wastes the list.
        let list = tokio::spawn(async move {
            if let Some(listing) = &*last {
                sleep_until(listing.next).await;
            }
            let began = Instant::now();
            let outcome = keyring.keys.all().await.map(|keys| keyring.learn(keys, began));
            warn_of_new_trouble(last.as_ref().is_none_or(|it| it.outcome.is_ok()), &outcome);
            let next = Instant::now() + began.elapsed().clamp(LIST_PAUSE, DEADLINE / 4);
            *last = Some(Listing { began, next, outcome: outcome.clone() });
            outcome
        });
        list.await.map_err(Refusal::unavailable)?
    }

    fn learn(&self, keys: Vec<Key>, began: Instant) {
        let entry = |key: Key| {
            let last_read = AsyncMutex::new(Reading { began, exists: Ok(true) });
            (key.client_id.to_string(), Arc::new(Entry { key: Arc::new(key), last_read }))
        };
        let known = keys.into_iter().map(entry).collect();
        *lock(&self.known) = known;
    }

    async fn exists(&self, entry: &Entry, asked: Instant) -> Result<bool> {
        let mut last = entry.last_read.lock().await;
        // A failure stands only for those who waited for it.
        let good_for = if last.exists.is_ok() { TRUST } else { Duration::ZERO };
        if last.began + good_for <= asked {
            let began = Instant::now();
            let stored = self.keys.find(&entry.key.client_id).await;
            let exists = stored.map(|stored| stored.as_ref() == Some(&*entry.key));
            warn_of_new_trouble(last.exists.is_ok(), &exists);
            if exists == Ok(false) {
                lock(&self.known).remove(&*entry.key.client_id);
            }
            *last = Reading { began, exists };
        }
        last.exists.clone()
    }
}

fn warn_of_new_trouble<T>(was_well: bool, outcome: &Result<T>) {
    if let (true, Err(refusal)) = (was_well, outcome) {
        tracing::warn!("callers are refused while keys cannot be read: {}", refusal.message);
    }
}
