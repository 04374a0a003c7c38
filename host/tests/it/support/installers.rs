//! A person who has npm, pipx and git, and neither Rust nor wasmhook.

use std::fs;
use std::path::Path;

use super::{Machine, Ran, repo};

impl Machine {
    /// Both installers put their commands in `~/.local/bin`.
    pub fn path_with_installers(&self) -> String {
        let links = self.root.join("installers");
        if !links.exists() {
            fs::create_dir(&links).unwrap();
            for program in ["node", "npm", "npx"] {
                std::os::unix::fs::symlink(which::which(program).unwrap(), links.join(program)).unwrap();
            }
        }
        let folders = [self.home.join(".local/bin"), links, repo(".tools/venv/bin")];
        format!(
            "{}:/usr/bin:/bin",
            folders.map(|folder| folder.display().to_string()).join(":")
        )
    }

    /// Runs a script in the project, in which `$DIST` is the folder of packages.
    pub fn with_installers(&self, dist: &Path, script: &str) -> Ran {
        let mut shell = self.command("sh");
        shell
            .args(["-ec", script])
            .env("PATH", self.path_with_installers())
            .env("DIST", dist)
            .env("npm_config_prefix", self.home.join(".local"))
            .env("npm_config_update_notifier", "false");
        Ran::start(&mut shell, b"")
    }
}
