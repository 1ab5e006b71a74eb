//! The two swaps of a bind. The sandbox's goes first, since that is where claims and drains meet.

use bellows_api::osgym::{
    BoundSandbox, Claim, ClaimPhase, ClaimStatus, Holder, SandboxStatus, Template,
};
use bellows_model::Name;

use super::Round;
use super::desk::{Draft, status_step, subject_of};
use crate::ledger::Intent;
use crate::lifetime::shutdown_policy;
use crate::names::address;
use crate::objects::Made;
use crate::standing::Standing;
use crate::{Kind, Served, Step, Version, Why};

pub(super) fn holder(claim: &Claim) -> Holder {
    let (name, uid) = (claim.metadata.name.clone(), claim.metadata.uid.clone());
    Holder { name, uid, shutdown_policy: shutdown_policy(claim) }
}

impl Round<'_> {
    /// Swaps the sandbox and then the claim. A claim that cannot be written now keeps its turn.
    pub(super) fn bind(&mut self, claim: &Claim, index: usize, template: &Made<Template>) {
        let slot = &mut self.slots[index];
        slot.standing = Standing::Claimed;
        if !self.desk.is_free(&subject_of(claim)) {
            return;
        }
        let uid = Name::from(claim.metadata.uid.as_str());
        slot.holder = Some(uid.clone());
        let sandbox = slot.sandbox();
        let status = SandboxStatus { claim: Some(holder(claim)), ..sandbox.status.clone() };
        // The claim may be newer than what the watch of templates has shown.
        let check = Step::CheckCurrent(Version::of(Kind::Template, &template.object.metadata));
        let draft = Draft::default().then(check);
        let swap = |at| status_step(at, &status);
        let draft = draft.swap(Kind::Sandbox, &sandbox.metadata, Intent::Promise(uid), swap);
        self.announce(draft, claim, index);
    }

    /// Completes a bind of which only the sandbox's half was made.
    pub(super) fn finish_bind(&mut self, claim: &Claim, index: usize) -> Result<(), Why> {
        let slot = &self.slots[index];
        if !self.desk.is_free(&subject_of(claim)) || !self.desk.is_free(&slot.subject()) {
            return Ok(());
        }
        if !slot.is_confirmed_ready() {
            return Err(self.problem_of(slot).unwrap_or(Why::Starting));
        }
        self.announce(Draft::default(), claim, index);
        Ok(())
    }

    fn announce(&mut self, draft: Draft, claim: &Claim, index: usize) {
        let (now, slot) = (self.desk.alarm.now, &self.slots[index]);
        let (name, uid) = (slot.name.to_string(), slot.sandbox().metadata.uid.clone());
        let status = ClaimStatus {
            observed_generation: claim.metadata.generation,
            phase: Some(ClaimPhase::Bound),
            conditions: Why::Bound.conditions(&[], now),
            sandbox: Some(BoundSandbox { name, uid, service: address(slot.sandbox()) }),
        };
        let arrival = self.memory.arrivals.get(&claim.metadata.uid);
        let served = Served {
            pool: slot.pool().map(Name::from),
            waited: arrival.map(|it| now.since(it.at)).unwrap_or_default(),
            is_warm: arrival.is_some_and(|it| it.is_warm == Some(true)),
        };
        self.desk.hand_in(draft.set_status(Kind::Claim, &claim.metadata, &status).serving(served));
        self.memory.last_bind = Some(now);
    }
}
