//! Finding room for waiting pods, and ordering what is missing.

mod booking;
mod brood;
mod buffers;
mod climbs;
mod demand;
mod expected;
mod feedback;
mod forecasts;
mod landing;
mod letdown;
mod quota;
mod stand_ins;
mod steering;

use std::collections::BTreeMap;
use std::sync::Arc;

use bellows_model::{Name, Time};
use bellows_nodes::{Entitlement, Plan, Policy, Priorities, Seat, Unplaced, scale_up, top_up};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Engine;
use crate::fleet::Slot;
use crate::notice::{News, Purpose, Resize};
use crate::outlook::Outlook;
use crate::timing::{Alarm, Pacer};
pub(crate) use booking::Bookings;
pub(crate) use demand::Audience;

#[derive(Debug, Default)]
pub(crate) struct Growth {
    pub(crate) pacer: Pacer,
    pub(crate) bookings: Bookings,
    /// The UIDs of the pods on leaving nodes that the last plan found no seat for.
    pub(crate) unseated: FxHashSet<Name>,
    /// `None` until the ConfigMap has been read.
    pub(crate) priorities: Option<Option<Priorities>>,
    /// An earlier leader ordered for the pods created until then. Its packing is lost, so they
    /// wait for those machines rather than be packed worse and bought for again.
    pub(crate) inherited_until: Option<Time>,
    /// Whether the last plan had any pod to place.
    pub(crate) has_demand: bool,
    /// In a dry run, how many machines of which group would be bought.
    pub(crate) would_buy: BTreeMap<usize, usize>,
    /// In a dry run, the group whose new machine each pod would get, by the pod's UID.
    pub(crate) would_serve: FxHashMap<Name, usize>,
    pub(crate) expectations: expected::Expectations,
    pub(crate) forecasts: forecasts::Forecasts,
    climbs: climbs::Climbs,
    pub(crate) buffers: buffers::Buffers,
    pub(crate) hints: steering::Hints,
    pub(crate) landing: landing::Landing,
    /// By the pod's UID, why the last plan bought nothing for it.
    pub(crate) refusals: FxHashMap<Name, Arc<Unplaced>>,
    told: feedback::Told,
    pub(crate) plans: u64,
}

impl Growth {
    pub(crate) fn has_stand_ins(&self) -> bool {
        !self.buffers.is_empty() || !self.expectations.is_empty() || !self.climbs.is_empty()
    }
}

impl Engine {
    pub(crate) fn grow(&mut self) {
        self.growth.pacer.planned();
        let mut alarm = Alarm::at(self.now);
        self.update_stand_ins(&mut alarm);
        let mut outlook = self.outlook(&mut alarm);
        if self.find_vain_purchases(&outlook.census, &mut alarm) {
            outlook = self.outlook(&mut alarm);
        }
        let may_buy = outlook.census.counts.is_healthy(&self.settings.upkeep)
            && !self.sights.sees_double()
            && alarm.passed(self.ledger.retry.not_before);
        let mut wants = self.wants(&outlook.census, Audience::Buyer, &mut alarm);
        for want in wants.iter_mut().filter(|want| !may_buy && want.claim == Entitlement::Purchase)
        {
            want.claim = Entitlement::Room;
        }
        self.growth.has_demand = !wants.is_empty();

        self.growth.plans += 1;
        let policy = Policy {
            rules: &self.settings.scale_up.rules,
            priorities: self.priorities(),
            seed: self.settings.seed.wrapping_add(self.growth.plans),
        };
        let scene = self.scene(&outlook, &wants);
        let mut plan = if wants.is_empty() { Plan::default() } else { scale_up(&scene, policy) };
        if plan.machines.is_empty() && may_buy && self.settings.scale_up.enforce_min_size {
            plan.machines = top_up(&scene);
        }
        self.carry_out(&outlook, &plan);
        self.note_displaced(&wants, &plan.seats);
        let pods = wants.iter().filter_map(|want| self.cluster.pod(want.pod));
        let moving = pods.filter(|pod| pod.node.is_some()).map(|pod| pod.uid.clone());
        self.growth.unseated =
            moving.filter(|uid| !self.growth.bookings.contains_key(uid)).collect();
        self.await_disputes(&mut alarm);
        // Until the pauses are read every group seems paused, and no pod should be told so.
        self.explain_refusals(if self.brakes.0.is_some() { plan.refusals } else { Vec::new() });
        self.save(&mut alarm);
        self.steer_all();
        self.stir_removals();
        alarm.next.into_iter().for_each(|at| self.growth.pacer.wake_by(at));
    }

    /// Expected pods and spare room come and go with no event, so the survey must be told.
    fn update_stand_ins(&mut self, alarm: &mut Alarm) {
        let had_any = self.growth.has_stand_ins();
        let mut budget = quota::Budget::new(self.settings.scale_up.injection_limit);
        self.update_expected(&mut budget, alarm);
        self.update_climbs(&mut budget, alarm);
        self.update_buffers();
        if had_any || self.growth.has_stand_ins() {
            self.stir_shrinking();
        }
    }

    pub(crate) fn priorities(&self) -> Option<&Priorities> {
        self.growth.priorities.as_ref()?.as_ref()
    }

    fn carry_out(&mut self, outlook: &Outlook, plan: &Plan) {
        let group_of = |seat: Seat| match seat {
            Seat::New(machine) => Some(plan.machines[machine]),
            Seat::Node(_) | Seat::Upcoming(_) => None,
        };
        if self.settings.dry_run {
            let served = plan.seats.iter().filter_map(|(pod, seat)| {
                Some((self.cluster.pod(*pod)?.uid.clone(), group_of(*seat)?))
            });
            self.growth.would_serve = served.collect();
            self.report_purchase(outlook, &plan.machines);
            self.rebook(&outlook.census, &plan.seats, &[]);
            return;
        }
        let purpose = |group| {
            let seated = plan.seats.iter().filter(|(_, seat)| group_of(*seat) == Some(group));
            self.growth.climbs.purpose(seated.filter_map(|(pod, _)| self.cluster.pod(*pod)))
        };
        let purposes: BTreeMap<usize, Purpose> =
            by_group(&plan.machines).into_keys().map(|group| (group, purpose(group))).collect();
        let (slots, resizes) =
            self.order_machines(&plan.machines, |group| purposes[&group].clone());
        // The order goes out first: it must not queue behind thousands of events.
        self.save(&mut Alarm::at(self.now));
        for (pod, seat) in &plan.seats {
            let pod = self.cluster.pod(*pod).filter(|pod| !pod.is_virtual());
            if let Some((pod, resize)) = pod.zip(group_of(*seat).and_then(|it| resizes.get(&it))) {
                self.out.tell(pod, News::Triggered(resize.clone()));
            }
        }
        self.rebook(&outlook.census, &plan.seats, &slots);
    }

    /// Places one order for each group, and returns each machine's slot.
    pub(crate) fn order_machines(
        &mut self,
        machines: &[usize],
        purpose: impl Fn(usize) -> Purpose,
    ) -> (Vec<Slot>, BTreeMap<usize, Resize>) {
        let (mut slots, mut resizes) = (BTreeMap::new(), BTreeMap::new());
        for (group, count) in by_group(machines) {
            let (resize, ordered) = self.order(group, count, purpose(group));
            resizes.insert(group, resize);
            slots.insert(group, ordered.into_iter());
        }
        (machines.iter().filter_map(|group| slots.get_mut(group)?.next()).collect(), resizes)
    }

    fn report_purchase(&mut self, outlook: &Outlook, machines: &[usize]) {
        let counts = by_group(machines);
        for (&group, &count) in &counts {
            if self.growth.would_buy.get(&group) != Some(&count) {
                let price = outlook.groups[group].price * count as f64;
                self.out.announce(News::WouldOrder { resize: self.resize(group, count), price });
            }
        }
        self.growth.would_buy = counts;
    }

    /// Takes in the priority ConfigMap, and says what is wrong with it.
    pub(crate) fn rank_groups(&mut self, read: Option<Result<Priorities, String>>) {
        let expanders = &self.settings.scale_up.rules.expanders;
        let is_used =
            expanders.is_empty() || expanders.contains(&bellows_nodes::Expander::Priority);
        let complaints = match &read {
            Some(Err(error)) => vec![News::PrioritiesInvalid(error.clone())],
            Some(Ok(priorities)) => {
                let ids = self.fleet.offered().map(|(_, group)| &group.spec.id);
                let unranked: Vec<&Name> = ids.filter(|id| priorities.of(id).is_none()).collect();
                if unranked.len() == self.fleet.offered().count() {
                    vec![News::NoGroupRanked]
                } else {
                    unranked.into_iter().cloned().map(News::GroupUnranked).collect()
                }
            }
            None => Vec::new(),
        };
        for news in complaints.into_iter().filter(|_| is_used) {
            self.out.tell(crate::Subject::Priorities, news);
        }
        self.growth.priorities = Some(read.and_then(Result::ok));
        self.growth.pacer.wake_by(self.now);
    }
}

fn by_group(machines: &[usize]) -> BTreeMap<usize, usize> {
    let mut counts = BTreeMap::new();
    machines.iter().for_each(|&group| *counts.entry(group).or_default() += 1);
    counts
}
