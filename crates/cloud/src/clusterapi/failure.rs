//! Sorts the management cluster's failures by what is known of their effect.

use std::error::Error;

use crate::CloudError;
use crate::error::{one_line, refused};

const LONGEST_QUOTE: usize = 300;

/// The error for a status which shows that the call was not carried out.
pub(super) fn rejection(status: u16, message: &str, rule: &str) -> Option<CloudError> {
    let message = quotable(message);
    Some(match status {
        401 => refused(
            "Unauthorized",
            "the management cluster rejects the credentials; renew those in its kubeconfig",
        ),
        403 if !rule.is_empty() => refused("Forbidden", format!("{message}; grant {rule}")),
        404 => refused("NotFound", message),
        409 => refused("Conflict", message),
        410 | 429 => CloudError::NotSent(format!("the management cluster is busy: {message}")),
        408 | 499 => return None,
        400..500 => refused(&format!("Http{status}"), message),
        _ => return None,
    })
}

/// The error for a failure which shows that the request never left.
pub(super) fn before_sending(error: &kube::Error) -> Option<CloudError> {
    let cause = cause(error);
    if cause.contains("certificate") || cause.contains("Certificate") {
        let mend = "check the certificates in its kubeconfig";
        return Some(refused("BadCertificate", format!("the management cluster: {cause}; {mend}")));
    }
    let is_unconnected = |link: &(dyn Error + 'static)| {
        let io = link.downcast_ref::<std::io::Error>();
        io.is_some_and(|it| it.kind() == std::io::ErrorKind::ConnectionRefused)
    };
    let is_unsent = chain(error).any(is_unconnected);
    is_unsent.then(|| CloudError::NotSent(format!("cannot reach the management cluster: {cause}")))
}

fn chain(error: &kube::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &(dyn Error + 'static)), |&link| link.source())
}

pub(super) fn cause(error: &kube::Error) -> String {
    // A credential plugin's failure may quote its output.
    if chain(error).any(|link| link.is::<kube::client::AuthError>()) {
        return "the user in its kubeconfig yields no credentials".to_owned();
    }
    chain(error).last().map(|link| quotable(&link.to_string())).unwrap_or_default()
}

/// One line that fits a log or an event.
pub(super) fn quotable(message: &str) -> String {
    one_line(message, LONGEST_QUOTE)
}

pub(super) fn not_served(what: &str) -> CloudError {
    let mend = "install its CRDs, or check --cloud-config, $CAPI_GROUP and $CAPI_VERSION";
    refused("NotInstalled", format!("the management cluster does not serve {what}; {mend}"))
}
