//! Which sandbox serves which claim: first come, first served.

use std::collections::BTreeMap;

use bellows_api::osgym::{
    ANY_POOL, BoundSandbox, Claim, ClaimPhase, ClaimStatus, Holder, NO_POOL, Pool, SandboxStatus,
    Template,
};
use bellows_model::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::desk::{Draft, status_step};
use super::expiry::lifecycle;
use super::{Round, count};
use crate::ledger::Intent;
use crate::manifests::dedicated_sandbox;
use crate::names::address;
use crate::objects::{Made, created};
use crate::size::capacity;
use crate::standing::Standing;
use crate::{Kind, Served, Step, Version, Why};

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

pub(super) fn holder(claim: &Claim) -> Holder {
    let (name, uid) = (claim.metadata.name.clone(), claim.metadata.uid.clone());
    Holder { name, uid, shutdown_policy: lifecycle(claim).shutdown_policy }
}

fn subject(claim: &Claim) -> (Kind, Name) {
    (Kind::Claim, claim.metadata.name.as_str().into())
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
                    shelves.held.extend(slot.holder.clone().map(|claim| (claim, index)));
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
        if let Some(&index) = shelves.held.get(claim.metadata.uid.as_str()) {
            return self.finish_bind(claim, index).map_err(unserved);
        }
        if self.desk.ledger.intent(&subject(claim)) == Some(&Intent::Destroy) {
            return Ok(());
        }
        let template = self.template(&claim.spec.sandbox_template_ref.name).map_err(unserved)?;
        if claim.spec.warmpool == NO_POOL {
            return self.serve_alone(claim, template, shelves).map_err(unserved);
        }
        let pools = self.pools_for(claim);
        for (name, _) in &pools {
            let shelf = shelves.ready.get_mut(&(*name, template.digest.as_str()));
            if let Some(index) = shelf.and_then(Vec::pop) {
                *shelves.claimed.entry(name).or_default() += 1;
                self.note_arrival(claim, Some(name), true);
                self.bind(claim, index, template);
                return Ok(());
            }
        }
        let demand =
            |name| shelves.claimed.get(name).unwrap_or(&0) + self.waiting.get(name).unwrap_or(&0);
        let with_room = pools.iter().find(|(name, pool)| demand(name) < capacity(pool).0);
        let Some(&(name, pool)) = with_room.or(pools.first()) else {
            return Err(unserved(Why::NoPool(claim.spec.sandbox_template_ref.name.clone())));
        };
        let (size, field) = capacity(pool);
        let why =
            with_room.map_or(Why::PoolFull { pool: name.into(), size, field }, |_| Why::Starting);
        *self.waiting.entry(name).or_default() += 1;
        Err(Unserved { claim, why, pool: Some(name) })
    }

    fn pools_for(&self, claim: &Claim) -> Vec<(&'a str, &'a Pool)> {
        let wanted = claim.spec.warmpool.as_str();
        let pools = self.objects.pools.iter().map(|(name, pool)| (&**name, &**pool));
        let allowed = pools.filter(|(name, _)| [ANY_POOL, "", name].contains(&wanted));
        allowed
            .filter(|(_, it)| it.spec.sandbox_template_ref == claim.spec.sandbox_template_ref)
            .collect()
    }

    /// Starts a sandbox for one claim. Its name comes from the claim, so there is never a second.
    fn serve_alone(
        &mut self,
        claim: &'a Claim,
        template: &'a Made<Template>,
        shelves: &Shelves<'a>,
    ) -> Result<(), Why> {
        let Some(&index) = shelves.dedicated.get(claim.metadata.uid.as_str()) else {
            let (name, manifest) = dedicated_sandbox(claim, &template.object);
            let sandbox = (Kind::Sandbox, name);
            let refusal = self.desk.ledger.refusal(&sandbox).map(String::from);
            if self.desk.takes(&sandbox) {
                let create = Step::Create(Kind::Sandbox, manifest);
                self.desk.hand_in(Draft::default().write(create, sandbox, None, Intent::Change));
            }
            return Err(refusal.map_or(Why::Starting, Why::NotCreated));
        };
        let slot = &self.slots[index];
        if slot.standing == Standing::Stranded
            || (slot.is_idle() && slot.made.digest != template.digest)
        {
            self.destroy(index);
        } else if slot.standing == Standing::Ready && self.desk.is_free(&slot.subject()) {
            self.bind(claim, index, template);
            return Ok(());
        }
        Err(self.problem_of(&self.slots[index]).unwrap_or(Why::Starting))
    }

    /// Swaps the sandbox and then the claim. A claim that cannot be written now keeps its turn.
    fn bind(&mut self, claim: &Claim, index: usize, template: &Made<Template>) {
        let slot = &mut self.slots[index];
        slot.standing = Standing::Claimed;
        if !self.desk.is_free(&subject(claim)) {
            return;
        }
        let uid = Name::from(claim.metadata.uid.as_str());
        slot.holder = Some(uid.clone());
        let sandbox = slot.sandbox();
        let status = SandboxStatus { claim: Some(holder(claim)), ..sandbox.status.clone() };
        // The claim may be newer than what the watch of templates has shown.
        let check = Step::CheckCurrent(Version::of(Kind::Template, &template.object.metadata));
        let draft = Draft::default().then(check);
        let swap = |at| status_step(at, &status);
        let draft = draft.swap(Kind::Sandbox, &sandbox.metadata, Intent::Promise(uid), swap);
        self.announce(draft, claim, index);
    }

    /// Completes a bind of which only the sandbox's half was made.
    fn finish_bind(&mut self, claim: &Claim, index: usize) -> Result<(), Why> {
        let slot = &self.slots[index];
        if !self.desk.is_free(&subject(claim)) || !self.desk.is_free(&slot.subject()) {
            return Ok(());
        }
        if !slot.is_confirmed_ready() {
            return Err(self.problem_of(slot).unwrap_or(Why::Starting));
        }
        self.announce(Draft::default(), claim, index);
        Ok(())
    }

    fn announce(&mut self, draft: Draft, claim: &Claim, index: usize) {
        let (now, slot) = (self.desk.alarm.now, &self.slots[index]);
        let (name, uid) = (slot.name.to_string(), slot.sandbox().metadata.uid.clone());
        let status = ClaimStatus {
            phase: Some(ClaimPhase::Bound),
            conditions: Why::Bound.conditions(&[], now),
            sandbox: Some(BoundSandbox { name, uid, service: address(slot.sandbox()) }),
        };
        let arrival = self.memory.arrivals.get(&claim.metadata.uid);
        let served = Served {
            pool: slot.pool().map(Name::from),
            waited: arrival.map(|it| now.since(it.at)).unwrap_or_default(),
            is_warm: arrival.is_some_and(|it| it.is_warm == Some(true)),
        };
        self.desk.hand_in(draft.set_status(Kind::Claim, &claim.metadata, &status).serving(served));
        self.memory.last_bind = Some(now);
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
