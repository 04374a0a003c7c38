//! The arguments that several commands take.

use std::io;
use std::path::{Path, PathBuf};

use super::out::{remark, remark_all};
use crate::agents::AgentRef;
use crate::catalog::Catalog;
use crate::commands::managed::{ManagedTarget, Root};
use crate::commands::records::{Selection, expiry_failures};
use crate::commands::target::Target;
use crate::commands::{CommandError, policy_dir};
use crate::model::PROJECT_DIR;
use crate::util::clock;

#[derive(clap::Args)]
pub struct DirArg {
    /// The policy directory [default: the nearest .wasmhook. Failing that, `init` makes one here, and other commands
    /// take your own, or else the managed one]
    #[arg(long, env = "WASMHOOK_DIR", hide_env_values = true, global = true)]
    dir: Option<PathBuf>,
}

impl DirArg {
    pub fn named(&self) -> Option<&Path> {
        self.dir.as_deref()
    }

    pub fn open(&self) -> Result<Catalog, CommandError> {
        Ok(Catalog::open(
            &self.named_or(policy_dir::nearest).ok_or(CommandError::NoDirectory)?,
        ))
    }

    /// For a command that also applies to a trusted directory which has gone.
    pub fn open_even_if_vanished(&self) -> Result<Catalog, CommandError> {
        let dir = self.named_or(|| policy_dir::vanished_project().or_else(policy_dir::nearest));
        Ok(Catalog::open(&dir.ok_or(CommandError::NoDirectory)?))
    }

    /// For commands that also make sense with no directory at all.
    pub fn open_or_empty(&self) -> Catalog {
        match self.named_or(policy_dir::nearest) {
            Some(dir) => Catalog::open(&dir),
            None => Catalog::of_user(),
        }
    }

    /// Starts a `.wasmhook` here if neither the project nor the user has a directory.
    pub fn open_or_create(&self) -> io::Result<Catalog> {
        open_or_create(self.named_or(|| policy_dir::nearest_project().or_else(policy_dir::users_own)))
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

#[derive(clap::Args)]
pub struct ManagedArgs {
    /// The administrator's policy directory and settings, which hold for every user of the machine
    #[arg(long, conflicts_with = "dir")]
    managed: bool,
    /// With --managed: work below this folder in the place of /, as for a package or an image
    #[arg(long, value_name = "DIR", requires = "managed")]
    root: Option<PathBuf>,
}

impl ManagedArgs {
    /// `None` without `--managed`.
    pub fn root(&self) -> io::Result<Option<Root>> {
        if !self.managed {
            return Ok(None);
        }
        Ok(Some(match &self.root {
            Some(folder) => Root::Staged(std::path::absolute(folder)?),
            None => Root::ThisMachine,
        }))
    }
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
    #[arg(long, conflicts_with = "managed")]
    user: bool,
    #[command(flatten)]
    managed: ManagedArgs,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl TargetArgs {
    /// `None` without `--managed`.
    pub fn locate_managed(&self) -> io::Result<Option<ManagedTarget>> {
        Ok(self.managed.root()?.map(|root| ManagedTarget {
            root,
            agents: self.agents.clone(),
            dry_run: self.dry_run,
        }))
    }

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

/// Where records are read from, and of which period.
#[derive(clap::Args)]
pub struct OriginArgs {
    #[command(flatten)]
    pub dir: DirArg,
    /// Read all that machines have forwarded to this database of wasmhook.toml, and not this machine's log
    #[arg(long, value_name = "DATABASE")]
    pub from: Option<String>,
    /// From this age (2h, 7d), date or time (2026-12-25T10:00+01:00) on
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    since: Option<u64>,
    /// Before this age, date or time
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    until: Option<u64>,
}

impl OriginArgs {
    pub fn open_catalog(&self) -> Result<Catalog, CommandError> {
        let catalog = self.dir.open_or_empty();
        if self.from.is_some() {
            return match self.dir.offline_reason(&catalog).filter(|_| catalog.dir.exists()) {
                Some(reason) => Err(CommandError::Offline(reason)),
                None => Ok(catalog),
            };
        }
        // While wasmhook.toml is broken, the log that is read is the default one.
        remark_all(&catalog.config_mistake);
        for cause in expiry_failures(&catalog) {
            remark(format!("records older than keep_days could not be removed: {cause}"));
        }
        Ok(catalog)
    }

    pub fn selection(&self) -> Selection {
        Selection {
            from: self.from.clone(),
            since: self.since,
            until: self.until,
            ..Selection::default()
        }
    }
}

#[derive(clap::Args)]
pub struct SelectionArgs {
    #[command(flatten)]
    pub origin: OriginArgs,
    /// Only this policy or wrapped script
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// Only this user's
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Only this machine's, with or without its domain
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// Also the records of your other policy directories
    #[arg(long)]
    pub all: bool,
}

impl SelectionArgs {
    pub fn selection(&self) -> Selection {
        Selection {
            policy: self.policy.clone(),
            user: self.user.clone(),
            host: self.host.clone(),
            all_directories: self.all,
            ..self.origin.selection()
        }
    }
}
