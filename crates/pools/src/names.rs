//! The names of sandboxes and of their Services.

use bellows_api::osgym::{Sandbox, VmTemplate};
use serde::Serialize;
use sha2::{Digest, Sha256};

const LONGEST_LABEL: usize = 63;
const SUFFIX_LENGTH: usize = 6;
/// Without vowels, no word is spelled by chance.
const LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const MAIN_SERVICE: &str = "server";

fn hash(value: &impl Serialize) -> [u8; 32] {
    Sha256::digest(serde_json::to_vec(value).unwrap_or_default()).into()
}

pub(crate) fn digest(value: &impl Serialize) -> String {
    hex::encode(&hash(value)[..16])
}

/// A name that begins like `stem`, ends in letters drawn from `seed`, and leaves room for the name
/// of every service. A Service's name must begin with a letter and hold no dot.
pub(crate) fn sandbox_name(stem: &str, seed: &impl Serialize, template: &VmTemplate) -> String {
    let longest_service = template.services.iter().map(|it| it.name.len() + 1).max().unwrap_or(0);
    let room = LONGEST_LABEL.saturating_sub(longest_service + SUFFIX_LENGTH + 1).max(1);
    let lead = if stem.starts_with(|c: char| c.is_ascii_lowercase()) { "" } else { "s" };
    let stem: String = format!("{lead}{stem}").replace('.', "-").chars().take(room).collect();
    let letter = |byte: u8| char::from(LETTERS[usize::from(byte) % LETTERS.len()]);
    let suffix: String = hash(seed).into_iter().take(SUFFIX_LENGTH).map(letter).collect();
    format!("{}-{suffix}", stem.trim_end_matches('-'))
}

pub(crate) fn service_name(sandbox: &Sandbox, service: &str) -> String {
    format!("{}-{service}", sandbox.metadata.name)
}

/// The DNS name of a sandbox's main Service.
pub(crate) fn address(sandbox: &Sandbox) -> Option<String> {
    let services = &sandbox.spec.vm_template.services;
    let main = services.iter().find(|it| it.name == MAIN_SERVICE).or(services.first())?;
    let (name, namespace) = (service_name(sandbox, &main.name), &sandbox.metadata.namespace);
    Some(format!("{name}.{namespace}.svc.cluster.local"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_services_name_is_a_label_that_begins_with_a_letter() {
        for (pool, service) in [(63, 54), (63, 6), (3, 54), (1, 1)] {
            let services = json!([{"name": "s".repeat(service), "targetPort": 1}]);
            let template = json!({"containerDiskImage": "i", "services": services});
            let pool: String = "7.a".chars().cycle().take(pool).collect();
            let name = sandbox_name(&pool, &1, &serde_json::from_value(template).unwrap());
            assert!(name.len() + 1 + service <= 63, "{name}");
            assert!(name.starts_with('s') && !name.contains('.'), "{name}");
        }
    }
}
