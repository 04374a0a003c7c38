use std::path::PathBuf;

use super::dir::{self, Dir};
use super::{Error, Out};
use crate::agents::AgentRef;
use crate::agents::settings::{SettingsFile, SettingsScope};

use crate::model::PROJECT_DIR;
use crate::os::folders;

/// The settings that `init` and `uninstall` work on.
#[derive(clap::Args)]
pub struct Target {
    #[command(flatten)]
    dir: Dir,
    /// An agent; give it again for more [default: all that are found]
    #[arg(long = "agent", value_name = "AGENT")]
    pub agents: Vec<AgentRef>,
    /// Your own settings and policy directory, and not the project's
    #[arg(long)]
    user: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Target {
    /// A project is the folder of the nearest `.wasmhook` within this repository, else this folder.
    pub fn locate(&self) -> Result<(SettingsScope, PathBuf), Error> {
        let here = std::env::current_dir()?;
        let in_reach = |dir: &PathBuf| {
            here.ancestors()
                .take_while(|folder| Some(*folder) != dir.parent())
                .all(|folder| !folder.join(".git").exists())
        };
        let dir = match self.dir.named() {
            Some(dir) => here.join(dir),
            None if self.user => folders::config()?,
            None => dir::nearest()
                .filter(in_reach)
                .unwrap_or_else(|| here.join(PROJECT_DIR)),
        };
        let dir = if self.user { dir } else { path_clean::clean(dir) };
        Ok((
            if self.user {
                SettingsScope::User
            } else {
                SettingsScope::of_policy_dir(&dir).unwrap_or(SettingsScope::Project(here))
            },
            dir,
        ))
    }

    /// Writes an edited file, or shows it.
    pub fn save(&self, agent: AgentRef, settings: &dyn SettingsFile, out: &mut Out<'_>) -> Result<bool, Error> {
        let (Some(text), path) = (settings.edited_text(), settings.path().display()) else {
            return Ok(false);
        };
        if self.dry_run {
            out.line(format!("{agent}: {path} would become:\n{}", text.replace('\r', "")))?;
        } else {
            settings.save(&text)?;
            out.line(format!("{agent}: wrote {path}"))?;
        }
        Ok(true)
    }
}
