//! The `session` record: what guarded a session when it began. The report reads these types back.

use serde::{Deserialize, Serialize};

use crate::model::Mode;

#[derive(Default, Serialize, Deserialize)]
pub struct Session {
    pub policies: Vec<SessionPolicy>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SessionSource>,
    /// What is wrong with the directory or its `wasmhook.toml`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SessionPolicy {
    pub name: String,
    /// As configured, whether or not it is paused.
    pub mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_sha256: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub locked: bool,
    /// It is off because its source's `skip` names it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub skipped: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused_until: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct SessionSource {
    pub name: String,
    /// `None` if it has never been fetched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}
