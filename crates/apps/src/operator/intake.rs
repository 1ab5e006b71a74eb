//! Watched objects, and which apps each concerns.

use bellows_api::Metadata;
use bellows_api::apps::{AddOnService, AddOnTemplate, AppPhase, BkApp, ResourcePlan};
use bellows_model::Key;
use serde::Deserialize;
use serde_json::Value;

use super::child::Child;
use super::job::key_of;
use super::rollout::Holdings;
use super::{App, Kind, Operator, Target};
use crate::render::TLS_NAME;
use crate::{Secret, keys};

impl Operator {
    /// Takes an object that is new or has changed. The error never quotes a Secret.
    pub fn apply(&mut self, kind: Kind, object: &Value) -> Result<(), String> {
        let metadata = Metadata::deserialize(&object["metadata"]).map_err(|it| it.to_string())?;
        let target = Target::of(kind, &metadata);
        self.flights.observe(&target, Some(&metadata.resource_version));
        if kind == Kind::Secret {
            let secret = Secret::read(object).map_err(|problem| problem.to_string())?;
            self.set_secret(&target.key, Some(secret));
            // Somebody else's TLS Secret is kept too, so that no app picks its name.
            if !metadata.labels.contains_key(keys::APP) && !metadata.name.starts_with(TLS_NAME) {
                self.set_child(&target, None);
                return Ok(());
            }
        }
        self.take(&target, object).map_err(|error| error.to_string())
    }

    /// Forgets an object that was deleted.
    pub fn remove(&mut self, kind: Kind, key: &Key) {
        let target = Target { kind, key: key.clone() };
        self.flights.observe(&target, None);
        let catalog = &mut self.seen.catalog;
        match kind {
            Kind::Plan => catalog.remove_plan(&key.name),
            Kind::Template => _ = catalog.templates.remove(&*key.name),
            Kind::AddOnService => _ = catalog.services.remove(&*key.name),
            Kind::App => {
                self.seen.apps.remove(key);
                self.needs_survey = true;
                return;
            }
            Kind::Secret => {
                self.set_secret(key, None);
                return self.set_child(&target, None);
            }
            _ => return self.set_child(&target, None),
        }
        self.reconsider_all();
    }

    /// Takes why Autoscalers cannot be written, or that they can.
    pub fn set_no_autoscalers(&mut self, reason: Option<String>) {
        if self.seen.no_autoscalers != reason {
            self.seen.no_autoscalers = reason;
            self.stirred.extend(self.seen.apps.keys().cloned());
        }
    }

    fn take(&mut self, target: &Target, object: &Value) -> Result<(), serde_json::Error> {
        let (catalog, name) = (&mut self.seen.catalog, &*target.key.name);
        let is_edit = match target.kind {
            Kind::Plan => {
                let plan = ResourcePlan::deserialize(object)?;
                let is_edit = catalog.plans.get(name).is_none_or(|it| it.object.spec != plan.spec);
                catalog.set_plan(plan);
                is_edit
            }
            Kind::Template => {
                let template = AddOnTemplate::deserialize(object)?;
                let known = catalog.templates.get(name);
                let is_edit = known.is_none_or(|it| it.object.spec != template.spec);
                catalog.set_template(template);
                is_edit
            }
            Kind::AddOnService => {
                let service = AddOnService::deserialize(object)?;
                let is_edit = catalog.services.get(name).is_none_or(|it| it.spec != service.spec);
                catalog.set_service(service);
                is_edit
            }
            Kind::App => {
                let object = BkApp::deserialize(object)?;
                let holdings = Holdings::of(&object, catalog);
                let unechoed = self.seen.apps.remove(&target.key).and_then(|app| app.unechoed);
                self.seen.apps.insert(target.key.clone(), App { object, holdings, unechoed });
                self.stirred.insert(target.key.clone());
                false
            }
            kind => {
                self.set_child(target, Some(Child::read(kind, object)?));
                return Ok(());
            }
        };
        self.needs_survey = true;
        if is_edit {
            self.reconsider_all();
        }
        Ok(())
    }

    fn reconsider_all(&mut self) {
        for (key, app) in &mut self.seen.apps {
            app.holdings = Holdings::of(&app.object, &self.seen.catalog);
            self.stirred.insert(key.clone());
        }
        self.needs_survey = true;
    }

    fn set_child(&mut self, target: &Target, child: Option<Child>) {
        let earlier = self.seen.children.remove(target);
        self.stirred.extend(earlier.iter().chain(&child).filter_map(Child::app));
        if let Some(earlier) = &earlier {
            self.needs_survey |= earlier.annotation(keys::INSTANCES).is_some();
            if child.is_none() {
                // Another app may have wanted its name.
                let Key { namespace, name } = &target.key;
                let name = name.trim_start_matches("pre-rel-");
                let before = Key::new(namespace.clone(), "")..=Key::new(namespace.clone(), name);
                let neighbours = self.seen.apps.range(before).map(|(key, _)| key);
                self.stirred.extend(neighbours.filter(|app| name.starts_with(&*app.name)).cloned());
            }
        }
        if let Some(child) = child {
            self.seen.children.insert(child);
        }
    }

    fn set_secret(&mut self, key: &Key, secret: Option<Secret>) {
        let vault = &mut self.seen.vault;
        let was_kept = vault.remove(&key.namespace, &key.name).is_some();
        secret.into_iter().for_each(|secret| vault.set(secret));
        if !was_kept && vault.get(&key.namespace, &key.name).is_none() {
            return;
        }
        let is_shared = *key.namespace == self.seen.settings.credentials_namespace;
        let is_instance = is_shared && vault.instance(&key.name).is_some();
        let concerns = |app: &BkApp| {
            let (spec, held) = (&app.spec, &app.status.instances);
            let is_near = is_shared || app.metadata.namespace == *key.namespace;
            let is_served =
                held.len() == spec.addons.len() && app.status.phase == Some(AppPhase::Running);
            let may_use = !is_instance || !is_served || held.iter().any(|it| it.name == *key.name);
            (is_near && spec.build.image_credentials_name == *key.name)
                || (is_shared && !spec.addons.is_empty() && may_use)
        };
        let apps = self.seen.apps.values().map(|app| &app.object);
        self.stirred.extend(apps.filter(|app| concerns(app)).map(|app| key_of(&app.metadata)));
        self.needs_survey |= is_shared;
    }
}
