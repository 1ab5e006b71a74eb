//! Baidu's request signature, `bce-auth-v1`.

use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use secrecy::{ExposeSecret, SecretString};
use sha2::Sha256;

const IN_VALUES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATHS: &AsciiSet = &IN_VALUES.remove(b'/');

#[derive(Clone, Debug)]
pub(super) struct Keys {
    pub id: SecretString,
    pub secret: SecretString,
}

/// The parts of a request that are signed, none of them percent-encoded.
pub(super) struct Signed<'a> {
    pub method: &'a str,
    pub path: &'a [u8],
    pub query: &'a [(&'a str, &'a str)],
    /// With lower-case names.
    pub headers: &'a [(&'a str, &'a str)],
    pub timestamp: &'a str,
    pub valid_seconds: u32,
}

impl Keys {
    /// The value of the `Authorization` header, which anyone who sees it can replay.
    pub fn authorize(&self, request: &Signed<'_>) -> SecretString {
        let Signed { method, timestamp, valid_seconds, .. } = request;
        let scope = format!("bce-auth-v1/{}/{timestamp}/{valid_seconds}", self.id.expose_secret());
        let headers = request.headers.iter().map(|(name, value)| (*name, value.trim()));
        let headers = headers.filter(|(_, value)| !value.is_empty());
        let names = sorted(headers.clone().map(|(name, _)| name.to_owned()), ";");
        let lines = sorted(headers.map(|(name, value)| pair(name, ':', value)), "\n");
        let (path, query) = (percent_encode(request.path, IN_PATHS), query_string(request.query));
        let key = keyed_hash(self.secret.expose_secret(), &scope);
        let signature = keyed_hash(&key, &format!("{method}\n{path}\n{query}\n{lines}"));
        format!("{scope}/{names}/{signature}").into()
    }
}

/// The form that is signed, and is also sent, so that the two cannot differ.
pub(super) fn query_string(query: &[(&str, &str)]) -> String {
    let signed = query.iter().filter(|(key, _)| !key.eq_ignore_ascii_case("authorization"));
    sorted(signed.map(|(key, value)| pair(key, '=', value)), "&")
}

fn pair(key: &str, between: char, value: &str) -> String {
    let [key, value] = [key, value].map(|text| percent_encode(text.as_bytes(), IN_VALUES));
    format!("{key}{between}{value}")
}

fn sorted(items: impl Iterator<Item = String>, separator: &str) -> String {
    let mut items: Vec<String> = items.collect();
    items.sort();
    items.join(separator)
}

fn keyed_hash(key: &str, message: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("HMAC takes a key of any size");
    hex::encode(mac.chain_update(message).finalize().into_bytes())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::Deserialize;

    use super::*;

    #[derive(Deserialize)]
    struct Vectors {
        vectors: Vec<Vector>,
    }

    #[derive(Deserialize)]
    struct Vector {
        name: String,
        access_key_id: String,
        secret_access_key: String,
        method: String,
        path: String,
        query: Vec<(String, String)>,
        headers: BTreeMap<String, String>,
        timestamp: String,
        expiry_seconds: u32,
        signed_headers: Vec<String>,
        authorization: String,
    }

    fn borrowed(pairs: &[(String, String)]) -> Vec<(&str, &str)> {
        pairs.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect()
    }

    #[test]
    fn signatures_equal_those_of_baidus_sdk() {
        let json = include_str!("../../testdata/bce-signatures.json");
        let Vectors { vectors } = serde_json::from_str(json).unwrap();
        assert_eq!(vectors.len(), 13);
        for vector in vectors {
            // Given no names, the SDK signs a default set and leaves the names field empty.
            let by_default = vector.signed_headers.is_empty();
            let is_signed = |name: &String| {
                let usual = ["host", "content-", "x-bce-"].iter().any(|it| name.starts_with(it));
                vector.signed_headers.contains(name) || by_default && usual
            };
            let headers = vector.headers.into_iter().map(|(name, it)| (name.to_lowercase(), it));
            let headers: Vec<_> = headers.filter(|(name, _)| is_signed(name)).collect();
            let keys =
                Keys { id: vector.access_key_id.into(), secret: vector.secret_access_key.into() };
            let ours = keys.authorize(&Signed {
                method: &vector.method,
                path: vector.path.as_bytes(),
                query: &borrowed(&vector.query),
                headers: &borrowed(&headers),
                timestamp: &vector.timestamp,
                valid_seconds: vector.expiry_seconds,
            });
            let mut parts: Vec<&str> = ours.expose_secret().split('/').collect();
            if by_default {
                parts[4] = "";
            }
            assert_eq!(parts.join("/"), vector.authorization, "{}", vector.name);
        }
    }
}
