//! How claims and pools end: deadlines, expiry, renewal and loss.

use std::collections::BTreeMap;
use std::time::Duration;

use bellows_api::Metadata;
use bellows_api::osgym::{Claim, ClaimPhase, ClaimStatus, Lifecycle, Pool, ShutdownPolicy};
use bellows_model::{Name, Time};
use serde_json::json;

use super::Round;
use super::claims::Unserved;
use super::desk::Draft;
use crate::ledger::{Intent, Subject};
use crate::objects::created;
use crate::standing::Standing;
use crate::{Kind, Step, Why};

const DEFAULT_BIND_DEADLINE: u32 = 900;
/// `autoRenew` moves the end this far ahead, whenever less than half of that is left.
const RENEWAL: Duration = Duration::from_mins(10);

/// So many seconds after an object's creation, whose time Kubernetes rounds down.
fn after_creation(metadata: &Metadata, seconds: u32) -> Time {
    created(metadata) + Duration::from_secs(u64::from(seconds) + 1)
}

/// A claim's own lifecycle, or the one that its TTL stands for.
pub(super) fn lifecycle(claim: &Claim) -> Lifecycle {
    let by_ttl = |ttl: u32| Lifecycle {
        shutdown_time: Some(
            (created(&claim.metadata) + Duration::from_secs(ttl.into())).timestamp().to_string(),
        ),
        shutdown_policy: ShutdownPolicy::Delete,
        auto_renew: false,
    };
    let spec = &claim.spec;
    spec.lifecycle
        .clone()
        .or_else(|| spec.ttl_seconds_after_created.map(by_ttl))
        .unwrap_or_default()
}

/// `None` also for a time beyond the calendar, which never comes.
fn shutdown_time(lifecycle: &Lifecycle) -> Option<Time> {
    lifecycle.shutdown_time.as_ref()?.parse::<jiff::Timestamp>().ok().map(Time::from)
}

fn renews(claim: &Claim, lifecycle: &Lifecycle) -> bool {
    lifecycle.auto_renew && claim.status.phase != Some(ClaimPhase::Failed)
}

impl<'a> Round<'a> {
    pub(super) fn has_expired(&mut self, claim: &Claim) -> bool {
        let lifecycle = lifecycle(claim);
        !renews(claim, &lifecycle)
            && shutdown_time(&lifecycle).is_some_and(|at| self.desk.alarm.passed(at))
    }

    pub(super) fn tend_claims(&mut self, unserved: Vec<Unserved<'a>>) {
        let mut problems = BTreeMap::new();
        for Unserved { claim, why, pool } in unserved {
            let problem = pool.filter(|_| why == Why::Starting).and_then(|pool| {
                problems.entry(pool).or_insert_with(|| self.problem_of_pool(pool)).clone()
            });
            self.keep_waiting(claim, problem.unwrap_or(why));
        }
        for (name, claim) in &self.objects.claims {
            let subject = (Kind::Claim, name.clone());
            if self.has_expired(claim) {
                self.expire(Kind::Claim, &claim.metadata, Draft::default());
            } else if claim.status.phase == Some(ClaimPhase::Bound) && self.has_lost_sandbox(claim)
            {
                self.fail(claim, Why::SandboxLost);
            } else {
                self.write_lifecycle(claim, &subject);
            }
        }
    }

    fn keep_waiting(&mut self, claim: &Claim, why: Why) {
        let deadline = claim.spec.bind_deadline.unwrap_or(DEFAULT_BIND_DEADLINE);
        if self.desk.alarm.passed(after_creation(&claim.metadata, deadline)) {
            let deadline = Duration::from_secs(deadline.into());
            return self.fail(claim, Why::DeadlinePassed(deadline, Box::new(why)));
        }
        // Only a new reason is worth a write: a message may count nodes, and claims are many.
        let is_told = claim.status.conditions.iter().any(|it| it.reason == why.name());
        if !is_told && self.desk.takes_chore(&(Kind::Claim, claim.metadata.name.as_str().into())) {
            let conditions = why.conditions(&claim.status.conditions, self.desk.alarm.now);
            let status =
                ClaimStatus { phase: Some(ClaimPhase::Pending), conditions, sandbox: None };
            self.desk.hand_in(Draft::default().set_status(Kind::Claim, &claim.metadata, &status));
        }
    }

    fn has_lost_sandbox(&self, claim: &Claim) -> bool {
        let Some(bound) = &claim.status.sandbox else { return true };
        let found = self.slots.binary_search_by(|slot| (**slot.name).cmp(&bound.name));
        found.ok().map(|index| &self.slots[index]).is_none_or(|slot| {
            slot.sandbox().metadata.uid != bound.uid || slot.standing == Standing::Broken
        })
    }

    fn fail(&mut self, claim: &Claim, why: Why) {
        if self.desk.takes(&(Kind::Claim, claim.metadata.name.as_str().into())) {
            let conditions = why.conditions(&claim.status.conditions, self.desk.alarm.now);
            let status =
                ClaimStatus { phase: Some(ClaimPhase::Failed), conditions, ..claim.status.clone() };
            let write = |at| super::desk::status_step(at, &status);
            let draft = Draft::default().swap(Kind::Claim, &claim.metadata, Intent::Destroy, write);
            self.desk.hand_in(draft.telling(Kind::Claim, &claim.metadata, why));
        }
    }

    /// Spells out a TTL, so that a renewal keeps its policy; and renews where that is asked for.
    fn write_lifecycle(&mut self, claim: &Claim, subject: &Subject) {
        let mut lifecycle = lifecycle(claim);
        let Some(end) = shutdown_time(&lifecycle) else { return };
        let is_due = renews(claim, &lifecycle) && self.desk.alarm.passed(end - RENEWAL / 2);
        if is_due {
            let end = Time::from_seconds(self.desk.alarm.now.seconds()) + RENEWAL;
            lifecycle.shutdown_time = Some(end.timestamp().to_string());
        }
        if (is_due || claim.spec.lifecycle.is_none()) && self.desk.takes_chore(subject) {
            let patch = |at| Step::Patch(at, json!({"spec": {"lifecycle": lifecycle}}));
            self.desk.hand_in(Draft::default().swap(
                Kind::Claim,
                &claim.metadata,
                Intent::Change,
                patch,
            ));
        }
    }

    /// Deletes the very version that was seen, so a renewal that got in first wins.
    fn expire(&mut self, kind: Kind, metadata: &Metadata, before: Draft) {
        if self.desk.takes(&(kind, metadata.name.as_str().into())) {
            let draft = before.swap(kind, metadata, Intent::Destroy, Step::Delete);
            self.desk.hand_in(draft.telling(kind, metadata, Why::Expired));
        }
    }

    /// Deletes a pool whose TTL has passed, and says whether it has. The template goes first, since
    /// nothing would remember it afterwards; it stays if another pool has it.
    pub(super) fn expire_pool(&mut self, name: &Name, pool: &Pool) -> bool {
        let end =
            pool.spec.ttl_seconds_after_created.map(|ttl| after_creation(&pool.metadata, ttl));
        if !end.is_some_and(|end| self.desk.alarm.passed(end)) {
            return false;
        }
        let reference = &pool.spec.sandbox_template_ref;
        let mut others = self.objects.pools.iter().filter(|(other, _)| *other != name);
        let is_shared = others.any(|(_, other)| other.spec.sandbox_template_ref == *reference);
        let mut draft = Draft::default();
        if let Some(template) =
            self.objects.templates.get(reference.name.as_str()).filter(|_| !is_shared)
        {
            draft = draft
                .then(Step::CheckCurrent(crate::Version::of(Kind::Pool, &pool.metadata)))
                .then(Step::Delete(crate::Version::of(Kind::Template, &template.object.metadata)));
        }
        self.expire(Kind::Pool, &pool.metadata, draft);
        true
    }
}
