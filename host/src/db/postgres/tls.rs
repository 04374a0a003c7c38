//! rustls, set up for each of libpq's modes.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::options::Options;
use crate::db::Tls;
use crate::db::server::{TlsSettings, read_tls_file, webpki_error};
use crate::os;

/// The error is the cause in words.
pub fn connector(options: &Options) -> Result<MakeRustlsConnect, String> {
    let settings = &options.account.tls;
    #[expect(deprecated, reason = "it takes ring, which the other clients here use too")]
    let builder = ClientConfig::builder();
    let verifier = Verifier::new(settings, builder.crypto_provider().signature_verification_algorithms)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match (&settings.certificate, &settings.key) {
        (Some(certificate), Some(key)) if settings.mode != Tls::Off => builder
            .with_client_auth_cert(read_certificates(certificate)?, read_key(key)?)
            .map_err(|error| format!("{}: {error}", key.display()))?,
        _ => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".into()];
    config.enable_sni = !options.extras.omits_server_name;
    Ok(MakeRustlsConnect::new(config))
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(&read_tls_file(path)?)
        .flatten()
        .collect();
    if certificates.is_empty() {
        return Err(format!("{} holds no PEM certificate", path.display()));
    }
    Ok(certificates)
}

fn read_key(path: &Path) -> Result<PrivateKeyDer<'static>, String> {
    PrivateKeyDer::from_pem_slice(&read_tls_file(path)?)
        .map_err(|_| format!("{} holds no unencrypted PEM key", path.display()))
}

/// rustls's own verifier checks both the authority and the name, and libpq can leave out either.
#[derive(Debug)]
struct Verifier {
    mode: Tls,
    /// The certificates in the file that names the authorities.
    named: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    fn new(settings: &TlsSettings, algorithms: WebPkiSupportedAlgorithms) -> Result<Self, String> {
        let mut named = Vec::new();
        let mut roots = RootCertStore::empty();
        if settings.mode.checks_authority() {
            if let Some(ca) = &settings.ca {
                named = read_certificates(ca)?;
                roots.add_parsable_certificates(named.clone());
            } else {
                roots.add_parsable_certificates(os::certificates::roots().into_iter().map(CertificateDer::from));
            }
        }
        Ok(Self {
            mode: settings.mode,
            named,
            roots,
            algorithms,
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        if self.mode.checks_authority() {
            let chain = verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            );
            // PostgreSQL's manual has a server present a self-signed authority, which its clients then name.
            let is_named_authority = chain.as_ref().is_err_and(is_an_authority) && self.named.contains(certificate);
            if !is_named_authority {
                chain?;
            }
        }
        if self.mode == Tls::Verified {
            verify_server_name(&parsed, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// webpki says this only of a certificate that has not expired.
fn is_an_authority(error: &Error) -> bool {
    webpki_error(error) == Some(&webpki::Error::CaUsedAsEndEntity)
}
