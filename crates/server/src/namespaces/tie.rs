//! The label that ties a namespace's owner to its UID, so that a copy is nobody's.
//!
//! The UID is known only after the create. Until it is written, the label holds the time of the
//! create, which a later copy's own creation time does not match.

use bellows_api::Metadata;
use jiff::Timestamp;

pub const UID_LABEL: &str = "bellows.dev/namespace-uid";
const PENDING: &str = "pending-";
/// Covers the call itself, and clocks that differ by a minute.
const SLACK_SECONDS: u64 = 90;

/// The label's value for a namespace that is being created.
pub fn pending(now: Timestamp) -> String {
    format!("{PENDING}{}", now.as_second())
}

pub fn is_tied(namespace: &Metadata) -> bool {
    namespace.labels.get(UID_LABEL) == Some(&namespace.uid)
}

/// Whether this is the very namespace of a create that has not finished.
pub fn is_pending(namespace: &Metadata) -> bool {
    let label = namespace.labels.get(UID_LABEL);
    let asked = label.and_then(|it| it.strip_prefix(PENDING)?.parse::<i64>().ok());
    let times = asked.zip(namespace.creation_timestamp);
    times.is_some_and(|(asked, made)| asked.abs_diff(made.0.as_second()) <= SLACK_SECONDS)
}
