//! `NAME.toml`: one policy's configuration.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::HostConfig;
use super::tool_names::check_tools;
use crate::model::{Mode, OnFailure};
use crate::sandbox::Limits;
use crate::services::{Grants, MissingGrants, Needs};
use crate::util::mistake::Mistake;
use crate::util::toml_file::{TomlFile, to_json};

/// How `module` names a built-in policy.
pub const BUILTIN_PREFIX: &str = "builtin:";
const MAX_STOP_TRIES: u32 = 50;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicyConfig {
    /// A path, or a built-in policy. Without it, the module is `NAME.wasm`.
    pub module: Option<String>,
    /// The pin: no module with another digest may run.
    pub sha256: Option<String>,
    pub mode: Mode,
    pub on_failure: Option<OnFailure>,
    /// Neither `allow` nor `pause` can lift it.
    pub locked: bool,
    /// Patterns that narrow the policy's own triggers.
    pub tools: Vec<String>,
    /// How often in a row it may keep the agent from stopping. Once, unless this says otherwise.
    pub stop_tries: Option<u32>,
    pub limits: Limits,
    pub grants: Grants,
    /// For the guest alone.
    pub settings: toml::Table,
}

impl PolicyConfig {
    pub fn parse(file: &TomlFile) -> Result<Self, Mistake> {
        let mut config: Self = file.parse()?;
        check_tools(&config.tools).map_err(|error| file.mistake(&["tools"], error))?;
        if config
            .stop_tries
            .is_some_and(|tries| !(1..=MAX_STOP_TRIES).contains(&tries))
        {
            return Err(file.mistake(&["stop_tries"], format!("`stop_tries` is 1 to {MAX_STOP_TRIES}")));
        }
        if let Some(pin) = &mut config.sha256 {
            pin.make_ascii_lowercase();
            if !is_digest(pin) {
                return Err(file.mistake(&["sha256"], "`sha256` must be 64 hexadecimal digits"));
            }
        }
        Ok(config)
    }

    /// From a file with a mistake: the keys that bound the mistake's reach, where they can still be read.
    pub(super) fn salvage(file: &TomlFile) -> Self {
        let table = file.salvage();
        let pin: Option<String> = value_or_default(&table, "sha256");
        let mut tools: Vec<String> = value_or_default(&table, "tools");
        if check_tools(&tools).is_err() {
            tools.clear();
        }
        Self {
            module: value_or_default(&table, "module"),
            sha256: pin.map(|pin| pin.to_lowercase()).filter(|pin| is_digest(pin)),
            mode: value_or_default(&table, "mode"),
            on_failure: value_or_default(&table, "on_failure"),
            locked: value_or_default(&table, "locked"),
            tools,
            settings: value_or_default(&table, "settings"),
            ..Self::default()
        }
    }

    pub fn settings_json(&self) -> String {
        to_json(&toml::Value::Table(self.settings.clone())).to_string()
    }

    /// Its own `on_failure`, or else the directory's.
    pub fn on_failure(&self, host: &HostConfig) -> OnFailure {
        self.on_failure.unwrap_or(host.on_failure)
    }

    pub fn blocks_on_failure(&self, host: &HostConfig) -> bool {
        self.mode == Mode::Enforce && self.on_failure(host) == OnFailure::Block
    }

    /// Only an enforced policy's rewrite reaches the agent.
    pub fn rewrites(&self) -> bool {
        self.mode == Mode::Enforce && self.grants.rewrite
    }

    pub fn missing_grants(&self, needs: &Needs, host: &HostConfig) -> Option<MissingGrants> {
        self.grants.missing(needs, host.only_database())
    }

    /// A granted database that `wasmhook.toml` does not define.
    pub fn undefined_database(&self, host: &HostConfig) -> Option<&String> {
        self.grants
            .db
            .by_database
            .keys()
            .find(|name| !host.databases.contains_key(*name))
    }

    /// The same for an endpoint.
    pub fn undefined_endpoint(&self, host: &HostConfig) -> Option<&String> {
        let mut granted = self.grants.http.by_endpoint.keys();
        granted.find(|name| !host.endpoints.contains_key(*name))
    }
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn value_or_default<T: DeserializeOwned + Default>(table: &toml::Table, key: &str) -> T {
    table
        .get(key)
        .and_then(|value| value.clone().try_into().ok())
        .unwrap_or_default()
}
