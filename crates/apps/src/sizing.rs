//! Which layer sets a process's size.

use std::collections::BTreeMap;

use bellows_api::Quantity;
use bellows_api::apps::{Amounts, BkApp, Layer, PlanSpec, Source, SourceKind};
use serde::Deserialize;

use crate::annotations::{by_process, table};
use crate::environment::Environment;
use crate::{Problem, Reason, Settings, Size, keys};

pub(crate) const DEFAULT_PLAN: &str = "default";
pub(crate) const HOOK_PLAN: &str = "4C2G";

const STATED_EXAMPLE: &str = r#"{"web": {"limits": {"cpu": "2", "memory": "1Gi"}}}"#;
const LEGACY_EXAMPLE: &str = r#"{"web": {"cpu": "1", "memory": "512Mi"}}"#;
const PLANS_EXAMPLE: &str = r#"{"big": {"limits": {"cpu": "8", "memory": "6Gi"}}}"#;

/// Strict, so that a misspelt `requests` is not taken for none.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stated {
    limits: StatedAmounts,
    requests: Option<StatedAmounts>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StatedAmounts {
    cpu: Option<Quantity>,
    memory: Option<Quantity>,
}

/// The sizes that an app's annotations state.
pub(crate) struct Sizing<'a> {
    app: &'a BkApp,
    overrides: BTreeMap<String, Stated>,
    legacy: BTreeMap<String, Amounts>,
    own_plans: BTreeMap<String, Stated>,
}

/// A layer that names a plan.
pub(crate) struct Mention<'a> {
    pub layer: Layer,
    pub plan: &'a str,
    pub field: String,
}

/// The layer that won, and the size that it gives.
pub(crate) struct Choice {
    pub layer: Layer,
    pub plan: Option<String>,
    pub size: Size,
    pub from: String,
}

impl<'a> Sizing<'a> {
    pub fn read(app: &'a BkApp) -> Result<Self, Problem> {
        Ok(Self {
            app,
            overrides: by_process(app, keys::OVERRIDE, STATED_EXAMPLE)?,
            legacy: by_process(app, keys::LEGACY_SIZES, LEGACY_EXAMPLE)?,
            own_plans: table(&app.metadata, keys::OWN_PLANS, PLANS_EXAMPLE)?,
        })
    }

    /// The plans that are named for a process in this environment, strongest first.
    pub fn mentions(&self, index: usize) -> Vec<Mention<'a>> {
        let Some(process) = self.app.spec.processes.get(index) else { return Vec::new() };
        let field = format!("spec.processes[{index}].resQuotaPlan");
        let own = match process.res_quota_plan.as_str() {
            "" => Mention { layer: Layer::Default, plan: DEFAULT_PLAN, field },
            plan => Mention { layer: Layer::Process, plan, field },
        };
        let overlay = Environment::of(self.app).plan(process);
        let overlay = overlay.map(|(plan, field)| Mention { layer: Layer::Overlay, plan, field });
        overlay.into_iter().chain([own]).collect()
    }

    pub fn hook_mention(&self) -> Option<Mention<'a>> {
        self.app.spec.hooks.as_ref()?.pre_release.as_ref()?;
        let field = "spec.hooks.preRelease".to_owned();
        Some(Mention { layer: Layer::Default, plan: HOOK_PLAN, field })
    }

    /// Whether an annotation states the process's size, so that no plan does.
    pub fn is_stated(&self, process: &str) -> bool {
        self.overrides.contains_key(process) || self.legacy.contains_key(process)
    }

    pub fn has_own_plan(&self, name: &str) -> bool {
        self.own_plans.contains_key(name)
    }

    /// The size of a process, from the annotation that states it or else from `mention`.
    pub fn choose(
        &self,
        process: &str,
        mention: &Mention,
        sources: &[Source],
        settings: &Settings,
    ) -> Result<Choice, Problem> {
        let (layer, key, plan) = match (self.overrides.get(process), self.legacy.get(process)) {
            (Some(stated), _) => (Layer::Override, keys::OVERRIDE, stated.plan()),
            (None, Some(limits)) => {
                let plan = PlanSpec { limits: limits.clone(), ..PlanSpec::default() };
                (Layer::Legacy, keys::LEGACY_SIZES, plan)
            }
            (None, None) => return self.by_plan(mention, sources, settings),
        };
        let size = annotated(key, process, &plan, settings)?;
        Ok(Choice { layer, plan: None, size, from: format!("annotation {key}") })
    }

    pub fn by_plan(
        &self,
        Mention { layer, plan, field }: &Mention,
        sources: &[Source],
        settings: &Settings,
    ) -> Result<Choice, Problem> {
        let (size, home) = match self.own_plans.get(*plan) {
            Some(stated) => {
                let size = annotated(keys::OWN_PLANS, plan, &stated.plan(), settings)?;
                (size, format!(" of annotation {}", keys::OWN_PLANS))
            }
            None => {
                let is_it = |it: &&Source| {
                    it.kind == SourceKind::ResourcePlan && it.name.eq_ignore_ascii_case(plan)
                };
                let absent = || format!("the app has no copy of the plan {plan}");
                let source = sources.iter().find(is_it);
                let source =
                    source.ok_or_else(|| Problem::new(Reason::PlanNotFound, field, absent()))?;
                (size_of(source, settings)?, String::new())
            }
        };
        let from = match layer {
            Layer::Default => format!("plan {plan}{home}, by default"),
            _ => format!("plan {plan}{home}, named in {field}"),
        };
        Ok(Choice { layer: *layer, plan: Some((*plan).to_owned()), size, from })
    }
}

impl Stated {
    fn plan(&self) -> PlanSpec {
        let amounts =
            |it: &StatedAmounts| Amounts { cpu: it.cpu.clone(), memory: it.memory.clone() };
        let requests = self.requests.as_ref().map(amounts);
        PlanSpec { limits: amounts(&self.limits), requests, rollout: None }
    }
}

fn annotated(key: &str, name: &str, plan: &PlanSpec, settings: &Settings) -> Result<Size, Problem> {
    Size::of(plan, settings).map_err(|(field, message)| {
        // The legacy annotation has its limits one level up.
        let field = if key == keys::LEGACY_SIZES { field.replace("limits.", "") } else { field };
        Problem::in_annotation(key, format!("{name}.{field}: {message}"))
    })
}

/// The size that a copy of a plan gives.
pub(crate) fn size_of(source: &Source, settings: &Settings) -> Result<Size, Problem> {
    let problem =
        |field: &str, message| Problem::in_source(source.kind, &source.name, field, message);
    let plan = PlanSpec::deserialize(&source.content.0);
    let plan = plan.map_err(|error| problem("spec", error.to_string()))?;
    Size::of(&plan, settings).map_err(|(field, message)| problem(&format!("spec.{field}"), message))
}
