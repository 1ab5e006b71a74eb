//! Sandbox pools: the real `Pools`, whose jobs are carried out as soon as they are planned.
//!
//! ```text
//! claims --> store --Seen--> Pools --jobs--> store, runners --> pods, through the one scheduler
//!                              '--forecasts--> the engine
//! ```

mod claims;
mod runners;
pub(crate) mod store;

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_api::apps::ResourcePlan;
use bellows_api::osgym::{Pool, Template};
use bellows_engine::Event;
use bellows_model::{Error, Host, Key, Name, Pod, Time};
use bellows_pools::{Failure, Hypervisor, Job, Kind, PlanSight, Pools, Seen, Step};
use rustc_hash::FxHashMap;

use self::claims::Claims;
use crate::scenario::key_of;
use crate::wire::Sighting;
use crate::world::{LATENCY, World};
use crate::{ClaimOutcome, limits};

/// How long a change that starts nothing may wait for a plan, each of which reads every sandbox.
const LEISURE: Duration = Duration::from_secs(5);
/// Pools hand out only so many jobs at a time, so after this many there may be more.
const MANY_JOBS: usize = 16;

#[derive(Default)]
pub(crate) struct Sandboxes {
    pub pools: Pools,
    is_in_use: bool,
    /// Templates, pools, sandboxes, claims and VMs. Pods are in the cluster.
    objects: FxHashMap<(Kind, Key), Seen>,
    /// The pod that each VM runs in.
    launchers: FxHashMap<Key, Pod>,
    pub claims: Claims,
    /// When the next plan is.
    due: Option<Time>,
}

impl Sandboxes {
    pub fn claim_outcome(self, end: Time) -> Option<ClaimOutcome> {
        let unfinished = self.objects.keys().filter(|(kind, _)| *kind == Kind::Claim).count();
        Some(ClaimOutcome { unfinished, ..self.claims.outcome(end)? })
    }
}

impl World {
    pub fn start_pools(
        &mut self,
        templates: Vec<Template>,
        pools: Vec<Pool>,
        plans: Vec<ResourcePlan>,
    ) -> Result<(), Error> {
        limits::check_unique("templates", templates.iter().map(|it| key_of(&it.metadata)))?;
        limits::check_unique("pools", pools.iter().map(|it| key_of(&it.metadata)))?;
        let templates: BTreeMap<_, _> =
            templates.into_iter().map(|it| (key_of(&it.metadata), it)).collect();
        let pools: BTreeMap<_, _> =
            pools.into_iter().map(|it| (key_of(&it.metadata), it)).collect();
        for (key, pool) in &pools {
            let template = Key::new(key.namespace.clone(), &*pool.spec.sandbox_template_ref.name);
            if !templates.contains_key(&template) {
                return Err(Error::bad_input(format!(
                    "pool {key}: no manifest has its template, {template}; add it"
                )));
            }
            check_size(key, pool)?;
        }
        self.sandboxes.is_in_use = !pools.is_empty();
        self.sandboxes.pools.set_hypervisor(Hypervisor::Seen);
        self.sandboxes.pools.set_plan_sight(PlanSight::Seen);
        plans.into_iter().for_each(|plan| self.sandboxes.pools.set_plan(plan));
        for (key, template) in templates {
            self.create(&key, Seen::Template(template.into()));
        }
        for (key, pool) in pools {
            self.create(&key, Seen::Pool(Pool { status: Default::default(), ..pool }.into()));
        }
        self.stir_pools();
        Ok(())
    }

    /// A node has come, changed or gone.
    pub fn show_host(&mut self, name: &Name) {
        if self.sandboxes.is_in_use {
            let node = self.cluster.node_named(name);
            let host = node.map(|(_, it)| Host { is_closing: it.is_closing(), ..Host::default() });
            self.show(Sighting::Host(name.clone(), host));
            self.stir_pools();
        }
    }

    fn stir_pools(&mut self) {
        self.plan_pools_by(self.now + LATENCY);
    }

    /// For a change that starts nothing, and can share a later plan unless a claim waits.
    fn nudge_pools(&mut self) {
        let delay = if self.sandboxes.claims.are_waiting() { LATENCY } else { LEISURE };
        self.plan_pools_by(self.now + delay);
    }

    fn plan_pools_by(&mut self, due: Time) {
        if self.runs_bellows() && self.sandboxes.due.is_none_or(|planned| due < planned) {
            self.sandboxes.due = Some(due);
            self.at(due, move |world| {
                if world.sandboxes.due.take_if(|it| *it == due).is_some() {
                    world.plan_pools();
                }
            });
        }
    }

    fn plan_pools(&mut self) {
        let plan = self.sandboxes.pools.plan(self.now);
        let targets = self.sandboxes.pools.gauges().map(|(_, gauges)| gauges.target as usize);
        let size = targets.sum();
        self.sandboxes.claims.note_size(size);
        if let Err(error) = limits::SANDBOXES.check(size, "the pools") {
            return self.fail(error);
        }
        for (pool, forecast) in plan.forecasts {
            let sender = Key::new(pool.namespace, format!("pool {}", pool.name));
            self.tell(Event::Forecast(sender, forecast));
        }
        plan.jobs.iter().for_each(|job| self.do_job(job));
        if plan.jobs.len() >= MANY_JOBS {
            self.stir_pools();
        }
        if let Some(due) = self.sandboxes.pools.due() {
            self.plan_pools_by(due.max(self.now + LATENCY));
        }
    }

    fn do_job(&mut self, job: &Job) {
        let mut steps = job.steps.iter().enumerate();
        let failure = steps
            .find_map(|(index, step)| Some((index, self.take_step(&job.namespace, step).err()?)));
        match (&failure, &job.serves) {
            // Nothing here refuses at random, so it would be refused for ever.
            (Some((_, Failure::Refused(why))), _) => self.fail(Error::bad_input(why)),
            (None, Some(served)) => self.sandboxes.claims.note_served(served),
            _ => {}
        }
        self.sandboxes.pools.answer(job, failure.as_ref(), self.now);
        self.nudge_pools();
    }

    /// Goes by UIDs alone: unless a watch lags, such a version is the current one.
    pub fn take_step(&mut self, namespace: &Name, step: &Step) -> Result<(), Failure> {
        let key = |name: &Name| Key::new(namespace.clone(), name.clone());
        let exists = |at: &bellows_pools::Version| self.has(at.kind, &key(&at.name), &at.uid);
        match step {
            Step::Create(kind, manifest) => return self.create_from(*kind, namespace, manifest),
            Step::SetStatus(at, status) if exists(at) => {
                return self.set_status(at.kind, &key(&at.name), status);
            }
            Step::Patch(at, patch) if exists(at) => {
                return self.patch(at.kind, &key(&at.name), patch);
            }
            Step::Delete(at) if exists(at) => self.discard(at.kind, &key(&at.name)),
            Step::Sweep(kind, name) => self.discard(*kind, &key(name)),
            Step::CheckGone(at) if !exists(at) => {}
            Step::CheckCurrent(at) if exists(at) => {}
            Step::Delete(_) => {}
            _ => return Err(Failure::Conflict),
        }
        Ok(())
    }
}

fn check_size(key: &Key, pool: &Pool) -> Result<(), Error> {
    let Some(rules) = &pool.spec.autoscaling else {
        return limits::SANDBOXES.check(pool.spec.replicas as usize, format_args!("pool {key}"));
    };
    let wrong = |problem| Err(Error::bad_input(format!("pool {key}: spec.autoscaling.{problem}")));
    if rules.max_pool_size < rules.min_pool_size.max(1) {
        return wrong("maxPoolSize must be at least 1 and minPoolSize");
    }
    if rules.warm_hit_percent.is_some_and(|it| !(1.0..=99.99).contains(&it)) {
        return wrong("warmHitPercent must be from 1 to 99.99");
    }
    let least = rules.min_pool_size.max(rules.initial_pool_size).max(rules.spares.unwrap_or(0));
    limits::SANDBOXES.check(least.min(rules.max_pool_size) as usize, format_args!("pool {key}"))
}
