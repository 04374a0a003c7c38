//! Starting a real client, in its own namespaces against a scripted model. `clients/drive.py` describes the job.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Machine, Ran, repo, with};

/// Makes one test for each client that is named, which calls `$check` with the client's name.
#[macro_export]
macro_rules! test_clients {
    ($check:ident: $($agent:ident),+) => {
        mod $check {
            $(
                #[test]
                fn $agent() {
                    super::$check(stringify!($agent));
                }
            )+
        }
    };
}

pub fn shell(command: &str) -> Value {
    json!(["Bash", { "command": command }])
}

/// The text that the model got back from one of its calls.
#[track_caller]
pub fn result(run: &Value, call: usize) -> &str {
    let result = run["results"][call].as_str();
    result.unwrap_or_else(|| panic!("call {call} has no result: {}", run["printed"]))
}

fn executable(agent: &str) -> PathBuf {
    let packages = repo(".tools/node_modules");
    match agent {
        "opencode" => packages.join("opencode-linux-x64/bin/opencode"),
        "droid" => packages.join("@factory/cli-linux-x64/bin/droid"),
        _ => packages.join(".bin").join(agent),
    }
}

impl Machine {
    /// `job` has the calls, and whatever else differs from a session in this machine's home.
    pub fn drive(&self, agent: &str, folder: &Path, job: Value) -> Ran {
        let usual = json!({
            "agent": agent,
            "executable": executable(agent),
            "path": self.path(),
            "env": {},
            "home": self.home,
        });
        let mut driver = self.command("python");
        driver
            .arg("-B")
            .arg(repo("host/tests/clients/drive.py"))
            .current_dir(folder);
        Ran::start(&mut driver, with(usual, job).to_string().as_bytes())
    }

    /// Gives the driver's report.
    #[track_caller]
    pub fn session(&self, agent: &str, calls: Value) -> Value {
        self.drive(agent, &self.project, json!({ "calls": calls }))
            .exits(0)
            .json()
    }
}
