//! What the platform team has defined, and an app's copies of it.

use std::collections::BTreeMap;

use bellows_api::apps::{
    ADD_ONS_ANNOTATION, AddOnService, AddOnTemplate, BkApp, Link, PlanSpec, ResourcePlan, Rollout,
    Source, SourceKind,
};
use bellows_api::{FreeForm, Metadata};
use serde_json::{Map, Value, json};

use crate::bulk::check_bulk;
use crate::digest::{canonical, digest, short};
use crate::links::{Wish, picks, wishes};
use crate::problem::{annotation_field, choices};
use crate::size::{BUILT_IN, built_in};
use crate::sizing::{Sizing, size_of};
use crate::{Problem, Reason, Settings, Size, part};

/// The plans, templates and services. Names of plans and services are matched in any case.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub(crate) plans: BTreeMap<String, Entry<ResourcePlan>>,
    pub(crate) templates: BTreeMap<String, Entry<AddOnTemplate>>,
    pub(crate) services: BTreeMap<String, AddOnService>,
}

/// An object, and the copy that an app which names it takes.
#[derive(Clone, Debug)]
pub(crate) struct Entry<T> {
    pub object: T,
    pub copy: Source,
}

impl Catalog {
    /// Adds or replaces a plan.
    pub fn set_plan(&mut self, object: ResourcePlan) {
        let copy = plan_copy(&object.metadata.name, &object.spec);
        self.plans.insert(copy.name.clone(), Entry { object, copy });
    }

    /// Removes a plan. A built-in one of its name applies again.
    pub fn remove_plan(&mut self, name: &str) {
        self.plans.remove(&name.to_ascii_lowercase());
    }

    /// Adds or replaces a template.
    pub fn set_template(&mut self, object: AddOnTemplate) {
        let (name, spec) = (object.metadata.name.clone(), &object.spec);
        let copy = copy(SourceKind::AddOnTemplate, name.clone(), &spec.content.0);
        let copy = Source { r#type: Some(spec.r#type), active: spec.enabled, ..copy };
        self.templates.insert(name, Entry { object, copy });
    }

    /// Adds or replaces a service.
    pub fn set_service(&mut self, service: AddOnService) {
        self.services.insert(service.metadata.name.to_ascii_lowercase(), service);
    }

    /// The size that a plan gives. `field` is the place that names it.
    pub fn size(&self, plan: &str, field: &str, settings: &Settings) -> Result<Size, Problem> {
        size_of(&self.plan(plan, field)?, settings)
    }

    /// What is wrong with any of the plans and templates, whether or not they are used.
    pub fn problems(&self, settings: &Settings) -> Vec<Problem> {
        let plans = self.plans.values().map(|entry| &entry.copy);
        let copies = plans.chain(self.templates.values().map(|entry| &entry.copy));
        copies.filter_map(|copy| check(copy, settings).err()).collect()
    }

    /// How edits spread to the apps that have this copy.
    pub(crate) fn rollout(&self, copy: &Source) -> Rollout {
        let stated = match copy.kind {
            SourceKind::ResourcePlan => self.plans.get(&copy.name).map(|it| it.object.spec.rollout),
            SourceKind::AddOnTemplate => {
                self.templates.get(&copy.name).map(|it| it.object.spec.rollout)
            }
        };
        stated.flatten().unwrap_or_default()
    }

    fn plan(&self, name: &str, field: &str) -> Result<Source, Problem> {
        let defined = self.plans.get(&name.to_ascii_lowercase()).map(|entry| entry.copy.clone());
        defined.or_else(|| Some(plan_copy(name, &built_in(name)?))).ok_or_else(|| {
            let defined = self.plans.keys().map(String::as_str).filter(|it| built_in(it).is_none());
            let known = choices(BUILT_IN.map(|(name, _)| name).into_iter().chain(defined));
            let message =
                format!("there is no ResourcePlan {name:?}; create it, or choose from {known}");
            Problem::new(Reason::PlanNotFound, field, message)
        })
    }

    /// The templates of an object with this metadata, by name. `held` are its present copies.
    pub(crate) fn links(
        &self,
        metadata: &Metadata,
        held: &[Source],
    ) -> Result<Vec<Source>, Problem> {
        let wishes = wishes(metadata)?;
        let is_missing = |(name, wish): &(&&str, &Wish)| {
            **wish != Wish::Refuse && !self.templates.contains_key(**name)
        };
        if let Some((name, _)) = wishes.iter().find(is_missing) {
            let known = choices(self.templates.keys());
            let message =
                format!("there is no AddOnTemplate {name:?}; create it (defined: {known})");
            let field = annotation_field(ADD_ONS_ANNOTATION);
            return Err(Problem::new(Reason::TemplateNotFound, field, message));
        }
        let mut links = Vec::new();
        for (name, entry) in &self.templates {
            let selector = entry.object.spec.selector.as_ref().filter(|_| entry.copy.active);
            match wishes.get(name.as_str()) {
                Some(Wish::Follow) => links.push(entry.copy.clone()),
                Some(Wish::Pin(digits)) => links.push(entry.pinned(digits, held)?),
                None if selector.is_some_and(|selector| picks(selector, &metadata.labels)) => {
                    links.push(Source { link: Link::Selector, ..entry.copy.clone() });
                }
                Some(Wish::Refuse) | None => {}
            }
        }
        Ok(links)
    }
}

impl Entry<AddOnTemplate> {
    fn pinned(&self, digits: &str, held: &[Source]) -> Result<Source, Problem> {
        let Source { kind, name, r#type, active, digest: latest, .. } = &self.copy;
        let held = held.iter().filter(|it| it.name == *name && it.r#type == *r#type);
        let contents = std::iter::once(&self.copy.content)
            .chain(&self.object.spec.earlier_contents)
            .chain(held.map(|source| &source.content));
        let mut copies = contents.map(|content| copy(*kind, name.clone(), &content.0));
        let Some(found) = copies.find(|copy| copy.digest.starts_with(digits)) else {
            let message = format!(
                "AddOnTemplate {name} has no content with the digest {digits}; sync by pinning \
                 {name}@{}, or list the old content in the template's spec.earlierContents",
                short(latest)
            );
            let field = annotation_field(ADD_ONS_ANNOTATION);
            return Err(Problem::new(Reason::DigestNotFound, field, message));
        };
        let latest_digest = (found.digest != *latest).then(|| latest.clone());
        Ok(Source { link: Link::Pin, r#type: *r#type, active: *active, latest_digest, ..found })
    }
}

/// The copies that an app has once it has taken every edit: plans, then templates, each by name.
pub fn latest(app: &BkApp, catalog: &Catalog) -> Result<Vec<Source>, Problem> {
    check_bulk(app)?;
    let sizing = Sizing::read(app)?;
    let mut mentions: Vec<_> = sizing.hook_mention().into_iter().map(|it| (it, true)).collect();
    for (index, process) in app.spec.processes.iter().enumerate() {
        let ranked = sizing.mentions(index).into_iter().enumerate();
        let is_stated = sizing.is_stated(&process.name);
        mentions.extend(ranked.map(|(rank, mention)| (mention, rank == 0 && !is_stated)));
    }
    let mut plans = BTreeMap::new();
    for (mention, wins) in mentions.iter().filter(|(it, _)| !sizing.has_own_plan(it.plan)) {
        // A plan that loses must exist too, or its typo would surface when an override is lifted.
        let plan = catalog.plan(mention.plan, &mention.field)?;
        if *wins {
            plans.insert(plan.name.clone(), plan);
        }
    }
    let templates = catalog.links(&app.metadata, &app.status.sources)?;
    Ok(plans.into_values().chain(templates).collect())
}

/// Whether a copy's content can be used.
pub(crate) fn check(source: &Source, settings: &Settings) -> Result<(), Problem> {
    match source.kind {
        SourceKind::ResourcePlan => size_of(source, settings).map(drop),
        SourceKind::AddOnTemplate if source.active => part::check(source),
        SourceKind::AddOnTemplate => Ok(()),
    }
}

fn plan_copy(name: &str, plan: &PlanSpec) -> Source {
    let content = [("limits", json!(plan.limits)), ("requests", json!(plan.requests))];
    let content = content.into_iter().map(|(field, value)| (field.to_owned(), value)).collect();
    copy(SourceKind::ResourcePlan, name.to_ascii_lowercase(), &content)
}

fn copy(kind: SourceKind, name: String, content: &Map<String, Value>) -> Source {
    let content = canonical(content);
    Source {
        kind,
        name,
        link: Link::Name,
        r#type: None,
        active: true,
        digest: digest(&content),
        content: FreeForm(content),
        latest_digest: None,
        trial: None,
    }
}
