//! A process group that does not outlive us, even if we are killed with no chance to end it, as Codex does.
//!
//! Its leader is a keeper: a shell that runs none of the user's text, and only waits to kill the group.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// A program may signal its own group, and an agent all our descendants.
const IGNORE_SIGNALS: &str = "trap '' HUP INT TERM";

/// Dropping it kills every process in it.
pub struct ProcessGroup {
    keeper: Child,
    /// The process that was started in it.
    program: Option<u32>,
}

impl ProcessGroup {
    /// The keeper reads from a pipe, which the system closes when we end.
    pub fn start() -> io::Result<Self> {
        let wait = r#"read -r program && { read -r end; kill -KILL "-$program"; }"#;
        let keeper = keeper(wait).stdin(Stdio::piped()).spawn()?;
        Ok(Self { keeper, program: None })
    }

    /// The command will start in this group.
    pub fn admit(&self, command: &mut Command) {
        command.process_group(self.keeper.id() as i32);
    }

    /// A program such as GNU `timeout` moves into a group of its own, which is then killed with this one.
    pub fn follow(&mut self, program: u32) {
        self.program = Some(program);
        if let Some(pipe) = &mut self.keeper.stdin {
            // It fails only if the program has already killed the keeper, and then we are still here.
            writeln!(pipe, "{program}").ok();
        }
    }

    pub fn kill(&mut self) {
        if let Some(program) = self.program.take() {
            super::process::kill_group(program);
        }
        super::process::kill_group(self.keeper.id());
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.kill();
        self.keeper.wait().ok();
    }
}

/// Starts a command that outlives us, in a group that is killed after `lifetime` if it has one.
pub fn start_detached(command: &mut Command, lifetime: Option<Duration>) -> io::Result<()> {
    let leader = match lifetime {
        Some(lifetime) => {
            let wait = format!("sleep {}", lifetime.as_secs_f64());
            keeper(&wait).stdin(Stdio::null()).spawn()?.id()
        }
        None => 0,
    };
    command.process_group(leader as i32).spawn()?;
    Ok(())
}

fn keeper(wait: &str) -> Command {
    let mut keeper = super::process::shell(&format!("{IGNORE_SIGNALS}; {wait}; kill -KILL 0"));
    keeper
        .current_dir("/")
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0);
    keeper
}
