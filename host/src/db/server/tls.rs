//! Whether and how a connection is encrypted.

use std::error::Error;
use std::io;
use std::path::{Path, PathBuf};

use rustls::CertificateError;

use super::root_cause;
use crate::db::{BadDatabase, DataSource, DbError, Tls};
use crate::util::disk;
use crate::util::text::BOM;

#[derive(Default)]
pub struct TlsSettings {
    pub mode: Tls,
    /// The only authorities to trust. Without it, the public ones are.
    pub ca: Option<PathBuf>,
    /// The client's own, for a server that asks for one.
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

impl TlsSettings {
    pub(super) fn apply_keys(&mut self, source: &DataSource) -> Result<(), DbError> {
        let database = &source.database;
        if database.tls_ca.is_some() {
            self.ca.clone_from(&database.tls_ca);
        }
        match database.tls {
            Some(mode) => self.mode = mode,
            // To name an authority is to ask for the check, as it is to libpq.
            None if self.mode == Tls::Encrypted && self.ca.is_some() => self.mode = Tls::VerifiedCa,
            None => {}
        }
        if database.tls_ca.is_some() && !self.mode.checks_authority() {
            return Err(DbError::failed(BadDatabase::Ca));
        }
        // Anyone can get a certificate from a public authority.
        if self.mode == Tls::VerifiedCa && self.ca.is_none() {
            return Err(DbError::failed(
                "a check of the authority alone needs that authority's file: set `tls_ca`",
            ));
        }
        if self.certificate.is_some() != self.key.is_some() {
            return Err(DbError::failed(
                "a client certificate and its key must be given together",
            ));
        }
        for path in [&mut self.ca, &mut self.certificate, &mut self.key]
            .into_iter()
            .flatten()
        {
            *path = source.path(&path);
        }
        Ok(())
    }
}

/// The error names the file.
pub fn read_tls_file(path: &Path) -> Result<Vec<u8>, String> {
    let bytes = disk::read(path, 4 * disk::MIB).map_err(|error| disk::naming(path, &error).to_string())?;
    Ok(bytes.strip_prefix(BOM.as_bytes()).unwrap_or(&bytes).into())
}

/// What is wrong with the server's certificate and what to do about it, if that is the cause of a failure.
pub fn explain_tls_error(error: &(dyn Error + 'static)) -> Option<String> {
    let io_error = root_cause(error).downcast_ref::<io::Error>()?;
    let tls_error = io_error.get_ref()?.downcast_ref::<rustls::Error>()?;
    let rustls::Error::InvalidCertificate(problem) = tls_error else {
        return None;
    };
    let advice = match problem {
        CertificateError::UnknownIssuer => "name the server's authority in `tls_ca`",
        CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. } => {
            "tls = \"verified-ca\" checks the authority alone"
        }
        _ if webpki_error(tls_error) == Some(&webpki::Error::UnsupportedCertVersion) => {
            return Some(
                "the server's certificate is X.509 version 1, which no TLS mode can read; issue it again with a \
                 subjectAltName, which makes it version 3"
                    .into(),
            );
        }
        _ => return None,
    };
    Some(format!("{tls_error}; {advice}"))
}

/// The fault in a certificate, where rustls has no word of its own for it.
pub fn webpki_error(error: &rustls::Error) -> Option<&webpki::Error> {
    match error {
        rustls::Error::InvalidCertificate(CertificateError::Other(other)) => other.0.downcast_ref(),
        _ => None,
    }
}
