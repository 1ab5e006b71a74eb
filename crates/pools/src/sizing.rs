//! The sizes that templates take from resource plans.

use bellows_api::Metadata;
use bellows_api::apps::{PLAN_ANNOTATION, ResourcePlan};
use bellows_api::osgym::{PlannedSize, VmTemplate};
use bellows_apps::{Catalog, Reason, Settings};

use crate::Why;

const FIELD: &str = "the template's annotation bellows.dev/plan";

/// How well resource plans can be seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum PlanSight {
    /// A list is in progress, or has not begun.
    #[default]
    Listing,
    /// The watch is failing, for this reason.
    Stale(String),
    /// The role forbids it, as this says. The built-in plans work all the same.
    Forbidden(String),
    /// They can be seen, or their CRD is not installed.
    Seen,
}

/// The plan that a template with this metadata names.
pub fn plan_of(template: &Metadata) -> Option<&str> {
    template.annotations.get(PLAN_ANNOTATION).map(|it| it.trim()).filter(|it| !it.is_empty())
}

#[derive(Debug, Default)]
pub(crate) struct Sizing {
    /// As the watch has shown them, which in the middle of a list is only a part.
    shown: Catalog,
    has_changed: bool,
    /// As they were when the watch was last current. Only these give sizes.
    trusted: Option<Catalog>,
    sight: PlanSight,
}

impl Sizing {
    pub fn set(&mut self, plan: ResourcePlan) {
        self.shown.set_plan(plan);
        self.has_changed = true;
    }

    pub fn remove(&mut self, name: &str) {
        self.shown.remove_plan(name);
        self.has_changed = true;
    }

    pub fn see(&mut self, sight: PlanSight) {
        self.has_changed |= self.sight != sight;
        self.sight = sight;
    }

    /// Takes in what has changed, and says whether any size may be different now.
    pub fn refresh(&mut self) -> bool {
        let has_changed = std::mem::take(&mut self.has_changed);
        if has_changed && matches!(self.sight, PlanSight::Seen | PlanSight::Forbidden(_)) {
            self.trusted = Some(self.shown.clone());
        }
        has_changed
    }

    /// A plan's size. Its limits, in whole cores, also replace those of `machine`.
    pub fn apply(
        &self,
        plan: &str,
        machine: &mut VmTemplate,
        settings: &Settings,
    ) -> Result<PlannedSize, Why> {
        let found = self.trusted.as_ref().map(|catalog| catalog.size(plan, FIELD, settings));
        let size = match (found, &self.sight) {
            (Some(Ok(size)), _) => size,
            (Some(Err(problem)), _) if problem.reason != Reason::PlanNotFound => {
                return Err(Why::InvalidPlan(problem.to_string()));
            }
            (_, PlanSight::Stale(trouble) | PlanSight::Forbidden(trouble)) => {
                return Err(Why::PlanUnseen { plan: plan.to_owned(), trouble: trouble.clone() });
            }
            (Some(Err(problem)), _) => return Err(Why::PlanNotFound(problem.to_string())),
            (None, _) => return Err(Why::PlanUnread(plan.to_owned())),
        };
        let (limits, requests) = (size.limits(), size.requests());
        let cores = size.cpu_limit().unsigned_abs().div_ceil(1000);
        machine.cpu_cores = u32::try_from(cores).unwrap_or(u32::MAX);
        if let Some(memory) = &limits.memory {
            machine.memory = memory.text().into_owned();
        }
        Ok(PlannedSize { limits, requests })
    }
}
