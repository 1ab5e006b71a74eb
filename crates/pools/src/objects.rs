//! One namespace's objects, as the watches show them.

use std::collections::{BTreeMap, BTreeSet};

use bellows_api::Metadata;
use bellows_api::osgym::{Claim, Holder, PlannedSize, Pool, Sandbox, Template, VmTemplate};
use bellows_model::{Name, Part, Time};
use rustc_hash::FxHashMap;

use crate::manifests::check;
use crate::names::digest;
use crate::pools::Surroundings;
use crate::{Kind, Why, plan_of};

/// An object that is new or has changed.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant holds the type of the same name")]
pub enum Seen {
    Template(Box<Template>),
    Pool(Box<Pool>),
    Sandbox(Box<Sandbox>),
    Claim(Box<Claim>),
    Part(Kind, Part),
}

impl Seen {
    /// Its kind, name and `resourceVersion`.
    pub fn identity(&self) -> (Kind, &str, &str) {
        let (kind, metadata) = match self {
            Self::Template(it) => (Kind::Template, &it.metadata),
            Self::Pool(it) => (Kind::Pool, &it.metadata),
            Self::Sandbox(it) => (Kind::Sandbox, &it.metadata),
            Self::Claim(it) => (Kind::Claim, &it.metadata),
            Self::Part(kind, part) => return (*kind, &part.name, &part.version),
        };
        (kind, &metadata.name, &metadata.resource_version)
    }
}

/// A template or a sandbox, with what is worked out once from its spec.
#[derive(Debug)]
pub(crate) struct Made<T> {
    pub object: Box<T>,
    /// Equal for equal specs.
    pub digest: String,
    /// What is wrong with the spec.
    pub flaw: Option<String>,
    /// What its plan gives, if it names one.
    pub size: Result<Option<PlannedSize>, Why>,
}

impl<T> Made<T> {
    fn new(
        object: Box<T>,
        spec: impl Fn(&T) -> &VmTemplate,
        size: Result<Option<PlannedSize>, Why>,
    ) -> Self {
        let digest = digest(&(spec(&object), size.as_ref().ok()));
        Self { digest, flaw: check(spec(&object)).err(), size, object }
    }
}

impl Made<Template> {
    fn sized(mut template: Box<Template>, around: &Surroundings) -> Self {
        let machine = &mut template.spec.vm_template;
        let size = plan_of(&template.metadata)
            .map(|plan| around.sizing.apply(plan, machine, &around.settings.plans));
        Self::new(template, |it| &it.spec.vm_template, size.transpose())
    }
}

/// Those that are being deleted are left out: nothing is done for them any more.
#[derive(Debug, Default)]
pub(crate) struct Objects {
    pub templates: BTreeMap<Name, Made<Template>>,
    pub pools: BTreeMap<Name, Box<Pool>>,
    /// Pools that exist and cannot be read. Their sandboxes are no orphans, and they are not
    /// written to. `pools` has their last good versions.
    pub unreadable_pools: BTreeSet<Name>,
    pub sandboxes: BTreeMap<Name, Made<Sandbox>>,
    pub claims: BTreeMap<Name, Box<Claim>>,
    parts: FxHashMap<(Kind, Name), Part>,
    /// The keys of parts, by the UID of their controller.
    owned: FxHashMap<Name, BTreeSet<(Kind, Name)>>,
}

pub(crate) fn created(metadata: &Metadata) -> Time {
    metadata.creation_timestamp.map(|at| at.0.into()).unwrap_or_default()
}

impl Objects {
    pub fn apply(&mut self, seen: Seen, around: &Surroundings) {
        let (kind, name, _) = seen.identity();
        let name = Name::from(name);
        self.remove(kind, &name);
        let lives = |metadata: &Metadata| metadata.deletion_timestamp.is_none();
        match seen {
            Seen::Template(it) if lives(&it.metadata) => {
                self.templates.insert(name, Made::sized(it, around));
            }
            Seen::Sandbox(it) if lives(&it.metadata) => {
                let size = Ok(it.spec.size.clone());
                self.sandboxes.insert(name, Made::new(it, |it| &it.spec.vm_template, size));
            }
            Seen::Pool(it) if lives(&it.metadata) => drop(self.pools.insert(name, it)),
            Seen::Claim(it) if lives(&it.metadata) => drop(self.claims.insert(name, it)),
            Seen::Part(kind, part) => {
                if let Some(owner) = part.owner.clone() {
                    self.owned.entry(owner).or_default().insert((kind, name.clone()));
                }
                self.parts.insert((kind, name), part);
            }
            _ => {}
        }
    }

    /// Looks each template's plan up again, and says whether any size has changed.
    pub fn resize_templates(&mut self, around: &Surroundings) -> bool {
        let mut has_changed = false;
        let templates = self.templates.values_mut();
        for template in templates.filter(|it| plan_of(&it.object.metadata).is_some()) {
            let resized = Made::sized(template.object.clone(), around);
            has_changed |= resized.size != template.size;
            *template = resized;
        }
        has_changed
    }

    pub fn remove(&mut self, kind: Kind, name: &Name) {
        match kind {
            Kind::Template => drop(self.templates.remove(name)),
            Kind::Pool => {
                self.pools.remove(name);
                self.unreadable_pools.remove(name);
            }
            Kind::Sandbox => drop(self.sandboxes.remove(name)),
            Kind::Claim => drop(self.claims.remove(name)),
            _ => self.remove_part(kind, name),
        }
    }

    fn remove_part(&mut self, kind: Kind, name: &Name) {
        let key = (kind, name.clone());
        let Some(owner) = self.parts.remove(&key).and_then(|part| part.owner) else { return };
        let keys = self.owned.entry(owner.clone()).or_default();
        keys.remove(&key);
        if keys.is_empty() {
            self.owned.remove(&owner);
        }
    }

    /// The claim that a sandbox names, unless it is gone or another has its name now.
    pub fn claim_of(&self, holder: &Holder) -> Option<&Claim> {
        let claim = self.claims.get(holder.name.as_str())?;
        (claim.metadata.uid == holder.uid).then_some(claim)
    }

    pub fn part(&self, kind: Kind, name: &str) -> Option<&Part> {
        self.parts.get(&(kind, name.into()))
    }

    /// The part of a kind that an object controls. A VM that migrates has two pods for a while.
    pub fn owned_by(&self, kind: Kind, owner: &str) -> Option<&Part> {
        let keys = self.owned.get(owner)?.iter().filter(|key| key.0 == kind);
        let parts = keys.filter_map(|key| self.parts.get(key));
        parts.max_by_key(|part| (!part.has_ended, part.is_ready))
    }

    /// Whether a pool exists, and has never been read.
    pub fn is_unknown_pool(&self, name: &str) -> bool {
        self.unreadable_pools.contains(name) && !self.pools.contains_key(name)
    }

    /// The nodes that parts run on.
    pub fn nodes(&self) -> impl Iterator<Item = &Name> {
        self.parts.values().filter_map(|part| part.node.as_ref())
    }

    pub fn is_empty(&self) -> bool {
        self.templates.is_empty()
            && self.pools.is_empty()
            && self.unreadable_pools.is_empty()
            && self.sandboxes.is_empty()
            && self.claims.is_empty()
            && self.parts.is_empty()
    }
}
