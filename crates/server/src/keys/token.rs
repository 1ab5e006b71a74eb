//! Tokens, and the seals on signed URLs.
//!
//! A token is signed with a key that comes from the client's secret, at the moment when the client
//! presents that. So the server keeps nothing that could make a token.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use jiff::Timestamp;
use ring::digest::{SHA256, digest};
use ring::hmac;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};

use super::Key;
use crate::refusal::{Refusal, Result};

pub struct Signer(Ed25519KeyPair);

impl Signer {
    /// A secret is 256 random bits, so a slow hash would add nothing.
    pub fn from_secret(secret: &str) -> Result<Self> {
        let pair = Ed25519KeyPair::from_seed_unchecked(digest(&SHA256, secret.as_bytes()).as_ref());
        pair.map(Self).map_err(|_| Refusal::unavailable("cannot derive a signing key"))
    }

    pub(super) fn verifier(&self) -> String {
        BASE64.encode(self.0.public_key())
    }

    pub fn belongs_to(&self, key: &Key) -> bool {
        self.verifier() == key.verifier
    }

    pub fn token(&self, key: &Key, expires_at: Timestamp) -> String {
        let claims = format!("{}.{}", key.client_id, expires_at.as_millisecond());
        format!("{claims}.{}", BASE64.encode(self.0.sign(claims.as_bytes())))
    }
}

/// A token that has not expired, but may be forged.
pub struct Token<'a> {
    pub client_id: &'a str,
    claims: &'a str,
    signature: Vec<u8>,
}

impl<'a> Token<'a> {
    pub fn read(text: &'a str, now: Timestamp) -> Option<Self> {
        let (claims, signature) = text.rsplit_once('.')?;
        let (client_id, expires_at) = claims.split_once('.')?;
        let signature = BASE64.decode(signature).ok()?;
        let is_current = now.as_millisecond() < expires_at.parse().ok()?;
        is_current.then_some(Self { client_id, claims, signature })
    }

    pub fn is_signed_by(&self, key: &Key) -> bool {
        BASE64.decode(&key.verifier).is_ok_and(|public| {
            let public = UnparsedPublicKey::new(&ED25519, public);
            public.verify(self.claims.as_bytes(), &self.signature).is_ok()
        })
    }
}

fn url_key(key: &Key) -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, key.url_key.as_bytes())
}

pub fn seal(key: &Key, text: &str) -> String {
    BASE64.encode(hmac::sign(&url_key(key), text.as_bytes()))
}

pub fn is_sealed(key: &Key, text: &str, seal: &str) -> bool {
    let seal = BASE64.decode(seal).unwrap_or_default();
    hmac::verify(&url_key(key), text.as_bytes(), &seal).is_ok()
}
