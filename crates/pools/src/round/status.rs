//! What sandboxes and claims show of themselves, and what a pod shows to those who remove nodes.

use bellows_api::Metadata;
use bellows_api::osgym::{ClaimStatus, SandboxPhase, SandboxStatus};
use bellows_model::keys;
use serde_json::json;

use super::Round;
use super::binding::holder;
use super::desk::{Draft, subject_of};
use crate::ledger::Intent;
use crate::lifetime::shutdown_policy;
use crate::names::address;
use crate::objects::created;
use crate::standing::{Slot, Standing};
use crate::stillbirths::Stillbirths;
use crate::{Hypervisor, Kind, Step, Version, Why};

/// A status that names no generation misleads nobody, and is not worth a write.
fn is_behind(observed: Option<i64>, metadata: &Metadata) -> bool {
    observed.is_some() && observed != metadata.generation
}

/// Whether it works and its status says all of that. This holds for most, and is cheap to tell.
fn is_steady(slot: &Slot<'_>) -> bool {
    let status = &slot.sandbox().status;
    let recorded_policy = status.claim.as_ref().map(|holder| holder.shutdown_policy);
    slot.is_confirmed_ready()
        && !is_behind(status.observed_generation, &slot.sandbox().metadata)
        && status.drained_at.is_none()
        && status.pod_uid.as_deref() == slot.pod.map(|pod| &*pod.uid)
        && slot.claim.is_none_or(|claim| recorded_policy == Some(shutdown_policy(claim)))
}

impl Round<'_> {
    pub(super) fn report_sandbox(&mut self, index: usize) {
        let slot = &self.slots[index];
        // The last that was known is nearer the truth than a watch that is catching up.
        let is_in_doubt = slot.is_out_of_sight() && self.around.hypervisor != Hypervisor::Absent;
        if is_steady(slot) || is_in_doubt || !self.desk.takes(&slot.subject()) {
            return;
        }
        let (sandbox, status) = (slot.sandbox(), self.status_of(slot));
        let is_first_pending =
            sandbox.status.phase.is_none() && !status.ready && status.reason.is_none();
        if status == sandbox.status || (is_first_pending && self.desk.is_new(&sandbox.metadata)) {
            return;
        }
        let has_started = status.instance_uid.is_some() && sandbox.status.instance_uid.is_none();
        if has_started && let Some(pool) = slot.pool().and_then(|it| self.memory.pools.get_mut(it))
        {
            let reset_at = sandbox.status.reset_issued_at.map(|at| at.0.into());
            let began = reset_at.unwrap_or(created(&sandbox.metadata));
            pool.sizer.sandbox_started(self.desk.alarm.now.since(began));
            pool.stillbirths = Stillbirths::default();
        }
        self.desk.hand_in(Draft::default().set_status(Kind::Sandbox, &sandbox.metadata, &status));
    }

    fn status_of(&self, slot: &Slot<'_>) -> SandboxStatus {
        let sandbox = slot.sandbox();
        let mut status = sandbox.status.clone();
        status.observed_generation = sandbox.metadata.generation;
        status.ready = slot.is_up();
        if status.ready {
            status.instance_uid = slot.instance.map(|instance| instance.uid.to_string());
            status.pod_uid = slot.pod.map(|pod| pod.uid.to_string());
            (status.reset_issued_at, status.reset_vmi_uid) = (None, None);
        }
        status.phase = Some(match status.ready {
            _ if status.drained_at.is_some() => SandboxPhase::Terminating,
            true => SandboxPhase::Ready,
            false if status.reset_vmi_uid.is_some() => SandboxPhase::Resetting,
            false => SandboxPhase::Pending,
        });
        status.runtime = Some(sandbox.spec.vm_template.runtime);
        (status.vm_name, status.service) = (Some(slot.name.to_string()), address(sandbox));
        // Only a new reason is worth a write: a message may count nodes, and sandboxes are many.
        let problem = self.problem_of(slot);
        if problem.as_ref().map(Why::name) != status.reason.as_deref() {
            status.reason = problem.as_ref().map(|why| why.name().to_owned());
            status.message = problem.as_ref().map(Why::message);
        }
        // This follows a change of policy, and mends a record that was erased by hand.
        if let Some(claim) = slot.claim {
            status.claim = Some(holder(claim));
        }
        status
    }

    /// Why a sandbox is stuck, if it is.
    pub(super) fn problem_of(&self, slot: &Slot<'_>) -> Option<Why> {
        if slot.sandbox().status.drained_at.is_some() {
            return Some(Why::Drained);
        }
        if slot.is_up() {
            return None;
        }
        // The lowest part knows most. What the used instance says is of no interest.
        let reported = match (slot.fresh_instance(), slot.instance) {
            (Some(fresh), _) => {
                slot.pod.and_then(|pod| pod.problem.as_ref()).or(fresh.problem.as_ref())
            }
            (None, Some(_)) => None,
            (None, None) => slot.runner.and_then(|runner| runner.problem.as_ref()),
        };
        self.start_refusal(slot).or_else(|| reported.cloned().map(Why::Reported))
    }

    /// `kubectl wait` and GitOps tools believe no condition of a status that is behind its spec.
    pub(super) fn acknowledge_edits(&mut self) {
        for claim in self.objects.claims.values() {
            if is_behind(claim.status.observed_generation, &claim.metadata)
                && self.desk.takes_chore(&subject_of(claim))
            {
                let observed_generation = claim.metadata.generation;
                let status = ClaimStatus { observed_generation, ..claim.status.clone() };
                self.desk.hand_in(Draft::default().set_status(
                    Kind::Claim,
                    &claim.metadata,
                    &status,
                ));
            }
        }
    }

    /// Only a claimed sandbox keeps its node. Until this is written, the drain's own swap does.
    pub(super) fn pin_claimed_pods(&mut self) {
        let is_used = |slot: &&Slot<'_>| {
            slot.standing == Standing::Claimed && slot.sandbox().status.claim.is_some()
        };
        let pods = self.slots.iter().filter(is_used).filter_map(|slot| slot.pod);
        for pod in pods.filter(|pod| !pod.is_pinned) {
            let subject = (Kind::Pod, pod.name.clone());
            if self.desk.takes_chore(&subject) {
                let patch = json!({"metadata": {"annotations": {keys::SAFE_TO_EVICT: "false"}}});
                let patch = Step::Patch(Version::any(Kind::Pod, &pod.name, &pod.uid), patch);
                self.desk.hand_in(Draft::default().write(
                    patch,
                    subject,
                    Some(&pod.version),
                    Intent::Change,
                ));
            }
        }
    }
}
