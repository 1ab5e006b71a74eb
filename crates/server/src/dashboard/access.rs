//! Who may look at the dashboard.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::response::{IntoResponse, Response};
use http::header::{AUTHORIZATION, HOST, WWW_AUTHENTICATE};
use http::request::Parts;
use http::uri::Authority;
use http::{HeaderMap, StatusCode};

use super::CHANGES;
use crate::keys::Keyring;
use crate::keys::token::Signer;
use crate::refusal::Result;
use crate::{Keys, oauth};

const CHALLENGE: &str = r#"Basic realm="Bellows", charset="UTF-8""#;
const SIGN_IN: &str = "The dashboard needs an administrator's key; a tenant's does not open it.\n\
    Make one with `bellows keys create NAME --admin`, and sign in with its client_id as the user \
    name and its client_secret as the password.\n";
const FOREIGN_HOST: &str =
    "On loopback the dashboard answers only to localhost and to loopback addresses.\n";

pub enum Access {
    /// Whoever can reach loopback.
    Local,
    Administrators(Arc<Keyring>),
}

impl Access {
    pub fn at(address: SocketAddr, keys: Keys) -> Self {
        if address.ip().to_canonical().is_loopback() {
            Self::Local
        } else {
            Self::Administrators(Arc::new(Keyring::new(keys)))
        }
    }

    /// The answer to a request that may not pass.
    pub async fn refusal(&self, request: &Parts) -> Option<Response> {
        match self {
            Self::Local => {
                let host = request.headers.get(HOST).and_then(|host| host.to_str().ok());
                let refusal = || (StatusCode::FORBIDDEN, FOREIGN_HOST).into_response();
                (!host.is_some_and(names_loopback)).then(refusal)
            }
            Self::Administrators(keyring) => {
                match is_administrator(keyring, &request.headers).await {
                    Ok(true) => None,
                    Ok(false) => Some(ask_for_key(request)),
                    Err(refusal) => Some(refusal.into_response()),
                }
            }
        }
    }
}

/// A page from elsewhere can point its own name at loopback, but it cannot change its name.
fn names_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host();
    let address = name.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>();
    name.eq_ignore_ascii_case("localhost")
        || address.is_ok_and(|address| address.to_canonical().is_loopback())
}

async fn is_administrator(keyring: &Arc<Keyring>, headers: &HeaderMap) -> Result<bool> {
    let Some((client_id, secret)) = oauth::basic(headers) else { return Ok(false) };
    let signer = Signer::from_secret(&secret)?;
    let key = keyring.check(&client_id, |key| signer.belongs_to(key)).await?;
    Ok(key.is_some_and(|key| key.is_administrator()))
}

/// A tenant gets 401 too: after a 403 the browser would keep the key, and never ask for another.
fn ask_for_key(request: &Parts) -> Response {
    // An open page whose key was revoked says so itself, in place of a prompt out of nowhere.
    if request.uri.path() == CHANGES && request.headers.contains_key(AUTHORIZATION) {
        return (StatusCode::UNAUTHORIZED, SIGN_IN).into_response();
    }
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, CHALLENGE)], SIGN_IN).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_localhost_and_loopback_addresses_name_loopback() {
        for host in ["localhost", "LocalHost:80", "127.0.0.1:8086", "127.9.9.9", "[::1]:8086"] {
            assert!(names_loopback(host), "{host}");
        }
        for host in ["", "example.com", "localhost.example.com", "127.0.0.1.example", "0.0.0.0"] {
            assert!(!names_loopback(host), "{host}");
        }
    }
}
