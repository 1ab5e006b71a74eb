//! Fuzz targets for what stands in for a key: tokens and signed URLs.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use bellows_fuzz::Target;
use jiff::Timestamp;
use ring::digest::{SHA256, digest};
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::json;

use super::record::Ticket;
use crate::keys::Key;
use crate::keys::token::{Signer, Token, seal};

const SECRET: &str = "the same on every run";

fn key() -> Key {
    let seed = digest(&SHA256, SECRET.as_bytes());
    let pair = Ed25519KeyPair::from_seed_unchecked(seed.as_ref()).unwrap();
    let key = json!({
        "clientId": "bkey-1", "name": "k", "tenant": "t", "privileges": [], "scope": [],
        "createdAt": Timestamp::UNIX_EPOCH, "urlKey": SECRET,
        "verifier": BASE64_URL_SAFE_NO_PAD.encode(pair.public_key()),
    });
    serde_json::from_value(key).unwrap()
}

#[test]
fn only_the_very_text_that_was_issued_is_a_token_or_a_signed_url() {
    let (key, signer) = (key(), Signer::from_secret(SECRET).unwrap());
    let now = Timestamp::from_second(100).unwrap();
    let (token, expired) = (signer.token(&key, Timestamp::MAX), signer.token(&key, now));
    let url = format!("bkey-1.ns.claim.id.{}", seal(&key, "bkey-1.ns.claim.id"));
    Target::named("credentials").seeds([token.clone(), expired, url.clone()]).text(|text| {
        let (as_token, as_ticket) = (Token::read(text, now), Ticket::read(text));
        assert_eq!(as_token.as_ref().is_some_and(|it| it.is_signed_by(&key)), text == token);
        assert_eq!(as_ticket.as_ref().is_some_and(|it| it.is_sealed_by(&key)), text == url);
        as_token.is_some() || as_ticket.is_some()
    });
}
