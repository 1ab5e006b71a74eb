//! Bodies of requests, within a size and a time.

use std::time::Duration;

use axum::body::Body;
use http::StatusCode;
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::refusal::{Refusal, Result};

const DEADLINE: Duration = Duration::from_secs(30);
/// So many times the limit is read and dropped, as a client that is cut off never sees the 413.
const PATIENCE: u64 = 256;

pub async fn read(mut body: Body, limit: u64) -> Result<Vec<u8>> {
    let (mut kept, mut seen) = (Vec::new(), 0_u64);
    let gather = async {
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|_| Refusal::bad_request("the body broke off"))?;
            let data = frame.into_data().unwrap_or_default();
            seen = seen.saturating_add(data.len() as u64);
            if seen <= limit {
                kept.extend_from_slice(&data);
            } else if seen / PATIENCE > limit {
                break;
            }
        }
        Ok(())
    };
    let outcome = timeout(DEADLINE, gather).await;
    if seen > limit {
        return Err(too_large("the body", limit));
    }
    let late = || Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not come in time"));
    outcome.unwrap_or_else(|_| late()).map(|()| kept)
}

pub fn too_large(what: &str, limit: u64) -> Refusal {
    let message = format!("{what} is over the limit of {limit} bytes");
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message)
}

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let wrong = |problem: String| Refusal::bad_request(format!("the body is not valid: {problem}"));
    let mut reader = serde_json::Deserializer::from_slice(body);
    let value =
        serde_path_to_error::deserialize(&mut reader).map_err(|it| wrong(it.to_string()))?;
    reader.end().map_err(|error| wrong(error.to_string()))?;
    Ok(value)
}
