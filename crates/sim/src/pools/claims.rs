//! The clients: each makes a claim, holds it once it is bound, and gives up if it fails.

use std::time::Duration;

use bellows_api::Metadata;
use bellows_api::osgym::{self, ClaimPhase, ClaimSpec};
use bellows_model::{Error, Key, Time};
use bellows_pools::{Kind, Seen, Served};
use rustc_hash::FxHashMap;

use crate::world::{LATENCY, World};
use crate::{Claim, ClaimOutcome, Waits, limits};

#[derive(Default)]
pub(crate) struct Claims {
    /// Those that are not bound yet: when each came, and how long it will be held.
    waiting: FxHashMap<Key, (Time, Duration)>,
    waits: Vec<f64>,
    /// `None` for a scenario without claims.
    outcome: Option<ClaimOutcome>,
}

impl Claims {
    pub(super) fn are_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(super) fn note_served(&mut self, served: &Served) {
        self.count(|it| it.warm_hits += usize::from(served.is_warm));
    }

    pub(super) fn note_size(&mut self, sandboxes: usize) {
        self.count(|it| it.peak_sandboxes = it.peak_sandboxes.max(sandboxes));
    }

    pub(super) fn note_gone(&mut self, claim: &Key, now: Time) {
        if self.end_wait(claim, now).is_some() {
            self.count(|it| it.unserved += 1);
        }
    }

    fn count(&mut self, change: impl FnOnce(&mut ClaimOutcome)) {
        self.outcome.as_mut().map(change);
    }

    /// Gives how long the claim is to be held, if it was waiting.
    fn end_wait(&mut self, claim: &Key, now: Time) -> Option<Duration> {
        let (since, held_for) = self.waiting.remove(claim)?;
        self.waits.push(now.since(since).as_secs_f64());
        Some(held_for)
    }

    pub fn outcome(mut self, end: Time) -> Option<ClaimOutcome> {
        let waiting: Vec<Key> = self.waiting.keys().cloned().collect();
        waiting.iter().for_each(|claim| self.note_gone(claim, end));
        Some(ClaimOutcome { waits: Waits::of(self.waits), ..self.outcome? })
    }
}

impl World {
    pub fn expect_claims(&mut self, mut claims: Vec<Claim>) -> Result<(), Error> {
        claims.sort_by(|a, b| {
            (a.arrives, &a.pool, a.held_for).cmp(&(b.arrives, &b.pool, b.held_for))
        });
        self.sandboxes.claims.outcome = (!claims.is_empty()).then(ClaimOutcome::default);
        for (number, Claim { arrives, held_for, pool }) in claims.into_iter().enumerate() {
            let Some(Seen::Pool(found)) = self.get(Kind::Pool, &pool) else {
                return Err(Error::bad_input(format!(
                    "a claim is for the pool {pool}, which no manifest has; \
                     add it, or check the name and the namespace"
                )));
            };
            let spec = ClaimSpec {
                sandbox_template_ref: found.spec.sandbox_template_ref.clone(),
                warmpool: pool.name.to_string(),
                bind_deadline: None,
                lifecycle: None,
                ttl_seconds_after_created: None,
            };
            let key = Key::new(pool.namespace, format!("claim-{number}"));
            self.after(arrives, move |world| world.make_claim(&key, spec, held_for));
        }
        Ok(())
    }

    pub fn make_claim(&mut self, key: &Key, spec: ClaimSpec, held_for: Duration) {
        let claims = &mut self.sandboxes.claims;
        claims.waiting.insert(key.clone(), (self.now, held_for));
        claims.count(|it| it.count += 1);
        if let Err(error) = limits::CLAIMS.check(claims.waiting.len(), "the queue") {
            return self.fail(error);
        }
        let metadata = Metadata { name: key.name.to_string(), ..Metadata::default() };
        let claim = osgym::Claim { metadata, spec, status: Default::default() };
        self.create(key, Seen::Claim(claim.into()));
    }

    pub(super) fn follow_claim(&mut self, key: &Key, phase: ClaimPhase) {
        let release_after = match phase {
            ClaimPhase::Pending => None,
            ClaimPhase::Bound => self.sandboxes.claims.end_wait(key, self.now),
            ClaimPhase::Failed => Some(LATENCY),
        };
        if let Some(delay) = release_after {
            self.note_work(delay);
            let key = key.clone();
            self.after(delay, move |world| world.discard(Kind::Claim, &key));
        }
    }
}
