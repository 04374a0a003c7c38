//! What the small stored files share: they start with a JSON object, whose `v` is the version of their format.

use std::io;
use std::path::Path;

use serde::Deserialize;

use super::disk;

#[derive(Deserialize)]
struct AnyFormat {
    v: u64,
}

/// Whether a later release has written it, so that nothing but its `v` can be relied on.
pub fn is_later(text: &str, known_version: u64) -> bool {
    let first = serde_json::Deserializer::from_str(text).into_iter().next();
    matches!(first, Some(Ok(AnyFormat { v })) if v > known_version)
}

/// For before a file is replaced. A damaged one may go, but a later release's holds what this one cannot write again.
pub fn refuse_later(path: &Path, known_version: u64) -> io::Result<()> {
    if is_later(&disk::read_text(path).unwrap_or_default(), known_version) {
        let path = path.display();
        let problem = format!("{path} is in a later format; upgrade wasmhook, or delete that file");
        return Err(io::Error::new(io::ErrorKind::Unsupported, problem));
    }
    Ok(())
}
