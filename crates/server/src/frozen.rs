//! What an earlier release stored, for the tests of each format.

use bellows_api::Metadata;
use serde_json::Value;

const RESOURCES: &str = include_str!("../../../fixtures/0.1/resources.json");
const OBJECTS: &str = include_str!("../../../fixtures/0.1/objects.json");
const CREDENTIALS: &str = include_str!("../../../fixtures/0.1/fleet-credentials.json");

pub const KEY: &str = "bellows-bkey-000000000000000000000001";
pub const USER_KEY: &str = "bellows-ukey-000000000000000000000002";

pub fn object(name: &str) -> Value {
    let lists = [RESOURCES, OBJECTS].map(|it| serde_json::from_str::<Vec<Value>>(it).unwrap());
    lists.into_iter().flatten().find(|it| it["metadata"]["name"] == name).unwrap()
}

pub fn metadata(name: &str) -> Metadata {
    serde_json::from_value(object(name)["metadata"].take()).unwrap()
}

/// What a client was handed.
pub fn credential(name: &str) -> String {
    serde_json::from_str::<Value>(CREDENTIALS).unwrap()[name].as_str().unwrap().to_owned()
}

/// The text in a key's Secret.
pub fn key_text(name: &str) -> Vec<u8> {
    use base64::prelude::{BASE64_STANDARD, Engine};

    BASE64_STANDARD.decode(object(name)["data"]["key"].as_str().unwrap()).unwrap()
}
