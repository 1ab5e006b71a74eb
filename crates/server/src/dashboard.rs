//! The dashboard: a read-only page, and the rows that it shows.
//!
//! ```text
//! listen --> access: who may look? --+--> page: the files in the binary
//!                                    +--> ledger: what changed since a cursor <-- Source
//! ```

mod access;
mod ledger;
mod page;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::response::{IntoResponse, Response};
use futures::FutureExt;
use http::header::{ALLOW, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode};
use serde_json::value::RawValue;

use self::access::Access;
use self::ledger::Ledger;
use crate::listen::Purpose;
use crate::names::random;
use crate::{Error, Keys, Server, lock};

const PURPOSE: Purpose = Purpose { title: "the dashboard", flags: "--dashboard" };
const CHANGES: &str = "/changes";
/// All who look within this time share one reading of the source.
const FRESH_FOR: Duration = Duration::from_millis(750);
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

/// How the dashboard is served.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DashboardOptions {
    /// Where it listens; `None` to stay off.
    pub address: Option<SocketAddr>,
    /// A PEM file of certificates, the server's first.
    pub certificate: Option<PathBuf>,
    /// A PEM file with that certificate's key.
    pub private_key: Option<PathBuf>,
}

/// Gives all that there is to show, each row as `[TABLE, FIELDS]`. It may block for a moment.
type Source = dyn Fn() -> Vec<Box<RawValue>> + Send + Sync;

struct Dashboard {
    access: Access,
    source: Box<Source>,
    reading: Mutex<Reading>,
}

struct Reading {
    ledger: Ledger,
    taken_at: Option<Instant>,
}

impl Server {
    /// Takes the dashboard's address. `source` gives its rows, and is asked only while somebody
    /// looks.
    pub fn bind_dashboard(
        options: DashboardOptions,
        keys: Keys,
        source: impl Fn() -> Vec<Box<RawValue>> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let DashboardOptions { address, certificate, private_key } = options;
        let address = address.ok_or_else(|| Error::bad_input("--dashboard-address is missing"))?;
        let access = Access::at(address, keys);
        if matches!(access, Access::Administrators(_)) && certificate.is_none() {
            tracing::warn!(
                "browsers send the dashboard an administrator's key in the clear; \
                 give --dashboard-tls-cert, or put a proxy with TLS in front"
            );
        }
        let ledger = Ledger::new(hex::encode(random::<8>()?));
        let reading = Mutex::new(Reading { ledger, taken_at: None });
        let dashboard = Arc::new(Dashboard { access, source: Box::new(source), reading });
        Self::open(PURPOSE, address, certificate.zip(private_key), move |request| {
            dashboard.clone().answer(request.into_parts().0).boxed()
        })
    }
}

impl Dashboard {
    async fn answer(self: Arc<Self>, request: Parts) -> Response {
        let mut response = match self.access.refusal(&request).await {
            Some(refusal) => refusal,
            None => self.route(&request).await,
        };
        for (name, value) in HEADERS {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        response
    }

    async fn route(self: Arc<Self>, request: &Parts) -> Response {
        if request.method != Method::GET {
            let words = "The dashboard is read-only.\n";
            return (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "GET")], words).into_response();
        }
        if request.uri.path() != CHANGES {
            return page::file(request.uri.path());
        }
        let query = request.uri.query().unwrap_or_default();
        let cursor = query.strip_prefix("since=").unwrap_or_default().to_owned();
        match tokio::task::spawn_blocking(move || self.changes(&cursor)).await {
            Ok(changes) => ([(CONTENT_TYPE, "application/json")], changes).into_response(),
            Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        }
    }

    fn changes(&self, cursor: &str) -> String {
        let mut reading = lock(&self.reading);
        if reading.taken_at.is_none_or(|at| at.elapsed() >= FRESH_FOR) {
            reading.ledger.update((self.source)());
            reading.taken_at = Some(Instant::now());
        }
        reading.ledger.since(cursor)
    }
}
