//! Sends one signed request, once.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, HeaderValue};
use reqwest::{Method, Response, Url, redirect, retry};
use secrecy::ExposeSecret;
use serde_json::Value;

use super::config::Config;
use super::credentials::{Credentials, Source};
use super::failure::{self, Rejection};
use super::signature::{self, Signed};
use crate::{CloudError, SetupError};

const SIGNATURE_SECONDS: u32 = 1800;
const TOKEN_HEADER: &str = "x-bce-security-token";
const LARGEST_REPLY: usize = 32 << 20;

pub(super) struct Client {
    http: reqwest::Client,
    endpoint: Url,
    credentials: Source,
    prefix: &'static str,
    content_type: &'static str,
}

impl Client {
    pub fn new(config: Config, deadline: Duration) -> Result<Self, SetupError> {
        // This fails only if a provider is installed already, which serves as well.
        let _ = cryptography().install_default();
        let builder = || {
            let builder = reqwest::Client::builder()
                .user_agent(format!("cce-k8s:{}", config.cluster))
                .timeout(deadline)
                // Ending before the deadline tells "never connected" from "never answered".
                .connect_timeout(deadline / 2)
                .redirect(redirect::Policy::none())
                .retry(retry::never())
                // A kept connection may have died unseen, which would leave an order in doubt.
                .pool_max_idle_per_host(0);
            if config.is_loopback() { builder.no_proxy() } else { builder }
        };
        let http = match builder().build() {
            // Plain HTTP should work in an image that has no CA certificates.
            Err(_) if config.is_plain_http() => builder().tls_certs_only([]).build(),
            built => built,
        };
        let http = http.map_err(|error| SetupError::Client(failure::causes(&error)))?;
        Ok(Self {
            http,
            endpoint: config.endpoint,
            credentials: Source::Fixed(config.keys),
            prefix: "/internal-api",
            content_type: "application/json",
        })
    }

    pub fn for_v2(self, credentials: Source) -> Self {
        let (prefix, content_type) = ("/api/cce/service/v2", "application/json;charset=utf-8");
        Self { credentials, prefix, content_type, ..self }
    }

    pub async fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Value, CloudError> {
        read_json(self.send(Method::GET, path, query, "").await?).await
    }

    pub async fn put(
        &self,
        path: &str,
        query: &[(&str, &str)],
        body: &str,
    ) -> Result<Value, CloudError> {
        read_json(self.send(Method::PUT, path, query, body).await?).await
    }

    /// A 2xx status settles it, whatever becomes of the reply's body.
    pub async fn post(
        &self,
        path: &str,
        query: &[(&str, &str)],
        body: &str,
    ) -> Result<(), CloudError> {
        self.send(Method::POST, path, query, body).await.map(drop)
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        query: &[(&str, &str)],
        body: &str,
    ) -> Result<Response, CloudError> {
        let url = self.url(path, query);
        let timestamp = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let Credentials { keys, token } = self.credentials.current();
        let token = token.as_ref().map(ExposeSecret::expose_secret);
        let mut headers = vec![
            ("content-type", self.content_type),
            ("host", url.authority()),
            ("x-bce-date", &timestamp),
        ];
        headers.extend(token.map(|token| (TOKEN_HEADER, token)));
        let authorization = keys.authorize(&Signed {
            method: method.as_str(),
            path: &percent_decode_str(url.path()).collect::<Vec<u8>>(),
            query,
            headers: &headers,
            timestamp: &timestamp,
            valid_seconds: SIGNATURE_SECONDS,
        });
        let header = sensitive(authorization.expose_secret())?;

        let mut request = self.http.request(method.clone(), url.clone());
        for (name, value) in headers {
            request = match name {
                TOKEN_HEADER => request.header(name, sensitive(value)?),
                _ => request.header(name, value),
            };
        }
        if method != Method::GET {
            // Some gateways answer 411 to an empty body that states no length.
            request = request.header(CONTENT_LENGTH, body.len()).body(body.to_owned());
        }
        let reply = request.header(AUTHORIZATION, header).send().await;
        let reply = reply.map_err(|error| failure::in_transport(error, url.authority()))?;
        tracing::trace!(%method, path, status = reply.status().as_u16(), "the cloud answered");
        if reply.status().is_success() {
            return Ok(reply);
        }
        let signature = authorization.expose_secret().rsplit('/').next().unwrap_or_default();
        let secrets = [signature, keys.secret.expose_secret(), keys.id.expose_secret()];
        let secrets: Vec<_> = token.into_iter().chain(secrets).collect();
        Err(rejection(reply).await.into_error(&secrets))
    }

    fn url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.endpoint.clone();
        let base = self.endpoint.path().trim_end_matches('/');
        url.set_path(&format!("{base}{}{path}", self.prefix));
        url.set_query(Some(signature::query_string(query).as_str()).filter(|it| !it.is_empty()));
        url
    }
}

#[allow(deprecated, reason = "ring is the only provider in this workspace")]
pub(super) fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn sensitive(text: &str) -> Result<HeaderValue, CloudError> {
    let mut header = HeaderValue::from_str(text)
        .map_err(|_| CloudError::NotSent("the credentials do not fit in a header".into()))?;
    header.set_sensitive(true);
    Ok(header)
}

async fn read_json(reply: Response) -> Result<Value, CloudError> {
    serde_json::from_slice(&read_body(reply).await?).map_err(|_| {
        CloudError::Doubtful("the reply is not JSON; check the Endpoint and any proxy".into())
    })
}

async fn rejection(reply: Response) -> Rejection {
    let request_id = reply.headers().get("x-bce-request-id").and_then(|id| id.to_str().ok());
    Rejection {
        status: reply.status(),
        request_id: request_id.unwrap_or_default().to_owned(),
        body: read_body(reply).await.unwrap_or_default(),
    }
}

async fn read_body(mut reply: Response) -> Result<Vec<u8>, CloudError> {
    let host = reply.url().authority().to_owned();
    let mut body = Vec::new();
    while let Some(chunk) = reply.chunk().await.map_err(|it| failure::in_transport(it, &host))? {
        body.extend_from_slice(&chunk);
        if body.len() > LARGEST_REPLY {
            return Err(CloudError::Doubtful(format!("the reply from {host} exceeds 32 MiB")));
        }
    }
    Ok(body)
}
