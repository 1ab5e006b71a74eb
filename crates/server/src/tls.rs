//! The server's certificate, read again now and then so that a renewal needs no restart.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::ServerConfig;
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::Error;
use crate::listen::Purpose;

const REREAD_AFTER: Duration = Duration::from_mins(1);

pub struct Tls {
    purpose: Purpose,
    certificate: PathBuf,
    key: PathBuf,
    acceptor: TlsAcceptor,
    read_at: Instant,
}

impl Tls {
    pub fn load(purpose: Purpose, certificate: PathBuf, key: PathBuf) -> Result<Self, Error> {
        let acceptor = read(purpose.flags, &certificate, &key)?;
        Ok(Self { purpose, certificate, key, acceptor, read_at: Instant::now() })
    }

    pub fn acceptor(&mut self) -> TlsAcceptor {
        if self.read_at.elapsed() > REREAD_AFTER {
            self.read_at = Instant::now();
            match read(self.purpose.flags, &self.certificate, &self.key) {
                Ok(acceptor) => self.acceptor = acceptor,
                Err(error) => {
                    tracing::warn!("{} keeps its old certificate: {error}", self.purpose.title)
                }
            }
        }
        self.acceptor.clone()
    }
}

fn read(flags: &str, certificate: &Path, key: &Path) -> Result<TlsAcceptor, Error> {
    let chain = CertificateDer::pem_file_iter(certificate)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .and_then(|chain| if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) })
        .map_err(|error| {
            unreadable(&format!("{flags}-tls-cert"), certificate, "certificate", &error)
        })?;
    let key = PrivateKeyDer::from_pem_file(key)
        .map_err(|error| unreadable(&format!("{flags}-tls-key"), key, "private key", &error))?;
    #[allow(deprecated, reason = "ring is the only provider in this workspace")]
    let provider = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| {
            Error::bad_input(format!(
                "{flags}-tls-cert and {flags}-tls-key are no usable pair: {error}"
            ))
        })?;
    Ok(Arc::new(config).into())
}

/// The parser's own errors can quote a line of the file.
fn unreadable(flag: &str, file: &Path, wanted: &str, error: &pem::Error) -> Error {
    let problem = match error {
        pem::Error::Io(cause) => format!("cannot be read ({cause})"),
        _ => format!("holds no {wanted} in PEM form"),
    };
    Error::bad_input(format!("{flag}={}: the file {problem}", file.display()))
}
