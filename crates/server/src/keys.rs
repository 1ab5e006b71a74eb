//! Keys, as they are kept in Secrets.

mod key;
mod keyring;
#[cfg(test)]
mod tests;
pub(crate) mod token;

use std::collections::BTreeSet;
use std::sync::Once;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{Method, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::key::{Key, NewKey, Scoped};
pub(crate) use self::keyring::Keyring;
use crate::cluster::{Bare, Cluster, NAMESPACES, SECRETS, collection};
use crate::names::{Name, TENANT_LABEL, random};
use crate::refusal::{Refusal, Result};
use crate::{Error, Privilege};

/// How long a replica goes by its last read of a key. Revoking one waits this out.
const TRUST: Duration = Duration::from_secs(1);
const KEY_LABEL: &str = "bellows.dev/key";
const SECRET_TYPE: &str = "bellows.dev/key-v1";
const ANY_SECRET_TYPE: &str = "bellows.dev/key-v";
/// With a dash and twelve digits it makes a tenant's id, which must fit a label.
const LONGEST_NAME: usize = 50;

/// The keys of one installation.
#[derive(Clone)]
pub struct Keys {
    cluster: Cluster,
    home: Name,
}

#[derive(Deserialize)]
struct Secret {
    metadata: bellows_api::Metadata,
    r#type: String,
    #[serde(default)]
    data: Value,
}

impl Secret {
    /// `None` for anything but a whole key under its own name.
    fn into_key(self) -> Option<Key> {
        if self.r#type != SECRET_TYPE && self.r#type.starts_with(ANY_SECRET_TYPE) {
            // Once, since anybody can have the keys listed.
            static WARNED: Once = Once::new();
            let (name, found) = (&self.metadata.name, &self.r#type);
            WARNED.call_once(|| {
                tracing::warn!(
                    "the key in Secret {name} is refused: it has the format {found}, and this \
                     Bellows reads {SECRET_TYPE}; upgrade Bellows, or make a new key"
                );
            });
        }
        let text = BASE64_STANDARD.decode(self.data["key"].as_str()?).ok()?;
        let key: Key = serde_json::from_slice(&text).ok()?;
        let is_live = self.r#type == SECRET_TYPE && self.metadata.deletion_timestamp.is_none();
        (is_live && self.metadata.name == secret_name(&key.client_id)).then_some(key)
    }
}

fn secret_name(client_id: &Name) -> String {
    format!("bellows-{client_id}")
}

impl Keys {
    /// Those in the controller's `--namespace`.
    pub fn new(client: kube::Client, namespace: &str) -> Result<Self, Error> {
        Ok(Self::at(Cluster::new(client), Name::new(namespace).map_err(bad_input)?))
    }

    pub(crate) fn at(cluster: Cluster, home: Name) -> Self {
        Self { cluster, home }
    }

    /// Makes a key for the tenant with this id, or else for a new one.
    pub async fn create(
        &self,
        name: &str,
        tenant: Option<&str>,
        privileges: BTreeSet<Privilege>,
    ) -> Result<NewKey, Error> {
        if name.len() > LONGEST_NAME || Name::new(name).is_err() {
            return Err(Error::bad_input(format!(
                "{name:?} cannot name a key; use 1 to {LONGEST_NAME} lower-case letters, digits \
                 and inner dashes"
            )));
        }
        let tenant = match tenant {
            Some(tenant) => self.existing_tenant(tenant).await?,
            None => Name::new(&format!("{name}-{}", hex::encode(random::<6>()?)))?,
        };
        let new = NewKey::for_tenant(name, tenant, privileges)?;
        self.store(&new.key).await?;
        Ok(new)
    }

    /// A tenant whose keys were all revoked is still known by its namespaces.
    async fn existing_tenant(&self, id: &str) -> Result<Name, Error> {
        let tenant = Name::new(id).map_err(bad_input)?;
        let label = format!("{TENANT_LABEL}={tenant}");
        if self.of_tenant(&tenant).await?.is_empty()
            && self.cluster.list::<Bare>(NAMESPACES, &label).await?.is_empty()
        {
            let mend = "give its whole id, as `bellows keys list` shows it";
            return Err(Error::bad_input(format!("there is no tenant {tenant}; {mend}")));
        }
        Ok(tenant)
    }

    /// Every key, by tenant and age.
    pub async fn list(&self) -> Result<Vec<Key>, Error> {
        let mut keys = self.all().await?;
        keys.sort_by_cached_key(|key| (key.tenant.to_string(), key.created_at));
        Ok(keys)
    }

    /// Revokes the key with this client id or name, and the user keys that were made with it.
    /// Once this returns, no replica takes them or their tokens.
    pub async fn revoke(&self, which: &str) -> Result<Vec<Key>, Error> {
        let keys = self.list().await?;
        // Tenants name their user keys themselves, and must not be able to get in the way.
        let is_meant =
            |key: &&Key| *key.client_id == *which || (key.name == which && key.parent.is_none());
        let id = match keys.iter().filter(is_meant).collect::<Vec<_>>()[..] {
            [key] => key.client_id.clone(),
            [] => return Err(Error::failed("there is no such key; see `bellows keys list`")),
            ref several => {
                let ids: Vec<&str> = several.iter().map(|key| &*key.client_id).collect();
                let ids = ids.join(", ");
                return Err(Error::bad_input(format!(
                    "several keys have that name; give one of {ids}"
                )));
            }
        };
        let goes = |key: &Key| key.client_id == id || key.parent.as_ref() == Some(&id);
        let mut going: Vec<Key> = keys.into_iter().filter(goes).collect();
        going.sort_by_key(|key| key.parent.is_some());
        self.remove(&going).await?;
        Ok(going)
    }

    pub(crate) async fn store(&self, key: &Key) -> Result<()> {
        let secret = json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {
                "name": secret_name(&key.client_id),
                "labels": {KEY_LABEL: "", TENANT_LABEL: key.tenant},
            },
            "type": SECRET_TYPE,
            "immutable": true,
            "stringData": {"key": json!(key).to_string()},
        });
        self.cluster.write(Method::POST, &collection(SECRETS, &self.home), &secret).await.map(drop)
    }

    pub(crate) async fn remove(&self, keys: &[Key]) -> Result<()> {
        for key in keys {
            match self.cluster.write(Method::DELETE, &self.path(&key.client_id), &json!({})).await {
                Err(refusal) if refusal.status != StatusCode::NOT_FOUND => return Err(refusal),
                _ => {}
            }
        }
        tokio::time::sleep(TRUST).await;
        Ok(())
    }

    pub(crate) async fn of_tenant(&self, tenant: &Name) -> Result<Vec<Key>> {
        self.select(&format!("{KEY_LABEL},{TENANT_LABEL}={tenant}")).await
    }

    async fn all(&self) -> Result<Vec<Key>> {
        self.select(KEY_LABEL).await
    }

    async fn select(&self, labels: &str) -> Result<Vec<Key>> {
        let secrets: Vec<Secret> =
            self.cluster.list(&collection(SECRETS, &self.home), labels).await?;
        Ok(secrets.into_iter().filter_map(Secret::into_key).collect())
    }

    async fn find(&self, client_id: &Name) -> Result<Option<Key>> {
        Ok(self.cluster.find(&self.path(client_id)).await?.and_then(Secret::into_key))
    }

    fn path(&self, client_id: &Name) -> String {
        format!("{}/{}", collection(SECRETS, &self.home), secret_name(client_id))
    }
}

fn bad_input(refusal: Refusal) -> Error {
    Error::bad_input(refusal.message)
}
