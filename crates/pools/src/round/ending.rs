//! Wipes and destroys sandboxes. What may be in use is first read again, past the watches.

use std::time::Duration;

use bellows_api::Timestamp;
use bellows_api::osgym::{SandboxPhase, SandboxStatus, ShutdownPolicy};
use bellows_model::Time;

use super::Round;
use super::desk::Draft;
use crate::ledger::Intent;
use crate::names::service_name;
use crate::standing::{Slot, Standing};
use crate::{Kind, Step, Version};

/// How long a drain gets to evict a sandbox that it has won, and which is of no use either way.
const DRAIN_PATIENCE: Duration = Duration::from_secs(30);

/// A draft that first makes sure that an instance is gone, if only its absence from a watch says so.
pub(super) fn proof_of_loss(slot: &Slot<'_>) -> Draft {
    match &slot.sandbox().status.instance_uid {
        Some(uid) if slot.instance.is_none_or(|shown| *shown.uid != **uid) => {
            let instance = Version::any(slot.instance_kind(), slot.name, uid);
            Draft::default().then(Step::CheckGone(instance))
        }
        _ => Draft::default(),
    }
}

/// The same for whatever says that nobody uses a sandbox any more.
fn proof_of_disuse(slot: &Slot<'_>) -> Draft {
    match (&slot.sandbox().status.claim, slot.claim) {
        (Some(holder), None) => {
            let claim = Version::any(Kind::Claim, &holder.name, &holder.uid);
            Draft::default().then(Step::CheckGone(claim))
        }
        (_, Some(_)) if slot.standing == Standing::Broken => proof_of_loss(slot),
        _ => Draft::default(),
    }
}

impl Round<'_> {
    /// Whether a sandbox is to be destroyed. Its pool has taken back those that it wants.
    pub(super) fn is_finished(&mut self, index: usize) -> bool {
        let slot = &self.slots[index];
        match slot.standing {
            Standing::Going | Standing::Claimed => false,
            Standing::Released(ShutdownPolicy::Retain) => {
                !slot.pool().is_some_and(|pool| self.objects.is_unknown_pool(pool))
            }
            Standing::Released(_) | Standing::Broken => true,
            Standing::Drained => {
                let since = slot.sandbox().status.drained_at.map(|at| Time::from(at.0));
                since.is_some_and(|since| self.desk.alarm.passed(since + DRAIN_PATIENCE))
            }
            Standing::Starting | Standing::Ready | Standing::Stranded => self.is_orphan(slot),
        }
    }

    /// Whether the pool or the claim that it was made for has no use for it any more.
    fn is_orphan(&self, slot: &Slot<'_>) -> bool {
        let waits = |uid: &str| self.memory.arrivals.contains_key(uid);
        let exists = |pool: &str| {
            self.objects.pools.contains_key(pool) || self.objects.unreadable_pools.contains(pool)
        };
        slot.pool().is_some_and(|pool| !exists(pool))
            || slot.dedicated_to().is_some_and(|claim| !waits(claim))
    }

    /// Deletes the very version that was seen, so a bind that got in first wins.
    pub(super) fn destroy(&mut self, index: usize) {
        let slot = &self.slots[index];
        if !self.desk.takes(&slot.subject()) {
            return;
        }
        let sandbox = slot.sandbox();
        let mut draft = proof_of_disuse(slot).swap(
            Kind::Sandbox,
            &sandbox.metadata,
            Intent::Destroy,
            Step::Delete,
        );
        // A runner is created last, so the Services of these names are the sandbox's own.
        if let Some(runner) = slot.runner {
            let runner = Version::any(slot.runner_kind(), &runner.name, &runner.uid);
            draft = draft.then(Step::Delete(runner));
            for service in &sandbox.spec.vm_template.services {
                let name = service_name(sandbox, &service.name);
                draft = draft.then(Step::Sweep(Kind::Service, name.into()));
            }
        }
        self.desk.hand_in(draft);
        // The next one may well fail in the same way, or land on the same closing node.
        let has_failed = matches!(slot.standing, Standing::Broken | Standing::Stranded);
        if has_failed && sandbox.status.instance_uid.is_none() {
            self.record_stillbirth(index);
        }
        self.slots[index].standing = Standing::Going;
    }

    fn record_stillbirth(&mut self, index: usize) {
        let slot = &self.slots[index];
        let record = match (slot.pool(), slot.dedicated_to()) {
            (Some(pool), _) => self.memory.pools.get_mut(pool).map(|it| &mut it.stillbirths),
            (_, Some(claim)) => self.memory.arrivals.get_mut(claim).map(|it| &mut it.stillbirths),
            (None, None) => None,
        };
        if let Some(record) = record {
            let problem = slot.instance.and_then(|instance| instance.problem.clone());
            record.record(&slot.made.digest, problem, self.desk.alarm.now);
        }
    }

    /// Marks the instance as used. From that write on, no leader can hand it out again.
    pub(super) fn reset(&mut self, index: usize) {
        let slot = &self.slots[index];
        if self.desk.takes(&slot.subject()) {
            let sandbox = slot.sandbox();
            let status = SandboxStatus {
                phase: Some(SandboxPhase::Resetting),
                reset_issued_at: Some(Timestamp(self.desk.alarm.now.timestamp())),
                reset_vmi_uid: sandbox.status.instance_uid.clone(),
                ready: false,
                claim: None,
                instance_uid: None,
                pod_uid: None,
                ..sandbox.status.clone()
            };
            let draft = proof_of_disuse(slot).set_status(Kind::Sandbox, &sandbox.metadata, &status);
            self.desk.hand_in(draft);
        }
        self.slots[index].standing = Standing::Starting;
    }

    /// The second half of a reset. A new instance comes once the used one is gone.
    pub(super) fn delete_used_instance(&mut self, index: usize) {
        let slot = &self.slots[index];
        let (Some(used), None) = (slot.instance, slot.fresh_instance()) else { return };
        let kind = slot.instance_kind();
        let subject = (kind, used.name.clone());
        if !used.is_leaving && self.desk.takes(&subject) {
            let delete = Step::Delete(Version::any(kind, &used.name, &used.uid));
            self.desk.hand_in(Draft::default().write(
                delete,
                subject,
                Some(&used.version),
                Intent::Change,
            ));
        }
    }
}
