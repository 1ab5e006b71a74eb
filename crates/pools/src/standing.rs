//! Where each sandbox stands, from its status, its parts and its claim.

use std::time::Duration;

use bellows_api::osgym::{
    Claim, ClaimPhase, DEDICATED_LABEL, POOL_LABEL, Sandbox, SandboxPhase, ShutdownPolicy,
};
use bellows_model::{Alarm, Host, Name, Part, Time};

use crate::ledger::{Intent, Ledger, Subject};
use crate::objects::{Made, Objects};
use crate::pools::Surroundings;
use crate::{Hypervisor, Kind};

/// How long a reset may take before the sandbox is given up.
const RESET_PATIENCE: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It has not been ready since it was created or wiped, or is not now.
    Starting,
    /// It can be claimed.
    Ready,
    /// It is idle on a node that is closing, so it neither serves nor counts.
    Stranded,
    Claimed,
    /// Its claim is gone, has failed or has another sandbox.
    Released(ShutdownPolicy),
    /// A drain has won it, and is about to evict it.
    Drained,
    /// What ran in it is gone, or its reset never ended.
    Broken,
    /// It is being deleted.
    Going,
}

/// One sandbox in one round.
#[derive(Debug)]
pub(crate) struct Slot<'a> {
    pub name: &'a Name,
    pub made: &'a Made<Sandbox>,
    pub standing: Standing,
    /// The UID of the claim that it names, or has been promised to.
    pub holder: Option<Name>,
    /// The claim that holds it, if the watch still shows that.
    pub claim: Option<&'a Claim>,
    /// What a start creates: its pod or its VirtualMachine.
    pub runner: Option<&'a Part>,
    /// What a reset replaces: its pod or its VirtualMachineInstance.
    pub instance: Option<&'a Part>,
    pub pod: Option<&'a Part>,
    /// Whether its parts cannot be seen, so that their absence means nothing.
    pub is_unseen: bool,
    /// The node of its fresh instance, if the watch of nodes has shown it.
    host: Option<&'a Host>,
}

impl<'a> Slot<'a> {
    /// `user` is the Bound claim that names this sandbox, if one does.
    pub fn new(
        name: &'a Name,
        made: &'a Made<Sandbox>,
        user: Option<&'a Claim>,
        objects: &'a Objects,
        around: &'a Surroundings,
    ) -> Self {
        let sandbox = &made.object;
        let is_vm = sandbox.spec.vm_template.is_vm();
        let (runner, instance, pod) = if is_vm {
            let vm = objects.owned_by(Kind::Vm, &sandbox.metadata.uid);
            let vmi = vm.and_then(|vm| objects.owned_by(Kind::Vmi, &vm.uid));
            (vm, vmi, vmi.and_then(|vmi| objects.owned_by(Kind::Pod, &vmi.uid)))
        } else {
            let pod = objects.owned_by(Kind::Pod, &sandbox.metadata.uid);
            (pod, pod, pod)
        };
        // The two watches need not keep step, and a sandbox in use must never look idle.
        let (holder, claim) = match &sandbox.status.claim {
            Some(holder) => (Some(&holder.uid), objects.claim_of(holder)),
            None => (user.map(|claim| &claim.metadata.uid), user),
        };
        let mut slot = Self {
            name,
            made,
            standing: Standing::Starting,
            holder: holder.map(|uid| uid.as_str().into()),
            claim,
            runner,
            instance,
            pod,
            is_unseen: is_vm && around.hypervisor != Hypervisor::Seen,
            host: None,
        };
        slot.host = slot.node().and_then(|node| around.host(node));
        slot
    }

    /// Sets its standing. A write in flight counts as made.
    pub fn judge(&mut self, ledger: &Ledger, alarm: &mut Alarm) {
        self.standing = match ledger.intent(&self.subject()) {
            Some(Intent::Destroy) => Standing::Going,
            Some(Intent::Promise(claim)) => {
                self.holder = Some(claim.clone());
                Standing::Claimed
            }
            _ if self.is_lost() => Standing::Broken,
            _ => self.standing_by_claim().unwrap_or_else(|| self.standing_while_free(alarm)),
        };
    }

    fn standing_by_claim(&self) -> Option<Standing> {
        let Some(claim) = self.claim else {
            let holder = self.sandbox().status.claim.as_ref()?;
            return Some(Standing::Released(holder.shutdown_policy));
        };
        let names_this = claim.status.sandbox.as_ref().is_some_and(|it| *it.name == **self.name);
        Some(match claim.status.phase.unwrap_or_default() {
            ClaimPhase::Pending => Standing::Claimed,
            ClaimPhase::Bound if names_this => Standing::Claimed,
            ClaimPhase::Bound | ClaimPhase::Failed => Standing::Released(ShutdownPolicy::Retain),
        })
    }

    fn standing_while_free(&self, alarm: &mut Alarm) -> Standing {
        let status = &self.sandbox().status;
        let reset_deadline = status.reset_issued_at.map(|at| Time::from(at.0) + RESET_PATIENCE);
        let is_overdue = reset_deadline.is_some_and(|deadline| alarm.passed(deadline));
        if status.drained_at.is_some() {
            Standing::Drained
        } else if is_overdue && !self.is_unseen && !self.is_up() {
            Standing::Broken
        } else if self.host.is_some_and(|host| host.is_closing) {
            Standing::Stranded
        } else if self.is_confirmed_ready() {
            Standing::Ready
        } else {
            Standing::Starting
        }
    }

    fn node(&self) -> Option<&'a Name> {
        self.fresh_instance()?.node.as_ref()
    }

    /// Whether it has worked, and nothing can be seen of it now.
    pub fn is_out_of_sight(&self) -> bool {
        self.is_unseen && self.sandbox().status.instance_uid.is_some()
    }

    /// Whether the instance that was once ready is gone, or the one that was starting is over.
    fn is_lost(&self) -> bool {
        let is_over = |it: &Part| it.has_ended || it.is_leaving;
        !self.is_unseen
            && match &self.sandbox().status.instance_uid {
                Some(uid) => self.instance.is_none_or(|it| *it.uid != **uid || is_over(it)),
                None => self.fresh_instance().is_some_and(is_over),
            }
    }

    /// Its instance, unless that is the used one which a reset is to replace.
    pub fn fresh_instance(&self) -> Option<&'a Part> {
        let used = self.sandbox().status.reset_vmi_uid.as_deref();
        self.instance.filter(|instance| used != Some(&instance.uid))
    }

    pub fn is_up(&self) -> bool {
        let works = |it: &Part| it.is_ready && !it.is_leaving && !it.has_ended;
        !self.is_unseen && self.fresh_instance().is_some_and(works)
    }

    /// Whether it is ready and its status says so, which is the version that a bind swaps.
    pub fn is_confirmed_ready(&self) -> bool {
        let status = &self.sandbox().status;
        self.is_up() && status.phase == Some(SandboxPhase::Ready) && status.instance_uid.is_some()
    }

    pub fn is_idle(&self) -> bool {
        matches!(self.standing, Standing::Starting | Standing::Ready)
    }

    pub fn sandbox(&self) -> &'a Sandbox {
        &self.made.object
    }

    pub fn subject(&self) -> Subject {
        (Kind::Sandbox, self.name.clone())
    }

    pub fn runner_kind(&self) -> Kind {
        if self.sandbox().spec.vm_template.is_vm() { Kind::Vm } else { Kind::Pod }
    }

    pub fn instance_kind(&self) -> Kind {
        if self.sandbox().spec.vm_template.is_vm() { Kind::Vmi } else { Kind::Pod }
    }

    pub fn runner_subject(&self) -> Subject {
        (self.runner_kind(), self.name.clone())
    }

    pub fn pool(&self) -> Option<&'a str> {
        self.sandbox().metadata.labels.get(POOL_LABEL).map(String::as_str)
    }

    /// The UID of the one claim that it was started for.
    pub fn dedicated_to(&self) -> Option<&'a str> {
        self.sandbox().metadata.labels.get(DEDICATED_LABEL).map(String::as_str)
    }
}
