//! What becomes of each object of the input.

use std::borrow::Cow;
use std::collections::BTreeSet;

use bellows_api::apps::{ADD_ONS_ANNOTATION, BkApp, PLAN_ANNOTATION};
use bellows_apps::{Holder, Origin, Problem, Rendered, keys, names_plan_or_add_ons};
use serde_json::Value;

use super::definitions::Definitions;
use super::explain::Explanation;
use super::input::{Given, Role, is_old_app};
use super::output::Output;
use super::secrets::Secrets;
use super::{Render, legacy};
use crate::manifests::report::Report;
use crate::manifests::{Manifest, strict};

const ANNOTATIONS: [&str; 2] = [PLAN_ANNOTATION, ADD_ONS_ANNOTATION];

pub struct Renderer<'a> {
    pub output: Output<'a>,
    pub explanation: Explanation,
    pub report: Report,
    flags: &'a Render,
    definitions: Definitions<'a>,
    secrets: Secrets<'a>,
    /// The namespace and name of each Secret that was made for an app.
    taken: BTreeSet<(&'a str, String)>,
}

impl<'a> Renderer<'a> {
    pub fn new(flags: &'a Render, given: &Given<'a>, mut report: Report) -> Self {
        Self {
            definitions: Definitions::read(given, &flags.settings.0, &mut report),
            secrets: Secrets::read(given, flags),
            output: Output::default(),
            explanation: Explanation::default(),
            taken: BTreeSet::new(),
            report,
            flags,
        }
    }

    pub fn take(&mut self, role: Role, manifest: &'a Manifest) {
        self.warn_of_idle_annotations(role, manifest);
        let unchanged = Cow::Borrowed(&manifest.object);
        let object = match role {
            Role::Plan | Role::Template | Role::Service => return,
            Role::App => return self.take_app(manifest),
            Role::Secret => self.secrets.pass(manifest, &mut self.report),
            Role::Workload if names_plan_or_add_ons(&manifest.object) => {
                self.extend(manifest).map_or(unchanged, Cow::Owned)
            }
            Role::SandboxTemplate => {
                self.check_plan(manifest);
                unchanged
            }
            Role::Workload | Role::Other => unchanged,
        };
        self.output.add(object, manifest);
    }

    fn take_app(&mut self, manifest: &'a Manifest) {
        let Some(app) = self.read_app(manifest) else { return };
        let ignored = bellows_apps::ignored(&app);
        if !ignored.is_empty() {
            let note = format!("ignored, as part of BlueKing's platform: {}", ignored.join(", "));
            self.report.note(manifest, note);
        }
        let (namespace, _) = self.flags.address(manifest);
        match self.render(&app, namespace) {
            Ok(Rendered { secrets, hook, workloads, origins, .. }) => {
                let names = secrets.iter().filter_map(|it| it["metadata"]["name"].as_str());
                self.taken.extend(names.map(|name| (namespace, name.to_owned())));
                for object in secrets.into_iter().chain(hook).chain(workloads) {
                    self.output.add(Cow::Owned(object), manifest);
                }
                self.explain(manifest, origins);
            }
            Err(mut problem) => {
                if is_old_app(manifest) {
                    problem = legacy::in_old_terms(&manifest.object, problem);
                }
                self.definitions.blame(manifest, problem, &mut self.report);
            }
        }
    }

    fn read_app(&mut self, manifest: &Manifest) -> Option<BkApp> {
        let mut object = Cow::Borrowed(&manifest.object);
        if is_old_app(manifest) {
            self.report.check(manifest, legacy::check(&object))?;
            bellows_apps::from_v1alpha1(object.to_mut());
        }
        let mut app: BkApp = strict::read(manifest, &object, &mut self.report)?;
        if let Some(environment) = &self.flags.env {
            app.metadata.annotations.insert(keys::ENVIRONMENT.to_owned(), environment.clone());
        }
        if app.metadata.namespace.is_empty() {
            app.metadata.namespace = self.flags.namespace.clone().unwrap_or_default();
        }
        Some(app)
    }

    fn render(&mut self, app: &BkApp, namespace: &'a str) -> Result<Rendered, Problem> {
        let (catalog, settings) = (&self.definitions.catalog, &self.flags.settings.0);
        let sources = bellows_apps::latest(app, catalog)?;
        let credentials = bellows_apps::provision(app, catalog, &self.secrets.vault, settings)?;
        self.secrets.check(&credentials, &mut self.report);
        let is_taken = |name: &str| self.taken.contains(&(namespace, name.to_owned()));
        let rendered = bellows_apps::render(app, &sources, &credentials, &is_taken, settings)?;
        let new = credentials.bindings.iter().filter(|binding| binding.is_new);
        for instance in new.map(|it| it.instance.name().to_owned()).collect::<Vec<_>>() {
            self.secrets.bind(instance, Holder::of(app));
        }
        Ok(rendered)
    }

    fn extend(&mut self, manifest: &Manifest) -> Option<Value> {
        for flaw in strict::unquoted_in_pods(&manifest.object) {
            self.report.error(manifest, flaw);
        }
        let metadata = strict::metadata(manifest, &manifest.object, &mut self.report)?;
        let (catalog, settings) = (&self.definitions.catalog, &self.flags.settings.0);
        let mut workload = manifest.object.clone();
        match bellows_apps::extend(&mut workload, &metadata, catalog, settings) {
            Ok(origins) => self.explain(manifest, origins),
            Err(problem) => self.definitions.blame(manifest, problem, &mut self.report),
        }
        Some(workload)
    }

    /// The controller gives a sandbox its size, and would fail on a plan that is not there.
    fn check_plan(&mut self, manifest: &Manifest) {
        if manifest.object["metadata"]["annotations"][PLAN_ANNOTATION].is_null() {
            return;
        }
        let metadata = strict::metadata(manifest, &manifest.object, &mut self.report);
        let plan = metadata.as_ref().and_then(|it| it.annotations.get(PLAN_ANNOTATION));
        let Some(plan) = plan.map(|it| it.trim()).filter(|it| !it.is_empty()) else { return };
        let field = format!("metadata.annotations[{PLAN_ANNOTATION:?}]");
        if let Err(problem) = self.definitions.catalog.size(plan, &field, &self.flags.settings.0) {
            self.definitions.blame(manifest, problem, &mut self.report);
        }
    }

    fn warn_of_idle_annotations(&mut self, role: Role, manifest: &Manifest) {
        let (effective, mend): (&[&str], _) = match role {
            Role::Workload => (&ANNOTATIONS, ""),
            Role::App => (&[ADD_ONS_ANNOTATION], "name the plan in a process's resQuotaPlan"),
            Role::SandboxTemplate => (&[PLAN_ANNOTATION], "a sandbox takes only a plan"),
            _ => (&[], "only Deployments, StatefulSets and Jobs are extended"),
        };
        let annotations = manifest.object["metadata"]["annotations"].as_object();
        let keys = annotations.into_iter().flat_map(|it| it.keys()).map(String::as_str);
        for key in keys.filter(|key| key.starts_with("bellows") && !effective.contains(key)) {
            let is_near = |known: &&str| strsim::damerau_levenshtein(key, known) <= 2;
            let mend = match ANNOTATIONS.into_iter().find(is_near) {
                Some(known) if known == key => mend.to_owned(),
                Some(known) => format!("did you mean {known}?"),
                None => continue,
            };
            self.report.warn(manifest, format_args!("the annotation {key} has no effect; {mend}"));
        }
        if role == Role::Workload && names_plan_or_add_ons(&manifest.object["spec"]["template"]) {
            let warning = "a plan or add-ons named in spec.template have no effect; move the \
                           annotation to the workload's own metadata";
            self.report.warn(manifest, warning);
        }
    }

    fn explain(&mut self, manifest: &Manifest, origins: Vec<Origin>) {
        if self.flags.explain {
            let (namespace, _) = self.flags.address(manifest);
            self.explanation.add(manifest, namespace, origins, &self.definitions);
        }
    }
}
