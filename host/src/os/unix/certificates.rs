//! The root certificates that this machine trusts.

/// In DER. `SSL_CERT_FILE` and `SSL_CERT_DIR` replace the system's store.
#[cfg(not(target_os = "macos"))]
pub fn roots() -> Vec<Vec<u8>> {
    let found = rustls_native_certs::load_native_certs();
    found.certs.iter().map(|root| root.to_vec()).collect()
}

/// In DER. They are Mozilla's, since reading the keychain needs frameworks that a cross-build cannot link.
/// `SSL_CERT_FILE` replaces them.
#[cfg(target_os = "macos")]
pub fn roots() -> Vec<Vec<u8>> {
    use rustls::pki_types::CertificateDer;
    use rustls::pki_types::pem::PemObject;

    if let Some(file) = super::folders::from_env("SSL_CERT_FILE") {
        let roots = CertificateDer::pem_file_iter(file).into_iter().flatten();
        return roots.flatten().map(|root| root.to_vec()).collect();
    }
    let bundled = webpki_root_certs::TLS_SERVER_ROOT_CERTS;
    bundled.iter().map(|root| root.to_vec()).collect()
}
