//! Instant queries, sent only to addresses that the administrator has allowed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bellows_ingest::metrics::{AnswerError, read_query_result};
use bellows_model::{Key, Name};
use http::{HeaderValue, StatusCode};
use k8s_openapi::api::core::v1::Secret;
use reqwest::{Certificate, Client, Identity, RequestBuilder, Response, Url, redirect, retry};
use secrecy::{ExposeSecret, SecretString};

use crate::api::{Api, Resource, encode};
use crate::shared::Shared;

/// How long credentials are used before their Secret is read again.
const CREDENTIALS_LIFETIME: Duration = Duration::from_secs(30);
/// The same after a failure, which a new or mended Secret may end.
const CREDENTIALS_RETRY: Duration = Duration::from_secs(3);
/// One number takes far less, so a longer reply holds too many series.
const LONGEST_REPLY: usize = 256 * 1024;
const KEYS: [&str; 7] = ["token", "username", "password", "ca.crt", "tls.crt", "tls.key", "tenant"];

pub struct Prometheus {
    api: Api,
    allowed: Vec<String>,
    /// By address and Secret.
    sessions: Shared<(String, Option<Key>), Result<Arc<Session>, String>>,
}

struct Session {
    client: Client,
    credentials: Credentials,
}

/// The values of a Secret's [`KEYS`].
#[derive(Default)]
struct Credentials(BTreeMap<&'static str, SecretString>);

impl Prometheus {
    pub fn new(api: Api, allowed: Vec<String>) -> Self {
        Self { api, allowed, sessions: Shared::new(CREDENTIALS_LIFETIME) }
    }

    /// The query's one number, in thousandths.
    pub async fn ask(
        &self,
        namespace: &Name,
        address: Option<&str>,
        secret: Option<&Name>,
        query: &str,
    ) -> Result<i64, String> {
        let address = allowed(&self.allowed, address)?;
        let secret = secret.map(|name| Key::new(namespace.clone(), name.clone()));
        let (key, open) = ((address.to_owned(), secret.clone()), self.open(address, secret));
        let answer = match self.sessions.get(key.clone(), CREDENTIALS_LIFETIME, open).await {
            Ok(session) => session.ask(address, query).await,
            Err(error) => Err(error),
        };
        if answer.is_err() && key.1.is_some() {
            self.sessions.doubt(&key, CREDENTIALS_RETRY);
        }
        answer
    }

    async fn open(&self, address: &str, secret: Option<Key>) -> Result<Arc<Session>, String> {
        let credentials = match &secret {
            None => Credentials::default(),
            Some(key) => {
                let read = self.api.get(&Resource::SECRETS.object(key)).await;
                let read = read.map_err(|error| error.to_string()).and_then(Credentials::read);
                read.map_err(|problem| format!("Secret {}: {problem}", key.name))?
            }
        };
        Ok(Arc::new(Session { client: credentials.client(address)?, credentials }))
    }
}

impl Session {
    async fn ask(&self, address: &str, query: &str) -> Result<i64, String> {
        let request = self.client.get(format!("{address}/api/v1/query?query={}", encode(query)));
        let unreachable = |error| format!("cannot reach Prometheus at {address}: {}", cause(error));
        let response = self.credentials.sign(request)?.send().await.map_err(unreachable)?;
        let status = response.status();
        let body = read_body(response).await.map_err(unreachable)?.ok_or_else(|| {
            "the answer is far longer than one number; reduce it with sum() or max()".to_owned()
        })?;
        match (status, read_query_result(&String::from_utf8_lossy(&body))) {
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => Err(format!(
                "Prometheus at {address} answered {status}; name a Secret in secretRef, with a \
                 token or a username and password that it accepts"
            )),
            (StatusCode::OK, Ok(value)) => Ok(value),
            // Whatever else answers there is not quoted.
            (_, Ok(_) | Err(AnswerError::Malformed(_))) => {
                Err(format!("{address} answered {status} with no query result; check the address"))
            }
            (_, Err(error)) => Err(error.to_string()),
        }
    }
}

/// The administrator's own spelling of the address, which is the only one ever called.
fn allowed<'a>(allowed: &'a [String], wanted: Option<&str>) -> Result<&'a str, String> {
    let wanted = wanted.map(|address| address.trim_end_matches('/'));
    let found = allowed.iter().find(|address| wanted.is_none_or(|wanted| *address == wanted));
    found.map(String::as_str).ok_or_else(|| {
        let address = wanted.unwrap_or("URL");
        format!("the address is not allowed; Bellows needs --prometheus-address={address}")
    })
}

impl Credentials {
    fn read(secret: Secret) -> Result<Self, String> {
        let data = secret.data.unwrap_or_default();
        let mut found = BTreeMap::new();
        for (key, bytes) in KEYS.into_iter().filter_map(|key| Some((key, data.get(key)?))) {
            let text = str::from_utf8(&bytes.0).map_err(|_| format!("its {key} is not UTF-8"))?;
            // `echo` and editors end a value with a line break.
            found.insert(key, text.trim_end_matches(['\r', '\n']).into());
        }
        let has = |key| found.contains_key(key);
        if found.is_empty() {
            Err(format!("it has none of the keys {}", KEYS.join(", ")))
        } else if has("token") && has("username") {
            Err("it has both a token and a username; remove one".into())
        } else if has("password") && !has("username") {
            Err("it has a password and no username; add one".into())
        } else if has("tls.crt") != has("tls.key") {
            Err("it has only one of tls.crt and tls.key; add the other".into())
        } else {
            Ok(Self(found))
        }
    }

    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(ExposeSecret::expose_secret)
    }

    fn client(&self, address: &str) -> Result<Client, String> {
        // A redirect would lead outside the allowed addresses.
        let mut builder =
            Client::builder().redirect(redirect::Policy::none()).retry(retry::never());
        if is_loopback(address) {
            builder = builder.no_proxy();
        }
        if let Some(pem) = self.get("ca.crt") {
            let roots =
                Certificate::from_pem_bundle(pem.as_bytes()).ok().filter(|it| !it.is_empty());
            builder = builder.tls_certs_only(roots.ok_or("the Secret's ca.crt must be PEM")?);
        } else if address.starts_with("http://") {
            builder = builder.tls_certs_only([]);
        }
        if let Some((certificate, key)) = self.get("tls.crt").zip(self.get("tls.key")) {
            let identity = Identity::from_pem(format!("{certificate}\n{key}\n").as_bytes());
            builder =
                builder.identity(identity.or(Err("the Secret's tls.crt and tls.key must be PEM"))?);
        }
        builder
            .build()
            .map_err(|error| format!("cannot set up TLS for {address}: {}", cause(error)))
    }

    fn sign(&self, mut request: RequestBuilder) -> Result<RequestBuilder, String> {
        let line = |key| match self.get(key) {
            Some(value) if HeaderValue::from_str(value).is_err() => {
                Err(format!("the Secret's {key} must be one line of text"))
            }
            value => Ok(value),
        };
        if let Some(token) = line("token")? {
            request = request.bearer_auth(token);
        }
        if let Some(username) = self.get("username") {
            request = request.basic_auth(username, self.get("password"));
        }
        if let Some(tenant) = line("tenant")? {
            request = request.header("X-Scope-OrgID", tenant);
        }
        Ok(request)
    }
}

fn is_loopback(address: &str) -> bool {
    let url = Url::parse(address).ok();
    matches!(url.as_ref().and_then(Url::host_str), Some("localhost" | "127.0.0.1" | "[::1]"))
}

/// `None` if it is too long.
async fn read_body(mut response: Response) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > LONGEST_REPLY {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use k8s_openapi::ByteString;

    use super::*;

    #[test]
    fn only_an_address_on_the_list_is_called() {
        let list = ["http://prom:9090".to_owned(), "https://mimir/prometheus".to_owned()];
        assert_eq!(allowed(&list, None), Ok("http://prom:9090"));
        assert_eq!(
            allowed(&list, Some("https://mimir/prometheus/")),
            Ok("https://mimir/prometheus")
        );
        for other in ["http://prom:9090/admin", "http://prom:90901", "https://mimir", ""] {
            assert!(allowed(&list, Some(other)).unwrap_err().contains("--prometheus-address"));
        }
        assert!(allowed(&[], None).is_err());
    }

    fn headers(pairs: &[(&str, &str)]) -> Result<http::HeaderMap, String> {
        let data =
            pairs.iter().map(|(key, value)| (key.to_string(), ByteString(value.as_bytes().into())));
        let credentials =
            Credentials::read(Secret { data: Some(data.collect()), ..<_>::default() })?;
        #[allow(deprecated, reason = "ring is the only provider in this workspace")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let request = credentials.client("http://localhost")?.get("http://localhost");
        Ok(credentials.sign(request)?.build().unwrap().headers().clone())
    }

    #[test]
    fn a_token_and_a_tenant_become_headers() {
        let headers = headers(&[("token", "hunter2\n"), ("tenant", "shop")]).unwrap();
        assert_eq!(
            [&headers["authorization"], &headers["x-scope-orgid"]],
            ["Bearer hunter2", "shop"]
        );
    }

    #[test]
    fn a_wrong_secret_is_explained_without_its_values() {
        for (key, value, expected) in [
            ("bearer", "hunter2", "none of the keys"),
            ("token", "hunter2\nX-Admin: 1", "one line"),
            ("password", "hunter2", "no username"),
            ("ca.crt", "hunter2", "must be PEM"),
            ("tls.key", "hunter2", "add the other"),
        ] {
            let error = headers(&[(key, value)]).unwrap_err();
            assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
        }
    }
}
