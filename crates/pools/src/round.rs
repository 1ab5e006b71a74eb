//! One look at one namespace. Only so many jobs are taken at a time, so the steps come in the order
//! of their urgency: binds, endings, starts, and last the writes that nobody waits for.

mod binding;
mod claims;
mod dedicated;
mod desk;
mod ending;
mod expiry;
mod failing;
mod report;
mod starting;
mod status;
mod supply;

use std::collections::BTreeMap;

use bellows_api::osgym::{Claim, ClaimPhase, Pool, Template};
use bellows_model::{Alarm, Key, Name, Time};
use rustc_hash::FxHashMap;

use self::desk::Desk;
use crate::objects::{Made, Objects};
use crate::pools::Surroundings;
use crate::space::{Memory, PoolMemory, Space};
use crate::standing::{Slot, Standing};
use crate::{Plan, Why};

pub(crate) struct Round<'a> {
    objects: &'a Objects,
    around: &'a Surroundings,
    memory: &'a mut Memory,
    desk: Desk<'a>,
    /// Every sandbox, in the order of their names.
    slots: Vec<Slot<'a>>,
    /// The places in `slots` of each pool's sandboxes, whether or not the pool exists.
    members: BTreeMap<&'a str, Vec<usize>>,
    /// How many claims wait for each pool.
    waiting: BTreeMap<&'a str, u32>,
}

impl<'a> Round<'a> {
    pub fn play(
        namespace: &'a Name,
        space: &'a mut Space,
        around: &'a Surroundings,
        counter: &'a mut u64,
        plan: &'a mut Plan,
        now: Time,
    ) {
        let Space { objects, ledger, memory, due } = space;
        let mut alarm = Alarm::at(now);
        ledger.settle(&mut alarm);
        let desk = Desk { namespace, ledger, counter, plan, alarm, allows_chores: false };
        let (slots, members, waiting) = Default::default();
        let mut round = Self { objects, around, memory, desk, slots, members, waiting };
        round.remember_pools();
        round.judge_sandboxes();
        let unserved = round.serve_claims();
        round.desk.pace_chores(round.memory);
        let waiting = round.end_claims(unserved);
        round.shield();
        let sizes = round.trim_pools();
        round.tend_sandboxes();
        round.fill_pools(&sizes);
        round.report_pools(&sizes);
        round.pin_claimed_pods();
        round.write_lifecycles();
        round.explain_waits(waiting);
        round.acknowledge_edits();
        *due = round.desk.alarm.next;
    }

    fn remember_pools(&mut self) {
        self.memory.pools.retain(|name, memory| {
            let exists =
                self.objects.pools.get(name).is_some_and(|it| it.metadata.uid == memory.uid);
            if !exists && memory.forecast.is_some() {
                let key = Key::new(self.desk.namespace.clone(), name.clone());
                self.desk.plan.forecasts.push((key, None));
            }
            exists
        });
        for (name, pool) in &self.objects.pools {
            let new = || PoolMemory { uid: pool.metadata.uid.clone(), ..PoolMemory::default() };
            self.memory.pools.entry(name.clone()).or_insert_with(new);
        }
    }

    fn judge_sandboxes(&mut self) {
        let objects = self.objects;
        let bound = objects.claims.values().filter(|it| it.status.phase == Some(ClaimPhase::Bound));
        let users: FxHashMap<&str, &Claim> = bound
            .filter_map(|it| Some((it.status.sandbox.as_ref()?.uid.as_str(), &**it)))
            .collect();
        for (index, (name, made)) in objects.sandboxes.iter().enumerate() {
            let user = users.get(made.object.metadata.uid.as_str()).copied();
            let mut slot = Slot::new(name, made, user, objects, self.around);
            slot.judge(self.desk.ledger, &mut self.desk.alarm);
            if let Some(pool) = slot.pool() {
                self.members.entry(pool).or_default().push(index);
            }
            self.slots.push(slot);
        }
    }

    /// Takes each sandbox's next step.
    fn tend_sandboxes(&mut self) {
        for index in 0..self.slots.len() {
            if self.is_finished(index) {
                self.destroy(index);
            } else if self.slots[index].standing != Standing::Going {
                self.report_sandbox(index);
                self.delete_used_instance(index);
                self.start(index);
            }
        }
    }

    fn members_of(&self, pool: &str) -> impl Iterator<Item = (usize, &Slot<'a>)> {
        self.members.get(pool).into_iter().flatten().map(|index| (*index, &self.slots[*index]))
    }

    /// A template that sandboxes can be made from.
    fn template(&self, name: &str) -> Result<&'a Made<Template>, Why> {
        let template = self.objects.templates.get(name);
        let template = template.ok_or_else(|| Why::TemplateMissing(name.to_owned()))?;
        template.size.as_ref().map_err(Why::clone)?;
        template.flaw.clone().map_or(Ok(template), |flaw| Err(Why::InvalidTemplate(flaw)))
    }

    fn template_of(&self, pool: &Pool) -> Result<&'a Made<Template>, Why> {
        self.template(&pool.spec.sandbox_template_ref.name)
    }
}

fn count(number: usize) -> u32 {
    u32::try_from(number).unwrap_or(u32::MAX)
}
