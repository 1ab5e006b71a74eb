//! The leader's pools: their plans, and their jobs one call at a time.

use std::rc::Rc;
use std::time::Duration;

use bellows_api::osgym::ClaimPhase;
use bellows_engine::Event;
use bellows_model::{Key, Name, Time};
use bellows_pools::{Failure, Hypervisor, Job, Kind, Seen, Step, Version};

use super::calls::{Sort, Trouble};
use super::leader::Leader;
use super::record::Deed;
use super::storm::Storm;
use super::watches::Feed;
use crate::pools::store::uid;

const KUBEVIRT: [Feed; 2] = [Feed::Pools(Kind::Vm), Feed::Pools(Kind::Vmi)];
const GARBAGE_COLLECTION: Duration = Duration::from_secs(1);

impl Leader {
    /// By its own clock. Pools plan only while their watches are current, KubeVirt's apart.
    pub fn pools_due(&self, now: Time) -> Option<Time> {
        let due = if self.are_pools_stirred { Some(now) } else { self.pools.due() };
        due.filter(|_| self.blind_to.iter().all(|feed| KUBEVIRT.contains(feed)))
    }
}

fn describe(step: &Step) -> String {
    match step {
        Step::Create(kind, object) => format!("create {kind:?} {}", object["metadata"]["name"]),
        Step::SetStatus(at, status) => {
            let (phase, claim) = (&status["phase"], &status["claim"]["name"]);
            format!("set {:?} {} to {phase}, for {claim}", at.kind, at.name)
        }
        Step::Patch(at, patch) => format!("patch {:?} {}: {patch}", at.kind, at.name),
        Step::Delete(at) => format!("delete {:?} {}", at.kind, at.name),
        Step::Sweep(kind, name) => format!("sweep {kind:?} {name}"),
        Step::CheckGone(at) => format!("check that {:?} {} is gone", at.kind, at.name),
        Step::CheckCurrent(at) => format!("check that {:?} {} is current", at.kind, at.name),
    }
}

impl Storm {
    pub fn plan_pools(&mut self) {
        let now = self.leaders_time();
        let leader = self.leader();
        leader.are_pools_stirred = false;
        leader.pools.set_hypervisor(match leader.blind_to.is_empty() {
            true => Hypervisor::Seen,
            false => Hypervisor::Unseen("its watch is not current".into()),
        });
        let plan = leader.pools.plan(now);
        for (pool, forecast) in plan.forecasts {
            let sender = Key::new(pool.namespace, format!("pool {}", pool.name));
            self.tell(Event::Forecast(sender, forecast));
        }
        plan.jobs.into_iter().for_each(|job| self.go_on_with(job.into(), 0));
    }

    fn go_on_with(&mut self, job: Rc<Job>, index: usize) {
        let Some(step) = job.steps.get(index) else { return self.answer(&job, None) };
        let (name, sent) = (describe(step), job.clone());
        let act = move |storm: &mut Self, _| storm.take_step(&sent.namespace, &sent.steps[index]);
        self.call(Sort::Other, name, act, move |storm, answer| {
            let failure = match answer {
                Ok(Ok(())) => return storm.go_on_with(job, index + 1),
                Ok(Err(failure)) => failure,
                Err(trouble @ Trouble::TimedOut) => Failure::Doubtful(trouble.text()),
                Err(trouble) => Failure::Refused(trouble.text()),
            };
            storm.answer(&job, Some((index, failure)));
        });
    }

    fn answer(&mut self, job: &Job, failure: Option<(usize, Failure)>) {
        let now = self.leaders_time();
        self.leader().pools.answer(job, failure.as_ref(), now);
        self.leader().are_pools_stirred = true;
    }

    fn take_step(&mut self, namespace: &Name, step: &Step) -> Result<(), Failure> {
        match step {
            Step::SetStatus(at, _)
            | Step::Patch(at, _)
            | Step::Delete(at)
            | Step::CheckCurrent(at)
                if self.has_changed(namespace, at) =>
            {
                self.count(Deed::SwapLost);
                self.log("  which is a conflict");
                return Err(Failure::Conflict);
            }
            Step::Create(kind @ (Kind::Pod | Kind::Vm), object) => {
                let name = object["metadata"]["name"].as_str().unwrap_or_default();
                let (kind, key) = (*kind, Key::new(namespace.clone(), name));
                self.after(GARBAGE_COLLECTION, move |storm| {
                    if storm.world.get(Kind::Sandbox, &key).is_none() {
                        storm.world.discard(kind, &key);
                    }
                });
            }
            _ => {}
        }
        self.world.take_step(namespace, step)
    }

    fn has_changed(&self, namespace: &Name, at: &Version) -> bool {
        let found = self.mirror.seen(at.kind, &Key::new(namespace.clone(), at.name.clone()));
        found.is_some_and(|found| {
            let (_, _, version) = found.identity();
            *uid(found) != *at.uid || at.resource_version.as_ref().is_some_and(|it| it != version)
        })
    }

    /// Whether a sandbox names a claim that does not name it yet.
    pub fn is_a_bind_half_made(&self) -> bool {
        self.mirror.all_seen(Kind::Sandbox).any(|(key, seen)| {
            let Seen::Sandbox(sandbox) = seen else { return false };
            let holder = sandbox.status.claim.as_ref();
            let key = holder.map(|it| Key::new(key.namespace.clone(), it.name.as_str()));
            matches!(key.and_then(|key| self.world.get(Kind::Claim, &key)),
                Some(Seen::Claim(claim)) if claim.status.phase != Some(ClaimPhase::Bound))
        })
    }
}
