//! What an entry tells wasmhook about itself.
//!
//! It does so in variables. A project's entries are committed, and release 0.1 would refuse a flag that it lacks.

use std::time::Duration;

const TIME_LIMIT: &str = "WASMHOOK_ENTRY_TIMEOUT";
const REQUIRES_POLICIES: &str = "WASMHOOK_REQUIRE";
const FINDS_PROJECT: &str = "WASMHOOK_FIND_PROJECT";

/// The default is that of an entry from release 0.1, or one written by hand.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Terms {
    /// How long the agent waits for the hook.
    pub time_limit: Option<Duration>,
    /// An empty policy directory refuses tools.
    pub requires_policies: bool,
    /// The project that the agent started in judges the call too, if it is trusted.
    pub finds_project: bool,
}

impl Terms {
    pub const VARIABLES: [&str; 3] = [TIME_LIMIT, REQUIRES_POLICIES, FINDS_PROJECT];

    /// Those of the entry that started this process.
    pub fn from_environment() -> Self {
        Self::read(|name| std::env::var(name).ok())
    }

    /// Reads words of the form `NAME=VALUE`.
    pub(super) fn from_assignments(assignments: &str) -> Self {
        Self::read(|name| {
            let mut pairs = assignments.split(' ').filter_map(|word| word.split_once('='));
            pairs.find(|(key, _)| *key == name).map(|(_, value)| value.into())
        })
    }

    pub(super) fn assignments(self) -> String {
        let mut words = Vec::new();
        if let Some(limit) = self.time_limit {
            words.push(format!("{TIME_LIMIT}={}", limit.as_secs()));
        }
        if self.requires_policies {
            words.push(format!("{REQUIRES_POLICIES}=1"));
        }
        if self.finds_project {
            words.push(format!("{FINDS_PROJECT}=1"));
        }
        words.join(" ")
    }

    fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let is_set = |name| variable(name).is_some_and(|value| value == "1");
        let seconds: Option<u32> = variable(TIME_LIMIT).and_then(|seconds| seconds.parse().ok());
        Self {
            time_limit: seconds.map(|seconds| Duration::from_secs(seconds.into())),
            requires_policies: is_set(REQUIRES_POLICIES),
            finds_project: is_set(FINDS_PROJECT),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_read_back_as_written_and_a_bad_value_counts_as_none() {
        let all = Terms {
            time_limit: Some(Duration::from_secs(900)),
            requires_policies: true,
            finds_project: true,
        };
        assert_eq!(Terms::from_assignments(&all.assignments()), all);
        for assignments in ["", "WASMHOOK_ENTRY_TIMEOUT=soon", "WASMHOOK_FIND_PROJECT=0 X=1"] {
            assert_eq!(Terms::from_assignments(assignments), Terms::default(), "{assignments}");
        }
    }
}
