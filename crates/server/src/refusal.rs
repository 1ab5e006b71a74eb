//! Why a request or a command fails.

use std::fmt::Display;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use serde_json::{Value, json};

pub(crate) type Result<T, E = Refusal> = std::result::Result<T, E>;

/// An answer other than success.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Refusal {
    pub status: StatusCode,
    pub message: String,
    /// The API server's own answer, which is passed on in place of the message.
    original: Option<Value>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string(), original: None }
    }

    pub fn from_kubernetes(status: StatusCode, body: &[u8]) -> Self {
        let original = serde_json::from_slice(body).ok().filter(Value::is_object);
        let message = original.as_ref().and_then(|it| it["message"].as_str()).map(String::from);
        let message = message.unwrap_or_else(|| format!("the API server answered {status}"));
        Self { status, message, original }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn unauthorized(message: impl Display) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, message)
    }

    pub fn forbidden(message: impl Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn conflict(message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn too_many(message: impl Display) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, message)
    }

    pub fn unavailable(message: impl Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    pub fn timed_out() -> Self {
        let message = "the API server did not answer in time; a change may still have been made";
        Self::new(StatusCode::GATEWAY_TIMEOUT, message)
    }

    /// Refuses one more of something, unless the tenant has fewer than its limit.
    pub fn unless_room(used: usize, limit: u32, what: &str, flag: &str) -> Result<()> {
        if used < limit as usize {
            return Ok(());
        }
        Err(Self::forbidden(format!(
            "this tenant is at its limit of {limit} {what}; remove some, or ask an administrator \
             to raise --tenant-max-{flag}"
        )))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = self.original.unwrap_or_else(|| json!({"error": self.message}));
        let mut response = (self.status, Json(body)).into_response();
        let (name, value) = match self.status.as_u16() {
            401 => (WWW_AUTHENTICATE, "Bearer"),
            429 | 503 => (RETRY_AFTER, "1"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}

impl From<Refusal> for crate::Error {
    fn from(refusal: Refusal) -> Self {
        Self::failed(refusal.message)
    }
}
