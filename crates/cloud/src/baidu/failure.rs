//! Sorts failures by what is known of their effect.

use std::error::Error;

use reqwest::StatusCode;
use serde_json::Value;

use crate::CloudError;
use crate::error::{one_line, refused};
use crate::json::Fields;

/// Keeps a message fit for a log line or an event.
const LONGEST_QUOTE: usize = 300;

pub(super) fn in_transport(error: reqwest::Error, host: &str) -> CloudError {
    let never_left = error.is_connect() || error.is_builder();
    let is_untrusted = never_left && is_about_a_certificate(&error);
    let causes = causes(&error.without_url());
    if is_untrusted {
        let mend = "check the Endpoint, or name its CA's certificate in SSL_CERT_FILE";
        let message = format!("cannot trust {host}: {causes}; {mend}");
        refused("BadCertificate", message)
    } else if never_left {
        CloudError::NotSent(format!("cannot reach {host}: {causes}"))
    } else {
        CloudError::Doubtful(format!("no complete reply from {host}: {causes}"))
    }
}

fn is_about_a_certificate(error: &(dyn Error + 'static)) -> bool {
    // An I/O error's `source` skips the error that it wraps.
    let wrapped = error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
    let inner = wrapped.map(|it| it as &(dyn Error + 'static)).or_else(|| error.source());
    matches!(error.downcast_ref(), Some(rustls::Error::InvalidCertificate(_)))
        || inner.is_some_and(is_about_a_certificate)
}

pub(super) fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// A reply whose status is not 2xx.
pub(super) struct Rejection {
    pub status: StatusCode,
    pub request_id: String,
    pub body: Vec<u8>,
}

impl Rejection {
    pub fn into_error(self, secrets: &[&str]) -> CloudError {
        let (code, message) = self.explain(secrets);
        match self.status.as_u16() {
            429 => CloudError::NotSent(format!("{code}: {message}")),
            // Gateways answer these when they tire of a request that they have passed on.
            408 | 499 => CloudError::Doubtful(format!("{code}: {message}")),
            // Also without JSON: a proxy that turns a request down has not passed it on. Of the
            // redirects, only 302 and 303 can follow a request that was carried out.
            301 | 307 | 308 | 400..500 => CloudError::Refused { code, message },
            _ => CloudError::Doubtful(format!("{code}: {message}")),
        }
    }

    /// A body that is not JSON is not quoted, since a proxy's page may echo the request's headers.
    fn explain(&self, secrets: &[&str]) -> (String, String) {
        let json: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let field = |key: &str, otherwise: &str| {
            let stated = Fields::of(&json).and_then(|fields| fields.text(key).ok());
            quotable(stated.filter(|text| !text.is_empty()).unwrap_or(otherwise), secrets)
        };
        let status = self.status.as_u16();
        let code = field("code", &format!("Http{status}"));
        let mut message = field("message", self.status.canonical_reason().unwrap_or("no message"));
        match field("requestId", &self.request_id).as_str() {
            "" => message += &format!(" (status {status})"),
            id => message += &format!(" (status {status}, request {id})"),
        }
        message += match code.as_str() {
            "InvalidAccessKeyId" => "; check AccessKeyID in the cloud config",
            "SignatureDoesNotMatch" => "; check SecretAccessKey in the cloud config",
            "InvalidSessionToken" => "; renew SessionToken and its keys",
            "RequestExpired" => "; check this machine's clock",
            _ if self.status.is_redirection() => "; set Endpoint to the final address",
            _ if json.is_null() && self.status.is_client_error() => {
                "; check the Endpoint and any proxy"
            }
            _ => "",
        };
        (code, message)
    }
}

pub(super) fn quotable(text: &str, secrets: &[&str]) -> String {
    let hidden = secrets.iter().fold(text.to_owned(), |text, it| text.replace(it, "[hidden]"));
    one_line(&hidden, LONGEST_QUOTE)
}
