//! Opens an HTTP/2 connection, and tells a wrong set-up from a server that is away.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use h2::client::SendRequest;
use rustls::client::WantsClientCert;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ConfigBuilder, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::config::{Config, TlsFiles};
use crate::CloudError;
use crate::error::refused;

const WINDOW: u32 = 4 << 20;

/// The certificates are read each time, so that renewed ones are used.
pub(super) async fn dial(config: &Config) -> Result<SendRequest<Bytes>, CloudError> {
    let address = &config.address;
    let away = |error: &dyn std::fmt::Display| {
        CloudError::NotSent(format!("cannot connect to {address}: {error}"))
    };
    let tcp = open(config).await.map_err(|error| away(&error))?;
    let Some(files) = &config.tls else {
        return match greet(tcp).await {
            Ok(sender) => Ok(sender),
            Err(_) if speaks_tls(config).await => {
                Err(refused("TLS", format!("{address} speaks TLS; set cert, key and cacert")))
            }
            Err(error) if error.is_library() && error.is_go_away() => Err(refused(
                "NotGrpc",
                format!("{address} does not speak gRPC ({error}); check the address"),
            )),
            Err(error) => Err(away(&error)),
        };
    };
    let settings = tls_settings(files).map_err(|problem| refused("TLS", problem))?;
    let stream = secure(config, settings, tcp).await.map_err(|error| match tls_error(&error) {
        Some(rustls::Error::InvalidCertificate(_)) => {
            let mend = "it must be signed by cacert, and name the address's host";
            refused("TLS", format!("the certificate of {address} is refused ({error}); {mend}"))
        }
        Some(_) => {
            let mend = "check that it serves TLS, and trusts the authority of cert";
            refused("TLS", format!("no TLS with {address} ({error}); {mend}"))
        }
        None => away(&error),
    })?;
    // TLS 1.3 judges a client after the handshake, and some servers then hang up without a word.
    greet(stream).await.map_err(|error| {
        let mend = "check that it serves gRPC, and accepts the client certificate in cert";
        refused("TLS", format!("{address} hung up after the handshake ({error}); {mend}"))
    })
}

pub(super) fn tls_settings(files: &TlsFiles) -> Result<ClientConfig, String> {
    let certificates = |key: &str, path| {
        let found = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
        let found = found.ok().filter(|found: &Vec<_>| !found.is_empty());
        found.ok_or(format!("{key} must be the path of a readable PEM file of certificates"))
    };
    let mut roots = RootCertStore::empty();
    for authority in certificates("cacert", &files.cacert)? {
        roots.add(authority).map_err(|error| format!("cacert cannot be used: {error}"))?;
    }
    let key = PrivateKeyDer::from_pem_file(&files.key)
        .map_err(|_| "key must be the path of a readable PEM file with an unencrypted key")?;
    trusting(roots)
        .map_err(|error| error.to_string())?
        .with_client_auth_cert(certificates("cert", &files.cert)?, key)
        .map_err(|error| format!("cert and key must be a pair, in X.509 version 3: {error}"))
}

fn trusting(
    roots: RootCertStore,
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, rustls::Error> {
    #[allow(deprecated, reason = "ring is the only provider in this workspace")]
    let provider = rustls::crypto::ring::default_provider();
    let builder = ClientConfig::builder_with_provider(provider.into());
    Ok(builder.with_safe_default_protocol_versions()?.with_root_certificates(roots))
}

async fn open(config: &Config) -> io::Result<TcpStream> {
    let tcp = TcpStream::connect(config.address.as_str()).await?;
    tcp.set_nodelay(true)?;
    Ok(tcp)
}

async fn secure(
    config: &Config,
    mut settings: ClientConfig,
    tcp: TcpStream,
) -> io::Result<TlsStream<TcpStream>> {
    settings.alpn_protocols = vec![b"h2".to_vec()];
    let name = ServerName::try_from(config.host().to_owned()).map_err(io::Error::other)?;
    TlsConnector::from(Arc::new(settings)).connect(name, tcp).await
}

/// A TLS server hangs up on plaintext just as a restarting one does, but shows a certificate.
async fn speaks_tls(config: &Config) -> bool {
    let (Ok(builder), Ok(tcp)) = (trusting(RootCertStore::empty()), open(config).await) else {
        return false;
    };
    let error = secure(config, builder.with_no_client_auth(), tcp).await.err();
    matches!(error.as_ref().and_then(tls_error), Some(rustls::Error::InvalidCertificate(_)))
}

fn tls_error(error: &io::Error) -> Option<&rustls::Error> {
    error.get_ref()?.downcast_ref()
}

/// Waits for the answer to a ping, so that no request is put in doubt by a stillborn connection.
async fn greet(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> Result<SendRequest<Bytes>, h2::Error> {
    let mut builder = h2::client::Builder::new();
    builder.initial_window_size(WINDOW).initial_connection_window_size(WINDOW).enable_push(false);
    let (sender, mut connection) = builder.handshake(stream).await?;
    if let Some(mut pings) = connection.ping_pong() {
        tokio::select! {
            biased;
            end = &mut connection => return Err(end.err().unwrap_or(h2::Reason::CANCEL.into())),
            pong = pings.ping(h2::Ping::opaque()) => pong.map(drop)?,
        }
    }
    tokio::spawn(connection);
    Ok(sender)
}
