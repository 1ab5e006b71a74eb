//! Mutual TLS, in which each side trusts only the certificate that the other made for this run.

use std::sync::Arc;

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use p521::ecdsa::signature::Verifier;
use p521::ecdsa::{Signature, VerifyingKey};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, PeerIncompatible,
    ServerConfig, SignatureScheme,
};
use tokio_rustls::TlsAcceptor;

/// The length of an uncompressed P-521 point, with which the DER of such a public key ends.
const POINT_BYTES: usize = 133;

pub struct Tls {
    pub acceptor: TlsAcceptor,
    /// Our certificate, as the handshake line has it.
    pub certificate: String,
}

impl Tls {
    pub fn trusting(client_pem: &str) -> anyhow::Result<Self> {
        let cryptography = Arc::new(crate::cryptography());
        let client = Pinned {
            certificate: CertificateDer::from_pem_slice(client_pem.as_bytes())
                .context("PLUGIN_CLIENT_CERT is not a certificate")?,
            algorithms: cryptography.signature_verification_algorithms,
        };
        let own = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
        let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        let mut config = ServerConfig::builder_with_provider(cryptography)
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_client_cert_verifier(Arc::new(client))
            .with_single_cert(vec![own.cert.der().clone()], key.into())?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        Ok(Self {
            acceptor: Arc::new(config).into(),
            certificate: STANDARD_NO_PAD.encode(own.cert.der()),
        })
    }
}

/// Admits whoever shows this very certificate and has its key.
#[derive(Debug)]
struct Pinned {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        shown: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        if shown.as_ref() != self.certificate.as_ref() {
            return Err(CertificateError::UnknownIssuer.into());
        }
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(PeerIncompatible::Tls12NotOfferedOrEnabled.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if signed.scheme != SignatureScheme::ECDSA_NISTP521_SHA512 {
            return verify_tls13_signature(message, certificate, signed, &self.algorithms);
        }
        let key = ParsedCertificate::try_from(certificate)?.subject_public_key_info();
        verify_p521(key.as_ref(), message, signed.signature())
            .ok_or(CertificateError::BadSignature.into())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let mut schemes = self.algorithms.supported_schemes();
        schemes.push(SignatureScheme::ECDSA_NISTP521_SHA512);
        schemes
    }
}

/// Terraform's key is on a curve that ring lacks.
fn verify_p521(key: &[u8], message: &[u8], signature: &[u8]) -> Option<HandshakeSignatureValid> {
    let key = VerifyingKey::from_sec1_bytes(key.last_chunk::<POINT_BYTES>()?).ok()?;
    key.verify(message, &Signature::from_der(signature).ok()?).ok()?;
    Some(HandshakeSignatureValid::assertion())
}

#[cfg(test)]
mod tests {
    use p521::ecdsa::SigningKey;
    use p521::ecdsa::signature::Signer;

    use super::*;

    #[test]
    fn only_the_pinned_certificate_is_admitted() {
        let made = || rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap().cert;
        let (pinned, other) = (made(), made());
        let verifier = Pinned {
            certificate: pinned.der().clone(),
            algorithms: crate::cryptography().signature_verification_algorithms,
        };
        assert!(verifier.client_auth_mandatory());
        assert!(verifier.verify_client_cert(pinned.der(), &[], UnixTime::now()).is_ok());
        assert!(verifier.verify_client_cert(other.der(), &[], UnixTime::now()).is_err());
    }

    #[test]
    fn a_p521_signature_holds_only_for_its_message() {
        let key = SigningKey::from_slice(&[1; 66]).unwrap();
        let point = VerifyingKey::from(&key).to_sec1_point(false);
        let signature: Signature = key.sign(b"hello");
        let signature = signature.to_der();
        assert!(verify_p521(point.as_bytes(), b"hello", signature.as_bytes()).is_some());
        assert!(verify_p521(point.as_bytes(), b"other", signature.as_bytes()).is_none());
        assert!(verify_p521(b"short", b"hello", signature.as_bytes()).is_none());
    }
}
