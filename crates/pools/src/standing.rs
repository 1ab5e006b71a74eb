//! Where each sandbox stands, from its status, its parts and its claim.

use std::time::Duration;

use bellows_api::osgym::{
    Claim, ClaimPhase, DEDICATED_LABEL, POOL_LABEL, Sandbox, SandboxPhase, ShutdownPolicy,
};
use bellows_model::{Alarm, Name, Part, Time};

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
    /// What a start creates: its pod or its VirtualMachine.
    pub runner: Option<&'a Part>,
    /// What a reset replaces: its pod or its VirtualMachineInstance.
    pub instance: Option<&'a Part>,
    pub pod: Option<&'a Part>,
    /// Whether its parts cannot be seen, so that their absence means nothing.
    pub is_unseen: bool,
    pub is_on_closing_node: bool,
}

impl<'a> Slot<'a> {
    pub fn new(
        name: &'a Name,
        made: &'a Made<Sandbox>,
        objects: &'a Objects,
        around: &Surroundings,
    ) -> Self {
        let (uid, is_vm) = (&made.object.metadata.uid, made.object.spec.vm_template.is_vm());
        let runner = objects.owned_by(if is_vm { Kind::Vm } else { Kind::Pod }, uid);
        let below = |kind, part: Option<&'a Part>| {
            if is_vm { objects.owned_by(kind, &part?.uid) } else { part }
        };
        let instance = below(Kind::Vmi, runner);
        let node = instance.and_then(|instance| instance.node.as_ref());
        Self {
            name,
            made,
            standing: Standing::Starting,
            holder: made.object.status.claim.as_ref().map(|holder| holder.uid.as_str().into()),
            runner,
            instance,
            pod: below(Kind::Pod, instance),
            is_unseen: is_vm && around.hypervisor != Hypervisor::Seen,
            is_on_closing_node: node.is_some_and(|node| around.is_closing(node)),
        }
    }

    /// `user` is the Bound claim that names this sandbox, if one does.
    pub fn judge(
        &mut self,
        user: Option<&Claim>,
        objects: &Objects,
        ledger: &Ledger,
        alarm: &mut Alarm,
    ) {
        let status = &self.sandbox().status;
        let intent = ledger.intent(&self.subject());
        if let Some(Intent::Promise(claim)) = intent {
            self.holder = Some(claim.clone());
        }
        let overran = status.reset_issued_at.map(|at| Time::from(at.0) + RESET_PATIENCE);
        self.standing = match intent {
            Some(Intent::Destroy) => Standing::Going,
            Some(Intent::Promise(_)) => Standing::Claimed,
            _ if self.is_lost() => Standing::Broken,
            _ if status.claim.is_some() => self.by_claim(objects),
            // The two watches need not keep step, and a sandbox in use must never look idle.
            _ if user.is_some() => Standing::Claimed,
            _ if status.drained_at.is_some() => Standing::Drained,
            _ if overran.is_some_and(|at| alarm.passed(at)) => Standing::Broken,
            _ if self.is_on_closing_node => Standing::Stranded,
            _ if self.is_confirmed_ready() => Standing::Ready,
            _ => Standing::Starting,
        };
        if self.holder.is_none() {
            self.holder = user.map(|claim| claim.metadata.uid.as_str().into());
        }
    }

    fn by_claim(&self, objects: &Objects) -> Standing {
        let Some(holder) = &self.sandbox().status.claim else { return Standing::Claimed };
        let claim =
            objects.claims.get(holder.name.as_str()).filter(|it| it.metadata.uid == holder.uid);
        let Some(claim) = claim else { return Standing::Released(holder.shutdown_policy) };
        let names_this = claim.status.sandbox.as_ref().is_some_and(|it| *it.name == **self.name);
        match claim.status.phase.unwrap_or_default() {
            ClaimPhase::Pending => Standing::Claimed,
            ClaimPhase::Bound if names_this => Standing::Claimed,
            ClaimPhase::Bound | ClaimPhase::Failed => Standing::Released(ShutdownPolicy::Retain),
        }
    }

    /// Whether the instance that was once ready is gone, or the one that was starting has ended.
    fn is_lost(&self) -> bool {
        let is_over = |it: &Part| it.has_ended || it.is_leaving;
        !self.is_unseen
            && match &self.sandbox().status.instance_uid {
                Some(uid) => self.instance.is_none_or(|it| *it.uid != **uid || is_over(it)),
                None => self.fresh_instance().is_some_and(|instance| instance.has_ended),
            }
    }

    /// Its instance, unless that is the used one which a reset is to replace.
    pub fn fresh_instance(&self) -> Option<&'a Part> {
        let used = self.sandbox().status.reset_vmi_uid.as_deref();
        self.instance.filter(|instance| used != Some(&instance.uid))
    }

    pub fn is_up(&self) -> bool {
        let works = |it: &Part| it.is_ready && !it.is_leaving && !it.has_ended;
        !self.is_unseen && self.pod.is_some() && self.fresh_instance().is_some_and(works)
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

    pub fn runner_subject(&self) -> Subject {
        let is_vm = self.sandbox().spec.vm_template.is_vm();
        (if is_vm { Kind::Vm } else { Kind::Pod }, self.name.clone())
    }

    pub fn pool(&self) -> Option<&'a str> {
        self.sandbox().metadata.labels.get(POOL_LABEL).map(String::as_str)
    }

    /// The UID of the one claim that it was started for.
    pub fn dedicated_to(&self) -> Option<&'a str> {
        self.sandbox().metadata.labels.get(DEDICATED_LABEL).map(String::as_str)
    }
}
