//! What must hold for any input to wasmhook's parsers. A function that asserts nothing must still not panic or hang.

pub mod call;
pub mod git;
pub mod rules;
pub mod stored;
pub mod written;

use tempfile::TempDir;

/// For a parser that reads only from a file.
fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}
