//! Names that are safe in a path or a selector, and random ones.

use std::fmt;
use std::ops::Deref;

use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};

use crate::refusal::{Refusal, Result};

/// Label of a namespace, a key's Secret and a tenant's Lease: whose it is.
pub const TENANT_LABEL: &str = "bellows.dev/tenant";

/// A DNS label or, for an object that others named, several. Paths to the API server are made only of these.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub(crate) fn new(text: &str) -> Result<Self> {
        Self::checked(text, is_label(text))
    }

    /// The name of an object that somebody else may have made, such as a pod.
    pub(crate) fn dotted(text: &str) -> Result<Self> {
        Self::checked(text, text.len() <= 253 && text.split('.').all(is_label))
    }

    fn checked(text: &str, is_valid: bool) -> Result<Self> {
        if is_valid {
            return Ok(Self(text.to_owned()));
        }
        Err(Refusal::bad_request(format!(
            "\"{text:.80}\" is not a valid name; use 1 to 63 lower-case letters, digits and inner \
             dashes"
        )))
    }
}

fn is_label(text: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=63).contains(&text.len()) && text.chars().all(is_allowed) && text.trim_matches('-') == text
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::new(&text).map_err(|refusal| refusal.message)
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

pub fn random<const BYTES: usize>() -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    let filled = SystemRandom::new().fill(&mut bytes);
    filled.map_err(|_| Refusal::unavailable("the system gives no random numbers"))?;
    Ok(bytes)
}

/// A UUID of version 4.
pub fn uuid() -> Result<Name> {
    let mut bytes = random::<16>()?;
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|range| hex::encode(&bytes[range]));
    Name::new(&groups.join("-"))
}
