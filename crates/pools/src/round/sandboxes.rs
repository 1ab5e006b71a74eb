//! Each sandbox's next step: start, report, wipe or destroy.

use std::time::Duration;

use bellows_api::Timestamp;
use bellows_api::osgym::{SandboxPhase, SandboxStatus};
use bellows_model::{Part, Time, keys};
use serde_json::json;

use super::Round;
use super::claims::holder;
use super::desk::Draft;
use crate::ledger::Intent;
use crate::manifests::{self, SHIELD_NAME};
use crate::names::{address, service_name};
use crate::objects::created;
use crate::standing::{Slot, Standing};
use crate::{Hypervisor, Kind, Step, Version, Why};

/// How long a sandbox that a drain has won is kept on a node that turns out to stay.
const DRAIN_PATIENCE: Duration = Duration::from_secs(30);
const FIRST_REST: Duration = Duration::from_secs(1);
const LONGEST_REST: Duration = Duration::from_mins(2);

fn any_version(kind: Kind, part: &Part) -> Version {
    Version { kind, name: part.name.clone(), uid: part.uid.clone(), resource_version: None }
}

impl<'a> Round<'a> {
    /// Keeps the namespace's NetworkPolicy in place for as long as it has sandboxes.
    pub(super) fn shield(&mut self) {
        let Some(shield) = self.around.shield.as_ref().filter(|_| !self.slots.is_empty()) else {
            return;
        };
        let (kind, known) =
            (Kind::NetworkPolicy, self.objects.part(Kind::NetworkPolicy, SHIELD_NAME));
        let subject = (kind, SHIELD_NAME.into());
        if known.is_some_and(|it| it.digest.as_deref() == Some(&shield.digest))
            || !self.desk.takes(&subject)
        {
            return;
        }
        let step = match known {
            Some(known) => Step::Patch(any_version(kind, known), shield.manifest.clone()),
            None => Step::Create(kind, shield.manifest.clone()),
        };
        let seen = known.map(|it| it.version.as_str());
        self.desk.hand_in(Draft::default().write(step, subject, seen, Intent::Change));
    }

    fn is_shielded(&self) -> bool {
        self.around.shield.is_none()
            || self.objects.part(Kind::NetworkPolicy, SHIELD_NAME).is_some()
    }

    pub(super) fn tend_sandboxes(&mut self) {
        for index in 0..self.slots.len() {
            if self.is_finished(index) {
                self.destroy(index);
            } else if self.slots[index].standing != Standing::Going {
                self.report_sandbox(index);
                self.replace_used_instance(index);
                self.start(index);
            }
        }
        // These come after all else, since nobody waits for them.
        (0..self.slots.len()).for_each(|index| self.pin(index));
    }

    fn is_finished(&mut self, index: usize) -> bool {
        let slot = &self.slots[index];
        match slot.standing {
            Standing::Going | Standing::Claimed => false,
            Standing::Released(_) | Standing::Broken => true,
            Standing::Drained => {
                let since = slot.sandbox().status.drained_at.map(|at| Time::from(at.0));
                !slot.is_on_closing_node
                    && since.is_some_and(|at| self.desk.alarm.passed(at + DRAIN_PATIENCE))
            }
            Standing::Starting | Standing::Ready | Standing::Stranded => self.is_orphan(slot),
        }
    }

    /// Whether the pool or the claim that it was made for has no use for it any more.
    fn is_orphan(&self, slot: &Slot<'_>) -> bool {
        let waits = |uid: &str| self.memory.arrivals.contains_key(uid);
        slot.pool().is_some_and(|pool| !self.objects.pools.contains_key(pool))
            || slot.dedicated_to().is_some_and(|claim| !waits(claim))
    }

    /// A draft that first makes sure of a claim's deletion, if the watch alone tells of that.
    fn after_release(&self, slot: &Slot<'_>) -> Draft {
        let is_listed = |name: &str, uid: &str| {
            self.objects.claims.get(name).is_some_and(|it| it.metadata.uid == uid)
        };
        match &slot.sandbox().status.claim {
            Some(claim) if !is_listed(&claim.name, &claim.uid) => {
                let (name, uid) = (claim.name.as_str().into(), claim.uid.as_str().into());
                let claim = Version { kind: Kind::Claim, name, uid, resource_version: None };
                Draft::default().then(Step::CheckGone(claim))
            }
            _ => Draft::default(),
        }
    }

    /// Deletes the very version that was seen, so a bind that got in first wins.
    pub(super) fn destroy(&mut self, index: usize) {
        let slot = &self.slots[index];
        if !self.desk.takes(&slot.subject()) {
            return;
        }
        let sandbox = slot.sandbox();
        let mut draft = self.after_release(slot).swap(
            Kind::Sandbox,
            &sandbox.metadata,
            Intent::Destroy,
            Step::Delete,
        );
        if let Some(runner) = slot.runner {
            draft = draft.then(Step::Delete(any_version(slot.runner_subject().0, runner)));
            for service in &sandbox.spec.vm_template.services {
                draft = draft
                    .then(Step::Sweep(Kind::Service, service_name(sandbox, &service.name).into()));
            }
        }
        let never_ran = slot.standing == Standing::Broken && sandbox.status.instance_uid.is_none();
        let pool =
            slot.pool().filter(|_| never_ran).and_then(|pool| self.memory.pools.get_mut(pool));
        if let Some(pool) = pool.filter(|pool| pool.stillbirths.not_before <= self.desk.alarm.now) {
            pool.stillbirths.fail(self.desk.alarm.now, FIRST_REST, LONGEST_REST);
            pool.last_stillbirth = slot.instance.and_then(|instance| instance.problem.clone());
        }
        self.desk.hand_in(draft);
        self.slots[index].standing = Standing::Going;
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
            let draft =
                self.after_release(slot).set_status(Kind::Sandbox, &sandbox.metadata, &status);
            self.desk.hand_in(draft);
        }
        self.slots[index].standing = Standing::Starting;
    }

    fn replace_used_instance(&mut self, index: usize) {
        let slot = &self.slots[index];
        let Some(used) =
            slot.instance.filter(|it| slot.fresh_instance().is_none() && !it.is_leaving)
        else {
            return;
        };
        let kind = if slot.sandbox().spec.vm_template.is_vm() { Kind::Vmi } else { Kind::Pod };
        let subject = (kind, used.name.clone());
        if self.desk.takes(&subject) {
            let delete = Step::Delete(any_version(kind, used));
            self.desk.hand_in(Draft::default().write(
                delete,
                subject,
                Some(&used.version),
                Intent::Change,
            ));
        }
    }

    /// Creates its Services and then its pod or VM, so that one which runs has them all.
    fn start(&mut self, index: usize) {
        let slot = &self.slots[index];
        let has_run = slot.sandbox().status.instance_uid.is_some();
        if slot.runner.is_some() || has_run || slot.is_unseen || slot.made.flaw.is_some() {
            return;
        }
        let subject = slot.runner_subject();
        let is_in_the_way = self.objects.part(subject.0, slot.name).is_some_and(|it| it.is_leaving);
        if is_in_the_way || !self.is_shielded() || !self.desk.takes(&subject) {
            return;
        }
        let services = manifests::services(slot.sandbox()).into_iter();
        let draft = services
            .fold(Draft::default(), |draft, it| draft.then(Step::Create(Kind::Service, it)));
        let create = Step::Create(subject.0, manifests::runner(slot.sandbox()));
        self.desk.hand_in(draft.write(create, subject, None, Intent::Change));
    }

    fn report_sandbox(&mut self, index: usize) {
        let slot = &self.slots[index];
        let (sandbox, now) = (slot.sandbox(), self.desk.alarm.now);
        let status = self.status_of(slot);
        if status == sandbox.status || !self.desk.takes(&slot.subject()) {
            return;
        }
        let has_started = status.instance_uid.is_some() && sandbox.status.instance_uid.is_none();
        // A first Pending is seldom read, and would hold the sandbox up if it turned ready now.
        let is_news = has_started || status.reason.is_some() || sandbox.status.phase.is_some();
        if !is_news && !self.desk.alarm.passed(created(&sandbox.metadata) + Duration::from_secs(2))
        {
            return;
        }
        let pool = slot.pool().filter(|_| has_started).and_then(|it| self.memory.pools.get_mut(it));
        if let Some(pool) = pool {
            let began =
                sandbox.status.reset_issued_at.map_or(created(&sandbox.metadata), |at| at.0.into());
            pool.sizer.sandbox_started(now.since(began));
            (pool.stillbirths, pool.last_stillbirth) = Default::default();
        }
        self.desk.hand_in(Draft::default().set_status(Kind::Sandbox, &sandbox.metadata, &status));
    }

    fn status_of(&self, slot: &Slot<'_>) -> SandboxStatus {
        let sandbox = slot.sandbox();
        let mut status = sandbox.status.clone();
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
        let claim = status.claim.as_ref().and_then(|it| self.objects.claims.get(it.name.as_str()));
        let claim = claim.or_else(|| self.unrecorded_user(slot));
        if let Some(claim) = claim.filter(|it| slot.holder.as_deref() == Some(&it.metadata.uid)) {
            status.claim = Some(holder(claim));
        }
        status
    }

    /// The Bound claim of a sandbox whose status has lost that, as after an edit by hand.
    fn unrecorded_user(&self, slot: &Slot<'_>) -> Option<&'a Box<bellows_api::osgym::Claim>> {
        let uid = slot.holder.as_deref().filter(|_| slot.sandbox().status.claim.is_none())?;
        let is_promised = self.desk.ledger.intent(&slot.subject()).is_some();
        (!is_promised).then(|| self.objects.claims.values().find(|it| it.metadata.uid == uid))?
    }

    /// Only a claimed sandbox keeps its node. Until this is written, the drain's own swap does.
    fn pin(&mut self, index: usize) {
        let slot = &self.slots[index];
        let is_used = slot.standing == Standing::Claimed && slot.sandbox().status.claim.is_some();
        let Some(pod) = slot.pod.filter(|pod| is_used && !pod.is_pinned) else { return };
        let subject = (Kind::Pod, pod.name.clone());
        if self.desk.takes_chore(&subject) {
            let patch = json!({"metadata": {"annotations": {keys::SAFE_TO_EVICT: "false"}}});
            let patch = Step::Patch(any_version(Kind::Pod, pod), patch);
            self.desk.hand_in(Draft::default().write(
                patch,
                subject,
                Some(&pod.version),
                Intent::Change,
            ));
        }
    }

    /// Why a sandbox is stuck, if it is.
    pub(super) fn problem_of(&self, slot: &Slot<'_>) -> Option<Why> {
        if slot.sandbox().status.drained_at.is_some() {
            return Some(Why::Drained);
        }
        let fresh = slot.fresh_instance();
        let parts = [
            slot.pod.filter(|_| fresh.is_some()),
            fresh,
            slot.runner.filter(|_| slot.instance.is_none()),
        ];
        let reported = || parts.into_iter().flatten().find_map(|part| part.problem.clone());
        self.start_refusal(slot).or_else(|| reported().filter(|_| !slot.is_up()).map(Why::Reported))
    }

    /// Why a sandbox's pod or VM cannot even be created.
    pub(super) fn start_refusal(&self, slot: &Slot<'_>) -> Option<Why> {
        match &self.around.hypervisor {
            Hypervisor::Absent if slot.is_unseen => return Some(Why::KubeVirtMissing),
            Hypervisor::Unseen(why) if slot.is_unseen => {
                return Some(Why::KubeVirtUnseen(why.clone()));
            }
            _ if slot.runner.is_some() => return None,
            _ => {}
        }
        if let Some(flaw) = &slot.made.flaw {
            return Some(Why::InvalidTemplate(flaw.clone()));
        }
        if !self.is_shielded() {
            let refusal = self.desk.ledger.refusal(&(Kind::NetworkPolicy, SHIELD_NAME.into()))?;
            return Some(Why::Unshielded(refusal.to_owned()));
        }
        let refusal = self.desk.ledger.refusal(&slot.runner_subject())?;
        Some(match manifests::runtime_class(&slot.sandbox().spec.vm_template) {
            Some(class) if refusal.contains(&format!("RuntimeClass {class:?} not found")) => {
                Why::RuntimeClassMissing(class.to_owned())
            }
            _ => Why::NotCreated(refusal.to_owned()),
        })
    }
}
