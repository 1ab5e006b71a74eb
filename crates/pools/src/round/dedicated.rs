//! Sandboxes that are started for one claim, which takes none from a pool.

use bellows_api::osgym::{Claim, Template};

use super::Round;
use super::desk::Draft;
use crate::ledger::Intent;
use crate::manifests::dedicated_sandbox;
use crate::objects::Made;
use crate::standing::Standing;
use crate::{Kind, Step, Why};

impl Round<'_> {
    /// `own` is the place of the sandbox that was started for the claim, if there is one.
    pub(super) fn serve_alone(
        &mut self,
        claim: &Claim,
        template: &Made<Template>,
        own: Option<usize>,
    ) -> Result<(), Why> {
        let problem = match own {
            Some(index) => {
                let slot = &self.slots[index];
                let is_outdated = slot.is_idle() && slot.made.digest != template.digest;
                if is_outdated || slot.standing == Standing::Stranded {
                    self.destroy(index);
                } else if slot.standing == Standing::Ready && self.desk.is_free(&slot.subject()) {
                    self.bind(claim, index, template);
                    return Ok(());
                }
                self.problem_of(&self.slots[index])
            }
            None => self.create_for(claim, template),
        };
        let arrival = self.memory.arrivals.get(&claim.metadata.uid);
        let earlier_problem = || arrival?.stillbirths.cause(&template.digest);
        Err(problem.or_else(earlier_problem).unwrap_or(Why::Starting))
    }

    /// The sandbox's name comes from the claim, so a repeated call makes no second one. Returns why
    /// the last call was refused.
    fn create_for(&mut self, claim: &Claim, template: &Made<Template>) -> Option<Why> {
        let arrival = self.memory.arrivals.get(&claim.metadata.uid)?;
        if !arrival.stillbirths.allow(&template.digest, &mut self.desk.alarm) {
            return None;
        }
        let (name, manifest) = dedicated_sandbox(claim, template);
        let sandbox = (Kind::Sandbox, name);
        let refusal = self.desk.ledger.refusal(&sandbox).map(|it| Why::NotCreated(it.to_owned()));
        if self.desk.takes(&sandbox) {
            let create = Step::Create(Kind::Sandbox, manifest);
            self.desk.hand_in(Draft::default().write(create, sandbox, None, Intent::Change));
        }
        refusal
    }
}
