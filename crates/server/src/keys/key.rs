//! One key: whose it is, what it may do, and how its secret is recognized.

use std::collections::BTreeSet;

use jiff::Timestamp;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use super::token::Signer;
use crate::Privilege;
use crate::names::{Name, random};
use crate::refusal::Result;

const TENANT_KEY: &str = "bkey-";
const USER_KEY: &str = "ukey-";
const ID_BYTES: usize = 12;

/// A key, without its secret.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Key {
    /// What clients call it.
    pub client_id: Name,
    /// What people call it.
    pub name: String,
    /// Whom it acts as.
    pub tenant: Name,
    /// What its templates may ask for.
    pub privileges: BTreeSet<Privilege>,
    /// For a user key, the key that made it, and that it ends with.
    pub parent: Option<Name>,
    /// The only namespaces that it reaches; if empty, all of its tenant's.
    pub scope: Vec<Scoped>,
    /// When it was made.
    pub created_at: Timestamp,
    /// A public key that comes from the secret's hash. It checks secrets and tokens, and makes neither.
    pub(super) verifier: String,
    /// Seals its signed URLs.
    pub(super) url_key: String,
}

impl Key {
    /// Whether it is as `keys create --admin` makes it. A user key never is: it is made to be
    /// handed on.
    pub(crate) fn is_administrator(&self) -> bool {
        self.parent.is_none() && Privilege::ALL.iter().all(|it| self.privileges.contains(it))
    }
}

/// A namespace in a scope. Another of the same name is not in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scoped {
    /// Its name.
    pub name: Name,
    /// Its UID.
    pub uid: String,
}

/// A key at the one moment when its secret is known.
pub struct NewKey {
    /// What is stored.
    pub key: Key,
    /// What is not.
    pub secret: SecretString,
}

impl NewKey {
    pub(crate) fn for_tenant(
        name: &str,
        tenant: Name,
        privileges: BTreeSet<Privilege>,
    ) -> Result<Self> {
        let secret = hex::encode(random::<32>()?);
        let key = Key {
            client_id: new_id(TENANT_KEY)?,
            name: name.to_owned(),
            tenant,
            privileges,
            parent: None,
            scope: Vec::new(),
            created_at: Timestamp::now(),
            verifier: Signer::from_secret(&secret)?.verifier(),
            url_key: hex::encode(random::<32>()?),
        };
        Ok(Self { key, secret: secret.into() })
    }

    pub(crate) fn for_user(name: &str, parent: &Key, scope: Vec<Scoped>) -> Result<Self> {
        let Self { key, secret } =
            Self::for_tenant(name, parent.tenant.clone(), parent.privileges.clone())?;
        let (client_id, parent) = (new_id(USER_KEY)?, Some(parent.client_id.clone()));
        Ok(Self { key: Key { client_id, parent, scope, ..key }, secret })
    }
}

fn new_id(prefix: &str) -> Result<Name> {
    Name::new(&format!("{prefix}{}", hex::encode(random::<ID_BYTES>()?)))
}

/// Whether a text has the form of a client id, and so is worth looking for.
pub(super) fn is_client_id(text: &str) -> bool {
    let digits = text.strip_prefix(TENANT_KEY).or_else(|| text.strip_prefix(USER_KEY));
    digits.is_some_and(|digits| hex::decode(digits).is_ok_and(|bytes| bytes.len() == ID_BYTES))
}
