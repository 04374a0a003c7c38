//! Opening a page in Chromium.

use std::env;

use serde_json::Value;

use super::{Machine, Ran, repo};

impl Machine {
    /// Uses a report in the project as `browser/drive.mjs` describes, and gives what that saw.
    pub fn browse(&self, file: &str, search: &str) -> Value {
        let mut node = self.command("node");
        for variable in ["PATH", "CHROMIUM"] {
            node.envs(env::var_os(variable).map(|value| (variable, value)));
        }
        node.arg(repo("host/tests/browser/drive.mjs")).args([file, search]);
        Ran::start(&mut node, b"").exits(0).json()
    }
}
