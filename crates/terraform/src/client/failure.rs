//! Why a call failed, in words that hold no secret.

use std::error::Error;

use reqwest::StatusCode;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value as Json;

const LONGEST_MESSAGE: usize = 1000;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    NotSent(String),
    #[error("{why}")]
    NoToken { argument: &'static str, why: String },
    #[error("{0}")]
    NoAnswer(String),
    #[error("the Fleet API answered {status}: {message}")]
    Refused { status: StatusCode, message: String },
}

impl Failure {
    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == wanted)
    }

    /// Whether the change may have been made all the same.
    pub fn leaves_doubt(&self) -> bool {
        match self {
            Self::NotSent(_) | Self::NoToken { .. } => false,
            Self::NoAnswer(_) => true,
            Self::Refused { status, .. } => status.is_server_error(),
        }
    }

    pub(super) fn from_http(argument: &str, error: reqwest::Error) -> Self {
        let first: &dyn Error = &error;
        // The outermost error would repeat the URL, whose query may be secret.
        let causes = std::iter::successors(first.source(), |cause| (*cause).source());
        let cause = causes.last().map_or_else(|| "no reason was given".into(), ToString::to_string);
        if error.is_connect() || error.is_builder() {
            Self::NotSent(format!("the {argument} cannot be reached: {cause}"))
        } else {
            Self::NoAnswer(format!("the {argument} did not answer: {cause}"))
        }
    }

    pub(super) fn no_token(status: StatusCode) -> Self {
        if matches!(status.as_u16(), 400 | 401 | 403) {
            let why = format!("the token_url refused client_id and client_secret with {status}");
            return Self::NoToken { argument: "client_secret", why };
        }
        let why = format!(
            "the token_url answered {status} and gave no token; Bellows's is ENDPOINT/oauth/token"
        );
        Self::NoToken { argument: "token_url", why }
    }

    pub(super) fn refused(status: StatusCode, reply: &str, secrets: &[SecretString]) -> Self {
        let reply: Json = serde_json::from_str(reply).unwrap_or_default();
        let otherwise =
            if status.is_redirection() { "redirects are not followed" } else { "no reason given" };
        let said = reply["error"].as_str().or(reply["message"].as_str()).unwrap_or(otherwise);
        let hide =
            |text: String, secret: &SecretString| text.replace(secret.expose_secret(), "***");
        let message = secrets.iter().fold(said.to_owned(), hide);
        let printable = message.chars().map(|it| if it.is_control() { ' ' } else { it });
        Self::Refused { status, message: printable.take(LONGEST_MESSAGE).collect() }
    }
}
