//! Which pods need a node, and for which a machine may be bought.

use std::time::Duration;

use bellows_model::{Name, Node, Pod, Resources, Role, Verdict};
use bellows_nodes::{Entitlement, Misfit, NodeState, Seat, Want};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Engine;
use crate::census::Census;
use crate::timing::Alarm;

const DEFAULT_SCHEDULER: &str = "default-scheduler";

/// Who asks for the list of pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    /// Scale-up, which must not see pods that are too young to buy for.
    Buyer,
    /// Scale-down, which must leave room for those too.
    Remover,
}

impl Engine {
    /// The one list of demand: waiting, expected and spare pods, and those of leaving nodes.
    pub(crate) fn wants(
        &self,
        census: &Census,
        audience: Audience,
        alarm: &mut Alarm,
    ) -> Vec<Want> {
        let left_out = self.left_out_nodes(census);
        let mut wants = Vec::new();
        for (id, pod) in self.cluster.unbound_pods().filter(|(_, pod)| self.is_demand(pod)) {
            let nominated = pod.foreign_nomination();
            if let Some((node, _)) = nominated.and_then(|name| self.cluster.node_named(name)) {
                let booking = Some(Seat::Node(node));
                wants.push(Want { pod: id, booking, claim: Entitlement::Nominated });
                continue;
            }
            let is_counted = match audience {
                Audience::Buyer => self.is_old_enough(pod, alarm),
                Audience::Remover => !self.is_disputed(pod, alarm),
            };
            if is_counted {
                let waits =
                    audience == Audience::Buyer && self.waits_for_landing(census, pod, alarm);
                let claim =
                    if waits { Entitlement::Room } else { self.entitlement(pod, &left_out) };
                wants.push(Want { pod: id, booking: self.booked_seat(census, pod), claim });
            }
        }
        self.add_pods_of_leaving_nodes(census, &mut wants);
        self.pass_on_bookings(census, &mut wants);
        wants
    }

    /// Whether a pod without a node is Bellows's business.
    pub(crate) fn is_demand(&self, pod: &Pod) -> bool {
        let has_verdict_enough = match pod.verdict {
            Verdict::Unschedulable => self.has_allowed_scheduler(pod),
            Verdict::Untried => self.needs_no_verdict(pod),
            Verdict::Gated => false,
        };
        pod.role == Role::Spare
            || (has_verdict_enough
                && !pod.is_fixture()
                && pod.deleted.is_none()
                && pod.shape.priority >= self.settings.nodes.expendable_below)
    }

    /// How old a pod must be before a machine is bought for it.
    pub(crate) fn scale_up_delay(&self, pod: &Pod) -> Duration {
        self.settings.scale_up.new_pod_delay.max(pod.scale_up_delay.unwrap_or_default())
    }

    fn is_old_enough(&self, pod: &Pod, alarm: &mut Alarm) -> bool {
        let delay = self.scale_up_delay(pod);
        // Kubernetes rounds creation times down to the second.
        let rounding = Duration::from_secs((!pod.is_virtual()).into());
        delay.is_zero() || pod.role == Role::Spare || alarm.passed(pod.created + delay + rounding)
    }

    fn entitlement(&self, pod: &Pod, left_out: &[&Node]) -> Entitlement {
        let shape = &pod.shape;
        let could_preempt = !shape.never_preempts
            && self.cluster.lowest_bound_priority().is_some_and(|lowest| lowest < shape.priority);
        let is_certain = pod.verdict == Verdict::Unschedulable
            || pod.is_virtual()
            || is_among(pod, &self.settings.scale_up.bypassed_schedulers)
            || (!could_preempt && self.sees_all_room(pod, left_out));
        let is_covered = self.growth.inherited_until.is_some_and(|until| pod.created <= until);
        if is_certain && !is_covered { Entitlement::Purchase } else { Entitlement::Room }
    }

    /// The nodes that plans do not count as room.
    fn left_out_nodes(&self, census: &Census) -> Vec<&Node> {
        let left_out = census.standings.iter().filter(|(_, standing)| match standing.state {
            NodeState::Ready => false,
            NodeState::Starting => standing.group.is_none(),
            NodeState::Unready | NodeState::Leaving => true,
        });
        left_out.filter_map(|(id, _)| self.cluster.node(*id)).collect()
    }

    /// Whether the scheduler cannot put a pod on any node that plans leave out. Only then is it
    /// plain, before its verdict, that the pod fits nowhere.
    fn sees_all_room(&self, pod: &Pod, left_out: &[&Node]) -> bool {
        self.sights.trouble().is_none()
            && left_out.iter().all(|node| Misfit::of_node(&pod.shape, node).is_some())
    }

    /// Whether a machine may be bought for a pod before its scheduler has refused it.
    fn needs_no_verdict(&self, pod: &Pod) -> bool {
        let bypassed = &self.settings.scale_up.bypassed_schedulers;
        self.has_allowed_scheduler(pod)
            && (pod.shape.scheduler.is_none() || is_among(pod, bypassed))
    }

    fn has_allowed_scheduler(&self, pod: &Pod) -> bool {
        let allowed = &self.settings.scale_up.allowed_schedulers;
        allowed.is_empty() || is_among(pod, allowed)
    }

    fn add_pods_of_leaving_nodes(&self, census: &Census, wants: &mut Vec<Want>) {
        let kinds = self.sights.live_kinds();
        let judge = self.judge(&kinds);
        let is_leaving = |id| census.state(id) == Some(NodeState::Leaving);
        for (id, node) in self.cluster.nodes().filter(|(id, _)| is_leaving(*id)) {
            let is_interrupted = self.settings.nodes.is_interrupted(node);
            for (id, pod) in self.cluster.pods_on(id) {
                // A node that Bellows chose to remove is kept rather than bought for.
                let may_buy = is_interrupted && self.needs_no_verdict(pod);
                let claim = if may_buy { Entitlement::Purchase } else { Entitlement::Room };
                // Nothing replaces a bare pod, and a pool has already replaced an idle sandbox.
                let comes_back = pod.owner.is_some() && pod.idle_in().is_none();
                if judge.needs_seat(pod) && (comes_back || !is_interrupted) {
                    wants.push(Want { pod: id, booking: self.booked_seat(census, pod), claim });
                }
            }
        }
    }

    /// Gives the seat of an expected or evicted pod to the real one that has come in its place.
    fn pass_on_bookings(&self, census: &Census, wants: &mut [Want]) {
        let mut stand_ins: Vec<_> =
            self.growth.bookings.iter().filter(|it| it.1.stands_in).collect();
        if stand_ins.is_empty() {
            return;
        }
        let pods = wants.iter().filter_map(|want| self.cluster.pod(want.pod));
        let wanted: FxHashSet<&Name> = pods.map(|pod| &pod.uid).collect();
        stand_ins.retain(|(uid, _)| !wanted.contains(uid));
        stand_ins.sort_unstable_by_key(|(uid, _)| *uid);
        let mut vacant: FxHashMap<&Resources, Vec<Seat>> = FxHashMap::default();
        for (_, booking) in stand_ins {
            let seat = booking.place.seat(&self.cluster, census);
            vacant.entry(&booking.shape.requests).or_default().extend(seat);
        }
        for want in wants.iter_mut().filter(|want| want.booking.is_none()) {
            let requests = self.cluster.pod(want.pod).map(|pod| &pod.shape.requests);
            want.booking = requests.and_then(|requests| vacant.get_mut(requests)?.pop());
        }
    }
}

fn is_among(pod: &Pod, schedulers: &[Name]) -> bool {
    let scheduler = pod.shape.scheduler.as_deref().unwrap_or(DEFAULT_SCHEDULER);
    schedulers.iter().any(|name| **name == *scheduler)
}
