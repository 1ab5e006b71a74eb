//! The API server's part for templates, pools, sandboxes and claims.

use bellows_api::osgym::{Pool, SandboxPhase};
use bellows_api::{Metadata, Timestamp};
use bellows_engine::Loss;
use bellows_model::{Error, Key, Name, Time};
use bellows_pools::{Failure, Kind, Seen};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::wire::Sighting;
use crate::world::World;

/// What a pool reports of a template that will never give a sandbox.
const FLAWS: [&str; 3] = ["InvalidTemplate", "PlanNotFound", "InvalidPlan"];

fn metadata(object: &mut Seen) -> Option<&mut Metadata> {
    match object {
        Seen::Template(it) => Some(&mut it.metadata),
        Seen::Pool(it) => Some(&mut it.metadata),
        Seen::Sandbox(it) => Some(&mut it.metadata),
        Seen::Claim(it) => Some(&mut it.metadata),
        Seen::Part(..) => None,
    }
}

pub(crate) fn uid(object: &Seen) -> &str {
    match object {
        Seen::Template(it) => &it.metadata.uid,
        Seen::Pool(it) => &it.metadata.uid,
        Seen::Sandbox(it) => &it.metadata.uid,
        Seen::Claim(it) => &it.metadata.uid,
        Seen::Part(_, part) => &part.uid,
    }
}

fn read<T: DeserializeOwned>(json: &Value) -> Result<T, Failure> {
    T::deserialize(json).map_err(|error| Failure::Refused(error.to_string()))
}

fn merge<T: Serialize + DeserializeOwned>(object: &mut T, patch: &Value) -> Result<(), Failure> {
    let mut json = serde_json::to_value(&*object).unwrap_or_default();
    json_patch::merge(&mut json, patch);
    *object = read(&json)?;
    Ok(())
}

impl World {
    pub(super) fn has(&self, kind: Kind, key: &Key, wanted_uid: &str) -> bool {
        match kind {
            Kind::Pod => self.living_pod(key, wanted_uid).is_some(),
            Kind::Vmi => self.has_instance(key, wanted_uid),
            _ => self.get(kind, key).is_some_and(|it| uid(it) == wanted_uid),
        }
    }

    pub fn get(&self, kind: Kind, key: &Key) -> Option<&Seen> {
        self.sandboxes.objects.get(&(kind, key.clone()))
    }

    pub(super) fn create(&mut self, key: &Key, mut object: Seen) {
        if let Some(metadata) = metadata(&mut object) {
            metadata.uid = self.next_serial().to_string();
            metadata.namespace = key.namespace.to_string();
            metadata.creation_timestamp = Some(Timestamp(self.now.to_the_second().timestamp()));
            (metadata.generation, metadata.deletion_timestamp) = (Some(1), None);
        }
        self.store(key, object);
    }

    /// Stores a new version, and shows it to the pools.
    fn store(&mut self, key: &Key, mut object: Seen) {
        if let Some(metadata) = metadata(&mut object) {
            metadata.resource_version = self.next_serial().to_string();
        }
        self.show(Sighting::Applied(key.namespace.clone(), object.clone()));
        match &object {
            Seen::Sandbox(it) if it.status.phase != Some(SandboxPhase::Ready) => self.stir_pools(),
            _ => self.nudge_pools(),
        }
        self.sandboxes.objects.insert((object.identity().0, key.clone()), object);
    }

    fn take(&mut self, kind: Kind, key: &Key) -> Result<Seen, Failure> {
        self.sandboxes.objects.remove(&(kind, key.clone())).ok_or(Failure::Conflict)
    }

    pub(super) fn create_from(
        &mut self,
        kind: Kind,
        namespace: &Name,
        manifest: &Value,
    ) -> Result<(), Failure> {
        let name = manifest["metadata"]["name"].as_str().unwrap_or_default();
        let key = Key::new(namespace.clone(), name);
        match kind {
            _ if self.get(kind, &key).is_some() => {}
            Kind::Sandbox => self.create(&key, Seen::Sandbox(read(manifest)?)),
            Kind::Pod => self.create_sandbox_pod(&key, manifest)?,
            Kind::Vm => self.create_vm(&key, manifest)?,
            // Services and NetworkPolicies take no room and no time.
            _ => {}
        }
        Ok(())
    }

    pub(super) fn set_status(
        &mut self,
        kind: Kind,
        key: &Key,
        status: &Value,
    ) -> Result<(), Failure> {
        let mut object = self.take(kind, key)?;
        match &mut object {
            Seen::Sandbox(it) => it.status = read(status)?,
            Seen::Claim(it) => {
                it.status = read(status)?;
                self.follow_claim(key, it.status.phase.unwrap_or_default());
            }
            Seen::Pool(it) => {
                it.status = read(status)?;
                self.refuse_flawed(key, it);
            }
            Seen::Template(_) | Seen::Part(..) => {}
        }
        self.store(key, object);
        Ok(())
    }

    fn refuse_flawed(&mut self, key: &Key, pool: &Pool) {
        if let Some(flaw) = pool.status.conditions.iter().find(|it| FLAWS.contains(&&*it.reason)) {
            self.fail(Error::bad_input(format!("pool {key}: {}", flaw.message)));
        }
    }

    pub fn patch(&mut self, kind: Kind, key: &Key, patch: &Value) -> Result<(), Failure> {
        if kind == Kind::Pod {
            self.annotate_pod(key, patch);
            return Ok(());
        }
        let mut object = self.take(kind, key)?;
        match &mut object {
            Seen::Pool(it) => merge(it, patch)?,
            Seen::Claim(it) => merge(it, patch)?,
            Seen::Sandbox(it) => merge(it, patch)?,
            Seen::Template(_) | Seen::Part(..) => {}
        }
        if let Some(metadata) = metadata(&mut object).filter(|_| !patch["spec"].is_null()) {
            metadata.generation = metadata.generation.map(|it| it + 1);
        }
        self.store(key, object);
        Ok(())
    }

    /// Deletes an object, and what the garbage collector would delete after it.
    pub fn discard(&mut self, kind: Kind, key: &Key) {
        if self.take(kind, key).is_ok() {
            self.show(Sighting::Removed(kind, key.clone()));
            self.stir_pools();
        }
        match kind {
            Kind::Sandbox => self.discard(Kind::Vm, key),
            Kind::Vm => {
                self.sandboxes.launchers.remove(key);
                self.end_pod(key);
            }
            Kind::Pod | Kind::Vmi => self.end_pod(key),
            Kind::Claim => self.sandboxes.claims.note_gone(key, self.now),
            _ => {}
        }
    }

    /// Marks sandboxes as drained, unless a claim holds one of them.
    pub fn win(&mut self, sandboxes: &[Key], at: Time) -> Result<(), Loss> {
        for key in sandboxes {
            if let Some(Seen::Sandbox(sandbox)) = self.get(Kind::Sandbox, key)
                && let Some(holder) = &sandbox.status.claim
            {
                return Err(Loss::Claimed {
                    sandbox: key.clone(),
                    claim: holder.name.as_str().into(),
                });
            }
        }
        for key in sandboxes {
            if let Ok(Seen::Sandbox(mut sandbox)) = self.take(Kind::Sandbox, key) {
                sandbox.status.drained_at.get_or_insert(Timestamp(at.timestamp()));
                sandbox.status.phase = Some(SandboxPhase::Terminating);
                self.store(key, Seen::Sandbox(sandbox));
            }
        }
        Ok(())
    }
}
