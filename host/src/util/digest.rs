//! Digests. Stored files are named by them, so they must never change.

use std::path::Path;

use sha2::{Digest, Sha256};

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Half of the SHA-256, for a person to see.
pub fn short(text: &str) -> String {
    sha256(text)[..32].into()
}

/// What stands in the place of a secret, and changes with it.
pub fn fingerprint(secret: &str) -> String {
    format!("(a secret, with sha256 {})", short(secret))
}

/// A file name that stands for all of `parts`.
pub fn key(parts: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part.len().to_le_bytes());
        hasher.update(part);
    }
    hex::encode(&hasher.finalize()[..16])
}

/// A file name that stands for a path.
pub fn of_path(path: &Path) -> String {
    of_path_and(path, &[])
}

/// A file name that stands for a path together with some texts.
pub fn of_path_and(path: &Path, texts: &[&str]) -> String {
    let mut parts = vec![path.as_os_str().as_encoded_bytes()];
    parts.extend(texts.iter().map(|text| text.as_bytes()));
    key(&parts)
}
