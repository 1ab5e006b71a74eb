//! A Secret, whose values no `Debug` or error shows.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bellows_api::Metadata;
use secrecy::{ExposeSecret, SecretSlice};
use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::Problem;

/// Each TLS file, after the short key that may hold it too.
const CA: (&str, &str) = ("ca", "ca.crt");
const CERTIFICATE: (&str, &str) = ("cert", "tls.crt");
const KEY: (&str, &str) = ("key", "tls.key");

/// kubectl keeps a copy of the values here.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A Secret.
#[derive(Clone, Debug)]
pub struct Secret {
    /// Its metadata.
    pub metadata: Metadata,
    values: BTreeMap<String, SecretSlice<u8>>,
}

impl Secret {
    /// Reads a manifest. As in the API server, `stringData` beats `data`.
    pub fn read(object: &Value) -> Result<Self, Problem> {
        let mut metadata = Metadata::deserialize(&object["metadata"]).map_err(|_| {
            Problem::in_spec("metadata", "labels and annotations must be text; quote them")
        })?;
        metadata.annotations.remove(LAST_APPLIED);
        let mut values = BTreeMap::new();
        for section in ["data", "stringData"] {
            for (key, value) in object[section].as_object().into_iter().flatten() {
                let problem = |message| Problem::in_spec(format!("{section}[{key:?}]"), message);
                let text = if value.is_null() { Some("") } else { value.as_str() };
                let text = text.ok_or_else(|| problem("it must be text; put it in quotes"))?;
                let bytes = match section {
                    "data" => BASE64_STANDARD
                        .decode(text.replace(['\n', '\r'], ""))
                        .map_err(|_| problem("it is not base64; encode it, or use stringData"))?,
                    _ => text.as_bytes().to_vec(),
                };
                values.insert(key.clone(), bytes.into());
            }
        }
        Ok(Self { metadata, values })
    }

    pub(crate) fn value(&self, key: &str) -> Option<&[u8]> {
        self.values.get(key).map(ExposeSecret::expose_secret)
    }

    /// The values that are no TLS files.
    pub(crate) fn plain_values(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let is_tls = |key: &str| {
            [CA, CERTIFICATE, KEY].iter().any(|(short, file)| key == *short || key == *file)
        };
        let values = self.values.iter().filter(move |(key, _)| !is_tls(key));
        values.map(|(key, value)| (key.as_str(), value.expose_secret()))
    }

    /// The TLS files by name. A certificate and its key count only together.
    pub(crate) fn tls_files(&self) -> Vec<(&'static str, &[u8])> {
        let file = |(short, file): (&str, &'static str)| {
            let present = |key| self.value(key).filter(|content| !content.is_empty());
            Some((file, present(short).or_else(|| present(file))?))
        };
        let pair = file(CERTIFICATE).zip(file(KEY)).map(<[_; 2]>::from);
        file(CA).into_iter().chain(pair.into_iter().flatten()).collect()
    }

    /// Changes with any value. The UID salts it, so that who reads a pod cannot guess passwords.
    pub(crate) fn fingerprint(&self) -> String {
        let mut hash = Sha256::new_with_prefix(&self.metadata.uid);
        for (key, value) in &self.values {
            hash.update(Sha256::digest(key));
            hash.update(Sha256::digest(value.expose_secret()));
        }
        hex::encode(hash.finalize())
    }
}
