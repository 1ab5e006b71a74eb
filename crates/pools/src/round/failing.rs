//! Claims that wait, and those that fail: no sandbox came in time, or theirs is lost.

use std::collections::BTreeMap;

use bellows_api::osgym::{Claim, ClaimPhase, ClaimStatus};

use super::Round;
use super::claims::Unserved;
use super::desk::{Draft, status_step, subject_of};
use super::ending::proof_of_loss;
use crate::ledger::Intent;
use crate::lifetime::{aged, bind_deadline};
use crate::standing::Standing;
use crate::{Kind, Step, Version, Why};

impl<'a> Round<'a> {
    /// Expires and fails claims. Returns those that go on waiting, and why they do.
    pub(super) fn end_claims(&mut self, unserved: Vec<Unserved<'a>>) -> Vec<(&'a Claim, Why)> {
        for claim in self.objects.claims.values() {
            if self.has_expired(claim) {
                self.expire(Kind::Claim, &claim.metadata, Draft::default());
            } else if let Some(proof) = self.loss_of_sandbox(claim) {
                self.fail(claim, Why::SandboxLost, proof);
            }
        }
        let (mut waiting, mut problems) = (Vec::new(), BTreeMap::new());
        for Unserved { claim, why, pool } in unserved {
            let problem = pool.filter(|_| why == Why::Starting).and_then(|pool| {
                problems.entry(pool).or_insert_with(|| self.problem_of_pool(pool)).clone()
            });
            let (why, deadline) = (problem.unwrap_or(why), bind_deadline(claim));
            if self.desk.alarm.passed(aged(&claim.metadata, deadline)) {
                self.fail(claim, Why::DeadlinePassed(deadline, Box::new(why)), Draft::default());
            } else {
                waiting.push((claim, why));
            }
        }
        waiting
    }

    /// If the watches show a Bound claim's sandbox as lost, a draft that makes sure of that.
    fn loss_of_sandbox(&self, claim: &Claim) -> Option<Draft> {
        if claim.status.phase != Some(ClaimPhase::Bound) {
            return None;
        }
        let Some(bound) = &claim.status.sandbox else { return Some(Draft::default()) };
        let place = self.slots.binary_search_by(|slot| (**slot.name).cmp(&bound.name));
        let slot = place.ok().map(|index| &self.slots[index]);
        match slot.filter(|slot| slot.sandbox().metadata.uid == bound.uid) {
            Some(slot) => (slot.standing == Standing::Broken).then(|| proof_of_loss(slot)),
            None => {
                let sandbox = Version::any(Kind::Sandbox, &bound.name, &bound.uid);
                Some(Draft::default().then(Step::CheckGone(sandbox)))
            }
        }
    }

    fn fail(&mut self, claim: &Claim, why: Why, proof: Draft) {
        if !self.desk.takes(&subject_of(claim)) {
            return;
        }
        let status = ClaimStatus {
            observed_generation: claim.metadata.generation,
            phase: Some(ClaimPhase::Failed),
            conditions: why.conditions(&claim.status.conditions, self.desk.alarm.now),
            sandbox: claim.status.sandbox.clone(),
        };
        let write = |at| status_step(at, &status);
        let draft = proof.swap(Kind::Claim, &claim.metadata, Intent::Destroy, write);
        self.desk.hand_in(draft.telling(Kind::Claim, &claim.metadata, why));
    }

    /// Only a new reason is worth a write: a message may count nodes, and claims are many.
    pub(super) fn explain_waits(&mut self, waiting: Vec<(&Claim, Why)>) {
        for (claim, why) in waiting {
            let before = &claim.status.conditions;
            let is_told = before.iter().any(|condition| condition.reason == why.name());
            if is_told
                || self.desk.is_new(&claim.metadata)
                || !self.desk.takes_chore(&subject_of(claim))
            {
                continue;
            }
            let conditions = why.conditions(before, self.desk.alarm.now);
            let status = ClaimStatus {
                observed_generation: claim.metadata.generation,
                phase: Some(ClaimPhase::Pending),
                conditions,
                sandbox: None,
            };
            self.desk.hand_in(Draft::default().set_status(Kind::Claim, &claim.metadata, &status));
        }
    }
}
