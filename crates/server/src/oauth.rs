//! OAuth's client credentials grant, and the tokens that it gives.

use std::sync::Arc;

use axum::Json;
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::{AUTHORIZATION, CACHE_CONTROL};
use http::{HeaderMap, Method};
use jiff::Timestamp;
use serde_json::json;

use crate::fleet::Fleet;
use crate::keys::Key;
use crate::keys::token::{Signer, Token};
use crate::limits::Lane;
use crate::refusal::{Refusal, Result};
use crate::{body, route};

const LARGEST_FORM: u64 = 4096;

/// Its errors are the words that OAuth prescribes.
pub async fn grant(fleet: &Fleet, request: Request) -> Result<Response> {
    let (head, body) = request.into_parts();
    if head.method != Method::POST {
        return Err(route::wrong_method());
    }
    let form = body::read(body, LARGEST_FORM).await?;
    let field = |wanted: &str| {
        let found = form_urlencoded::parse(&form).find(|(name, _)| name == wanted);
        found.map(|(_, value)| value.into_owned())
    };
    let unknown = || Refusal::unauthorized("invalid_client");
    let given = basic(&head.headers).or_else(|| field("client_id").zip(field("client_secret")));
    let (client_id, secret) = given.ok_or_else(unknown)?;
    let signer = Signer::from_secret(&secret)?;
    let key = fleet.keyring.check(&client_id, |key| signer.belongs_to(key)).await?;
    let key = key.ok_or_else(unknown)?;
    fleet.accounts.of(&key.tenant).admit(Lane::General, fleet.limits.rate).await?;
    match field("grant_type").as_deref() {
        Some("client_credentials") => {}
        Some(_) => return Err(Refusal::bad_request("unsupported_grant_type")),
        None => return Err(Refusal::bad_request("invalid_request")),
    }
    let expires_at = Timestamp::now().checked_add(fleet.token_lifetime).unwrap_or(Timestamp::MAX);
    let answer = json!({
        "access_token": signer.token(&key, expires_at),
        "token_type": "Bearer",
        "expires_in": fleet.token_lifetime.as_secs(),
    });
    Ok(([(CACHE_CONTROL, "no-store")], Json(answer)).into_response())
}

/// The key behind a request's token.
pub async fn bearer(fleet: &Fleet, headers: &HeaderMap) -> Result<Arc<Key>> {
    let text = credentials(headers, "Bearer").ok_or_else(|| {
        Refusal::unauthorized("send Authorization: Bearer with a token from /oauth/token")
    })?;
    let refused = || Refusal::unauthorized("the token is invalid, expired or revoked");
    let token = Token::read(text, Timestamp::now()).ok_or_else(refused)?;
    fleet.keyring.check(token.client_id, |key| token.is_signed_by(key)).await?.ok_or_else(refused)
}

fn credentials<'a>(headers: &'a HeaderMap, scheme: &str) -> Option<&'a str> {
    let (given, rest) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    given.eq_ignore_ascii_case(scheme).then(|| rest.trim())
}

pub fn basic(headers: &HeaderMap) -> Option<(String, String)> {
    let pair =
        String::from_utf8(BASE64_STANDARD.decode(credentials(headers, "Basic")?).ok()?).ok()?;
    pair.split_once(':').map(|(id, secret)| (id.to_owned(), secret.to_owned()))
}
