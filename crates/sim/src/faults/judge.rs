//! The invariants that hold at every step. They go by the world alone, never by what Bellows thinks.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_api::osgym::{Claim, ClaimPhase};
use bellows_engine::Event;
use bellows_model::{Key, Name, Object, Pod, SafeToEvict, Time};
use bellows_pools::{Kind, Seen};

use super::cloud::is_sound;
use super::record::{Deed, Invariant};
use super::storm::Storm;
use super::story::SOLO;
use crate::wire::{Message, Sighting};

/// How old the picture may be that an order rests on when it arrives: a watch's outage and lag, a
/// slow save, and the tries of a throttled order.
const HINDSIGHT: Duration = Duration::from_mins(3);

#[derive(Default)]
pub struct Judge {
    /// The orders that the cloud has carried out.
    orders: BTreeSet<(u64, u64)>,
    /// How many solo pods are wanted, and how many were until when.
    solo_is: u32,
    solo_was: Vec<(u32, Time)>,
    /// The nodes that are being removed, and until when others were.
    leaving: BTreeSet<Name>,
    was_leaving: BTreeMap<Name, Time>,
    /// By claim, for as long as that exists.
    tenancies: BTreeMap<Key, Tenancy>,
    /// The claim that was let into each pod, by the pod's UID.
    users: BTreeMap<Name, Key>,
    used_sandboxes: BTreeSet<Key>,
}

struct Tenancy {
    sandbox: Key,
    pod_uid: Name,
}

/// Why a pod must not be disturbed. No story gives a pod of `kube-system` a budget.
fn protection(pod: &Pod) -> Option<&'static str> {
    match pod.safe_to_evict {
        SafeToEvict::No | SafeToEvict::OnCompletion => Some("is annotated"),
        SafeToEvict::Yes => None,
        SafeToEvict::Unset if pod.is_fixture() => None,
        SafeToEvict::Unset if pod.owner.is_none() => Some("has no controller"),
        SafeToEvict::Unset if *pod.namespace == *"kube-system" => Some("is a system pod"),
        SafeToEvict::Unset => pod.local_volume.as_ref().map(|_| "has local storage"),
    }
}

impl Storm {
    /// Takes note of a change to an object.
    pub fn witness(&mut self, change: &Message) {
        let (now, judge) = (self.now(), &mut self.judge);
        match change {
            Message::Engine(Event::Applied(Object::Workload(it))) if *it.key.name == *SOLO => {
                judge.solo_was.push((std::mem::replace(&mut judge.solo_is, it.replicas), now));
                // A pod that is still ending holds its machine against a new one.
                let pods = self.world.cluster.pods_labelled("app", &it.key.name);
                let ending = pods.filter(|pod| pod.deleted.is_some()).count() as u32;
                judge.solo_was.push((it.replicas + ending, now));
            }
            Message::Engine(Event::Applied(Object::Node(node))) => {
                if node.is_being_removed() {
                    judge.leaving.insert(node.name.clone());
                } else if judge.leaving.remove(&node.name) {
                    judge.was_leaving.insert(node.name.clone(), now);
                }
            }
            Message::Pools(Sighting::Applied(namespace, Seen::Claim(claim))) => {
                self.judge_claim(Key::new(namespace.clone(), claim.metadata.name.as_str()), claim);
            }
            Message::Pools(Sighting::Removed(Kind::Claim, claim)) => {
                judge.tenancies.remove(claim);
                self.log(format_args!("{claim} is released"));
            }
            _ => {}
        }
    }

    pub fn judge_order(&mut self, order: (u64, u64), id: &Name, count: u32) {
        if !self.judge.orders.insert(order) {
            self.fail(Invariant::BoughtOnce, format!("one order for {id} was carried out twice"));
        }
        if **id == *SOLO {
            self.judge_need(count);
        }
        let group = &self.provider.groups[id];
        let (size, max) = (group.size() + count, group.offer.spec.max);
        self.count_if(size == max, Deed::OrderUpToMaximum);
        if size > max {
            self.fail(Invariant::Bounds, format!("{id} grows to {size}, and its maximum is {max}"));
        }
    }

    /// Each solo pod fills one machine of its own group, so the need there is known exactly.
    fn judge_need(&mut self, count: u32) {
        let (judge, now) = (&self.judge, self.now());
        let is_recent = |at: &Time| now.since(*at) < HINDSIGHT;
        let lately = judge.solo_was.iter().filter(|(_, until)| is_recent(until));
        let wanted = lately.map(|(replicas, _)| *replicas).fold(judge.solo_is, u32::max);
        let is_room = |name: &Name| {
            !judge.leaving.contains(name) && !judge.was_leaving.get(name).is_some_and(is_recent)
        };
        let machines = self.provider.groups[SOLO].machines().iter();
        let there = machines.filter(|it| is_sound(it) && is_room(&it.id)).count() as u32;
        self.count(Deed::OrderOfKnownNeed);
        if there + count > wanted {
            let detail =
                format!("{count} more for {wanted} solo pods, which have {there} machines");
            self.fail(Invariant::BoughtOnce, detail);
        }
    }

    /// A sound machine is about to be given back.
    pub fn judge_release(&mut self, id: &Name, machine: &Name) {
        let group = &self.provider.groups[id];
        let (size, min) = (group.size() - 1, group.offer.spec.min);
        self.count_if(size == min && min > 0, Deed::ReleaseDownToMinimum);
        if size < min {
            let detail = format!("without {machine}, {id} has {size}, and its minimum is {min}");
            self.fail(Invariant::Bounds, detail);
        }
    }

    /// A running pod is about to end with its machine.
    pub fn judge_takedown(&mut self, pod: &Pod, machine: &Name) {
        self.log(format_args!("{} goes down with {machine}", pod.key()));
        if let Some(refusal) = self.world.budget_refusal(pod).filter(|_| pod.ready) {
            self.fail(
                Invariant::Budgets,
                format!("{} went down with {machine}: {refusal}", pod.key()),
            );
        }
        self.judge_loss(pod, "taken down with its machine");
    }

    pub fn judge_loss(&mut self, pod: &Pod, how: &str) {
        if let Some((claim, _)) = self.judge.tenancies.iter().find(|it| it.1.pod_uid == pod.uid) {
            self.fail(Invariant::Sandboxes, format!("the sandbox of {claim} was {how}"));
        } else if let Some(why) = protection(pod) {
            self.fail(Invariant::ProtectedPods, format!("{} {why}, and was {how}", pod.key()));
        }
    }

    fn judge_claim(&mut self, key: Key, claim: &Claim) {
        let bound =
            claim.status.sandbox.as_ref().filter(|_| claim.status.phase == Some(ClaimPhase::Bound));
        let sandbox = bound.map(|it| Key::new(key.namespace.clone(), it.name.as_str()));
        if let Some(held) = self.judge.tenancies.get(&key) {
            if Some(&held.sandbox) != sandbox.as_ref() {
                self.fail(Invariant::Sandboxes, format!("{key} lost {}", held.sandbox));
            }
            return;
        }
        let Some(sandbox) = sandbox else { return };
        let pod = self.world.cluster.pod_named(&sandbox).filter(|(_, pod)| pod.deleted.is_none());
        let Some(pod_uid) = pod.map(|(_, pod)| pod.uid.clone()) else {
            return self.fail(Invariant::Sandboxes, format!("{key} got {sandbox}, which is gone"));
        };
        if let Some(other) = self.judge.users.insert(pod_uid.clone(), key.clone()) {
            self.fail(Invariant::Sandboxes, format!("{key} got {sandbox} as {other} has used it"));
        }
        let was_used = !self.judge.used_sandboxes.insert(sandbox.clone());
        self.count_if(was_used, Deed::BindOfResetSandbox);
        self.count(Deed::Bind);
        self.judge.tenancies.insert(key, Tenancy { sandbox, pod_uid });
    }

    /// Nothing but Bellows ends a pod of a sandbox here, so each must last as long as its claim.
    pub fn judge_tenancies(&mut self) {
        let broken = self.judge.tenancies.iter().find(|(claim, Tenancy { sandbox, pod_uid })| {
            let is_held = matches!(self.world.get(Kind::Sandbox, sandbox), Some(Seen::Sandbox(it))
                if it.status.claim.as_ref().is_some_and(|holder| *holder.name == *claim.name));
            !is_held || self.world.living_pod(sandbox, pod_uid).is_none()
        });
        if let Some((claim, Tenancy { sandbox, .. })) = broken {
            self.fail(Invariant::Sandboxes, format!("{sandbox} was taken away from {claim}"));
        }
    }
}
