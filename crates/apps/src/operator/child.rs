//! The objects that are made for apps, as watches show them.

use std::collections::{BTreeMap, BTreeSet};

use bellows_api::Metadata;
use bellows_model::Key;
use serde::Deserialize;
use serde_json::Value;

use super::health::{PodState, Progress};
use super::{FIELD_MANAGER, Kind, Target};
use crate::{annotations, keys};

/// Annotation of a pod: the digest of what it was made from.
pub(super) const REVISION: &str = "bellows.dev/revision";
/// Annotation of a hook's pod: the release that it runs for.
pub(super) const RELEASE: &str = "bellows.dev/release";

pub(super) struct Child {
    pub kind: Kind,
    pub metadata: Metadata,
    /// The fields that are still as they were applied, in the notation of `managedFields`.
    owned: String,
    /// That of a pod's or a Deployment's main container.
    image: Option<String>,
    pub state: State,
}

#[derive(PartialEq)]
pub(super) enum State {
    Deployment(Progress),
    Pod(PodState),
    /// Why it cannot scale, if it cannot.
    Autoscaler(Option<String>),
    Other,
}

impl Child {
    pub fn read(kind: Kind, object: &Value) -> Result<Self, serde_json::Error> {
        let mut metadata = Metadata::deserialize(&object["metadata"])?;
        metadata.annotations.retain(|key, _| key.starts_with("bellows.dev/"));
        let mut managers = object["metadata"]["managedFields"].as_array().into_iter().flatten();
        let ours = managers.find(|it| it["manager"] == FIELD_MANAGER && it["operation"] == "Apply");
        let state = match kind {
            Kind::Deployment => State::Deployment(Progress::read(object)),
            Kind::Pod => State::Pod(PodState::read(object)),
            Kind::Autoscaler => State::Autoscaler(super::health::scaling_trouble(object)),
            _ => State::Other,
        };
        let owned = ours.map(|ours| ours["fieldsV1"].to_string()).unwrap_or_default();
        let pod = if kind == Kind::Pod { object } else { &object["spec"]["template"] };
        let image = pod["spec"]["containers"][0]["image"].as_str().map(str::to_owned);
        Ok(Self { kind, metadata, owned, image, state })
    }

    pub fn owned(&self) -> Value {
        serde_json::from_str(&self.owned).unwrap_or_default()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        annotations::text(&self.metadata, key)
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.metadata.labels.get(key).map(String::as_str)
    }

    /// The app that it is labelled with.
    pub fn app(&self) -> Option<Key> {
        Some(Key::new(self.metadata.namespace.as_str(), self.label(keys::APP)?))
    }

    /// The UID of its controller.
    pub fn controller(&self) -> Option<&str> {
        let owner = self.metadata.owner_references.iter().find(|owner| owner.controller);
        owner.map(|owner| owner.uid.as_str())
    }

    /// Whether an app may write it: it is the app's, or has its label and is nobody's.
    pub fn belongs_to(&self, app: &Metadata) -> bool {
        self.label(keys::APP) == Some(&app.name) && self.controller().is_none_or(|it| it == app.uid)
    }

    pub fn is_leaving(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn pod(&self) -> Option<&PodState> {
        match &self.state {
            State::Pod(state) => Some(state),
            _ => None,
        }
    }

    pub fn image_in_use(&self) -> Option<String> {
        self.image.clone().filter(|_| self.pod().is_none_or(|pod| !pod.has_ended()))
    }

    /// Whether it holds an instance's values, or may run with them.
    pub fn uses(&self, instance: &str) -> bool {
        let mut names = annotations::items(self.annotation(keys::INSTANCES).unwrap_or_default());
        names.any(|name| name == instance) && self.pod().is_none_or(|pod| !pod.has_ended())
    }
}

#[derive(Default)]
pub(super) struct Children {
    all: BTreeMap<Target, Child>,
    by_app: BTreeMap<Key, BTreeSet<Target>>,
}

impl Children {
    pub fn insert(&mut self, child: Child) {
        let target = Target::of(child.kind, &child.metadata);
        if let Some(app) = child.app() {
            self.by_app.entry(app).or_default().insert(target.clone());
        }
        self.all.insert(target, child);
    }

    pub fn remove(&mut self, target: &Target) -> Option<Child> {
        let child = self.all.remove(target)?;
        if let Some(app) = child.app()
            && let Some(targets) = self.by_app.get_mut(&app)
        {
            targets.remove(target);
            if targets.is_empty() {
                self.by_app.remove(&app);
            }
        }
        Some(child)
    }

    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<&Child> {
        self.all.get(&Target { kind, key: Key::new(namespace, name) })
    }

    /// Those with an app's label, by kind and name.
    pub fn of(&self, app: &Key) -> impl Iterator<Item = &Child> + use<'_> {
        self.by_app.get(app).into_iter().flatten().filter_map(|target| self.all.get(target))
    }
}
