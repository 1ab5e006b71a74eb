//! Which sandbox serves which claim: first come, first served.

use std::collections::BTreeMap;

use bellows_api::osgym::{ANY_POOL, Claim, ClaimPhase, NO_POOL, Pool};
use bellows_model::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::desk::subject_of;
use super::{Round, count};
use crate::Why;
use crate::ledger::Intent;
use crate::objects::created;
use crate::size::capacity;
use crate::standing::Standing;

/// A claim that got no sandbox in this round.
pub(super) struct Unserved<'a> {
    pub claim: &'a Claim,
    pub why: Why,
    /// The pool that it counts as demand of.
    pub pool: Option<&'a str>,
}

/// The places of sandboxes in `slots`, as claims look for them.
#[derive(Default)]
struct Shelves<'a> {
    /// By the UID of their claim.
    held: FxHashMap<Name, usize>,
    /// By the UID of the claim that they were started for.
    dedicated: FxHashMap<&'a str, usize>,
    /// The claimable ones, by pool and digest, the oldest last.
    ready: FxHashMap<(&'a str, &'a str), Vec<usize>>,
    /// How many of each pool are claimed.
    claimed: BTreeMap<&'a str, u32>,
}

impl<'a> Round<'a> {
    pub(super) fn serve_claims(&mut self) -> Vec<Unserved<'a>> {
        let queue = self.queue();
        if queue.is_empty() {
            return Vec::new();
        }
        let mut shelves = self.shelves();
        let unserved = queue.into_iter().filter_map(|claim| {
            let unserved = self.serve(claim, &mut shelves).err()?;
            self.note_arrival(claim, unserved.pool, false);
            Some(unserved)
        });
        unserved.collect()
    }

    /// The claims that want a sandbox, in the order in which they came.
    fn queue(&mut self) -> Vec<&'a Claim> {
        let claims = self.objects.claims.values().map(|claim| &**claim);
        let mut queue: Vec<&Claim> = claims
            .filter(|it| it.status.phase.unwrap_or_default() == ClaimPhase::Pending)
            .collect();
        let arrivals = &mut self.memory.arrivals;
        if arrivals.len() > queue.len() {
            let uids: FxHashSet<&str> = queue.iter().map(|it| it.metadata.uid.as_str()).collect();
            arrivals.retain(|uid, _| uids.contains(uid.as_str()));
        }
        queue.sort_by_cached_key(|claim| {
            (created(&claim.metadata), arrivals.get(&claim.metadata.uid).map(|it| it.order))
        });
        queue.retain(|claim| !self.has_expired(claim));
        queue
    }

    fn shelves(&mut self) -> Shelves<'a> {
        let mut shelves = Shelves::default();
        for (index, slot) in self.slots.iter().enumerate() {
            shelves.dedicated.extend(slot.dedicated_to().map(|claim| (claim, index)));
            match (slot.standing, slot.pool()) {
                (Standing::Claimed, pool) => {
                    // A claim does not wait for a half-bound sandbox that has stopped being ready.
                    let is_written = self.desk.ledger.intent(&slot.subject()).is_some();
                    if slot.is_confirmed_ready() || is_written || pool.is_none() {
                        shelves.held.extend(slot.holder.clone().map(|claim| (claim, index)));
                    }
                    pool.into_iter()
                        .for_each(|pool| *shelves.claimed.entry(pool).or_default() += 1);
                }
                (Standing::Ready, Some(pool)) if self.desk.is_free(&slot.subject()) => {
                    shelves.ready.entry((pool, &slot.made.digest)).or_default().push(index);
                }
                _ => {}
            }
        }
        for shelf in shelves.ready.values_mut() {
            let age = |index: &usize| created(&self.slots[*index].sandbox().metadata);
            shelf.sort_by_key(|index| std::cmp::Reverse(age(index)));
        }
        shelves
    }

    fn serve(&mut self, claim: &'a Claim, shelves: &mut Shelves<'a>) -> Result<(), Unserved<'a>> {
        let unserved = |why| Unserved { claim, why, pool: None };
        let uid = claim.metadata.uid.as_str();
        if let Some(&index) = shelves.held.get(uid) {
            return self.finish_bind(claim, index).map_err(unserved);
        }
        if self.desk.ledger.intent(&subject_of(claim)) == Some(&Intent::Destroy) {
            return Ok(());
        }
        let template = self.template(&claim.spec.sandbox_template_ref.name);
        if claim.spec.warmpool == NO_POOL {
            let own = shelves.dedicated.get(uid).copied();
            return template.and_then(|it| self.serve_alone(claim, it, own)).map_err(unserved);
        }
        let pools = self.pools_for(claim);
        let template =
            template.map_err(|why| Unserved { why, ..self.line_up(claim, &pools, shelves) })?;
        for (name, _) in &pools {
            let shelf = shelves.ready.get_mut(&(*name, template.digest.as_str()));
            if let Some(index) = shelf.and_then(Vec::pop) {
                *shelves.claimed.entry(name).or_default() += 1;
                self.note_arrival(claim, Some(name), true);
                self.bind(claim, index, template);
                return Ok(());
            }
        }
        Err(self.line_up(claim, &pools, shelves))
    }

    /// Has a claim wait for the first pool that has room for it, or else for the first.
    fn line_up(
        &mut self,
        claim: &'a Claim,
        pools: &[(&'a str, &'a Pool)],
        shelves: &Shelves<'a>,
    ) -> Unserved<'a> {
        let has_room = |(name, pool): &&(&str, &Pool)| {
            let claimed = shelves.claimed.get(name).unwrap_or(&0);
            claimed + self.waiting.get(name).unwrap_or(&0) < capacity(pool).0
        };
        let (name, why) = match (pools.iter().find(has_room), pools.first()) {
            (Some(&(name, _)), _) => (name, Why::Starting),
            (None, Some(&(name, pool))) => {
                let (size, field) = capacity(pool);
                (name, Why::PoolFull { pool: name.into(), size, field })
            }
            (None, None) => {
                let why = Why::NoPool(claim.spec.sandbox_template_ref.name.clone());
                return Unserved { claim, why, pool: None };
            }
        };
        *self.waiting.entry(name).or_default() += 1;
        Unserved { claim, why, pool: Some(name) }
    }

    fn pools_for(&self, claim: &Claim) -> Vec<(&'a str, &'a Pool)> {
        let wanted = claim.spec.warmpool.as_str();
        let pools = self.objects.pools.iter().map(|(name, pool)| (&**name, &**pool));
        let allowed = pools.filter(|(name, _)| [ANY_POOL, "", name].contains(&wanted));
        allowed
            .filter(|(_, it)| it.spec.sandbox_template_ref == claim.spec.sandbox_template_ref)
            .collect()
    }

    /// Tells a pool of a claim when that is first looked at.
    fn note_arrival(&mut self, claim: &Claim, pool: Option<&str>, is_warm: bool) {
        let arrival = self.memory.arrivals.get_mut(&claim.metadata.uid);
        let Some(arrival) = arrival.filter(|arrival| arrival.is_warm.is_none()) else { return };
        arrival.is_warm = Some(is_warm);
        if let Some(pool) = pool.and_then(|pool| self.memory.pools.get_mut(pool)) {
            pool.sizer.claim_arrived(is_warm, arrival.at);
        }
    }

    /// A pool's waiting and bound claims.
    pub(super) fn demand(&self, pool: &str) -> u32 {
        let claimed = self.members_of(pool).filter(|(_, it)| it.standing == Standing::Claimed);
        count(claimed.count()).saturating_add(self.waiting.get(pool).copied().unwrap_or(0))
    }
}
