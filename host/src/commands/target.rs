//! The settings that `init` and `uninstall` work on.

use std::io;
use std::path::{Path, PathBuf};

use super::CommandError;
use crate::agents::AgentRef;
use crate::agents::settings::{Hook, Invocation, SettingsFile, SettingsScope};
use crate::model::PROJECT_DIR;
use crate::os::folders;
use crate::project;
use crate::util::disk;

pub struct Target {
    pub scope: SettingsScope,
    /// The policy directory.
    pub dir: PathBuf,
    /// The agents that the person has named, if any.
    pub agents: Vec<AgentRef>,
    pub dry_run: bool,
}

/// What became of one settings file.
pub struct SettingsChange {
    pub agent: AgentRef,
    pub path: PathBuf,
    pub change: Change,
}

#[derive(PartialEq)]
pub enum Change {
    None,
    Written,
    Removed,
    WouldBeRemoved,
    /// In a dry run, the text that it would have had.
    WouldBecome(String),
}

impl Target {
    /// The user's own settings and policy directory.
    pub fn user(named_dir: Option<&Path>) -> io::Result<Self> {
        let dir = match named_dir {
            Some(dir) => std::env::current_dir()?.join(dir),
            None => folders::config()?,
        };
        Ok(Self {
            scope: SettingsScope::User,
            dir,
            agents: Vec::new(),
            dry_run: false,
        })
    }

    /// The project is the folder of the nearest `.wasmhook` within this repository, or else the working directory.
    pub fn project(named_dir: Option<&Path>) -> io::Result<Self> {
        let here = std::env::current_dir()?;
        let dir = match (named_dir, project::find(&here)) {
            (Some(named), _) => here.join(named),
            // The entries belong to this worktree, and so does the directory that they name.
            (None, Some(found)) if !is_outside_repository(&found.root, &here) => found.root.join(PROJECT_DIR),
            (None, _) => here.join(PROJECT_DIR),
        };
        let dir = path_clean::clean(dir);
        let scope = SettingsScope::of_policy_dir(&dir).unwrap_or(SettingsScope::Project(here));
        Ok(Self {
            scope,
            dir,
            agents: Vec::new(),
            dry_run: false,
        })
    }

    /// Whether these are a project's settings, and the agent has only the user's.
    pub(super) fn needs_users_entry(&self, agent: AgentRef) -> bool {
        self.scope.project().is_some() && !agent.reads_project_hooks()
    }

    /// In the home folder, a project's settings file is the user's own. A project's entry there would run the policies
    /// of any folder that the agent starts in, trusted or not.
    pub(super) fn check_is_not_users_file(&self, agent: AgentRef, file: &Path) -> Result<(), CommandError> {
        let Some(users_file) = SettingsScope::User.entries_file(agent) else {
            return Ok(());
        };
        if self.scope.project().is_some() && disk::real_path(file)? == disk::real_path(&users_file)? {
            return Err(CommandError::UsersOwnSettings(users_file));
        }
        Ok(())
    }

    /// Another project's directory that the entries in a file run. Some agents have one file for a whole repository.
    pub(super) fn other_project_in(&self, settings: &dyn SettingsFile) -> Option<PathBuf> {
        if !self.dir.ends_with(PROJECT_DIR) {
            return None;
        }
        let ours = settings.hooks().into_iter().find(Hook::is_from_init)?;
        let dir = Invocation::of(&ours, &self.scope)?.dir?;
        let is_this_one = self.dir.canonicalize().is_ok_and(|this| this == dir);
        (dir.ends_with(PROJECT_DIR) && dir.is_dir() && !is_this_one).then_some(dir)
    }

    /// Writes an edited file, unless this is a dry run.
    pub(super) fn save(&self, agent: AgentRef, settings: &dyn SettingsFile) -> Result<SettingsChange, CommandError> {
        let change = match settings.edited_text() {
            None => Change::None,
            Some(_) if self.dry_run && settings.is_removed() => Change::WouldBeRemoved,
            Some(text) if self.dry_run => Change::WouldBecome(text),
            Some(text) => {
                settings.save(&text)?;
                if settings.is_removed() {
                    Change::Removed
                } else {
                    Change::Written
                }
            }
        };
        Ok(SettingsChange {
            agent,
            path: settings.path().into(),
            change,
        })
    }
}

/// Whether the way up from `here` to `root` leaves a repository.
fn is_outside_repository(root: &Path, here: &Path) -> bool {
    let mut folders_below = here.ancestors().take_while(|folder| *folder != root);
    folders_below.any(|folder| folder.join(".git").exists())
}
