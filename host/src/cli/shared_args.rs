//! The arguments that several commands take.

use std::io;
use std::path::{Path, PathBuf};

use super::out::{remark, remark_all};
use crate::agents::AgentRef;
use crate::catalog::Catalog;
use crate::commands::records::{Selection, expiry_failures};
use crate::commands::target::Target;
use crate::commands::{CommandError, policy_dir};
use crate::model::PROJECT_DIR;
use crate::util::clock;

#[derive(clap::Args)]
pub struct DirArg {
    /// The policy directory [default: the nearest .wasmhook, else your own]
    #[arg(long, env = "WASMHOOK_DIR", hide_env_values = true, global = true)]
    dir: Option<PathBuf>,
}

impl DirArg {
    pub fn named(&self) -> Option<&Path> {
        self.dir.as_deref()
    }

    pub fn open(&self) -> Result<Catalog, CommandError> {
        Ok(Catalog::open(&self.project_or_own().ok_or(CommandError::NoDirectory)?))
    }

    /// For a command that also applies to a trusted directory which has gone.
    pub fn open_even_if_vanished(&self) -> Result<Catalog, CommandError> {
        let project = || policy_dir::vanished_project().or_else(policy_dir::nearest_project);
        let dir = self.named_or(|| project().or_else(policy_dir::users_own));
        Ok(Catalog::open(&dir.ok_or(CommandError::NoDirectory)?))
    }

    /// For commands that also make sense with no directory at all.
    pub fn open_or_empty(&self) -> Catalog {
        match self.project_or_own() {
            Some(dir) => Catalog::open(&dir),
            None => Catalog::of_user(),
        }
    }

    /// Starts a `.wasmhook` here if there is no directory at all.
    pub fn open_or_create(&self) -> io::Result<Catalog> {
        open_or_create(self.project_or_own())
    }

    /// Starts a `.wasmhook` here if there is no project's, even if the user has a directory.
    pub fn open_or_create_project(&self) -> io::Result<Catalog> {
        open_or_create(self.named_or(policy_dir::nearest_project))
    }

    /// Why the directory may not reach a database. One that the person has named always may.
    pub fn offline_reason(&self, catalog: &Catalog) -> Option<String> {
        if self.dir.is_some() {
            None
        } else {
            policy_dir::offline_reason(&catalog.dir)
        }
    }

    fn project_or_own(&self) -> Option<PathBuf> {
        self.named_or(|| policy_dir::nearest_project().or_else(policy_dir::users_own))
    }

    /// The person is told which directory a search has found.
    fn named_or(&self, search: impl FnOnce() -> Option<PathBuf>) -> Option<PathBuf> {
        if self.dir.is_some() {
            return self.dir.clone();
        }
        let found = search()?;
        remark(format!("using {}", found.display()));
        Some(found)
    }
}

fn open_or_create(found: Option<PathBuf>) -> io::Result<Catalog> {
    let dir = found.unwrap_or_else(|| {
        remark(format!("using a new {PROJECT_DIR} here"));
        PROJECT_DIR.into()
    });
    if !dir.exists() {
        policy_dir::create(&dir)?;
    }
    Ok(Catalog::open(&dir))
}

/// The settings that `init` and `uninstall` work on.
#[derive(clap::Args)]
pub struct TargetArgs {
    #[command(flatten)]
    dir: DirArg,
    /// An agent; give it again for more [default: all that are found]
    #[arg(long = "agent", value_name = "AGENT")]
    agents: Vec<AgentRef>,
    /// Your own settings and policy directory, and not the project's
    #[arg(long)]
    user: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl TargetArgs {
    pub fn locate(self) -> io::Result<Target> {
        let named_dir = self.dir.dir.as_deref();
        let located = if self.user {
            Target::user(named_dir)?
        } else {
            Target::project(named_dir)?
        };
        Ok(Target {
            agents: self.agents,
            dry_run: self.dry_run,
            ..located
        })
    }
}

#[derive(clap::Args)]
pub struct SelectionArgs {
    #[command(flatten)]
    dir: DirArg,
    /// From this age (2h, 7d), date or time (2026-12-25T10:00+01:00) on
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    since: Option<u64>,
    /// Before this age, date or time
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    until: Option<u64>,
    /// Only this hookName
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// Also the records of your other policy directories
    #[arg(long)]
    pub all: bool,
}

impl SelectionArgs {
    pub fn open_catalog(&self) -> Catalog {
        let catalog = self.dir.open_or_empty();
        // While wasmhook.toml is broken, the log that is read is the default one.
        remark_all(&catalog.config_mistake);
        for cause in expiry_failures(&catalog) {
            remark(format!("records older than keep_days could not be removed: {cause}"));
        }
        catalog
    }

    pub fn selection(&self) -> Selection {
        Selection {
            since: self.since,
            until: self.until,
            policy: self.policy.clone(),
            all_directories: self.all,
        }
    }
}
