//! A disk that a test can fill: a tmpfs in a mount namespace of its own.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Child;

use serde_json::{Value, json};

use crate::support::*;

pub const NO_SPACE: &str = "No space left";

/// Only what is run through it sees the disk.
pub struct SmallDisk<'a> {
    machine: &'a Machine,
    folder: PathBuf,
    /// Keeps the namespace alive until its standard input is closed.
    holder: Child,
}

impl<'a> SmallDisk<'a> {
    /// The folder keeps what it holds.
    pub fn at(machine: &'a Machine, folder: &Path) -> Self {
        let script = r#"mkdir -p "$0"; cd "$0"; mount -t tmpfs -o size=8m,mode=700 none "$0"; cp -a . "$0"; echo; cat"#;
        let mut unshare = machine.command("unshare");
        unshare.args(["--mount", "--map-root-user", "sh", "-ec", script]);
        let mut holder = spawn(unshare.arg(folder));
        let ready = holder.stdout.as_mut().unwrap().read_exact(&mut [0]);
        assert!(ready.is_ok(), "{:?}", Ran::wait(holder));
        Self {
            machine,
            folder: folder.into(),
            holder,
        }
    }

    pub fn leave_free(&self, kibibytes: usize) {
        self.sh(&format!(
            "cd '{}'; rm -f .filler; head -c {kibibytes}K /dev/zero >.room
            cat /dev/zero >.filler || rm .room",
            self.folder.display()
        ))
        .exits(0);
    }

    pub fn make_room(&self) {
        self.sh(&format!("rm '{}/.filler'", self.folder.display())).exits(0);
    }

    /// Runs the test's own script in the project.
    pub fn sh(&self, script: &str) -> Ran {
        self.start(script, b"")
    }

    pub fn run(&self, payload: &Value) -> Ran {
        self.fire("WASMHOOK_ENTRY_TIMEOUT=900 wasmhook run --dir .wasmhook", payload)
    }

    pub fn fire(&self, entry_text: &str, payload: &Value) -> Ran {
        let payload = with(json!({ "cwd": self.machine.project }), payload.clone());
        self.start(entry_text, payload.to_string().as_bytes())
    }

    fn start(&self, script: &str, input: &[u8]) -> Ran {
        let mut nsenter = self.machine.command("nsenter");
        nsenter
            .args(["--user", "--mount", "--preserve-credentials", "--target"])
            .arg(self.holder.id().to_string())
            .args(["sh", "-c", &format!("cd \"$CLAUDE_PROJECT_DIR\" || exit\n{script}")])
            .env("CLAUDE_PROJECT_DIR", &self.machine.project);
        Ran::start(&mut nsenter, input)
    }
}

impl Drop for SmallDisk<'_> {
    fn drop(&mut self) {
        // Waiting closes its standard input.
        self.holder.wait().ok();
    }
}
