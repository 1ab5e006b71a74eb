//! What a pool shows of itself, and what it tells the node planner.

use std::time::Duration;

use bellows_api::osgym::{POOL_LABEL, PoolStatus};
use bellows_model::{Forecast, Key, Requirement};
use serde_json::json;

use super::desk::Draft;
use super::supply::SizedPool;
use super::{Round, count};
use crate::ledger::{Intent, supply_of};
use crate::standing::{Slot, Standing};
use crate::stillbirths::Stillbirths;
use crate::{Gauges, Kind, Step, Why};

/// A busy pool's counts change with every round, and are written at most this often.
const WRITE_PERIOD: Duration = Duration::from_millis(250);
/// A forecast is repeated this often, and lapses after twice as long.
const FORECAST_PERIOD: Duration = Duration::from_secs(30);

impl<'a> Round<'a> {
    pub(super) fn report_pools(&mut self, sizes: &[SizedPool<'a>]) {
        for sized in sizes {
            let gauges = self.gauges(sized);
            let Some(memory) = self.memory.pools.get_mut(sized.name) else { continue };
            memory.gauges = gauges;
            if gauges.ready + gauges.claimed >= gauges.target {
                memory.stillbirths = Stillbirths::default();
            }
            let has_rested =
                memory.written_at.is_none_or(|at| self.desk.alarm.passed(at + WRITE_PERIOD));
            self.forecast(sized);
            // It is one job at most, so it does not queue behind those of the pool's sandboxes.
            let may_write = has_rested
                && self.desk.allows_chores
                && !self.objects.unreadable_pools.contains(sized.name)
                && self.desk.is_free(&(Kind::Pool, sized.name.clone()));
            if may_write && let Some(draft) = self.next_write(sized, gauges) {
                self.desk.hand_in(draft);
                if let Some(memory) = self.memory.pools.get_mut(sized.name) {
                    memory.written_at = Some(self.desk.alarm.now);
                }
            }
        }
    }

    fn is_current(&self, sized: &SizedPool<'_>) -> impl Fn(&Slot<'_>) -> bool + use<'a> {
        let template = self.template_of(sized.pool).ok();
        move |slot| template.is_some_and(|template| template.digest == slot.made.digest)
    }

    fn gauges(&self, sized: &SizedPool<'_>) -> Gauges {
        let is_current = self.is_current(sized);
        let mut gauges =
            Gauges { demand: sized.demand, target: sized.size.target, ..<_>::default() };
        for (_, slot) in self.members_of(sized.name) {
            match slot.standing {
                Standing::Starting => gauges.starting += 1,
                Standing::Ready if is_current(slot) => gauges.ready += 1,
                Standing::Claimed => gauges.claimed += 1,
                _ => {}
            }
        }
        gauges
    }

    /// What keeps a pool from making sandboxes.
    pub(super) fn problem_of_pool(&self, name: &str) -> Option<Why> {
        let template = match self.template_of(self.objects.pools.get(name)?) {
            Ok(template) => template,
            Err(why) => return Some(why),
        };
        if let Some(refusal) = self.desk.ledger.refusal(&supply_of(name)) {
            return Some(Why::NotCreated(refusal.to_owned()));
        }
        let mut starting =
            self.members_of(name).filter(|(_, it)| it.standing == Standing::Starting);
        let stuck = starting.find_map(|(_, slot)| self.problem_of(slot));
        stuck.or_else(|| self.memory.pools.get(name)?.stillbirths.cause(&template.digest))
    }

    /// The size goes first: a status with `spares` says that `replicas` is Bellows's own.
    fn next_write(&mut self, sized: &SizedPool<'_>, gauges: Gauges) -> Option<Draft> {
        let &SizedPool { name, pool, size, demand } = sized;
        let draft = Draft::default();
        if let Some(spares) = size.spares.filter(|_| pool.spec.replicas != size.target) {
            let patch = |at| Step::Patch(at, json!({"spec": {"replicas": size.target}}));
            let why = Why::Resized { from: pool.spec.replicas, to: size.target, demand, spares };
            let draft = draft.swap(Kind::Pool, &pool.metadata, Intent::Change, patch);
            // With automatic spares the size follows every claim, which is no news.
            let is_routine = size.start_seconds.is_some() && pool.status.spares == size.spares;
            return Some(if is_routine {
                draft
            } else {
                draft.telling(Kind::Pool, &pool.metadata, why)
            });
        }
        let why = self.problem_of_pool(name).unwrap_or(Why::Working);
        // Clients create a pool a moment before its template.
        if matches!(why, Why::TemplateMissing(_)) && self.desk.is_new(&pool.metadata) {
            return None;
        }
        // A new leader is about to know the plan.
        if matches!(why, Why::PlanUnread(_)) {
            return None;
        }
        let before = &pool.status.conditions;
        let is_news = !before.iter().any(|condition| condition.reason == why.name());
        let status = PoolStatus {
            observed_generation: pool.metadata.generation,
            replicas: self.counted(name) - count(self.desk.ledger.supplying(name)),
            ready_replicas: gauges.ready,
            claimed_replicas: gauges.claimed,
            waiting_claims: demand.saturating_sub(gauges.claimed),
            spares: size.spares,
            start_seconds: size.start_seconds,
            selector: Some(format!("{POOL_LABEL}={name}")),
            conditions: why.conditions(before, self.desk.alarm.now),
        };
        if status == pool.status {
            return None;
        }
        let draft = draft.set_status(Kind::Pool, &pool.metadata, &status);
        let is_told = is_news && why.is_warning();
        Some(if is_told { draft.telling(Kind::Pool, &pool.metadata, why) } else { draft })
    }

    /// Tells the node planner of the whole size as soon as one pod shows what the rest will be
    /// like, and that they can be created at all.
    fn forecast(&mut self, sized: &SizedPool<'a>) {
        let (name, target, is_current) = (sized.name, sized.size.target, self.is_current(sized));
        let with_pods =
            || self.members_of(name).map(|(_, slot)| slot).filter(|it| it.pod.is_some());
        let is_growing = count(with_pods().count()) < target && with_pods().any(is_current);
        let is_growing = is_growing && self.may_grow(name) && self.desk.is_free(&supply_of(name));
        let Some(memory) = self.memory.pools.get_mut(name) else { return };
        let (now, key) = (self.desk.alarm.now, Key::new(self.desk.namespace.clone(), name.clone()));
        if !is_growing {
            self.desk.plan.forecasts.extend(memory.forecast.take().map(|_| (key, None)));
            return;
        }
        let stands = |(told, at)| told == target && !self.desk.alarm.passed(at + FORECAST_PERIOD);
        if memory.forecast.is_some_and(stands) {
            return;
        }
        memory.forecast = Some((target, now));
        self.desk.alarm.passed(now + FORECAST_PERIOD);
        let forecast = Forecast {
            target: key.clone(),
            kind: None,
            selector: [Requirement::equals(POOL_LABEL, name.clone())].into_iter().collect(),
            replicas: target,
            steps: Vec::new(),
            expires: now + 2 * FORECAST_PERIOD,
        };
        self.desk.plan.forecasts.push((key, Some(forecast)));
    }
}
