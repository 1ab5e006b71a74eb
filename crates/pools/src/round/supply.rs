//! Bringing each pool to its size, and its idle sandboxes to its template.

use std::cmp::Reverse;

use bellows_api::osgym::{Pool, ShutdownPolicy};
use bellows_model::Name;

use super::desk::Draft;
use super::{Round, count};
use crate::ledger::{Intent, supply_of};
use crate::manifests::pooled_sandbox;
use crate::objects::created;
use crate::size::Size;
use crate::standing::{Slot, Standing};
use crate::{Kind, Step};

/// After a template edit, one in so many of a pool's sandboxes is replaced at a time.
const ROLLOUT_SHARE: u32 = 4;

pub(super) struct SizedPool<'a> {
    pub name: &'a Name,
    pub pool: &'a Pool,
    pub size: Size,
    pub demand: u32,
}

impl<'a> Round<'a> {
    /// Sizes each pool, and decides which of its sandboxes go and which are wiped.
    pub(super) fn trim_pools(&mut self) -> Vec<SizedPool<'a>> {
        let mut sizes = Vec::new();
        for (name, pool) in &self.objects.pools {
            if self.expire_pool(pool) {
                continue;
            }
            let demand = self.demand(name);
            let Some(memory) = self.memory.pools.get_mut(name) else { continue };
            let size = memory.sizer.size(pool, demand, &mut self.desk.alarm);
            // Without its template, a pool cannot tell that any sandbox is outdated.
            let digest = self.template_of(pool).ok().map(|template| template.digest.as_str());
            let is_outdated = |slot: &Slot<'_>| digest.is_some_and(|it| it != slot.made.digest);
            self.take_back(name, size.target, is_outdated);
            self.shrink(name, size.target, is_outdated);
            self.roll_out(name, size.target, is_outdated);
            sizes.push(SizedPool { name, pool, size, demand });
        }
        sizes
    }

    /// The sandboxes that make up a pool's size, those being created included.
    pub(super) fn counted(&self, pool: &str) -> u32 {
        let counts = |slot: &Slot<'_>| slot.is_idle() || slot.standing == Standing::Claimed;
        count(
            self.members_of(pool).filter(|(_, it)| counts(it)).count()
                + self.desk.ledger.supplying(pool),
        )
    }

    fn pick(&self, pool: &str, wanted: impl Fn(&Slot<'a>) -> bool) -> Vec<usize> {
        self.members_of(pool).filter(|(_, slot)| wanted(slot)).map(|(index, _)| index).collect()
    }

    /// Wipes the released sandboxes that the pool has a use for. The rest are destroyed.
    fn take_back(&mut self, pool: &str, target: u32, is_outdated: impl Fn(&Slot<'a>) -> bool) {
        let room = target.saturating_sub(self.counted(pool)) as usize;
        let mut reusable = self.pick(pool, |slot| {
            slot.standing == Standing::Released(ShutdownPolicy::Retain)
                && !is_outdated(slot)
                && slot.sandbox().status.instance_uid.is_some()
        });
        // Those whose wipe is under way keep their places.
        reusable
            .sort_by_key(|index| self.desk.ledger.intent(&self.slots[*index].subject()).is_none());
        reusable.into_iter().take(room).for_each(|index| self.reset(index));
    }

    /// Removes what is too much: outdated ones, then those that are not ready, the newest first.
    fn shrink(&mut self, pool: &str, target: u32, is_outdated: impl Fn(&Slot<'a>) -> bool) {
        // Those still being created are the least ready of all, and go when they show.
        let shown = self.counted(pool) as usize - self.desk.ledger.supplying(pool);
        let surplus = shown.saturating_sub(target as usize);
        let mut idle = if surplus > 0 { self.pick(pool, Slot::is_idle) } else { Vec::new() };
        idle.sort_by_key(|index| {
            let slot = &self.slots[*index];
            (!is_outdated(slot), slot.is_up(), Reverse(created(&slot.sandbox().metadata)))
        });
        idle.into_iter().take(surplus).for_each(|index| self.destroy(index));

        // Stranded ones serve again if their node stays, so as many are kept as could be needed.
        let mut stranded = self.pick(pool, |slot| slot.standing == Standing::Stranded);
        stranded.sort_by_key(|index| !self.slots[*index].is_up());
        stranded.into_iter().skip(target as usize).for_each(|index| self.destroy(index));
    }

    /// Replaces outdated sandboxes a share at a time, and faster only for claims that wait.
    fn roll_out(&mut self, pool: &str, target: u32, is_outdated: impl Fn(&Slot<'a>) -> bool) {
        let is_due =
            |slot: &Slot<'a>| slot.is_idle() && is_outdated(slot) && !slot.is_out_of_sight();
        for index in self.pick(pool, |slot| is_due(slot) && !slot.is_up()) {
            self.destroy(index);
        }
        let at_once =
            target.div_ceil(ROLLOUT_SHARE).max(self.waiting.get(pool).copied().unwrap_or(0));
        let starting =
            self.pick(pool, |slot| slot.standing == Standing::Starting && !is_outdated(slot));
        let under_way = starting.len()
            + self.desk.ledger.supplying(pool)
            + target.saturating_sub(self.counted(pool)) as usize;
        let outdated = self.pick(pool, is_due);
        for index in outdated.into_iter().take((at_once as usize).saturating_sub(under_way)) {
            self.destroy(index);
        }
    }

    /// Creates what is missing. It comes last, so that sandboxes under way go before new ones.
    pub(super) fn fill_pools(&mut self, sizes: &[SizedPool<'a>]) {
        // The smallest go first, or an enormous one would take every job for ever.
        let mut sizes: Vec<&SizedPool<'a>> = sizes.iter().collect();
        sizes.sort_by_key(|sized| sized.size.target);
        for &SizedPool { name, pool, size, .. } in sizes {
            let Ok(template) = self.template_of(pool) else { continue };
            // Sandboxes that tolerate everything would land on a closing node again and again.
            let stranded = count(self.pick(name, |slot| slot.standing == Standing::Stranded).len());
            let counted = self.counted(name);
            let room = size.target.saturating_mul(2).saturating_sub(counted + stranded);
            let missing = size.target.saturating_sub(counted).min(room);
            if missing == 0 || !self.may_grow(name) {
                continue;
            }
            for _ in 0..missing {
                if !self.desk.takes(&supply_of(name)) {
                    break;
                }
                let seed = (self.around.settings.seed, self.desk.next_number());
                let (sandbox, manifest) = pooled_sandbox(name, template, &seed);
                let (create, intent) =
                    (Step::Create(Kind::Sandbox, manifest), Intent::Supply(name.clone()));
                self.desk.hand_in(Draft::default().write(
                    create,
                    (Kind::Sandbox, sandbox),
                    None,
                    intent,
                ));
            }
        }
    }

    /// Whether more sandboxes might start, and not just fail as the last ones did.
    pub(super) fn may_grow(&mut self, name: &str) -> bool {
        let template = self.objects.pools.get(name).and_then(|pool| self.template_of(pool).ok());
        let (Some(template), Some(memory)) = (template, self.memory.pools.get(name)) else {
            return false;
        };
        let is_refused = |slot: &Slot<'_>| slot.is_idle() && self.start_refusal(slot).is_some();
        !self.members_of(name).any(|(_, slot)| is_refused(slot))
            && memory.stillbirths.allow(&template.digest, &mut self.desk.alarm)
    }
}
