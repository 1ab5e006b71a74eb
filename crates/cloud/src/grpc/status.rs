//! gRPC statuses, sorted by what is known of the call's effect.

use http::HeaderMap;
use percent_encoding::percent_decode;

use crate::CloudError;
use crate::error::{one_line, refused};

pub(super) const UNIMPLEMENTED: &str = "UNIMPLEMENTED";
const EXHAUSTED: &str = "RESOURCE_EXHAUSTED";
pub(super) const LONGEST_MESSAGE: usize = 500;
const CODES: [&str; 17] = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    EXHAUSTED,
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    UNIMPLEMENTED,
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];

/// The outcome that headers or trailers state, if they state one.
pub(super) fn outcome(method: &str, headers: &HeaderMap) -> Option<Result<(), CloudError>> {
    let number = headers.get("grpc-status")?.to_str().ok().and_then(|it| it.parse::<usize>().ok());
    let code = number.and_then(|number| CODES.get(number)).copied().unwrap_or("UNKNOWN");
    let words = headers.get("grpc-message").map_or(&[][..], |it| it.as_bytes());
    let words = one_line(&percent_decode(words).decode_utf8_lossy(), LONGEST_MESSAGE);
    let message = format!("{method}: {words}");
    Some(Err(match code {
        "OK" => return Some(Ok(())),
        "INVALID_ARGUMENT"
        | "NOT_FOUND"
        | "PERMISSION_DENIED"
        | "FAILED_PRECONDITION"
        | "OUT_OF_RANGE"
        | "UNAUTHENTICATED"
        | UNIMPLEMENTED => refused(code, message),
        // Older servers decline an optional call with a plain error.
        "UNKNOWN" if words.to_lowercase().ends_with("not implemented") && is_optional(method) => {
            refused(UNIMPLEMENTED, message)
        }
        EXHAUSTED => CloudError::NotSent(format!("{code}: {message}")),
        _ => CloudError::Doubtful(format!("{code}: {message}")),
    }))
}

/// A server may run out of something halfway through a change, so only the target size can tell.
pub(super) async fn check_exhaustion(
    result: Result<(), CloudError>,
    before: usize,
    after: impl Future<Output = Result<usize, CloudError>>,
) -> Result<(), CloudError> {
    match result {
        Err(CloudError::NotSent(why)) if why.starts_with(EXHAUSTED) => Err(match after.await {
            Ok(target) if target == before => CloudError::NotSent(why),
            _ => CloudError::Doubtful(why),
        }),
        other => other,
    }
}

fn is_optional(method: &str) -> bool {
    matches!(method, "PricingNodePrice" | "NodeGroupTemplateNodeInfo" | "NodeGroupGetOptions")
}

/// `None` if the server does not have the call.
pub(super) fn optional<T>(result: Result<T, CloudError>) -> Result<Option<T>, CloudError> {
    match result {
        Err(error) if error.has_code(UNIMPLEMENTED) => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted(method: &str, code: &str, words: &str) -> Result<(), CloudError> {
        let mut headers = HeaderMap::new();
        headers.insert("grpc-status", code.parse().unwrap());
        headers.insert("grpc-message", words.parse().unwrap());
        outcome(method, &headers).unwrap()
    }

    #[test]
    fn only_a_status_that_rules_an_effect_out_is_trusted() {
        let order = |code| sorted("NodeGroupIncreaseSize", code, "not%0Aimplemented");
        for code in ["1", "2", "4", "10", "13", "14", "99", "x"] {
            assert!(matches!(order(code), Err(CloudError::Doubtful(_))), "{code}");
        }
        assert!(matches!(order("8"), Err(CloudError::NotSent(_))));
        let message = "NodeGroupIncreaseSize: not implemented".to_owned();
        assert_eq!(order("7"), Err(refused("PERMISSION_DENIED", message)));
        assert_eq!(optional(sorted("PricingNodePrice", "2", "Not implemented")), Ok(None));
    }

    #[tokio::test]
    async fn an_exhausted_change_counts_as_unsent_only_if_the_target_is_unchanged() {
        let checked = |after| {
            check_exhaustion(sorted("NodeGroupIncreaseSize", "8", "quota"), 3, async { after })
        };
        assert!(matches!(checked(Ok(3)).await, Err(CloudError::NotSent(_))));
        for after in [Ok(4), Err(CloudError::NotSent("down".to_owned()))] {
            assert!(matches!(checked(after).await, Err(CloudError::Doubtful(_))));
        }
    }
}
