//! A source's policies, databases and endpoints go by `SOURCE/NAME`. No file's name holds a slash, so these never
//! clash with a directory's own policies.

pub fn qualified(source: &str, name: &str) -> String {
    format!("{source}/{name}")
}

/// `None` for one of the directory's own policies.
pub fn source_of(policy: &str) -> Option<&str> {
    Some(policy.split_once('/')?.0)
}

/// The name that the policy's files have.
pub fn unqualified(policy: &str) -> &str {
    policy.split_once('/').map_or(policy, |(_, name)| name)
}

/// The full name of the database or the endpoint that a policy calls `name`.
pub fn as_meant_by(policy: &str, name: &str) -> String {
    match source_of(policy) {
        Some(source) => qualified(source, name),
        None => name.into(),
    }
}
