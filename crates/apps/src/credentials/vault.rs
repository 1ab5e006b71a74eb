//! The Secrets that apps may be given, with the pools of instances.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use bellows_api::apps::{BkApp, InstanceStatus};
use bellows_api::{Metadata, Timestamp};

use super::{Holder, Instance, Secret};
use crate::{Settings, keys};

/// An instance's place in a queue: the oldest first, and by name on a tie.
type Age = (Option<Timestamp>, String);

/// Secrets by namespace and name.
#[derive(Clone, Debug)]
pub struct Vault {
    /// The credentials namespace.
    home: String,
    secrets: BTreeMap<(String, String), Secret>,
    shelves: BTreeMap<Shelf, BTreeSet<Age>>,
}

/// Where an instance is filed, so that no search has to look at all of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shelf {
    Held(Holder, String),
    Free { service: String, plan: String, is_particular: bool },
}

/// A manifest without a namespace goes where kubectl would put it.
pub(super) fn namespace_of(metadata: &Metadata) -> &str {
    if metadata.namespace.is_empty() { "default" } else { &metadata.namespace }
}

impl Vault {
    /// Starts with no Secrets.
    pub fn new(settings: &Settings) -> Self {
        let home = settings.credentials_namespace.clone();
        Self { home, secrets: BTreeMap::new(), shelves: BTreeMap::new() }
    }

    /// Adds or replaces a Secret. One that no app could be given is not kept.
    pub fn set(&mut self, secret: Secret) {
        let key = (namespace_of(&secret.metadata).to_owned(), secret.metadata.name.clone());
        self.remove(&key.0, &key.1);
        if key.0 != self.home && !secret.is_image_credential() {
            return;
        }
        if let Some((shelf, age)) = self.filing(&secret) {
            self.shelves.entry(shelf).or_default().insert(age);
        }
        self.secrets.insert(key, secret);
    }

    /// Forgets a Secret, and returns it.
    pub fn remove(&mut self, namespace: &str, name: &str) -> Option<Secret> {
        let secret = self.secrets.remove(&(namespace.to_owned(), name.to_owned()))?;
        if let Some((shelf, age)) = self.filing(&secret)
            && let Some(ages) = self.shelves.get_mut(&shelf)
        {
            ages.remove(&age);
            if ages.is_empty() {
                self.shelves.remove(&shelf);
            }
        }
        Some(secret)
    }

    /// Marks an instance as bound, where there is no API server to do it.
    pub fn bind(&mut self, instance: &str, holder: &Holder) {
        if let Some(mut secret) = self.remove(&self.home.clone(), instance) {
            secret.metadata.annotations.insert(keys::BOUND_TO.to_owned(), holder.to_string());
            self.set(secret);
        }
    }

    /// A Secret that was kept.
    pub fn get(&self, namespace: &str, name: &str) -> Option<&Secret> {
        self.secrets.get(&(namespace.to_owned(), name.to_owned()))
    }

    /// The instance of this name.
    pub fn instance(&self, name: &str) -> Option<Instance<'_>> {
        self.as_instance(self.get(&self.home, name)?)
    }

    /// Every instance.
    pub fn instances(&self) -> impl Iterator<Item = Instance<'_>> {
        self.secrets.values().filter_map(|secret| self.as_instance(secret))
    }

    /// The instance that is bound to a holder. Of several, the one in use stays in use.
    pub(crate) fn held(
        &self,
        holder: &Holder,
        service: &str,
        in_use: &[InstanceStatus],
    ) -> Option<Instance<'_>> {
        let held = self.on(Shelf::Held(holder.clone(), service.to_owned()));
        held.min_by_key(|instance| in_use.iter().all(|it| it.name != instance.name()))
    }

    /// The free instance with the highest score, and of those the oldest.
    pub(super) fn best_free(&self, app: &BkApp, service: &str, plan: &str) -> Option<Instance<'_>> {
        let (service, plan) = (service.to_owned(), plan.to_owned());
        let shelf = |is_particular| {
            self.on(Shelf::Free { service: service.clone(), plan: plan.clone(), is_particular })
        };
        let candidates = shelf(true).chain(shelf(false).take(1));
        let scored = candidates.filter_map(|instance| Some((instance.score(app)?, instance)));
        let best = scored.min_by_key(|(score, instance)| {
            (Reverse(*score), instance.secret.metadata.creation_timestamp, instance.name())
        });
        best.map(|(_, instance)| instance)
    }

    fn on(&self, shelf: Shelf) -> impl Iterator<Item = Instance<'_>> {
        self.shelves.get(&shelf).into_iter().flatten().filter_map(|(_, name)| self.instance(name))
    }

    fn as_instance<'a>(&self, secret: &'a Secret) -> Option<Instance<'a>> {
        let metadata = &secret.metadata;
        let is_one =
            namespace_of(metadata) == self.home && metadata.labels.contains_key(keys::SERVICE);
        is_one.then_some(Instance { secret })
    }

    fn filing(&self, secret: &Secret) -> Option<(Shelf, Age)> {
        let instance = self.as_instance(secret)?;
        let service = instance.service();
        let shelf = if instance.is_free() {
            let (plan, is_particular) = (instance.plan().to_owned(), instance.is_particular());
            Shelf::Free { service, plan, is_particular }
        } else {
            Shelf::Held(instance.holder()?, service)
        };
        Some((shelf, (secret.metadata.creation_timestamp, instance.name().to_owned())))
    }
}
