//! What several agents make of a path, after their hooks have seen it as the model wrote it.

use url::Url;

use crate::os::folders;

/// The path with the home folder in the place of its leading `~`, if it has one.
pub fn from_home(path: &str) -> Option<String> {
    let rest = path
        .strip_prefix('~')
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
    Some(format!("{}{rest}", folders::home()?.display()))
}

/// The file that a `file:` URL names.
pub fn from_url(text: &str) -> Option<String> {
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "file")?;
    Some(url.to_file_path().ok()?.to_string_lossy().into())
}
