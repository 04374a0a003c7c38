//! What the first record of a call or a command says for all its records.

use super::Entry;

#[derive(Default)]
pub struct Caller {
    pub call: String,
    pub dir: Option<String>,
    pub user: Option<String>,
    /// Release 0.1 left it out of what a person did.
    pub host: Option<String>,
    pub agent: Option<String>,
    pub version: Option<String>,
    pub event: Option<String>,
    pub tool: Option<String>,
    pub subject: Option<String>,
}

impl Caller {
    /// Takes those fields out of `entry`.
    pub fn take_from(entry: &mut Entry<'_>) -> Self {
        Self {
            call: entry.call.to_string(),
            dir: entry.dir.take(),
            user: entry.user.take(),
            host: entry.host.take(),
            agent: entry.agent.take(),
            version: entry.version.take(),
            event: entry.event.take(),
            tool: entry.tool.take(),
            subject: entry.subject.take(),
        }
    }
}

/// Machines differ in whether they give their domain, and so do the people who name them.
pub fn is_same_host(one: &str, other: &str) -> bool {
    let is_short_for = |short: &str, full: &str| short_host_name(full).eq_ignore_ascii_case(short);
    one.eq_ignore_ascii_case(other) || is_short_for(one, other) || is_short_for(other, one)
}

pub fn short_host_name(host: &str) -> &str {
    host.split_once('.').map_or(host, |(name, _)| name)
}

#[cfg(test)]
mod tests {
    use super::is_same_host;

    #[test]
    fn a_host_goes_by_its_name_with_or_without_its_domain() {
        for (one, other, is_same) in [
            ("laptop", "LAPTOP", true),
            ("laptop", "laptop.example.com", true),
            ("Laptop.local", "laptop", true),
            ("laptop.east.example.com", "laptop.west.example.com", false),
            ("laptop", "laptop-2", false),
        ] {
            assert_eq!(is_same_host(one, other), is_same, "{one} and {other}");
        }
    }
}
