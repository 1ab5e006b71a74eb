//! The plans, templates and services of the input, and where each stands.

use std::collections::BTreeMap;

use bellows_api::apps::SourceKind;
use bellows_apps::{Catalog, Problem, Reason, Settings, Subject};

use super::input::{Given, Role};
use crate::manifests::report::{Report, flaw};
use crate::manifests::{Manifest, strict};

#[derive(Default)]
pub struct Definitions<'a> {
    pub catalog: Catalog,
    plans: BTreeMap<String, &'a Manifest>,
    templates: BTreeMap<&'a str, &'a Manifest>,
    /// What would only repeat, for each app, that a definition could not be read.
    echoes: Vec<Reason>,
}

impl<'a> Definitions<'a> {
    pub fn read(given: &Given<'a>, settings: &Settings, report: &mut Report) -> Self {
        let mut definitions = Self::default();
        for (role, manifest) in given {
            definitions.add(*role, manifest, report);
        }
        for problem in definitions.catalog.problems(settings) {
            if let Some(manifest) = definitions.at_fault(&problem) {
                report.error(manifest, flaw(problem));
            }
        }
        definitions
    }

    fn add(&mut self, role: Role, manifest: &'a Manifest, report: &mut Report) {
        let (object, name) = (&manifest.object, manifest.name().unwrap_or_default());
        let catalog = &mut self.catalog;
        let (added, echo) = match role {
            Role::Plan => {
                self.plans.insert(name.to_ascii_lowercase(), manifest);
                let plan = strict::read(manifest, object, report);
                (plan.map(|it| catalog.set_plan(it)), Reason::PlanNotFound)
            }
            Role::Template => {
                self.templates.insert(name, manifest);
                for flaw in strict::unquoted_variables(&object["spec"]["content"], "spec.content") {
                    report.error(manifest, flaw);
                }
                let template = strict::read(manifest, object, report);
                (template.map(|it| catalog.set_template(it)), Reason::TemplateNotFound)
            }
            Role::Service => {
                let service = strict::read(manifest, object, report);
                (service.map(|it| catalog.set_service(it)), Reason::ServiceNotFound)
            }
            _ => return,
        };
        if added.is_none() && !self.echoes.contains(&echo) {
            self.echoes.push(echo);
        }
    }

    pub fn find(&self, kind: SourceKind, name: &str) -> Option<&'a Manifest> {
        match kind {
            SourceKind::ResourcePlan => self.plans.get(&name.to_ascii_lowercase()).copied(),
            SourceKind::AddOnTemplate => self.templates.get(name).copied(),
        }
    }

    /// Reports what keeps `user` from being rendered, at the object that must be mended.
    pub fn blame(&self, user: &Manifest, problem: Problem, report: &mut Report) {
        match (self.at_fault(&problem), &problem.subject) {
            _ if self.echoes.contains(&problem.reason) => {}
            (Some(definition), _) => report.error(definition, flaw(problem)),
            (None, Subject::App) => report.error(user, flaw(problem)),
            (None, Subject::Source(_, name)) => {
                let message = format!("the built-in plan {name}: {}", problem.message);
                report.error(user, flaw(Problem { field: "spec".to_owned(), message, ..problem }));
            }
        }
    }

    fn at_fault(&self, problem: &Problem) -> Option<&'a Manifest> {
        let Subject::Source(kind, name) = &problem.subject else { return None };
        self.find(*kind, name)
    }
}
