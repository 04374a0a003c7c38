//! Running on files that an earlier release has written. Names in its state folder are digests of absolute paths, so
//! these commands see the scratch machine where that release was captured: at `/srv`.

use std::process::Command;

use serde_json::{Value, json};

use super::{BINARY, Machine, Ran, with};

pub const HOME: &str = "/srv/home";
pub const PROJECT: &str = "/srv/home/work/shop";
pub const DIR: &str = "/srv/home/work/shop/.wasmhook";

/// Starts a hook on a call that is made in the project.
pub fn call_in_project(hook: &mut Command, payload: &Value) -> Ran {
    let payload = with(json!({ "cwd": PROJECT }), payload.clone());
    Ran::start(hook, payload.to_string().as_bytes())
}

impl Machine {
    /// Starts a program in the project, in namespaces of its own. It has no network, since the files name old servers.
    pub fn command_at_srv(&self, program: &str) -> Command {
        let enter = format!(r#"mount --bind "$0" /srv; cd {PROJECT}; exec "$@""#);
        let mut command = self.command("unshare");
        command.args(["--mount", "--net", "--map-root-user", "sh", "-ec", &enter]);
        command.arg(&self.root).arg(program);
        command.env("HOME", HOME).env("TMPDIR", "/srv/tmp");
        command
    }

    pub fn cli_at_srv(&self, arguments: &[&str]) -> Ran {
        Ran::start(self.command_at_srv(BINARY).args(arguments), b"")
    }

    pub fn run_at_srv(&self, dir: &str, payload: &Value) -> Ran {
        call_in_project(self.command_at_srv(BINARY).args(["run", "--dir", dir]), payload)
    }

    /// Moves the pauses or the allowances to the present, with their lengths unchanged.
    pub fn restart_waivers(&self, folder: &str) {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
        for path in super::files(&self.home.join(".local/state/wasmhook").join(folder)) {
            let mut stored: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
            let length = stored["until"].as_u64().unwrap() - stored["from"].as_u64().unwrap();
            stored["from"] = json!(now);
            stored["until"] = json!(now + length);
            std::fs::write(path, stored.to_string()).unwrap();
        }
    }
}
