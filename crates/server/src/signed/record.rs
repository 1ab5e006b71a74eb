//! What is kept of a signed URL. It lives on its claim, and so cannot outlast it.

use bellows_api::Metadata;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::keys::{Key, token};
use crate::names::Name;
use crate::route::SIGNED_PATH;

/// Label of a claim that has records, and the annotation that holds them.
pub const MARK: &str = "bellows.dev/signed-urls-v1";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub id: Name,
    /// The key that made it, and that it ends with.
    pub key: Name,
    pub namespace_uid: String,
    pub claim_uid: String,
    pub claim: Name,
    pub sandbox: Name,
    pub service: Name,
    pub logical_service: String,
    pub label: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

/// Records that were copied from another claim do not count.
pub fn read(claim: &Metadata) -> Vec<Record> {
    let text = claim.annotations.get(MARK).map_or("", String::as_str);
    let mut records: Vec<Record> = serde_json::from_str(text).unwrap_or_default();
    records.retain(|record| record.claim_uid == claim.uid);
    records
}

pub fn as_patch(records: &[Record]) -> Value {
    json!({"metadata": {"labels": {MARK: ""}, "annotations": {MARK: json!(records).to_string()}}})
}

impl Record {
    pub fn is_live(&self, now: Timestamp) -> bool {
        self.revoked_at.is_none() && now < self.expires_at
    }

    /// Each key is shown a URL of its own, which ends with that key too.
    pub fn shown(&self, base_url: &str, namespace: &Name, viewer: &Key) -> Value {
        let text = format!("{}.{namespace}.{}.{}", viewer.client_id, self.claim, self.id);
        let time = |at: Timestamp| format!("{at:.0}");
        let mut shown = json!({
            "id": self.id,
            "namespace": namespace,
            "claim": self.claim,
            "sandbox": self.sandbox,
            "service": self.service,
            "logicalService": self.logical_service,
            "label": self.label,
            "url": format!("{base_url}{SIGNED_PATH}{text}.{}/", token::seal(viewer, &text)),
            "createdAt": time(self.created_at),
            "expiresAt": time(self.expires_at),
        });
        if let Some(at) = self.revoked_at {
            shown["revokedAt"] = time(at).into();
        }
        shown
    }
}

/// The segment of a signed URL that says what it is for. It may be forged.
#[derive(Clone)]
pub struct Ticket {
    /// The key that it was shown to.
    pub key: Name,
    pub namespace: Name,
    pub claim: Name,
    pub id: Name,
    /// All of the above, as it is sealed.
    pub text: String,
    seal: String,
}

impl Ticket {
    pub fn read(segment: &str) -> Option<Self> {
        let (text, seal) = segment.rsplit_once('.')?;
        let names: Vec<Name> =
            text.split('.').map(|it| Name::new(it).ok()).collect::<Option<_>>()?;
        let [key, namespace, claim, id] = names.try_into().ok()?;
        Some(Self { key, namespace, claim, id, text: text.to_owned(), seal: seal.to_owned() })
    }

    pub fn is_sealed_by(&self, key: &Key) -> bool {
        token::is_sealed(key, &self.text, &self.seal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signed_urls_of_an_earlier_release_are_read_whole_and_still_lead_in() {
        use crate::frozen;

        let claim = frozen::metadata("mine");
        let records = read(&claim);
        assert_eq!(as_patch(&records)["metadata"]["annotations"][MARK], claim.annotations[MARK]);
        let live: Vec<_> = records.iter().map(|it| it.is_live(it.created_at)).collect();
        assert_eq!(live, [true, false]);

        let key: Key = serde_json::from_slice(&frozen::key_text(frozen::KEY)).unwrap();
        let path = frozen::credential("signedPath");
        let ticket = Ticket::read(path.strip_prefix(SIGNED_PATH).unwrap().trim_end_matches('/'));
        assert!(ticket.is_some_and(|it| it.is_sealed_by(&key) && it.id == records[0].id));
    }
}
