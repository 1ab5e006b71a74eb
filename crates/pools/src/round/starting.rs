//! Creates the parts of sandboxes, behind their NetworkPolicy.

use super::Round;
use super::desk::Draft;
use crate::ledger::Intent;
use crate::manifests::{self, SHIELD_NAME};
use crate::standing::Slot;
use crate::{Hypervisor, Kind, Step, Version, Why};

impl Round<'_> {
    /// Keeps the namespace's NetworkPolicy in place for as long as it has sandboxes.
    pub(super) fn shield(&mut self) {
        let (Some(shield), None) = (&self.around.shield, &self.around.shield_trouble) else {
            return;
        };
        let kind = Kind::NetworkPolicy;
        let (known, subject) = (self.objects.part(kind, SHIELD_NAME), (kind, SHIELD_NAME.into()));
        let is_current = known.is_some_and(|it| it.digest.as_deref() == Some(&shield.digest));
        if is_current || self.slots.is_empty() || !self.desk.is_free(&subject) {
            return;
        }
        let manifest = shield.manifest.clone();
        let step = match known {
            Some(known) => Step::Patch(Version::any(kind, &known.name, &known.uid), manifest),
            None => Step::Create(kind, manifest),
        };
        let seen = known.map(|it| it.version.as_str());
        self.desk.hand_in(Draft::default().write(step, subject, seen, Intent::Change));
    }

    fn is_shielded(&self) -> bool {
        let exists = self.objects.part(Kind::NetworkPolicy, SHIELD_NAME).is_some();
        self.around.shield.is_none() || (exists && self.around.shield_trouble.is_none())
    }

    /// Creates its Services and then its pod or VM, so that one which runs has them all.
    pub(super) fn start(&mut self, index: usize) {
        let slot = &self.slots[index];
        let status = &slot.sandbox().status;
        let is_spent = status.instance_uid.is_some() || status.drained_at.is_some();
        if slot.runner.is_some() || is_spent || slot.is_unseen || slot.made.flaw.is_some() {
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
            let refusal = self.desk.ledger.refusal(&(Kind::NetworkPolicy, SHIELD_NAME.into()));
            let trouble = self.around.shield_trouble.as_deref().or(refusal)?;
            return Some(Why::Unshielded(trouble.to_owned()));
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
