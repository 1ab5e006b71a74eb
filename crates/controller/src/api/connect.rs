//! From flags and kubeconfig files to a client. No message quotes a file, which holds credentials.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use http::header::USER_AGENT;
use http::{HeaderValue, Uri};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::ConfigExt;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use secrecy::ExposeSecret;
use tower::{BoxError, ServiceBuilder};

use super::error::root_cause;
use super::fence::FencedBody;
use crate::{Connection, Error};

const CONNECT_DEADLINE: Duration = Duration::from_secs(10);
const DEFAULT_USER_AGENT: &str = concat!("bellows/", env!("CARGO_PKG_VERSION"));

/// The client, and the server's host and port for messages.
pub async fn client(connection: &Connection) -> Result<(Client, String), Error> {
    let server = connection.server.as_deref().map(server_url).transpose()?;
    let files = kubeconfig_files(connection);
    let (mut config, origin) = if files.is_empty() {
        (without_kubeconfig(connection, server.as_ref())?, "the pod's service account".to_owned())
    } else {
        let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
        let origin = format!("kubeconfig {}", names.join(", "));
        (from_files(&files, connection.context.clone(), &origin).await?, origin)
    };
    let wrong = |problem: &str| Error::bad_input(format!("{origin}: {problem}"));

    config.cluster_url = server.unwrap_or(config.cluster_url);
    let address = address(&config.cluster_url)
        .ok_or_else(|| wrong("the cluster's server is no URL; write it as https://HOST:PORT"))?;
    let token = config.auth_info.token.as_ref();
    if token.is_some_and(|token| HeaderValue::from_str(token.expose_secret()).is_err()) {
        return Err(wrong("the user's token holds a line break; write it on one line"));
    }
    let agent = connection.user_agent.as_deref().unwrap_or(DEFAULT_USER_AGENT);
    let agent = HeaderValue::from_str(agent)
        .map_err(|_| Error::bad_input("--user-agent must be one line of printable text"))?;
    config.headers.push((USER_AGENT, agent));
    if config.accept_invalid_certs {
        tracing::warn!("{origin} sets insecure-skip-tls-verify, so any certificate is trusted");
    }
    config.default_retry = false;
    config.connect_timeout = Some(CONNECT_DEADLINE);

    let client = build(config).map_err(|error| match error {
        kube::Error::ProxyProtocolUnsupported { .. }
        | kube::Error::ProxyProtocolDisabled { .. } => {
            wrong("this kind of proxy is not supported; use an http:// or https:// one")
        }
        _ if root_cause(&error).contains("UnsupportedCertVersion") => wrong(
            "the user's certificate is of X.509 version 1; issue one of version 3, which any \
             extension such as extendedKeyUsage=clientAuth makes it",
        ),
        _ => wrong(&format!("{}; check the certificates and the user", root_cause(&error))),
    })?;
    Ok((client, address))
}

fn server_url(text: &str) -> Result<Uri, Error> {
    let url = text.parse().ok().filter(|url| address(url).is_some());
    url.ok_or_else(|| Error::bad_input("the API server's address must be like https://HOST:PORT"))
}

/// The host and port, without the password that a URL may hold.
fn address(url: &Uri) -> Option<String> {
    let host = url.host().filter(|_| matches!(url.scheme_str(), Some("http" | "https")))?;
    Some(url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}")))
}

fn kubeconfig_files(connection: &Connection) -> Vec<PathBuf> {
    if let Some(file) = &connection.kubeconfig {
        return vec![file.clone()];
    }
    let Some(list) = env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) else {
        let default = env::home_dir().map(|home| home.join(".kube/config"));
        return default.into_iter().filter(|file| file.exists()).collect();
    };
    // Like kubectl, pass over missing files. If all are missing, the first gets the blame.
    let (present, missing): (Vec<_>, Vec<_>) =
        env::split_paths(&list).partition(|file| file.exists());
    if present.is_empty() { missing } else { present }
}

fn without_kubeconfig(connection: &Connection, server: Option<&Uri>) -> Result<Config, Error> {
    if let Some(context) = &connection.context {
        let mend = "name one with --kubeconfig or $KUBECONFIG";
        return Err(Error::bad_input(format!("context {context:?} needs a kubeconfig; {mend}")));
    }
    match (Config::incluster(), server) {
        (Ok(config), _) => Ok(config),
        (Err(_), Some(server)) => Ok(Config::new(server.clone())),
        (Err(error), None) if env::var_os("KUBERNETES_SERVICE_HOST").is_some() => {
            Err(Error::bad_input(format!(
                "the pod's service account cannot be used ({error}); \
                 set automountServiceAccountToken: true, or pass --kubeconfig"
            )))
        }
        (Err(_), None) => Err(Error::bad_input(
            "no cluster is configured: ~/.kube/config does not exist and this is not a pod; \
             name a kubeconfig with --kubeconfig or $KUBECONFIG",
        )),
    }
}

async fn from_files(
    files: &[PathBuf],
    context: Option<String>,
    origin: &str,
) -> Result<Config, Error> {
    let wrong = |error| Error::bad_input(format!("{origin}: {}", explain(&error)));
    let mut merged = Kubeconfig::default();
    for file in files {
        merged = merged.merge(read(file)?).map_err(wrong)?;
    }
    let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
    Config::from_custom_kubeconfig(merged, &options).await.map_err(wrong)
}

fn read(file: &Path) -> Result<Kubeconfig, Error> {
    Kubeconfig::read_from(file).map_err(|error| {
        Error::bad_input(format!("kubeconfig {}: {}", file.display(), explain(&error)))
    })
}

fn explain(error: &KubeconfigError) -> String {
    use KubeconfigError as Wrong;
    match error {
        Wrong::ReadConfig(cause, _) => {
            format!("cannot be read ({cause}); check the path in --kubeconfig or $KUBECONFIG")
        }
        Wrong::Parse(cause) => {
            let place = cause.location().map(|at| format!(" at line {}", at.line()));
            let place = place.unwrap_or_default();
            format!("is not a valid kubeconfig{place}; mend the YAML, or download it again")
        }
        Wrong::CurrentContextNotSet => {
            "has no current-context; set one, or pass --context".to_owned()
        }
        Wrong::LoadContext(name) => {
            format!("has no context {name:?}; `kubectl config get-contexts` lists those it has")
        }
        Wrong::LoadClusterOfContext(name) => {
            format!("has no cluster {name:?}; add it under clusters, or choose another context")
        }
        Wrong::MissingClusterUrl | Wrong::ParseClusterUrl(_) => {
            "the cluster's server is no URL; write it as https://HOST:PORT".to_owned()
        }
        Wrong::LoadCertificateAuthority(_) | Wrong::ParseCertificates(_) => {
            "the cluster's certificate authority cannot be read; certificate-authority must name \
             a PEM file, or certificate-authority-data hold one in base64"
                .to_owned()
        }
        other => format!("{other}; check it with `kubectl config view`"),
    }
}

/// kube's own stack leaves Nagle's algorithm on, which can hold a write back for 40 ms.
fn build(config: Config) -> Result<Client, kube::Error> {
    if config.proxy_url.is_some() {
        return Client::try_from(config);
    }
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    let transport = hyper_util::client::legacy::Builder::new(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        // Otherwise the buffer of each connection that has carried a list grows to 400 KB.
        .http1_max_buf_size(64 * 1024)
        .build(config.rustls_https_connector_with_connector(tcp)?);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .map_request(FencedBody::<kube::client::Body>::wrap)
        .service(transport);
    Ok(Client::new(service, config.default_namespace))
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: &str = "\
current-context: c
clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1', insecure-skip-tls-verify: true}}]
contexts: [{name: c, context: {cluster: c, user: u}}]
users: [{name: u, user: {token: hunter2}}]
";

    async fn connect(text: &str) -> Result<String, Error> {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("my-config");
        std::fs::write(&file, text).unwrap();
        let connection = Connection { kubeconfig: Some(file), ..Connection::default() };
        client(&connection).await.map(|(_, address)| address)
    }

    #[tokio::test]
    async fn a_certificate_of_version_1_is_named_as_such() {
        const OLD: &str = "\
-----BEGIN CERTIFICATE-----
MIIBFjCBvQIUIGlYk/bRrXF/RgIuM4V8/XrCFEkwCgYIKoZIzj0EAwIwDjEMMAoG
A1UEAwwDb2xkMB4XDTI2MTIyNTE4MzkwOVoXDTI2MTIyNjE4MzkwOVowDjEMMAoG
A1UEAwwDb2xkMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEebz7tSVE2vvj7MdK
5VEEuwXWhfmdDSPhQs8lMU4S0AsANIln4C0KEBhSLynSYYdZNO4mxh6PSPNm8F5X
LqI/wDAKBggqhkjOPQQDAgNIADBFAiBDlofc8O/zYQEIiywHebGONIaouL6yPW7i
lJUar6DzVwIhAJZqXnHGS+Uce93vrfO3B8f8xV+5NldNYR3SpWQbjrrU
-----END CERTIFICATE-----
";
        let folder = tempfile::tempdir().unwrap();
        let [certificate, key] = ["user.crt", "user.key"].map(|name| folder.path().join(name));
        std::fs::write(&certificate, OLD).unwrap();
        std::fs::write(&key, rcgen::KeyPair::generate().unwrap().serialize_pem()).unwrap();
        let user = format!("client-certificate: {certificate:?}, client-key: {key:?}");

        let error = connect(&GOOD.replace("token: hunter2", &user)).await.unwrap_err();

        assert!(error.to_string().contains("issue one of version 3"), "{error}");
    }

    #[tokio::test]
    async fn a_bom_and_crlf_change_nothing() {
        let text = format!("\u{feff}{}", GOOD.replace('\n', "\r\n"));
        assert_eq!(connect(&text).await.unwrap(), "127.0.0.1:1");
    }

    #[tokio::test]
    async fn a_wrong_kubeconfig_is_named_with_the_mend_and_without_its_token() {
        for (from, to, expected) in [
            ("hunter2}", "[hunter2]}", "line 4"),
            ("hunter2", "\"hunter2\\n\"", "one line"),
            ("current-context: c", "", "--context"),
            ("current-context: c", "current-context: d", "no context \"d\""),
            ("https://", "", "https://HOST:PORT"),
        ] {
            let error = connect(&GOOD.replace(from, to)).await.unwrap_err();
            let message = error.to_string();
            assert!(error.is_bad_input() && !message.contains("hunter2"), "{message}");
            assert!(message.contains("my-config") && message.contains(expected), "{message}");
        }
    }
}
