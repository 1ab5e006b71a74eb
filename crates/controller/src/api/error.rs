//! Why a call to the API server failed.

use std::error::Error as StdError;
use std::fmt::Display;
use std::iter::successors;
use std::sync::atomic::{AtomicBool, Ordering};

use bellows_model::clipped;
use serde::Deserialize;

const MOST_CAUSES: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApiError {
    /// The server answered with an error.
    #[error("{message}")]
    Refused { code: u16, message: String },
    /// No usable answer came, so a write may have been made.
    #[error("{0}")]
    Transport(String),
    #[error("not sent, because this replica is not the leader")]
    NotLeading,
}

/// What matters of the `Status` object that comes with an error.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: u16,
    message: String,
    details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    causes: Vec<Cause>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cause {
    message: String,
}

impl ApiError {
    /// Reads the body of an error. `code` counts only if the body has none.
    pub fn refusal(code: u16, body: &[u8]) -> Self {
        let status: Status = serde_json::from_slice(body).unwrap_or_default();
        let code = if status.code == 0 { code } else { status.code };
        let mut message = match code {
            401 => "the API server refused the credentials; renew those in the kubeconfig".into(),
            _ if status.message.is_empty() => format!("the API server answered with HTTP {code}"),
            _ => status.message,
        };
        for cause in status.details.causes.into_iter().take(MOST_CAUSES) {
            if !message.contains(&cause.message) {
                message = format!("{message} {}", cause.message);
            }
        }
        // A refusal quotes the values that it is about, and ends up in statuses.
        message = clipped(&message);
        if let Some(rule) = missing_rule(&message).filter(|_| code == 403) {
            message = format!("{message}; add the rule {rule}");
        }
        Self::Refused { code, message }
    }

    pub fn transport(server: &str, error: &kube::Error) -> Self {
        Self::Transport(format!("cannot reach the API server at {server}: {}", root_cause(error)))
    }

    pub fn malformed(problem: impl Display) -> Self {
        Self::Transport(format!("a message to or from the API server is malformed: {problem}"))
    }

    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            Self::Transport(_) | Self::NotLeading => None,
        }
    }

    /// Whether a write that ended like this may still have been made.
    pub fn may_have_acted(&self) -> bool {
        matches!(self, Self::Transport(_) | Self::Refused { code: 500.., .. })
    }

    pub fn is_forbidden(&self) -> bool {
        self.code() == Some(403)
    }

    pub fn is_not_found(&self) -> bool {
        self.code() == Some(404)
    }

    /// Whether it says that this object does not exist, and not that its kind is not served now.
    pub fn says_missing(&self, name: &str) -> bool {
        self.is_not_found() && self.to_string().contains(&format!("\"{name}\" not found"))
    }

    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }
}

/// The RBAC rule that would allow a call, if it was the authorizer that refused it.
fn missing_rule(message: &str) -> Option<String> {
    let (_, rest) = message.split_once("\" cannot ")?;
    let (verb, rest) = rest.split_once(" resource \"")?;
    let (resource, rest) = rest.split_once("\" in API group \"")?;
    let (group, _) = rest.split_once('"')?;
    Some(format!("{{apiGroups: [\"{group}\"], resources: [{resource}], verbs: [{verb}]}}"))
}

/// The innermost error, unless it could hold what a credential plugin printed.
pub fn root_cause(error: &kube::Error) -> String {
    let first: &(dyn StdError + 'static) = error;
    let mut text = String::new();
    for cause in successors(Some(first), |&error| error.source()) {
        if cause.is::<kube::client::AuthError>() {
            return "the user's token file or credential plugin gave no credentials".into();
        }
        text = cause.to_string();
    }
    text
}

/// Warns of a failure once, and again only after the call has worked in between.
#[derive(Default)]
pub struct Complaint(AtomicBool);

impl Complaint {
    pub fn raise(&self, message: impl Display) {
        if self.0.swap(true, Ordering::Relaxed) {
            tracing::debug!("{message}");
        } else {
            tracing::warn!("{message}");
        }
    }

    /// Returns whether there was a failure before.
    pub fn settle(&self) -> bool {
        self.0.swap(false, Ordering::Relaxed)
    }

    pub fn note<T>(&self, what_failed: &str, result: &Result<T, impl Display>) {
        match result {
            Ok(_) => _ = self.settle(),
            Err(error) => self.raise(format_args!("{what_failed}: {error}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_enormous_refusal_fits_a_status() {
        let cause = |number| serde_json::json!({"message": format!("value {number} is wrong")});
        let causes: Vec<_> = (0..10_000).map(cause).collect();
        let body =
            serde_json::json!({"message": "x".repeat(1 << 20), "details": {"causes": causes}});
        let message = ApiError::refusal(422, body.to_string().as_bytes()).to_string();
        assert!(message.len() <= 2048 && message.contains("value 0 is wrong"), "{message}");
    }

    #[test]
    fn a_refusal_carries_the_servers_message_and_causes() {
        let body = br#"{"code":429,"message":"Cannot evict.",
            "details":{"causes":[{"message":"web needs 2"}]}}"#;
        let expected = ApiError::Refused { code: 429, message: "Cannot evict. web needs 2".into() };
        assert_eq!(ApiError::refusal(500, body), expected);
    }

    #[test]
    fn only_the_authorizers_refusal_gets_a_rule() {
        let refusal = |message: &str| {
            let body = serde_json::json!({"code": 403, "message": message}).to_string();
            ApiError::refusal(403, body.as_bytes()).to_string()
        };
        let denied = r#"User "u" cannot create resource "pods/eviction" in API group "" here"#;
        let rule = r#"{apiGroups: [""], resources: [pods/eviction], verbs: [create]}"#;
        assert_eq!(refusal(denied), format!("{denied}; add the rule {rule}"));
        assert_eq!(refusal("the namespace is ending"), "the namespace is ending");
    }

    #[test]
    fn a_proxys_error_page_is_not_quoted() {
        let error = ApiError::refusal(502, b"<html>Bad gateway</html>");
        assert_eq!(error.to_string(), "the API server answered with HTTP 502");
    }

    #[test]
    fn a_credential_plugins_output_is_not_quoted() {
        let failure = kube::client::AuthError::AuthExec("token=hunter2".into());
        let text = root_cause(&kube::Error::Service(Box::new(failure)));
        assert!(text.contains("credential plugin") && !text.contains("hunter2"), "{text}");
    }
}
