//! The `change` record: a policy has appeared, has gone, or has other bytes, another mode or other grants.

use serde::{Deserialize, Serialize};

use crate::model::Mode;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename = "change")]
pub struct Change {
    pub change: ChangeKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<PolicyState>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<PolicyState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PolicyState {
    pub mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_sha256: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub locked: bool,
    /// A few words for each.
    pub grants: Vec<String>,
}

impl Change {
    /// `None` if the two are the same.
    pub fn between(before: Option<&PolicyState>, after: Option<&PolicyState>) -> Option<Self> {
        let change = match (before, after) {
            _ if before == after => return None,
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        };
        Some(Self {
            change,
            before: before.cloned(),
            after: after.cloned(),
        })
    }

    /// A few words for each thing that differs.
    pub fn details(&self) -> Vec<String> {
        let Some(after) = &self.after else { return Vec::new() };
        let mut details = Vec::new();
        let mode = after.mode.into_str();
        match &self.before {
            None => details.push(format!("mode {mode}")),
            Some(before) => {
                if before.mode != after.mode {
                    details.push(format!("mode {} -> {mode}", before.mode.into_str()));
                }
                if before.sha256 != after.sha256 {
                    details.push("another module".into());
                }
                if before.config_sha256 != after.config_sha256 {
                    details.push("another TOML file".into());
                }
            }
        }
        let before = self.before.clone().unwrap_or_default();
        if before.locked != after.locked {
            details.push(if after.locked { "locked" } else { "no longer locked" }.into());
        }
        for grant in after.grants.iter().filter(|grant| !before.grants.contains(grant)) {
            details.push(format!("gains: {grant}"));
        }
        for grant in before.grants.iter().filter(|grant| !after.grants.contains(grant)) {
            details.push(format!("loses: {grant}"));
        }
        details
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_says_what_differs() {
        let state = |mode, sha256: &str, grant: &str| PolicyState {
            mode,
            sha256: Some(sha256.into()),
            grants: vec![grant.into()],
            ..PolicyState::default()
        };
        let usual = state(Mode::Enforce, "a", "git");
        for (before, after, expected) in [
            (Some(&usual), Some(&usual), None),
            (None, Some(&usual), Some("added mode enforce; gains: git")),
            (Some(&usual), None, Some("removed ")),
            (
                Some(&usual),
                Some(&state(Mode::Off, "a", "git")),
                Some("changed mode enforce -> off"),
            ),
            (
                Some(&usual),
                Some(&state(Mode::Enforce, "b", "state")),
                Some("changed another module; gains: state; loses: git"),
            ),
        ] {
            let change = Change::between(before, after);
            let told = change.map(|change| format!("{} {}", change.change, change.details().join("; ")));
            assert_eq!(told.as_deref(), expected);
        }
    }
}
