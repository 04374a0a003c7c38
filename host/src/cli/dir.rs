//! Which policy directory a command that a person types works on.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::Serialize;

use super::Error;
use super::out::remark;
use crate::audit::{self, Action, ActionBody, Batch, Journal};
use crate::catalog::Catalog;
use crate::config::Draft;

use crate::model::PROJECT_DIR;
use crate::os::folders;
use crate::util::clock;
use crate::util::disk;

#[derive(clap::Args)]
pub struct Dir {
    /// The policy directory [default: the nearest .wasmhook, else your own]
    #[arg(long, env = "WASMHOOK_DIR", hide_env_values = true, global = true)]
    dir: Option<PathBuf>,
}

pub fn nearest() -> Option<PathBuf> {
    env::current_dir()
        .ok()?
        .ancestors()
        .map(|folder| folder.join(PROJECT_DIR))
        .find(|dir| dir.is_dir())
}

impl Dir {
    pub fn named(&self) -> Option<&Path> {
        self.dir.as_deref()
    }

    fn found(&self) -> Option<PathBuf> {
        self.dir.clone().or_else(|| {
            let found = nearest().or_else(|| folders::config().ok().filter(|dir| dir.is_dir()));
            found.inspect(|dir| remark(format!("using {}", dir.display())))
        })
    }

    pub fn open(&self) -> Result<Catalog, Error> {
        Ok(Catalog::open(&self.found().ok_or(Error::NoDirectory)?))
    }

    /// For commands that also make sense with no directory at all.
    pub fn open_or_empty(&self) -> Catalog {
        self.found().map_or_else(Catalog::of_user, |dir| Catalog::open(&dir))
    }

    /// Starts a `.wasmhook` here if there is no project's. `or_own` takes the user's directory before that.
    pub fn open_or_create(&self, or_own: bool) -> Result<Catalog, Error> {
        let found = if or_own || self.dir.is_some() || nearest().is_some() {
            self.found()
        } else {
            None
        };
        let dir = found.unwrap_or_else(|| {
            remark(format!("using a new {PROJECT_DIR} here"));
            PROJECT_DIR.into()
        });
        if !dir.exists() {
            create(&dir)?;
        }
        Ok(Catalog::open(&dir))
    }

    /// Why the directory may not reach a database: it could have come with a cloned repository.
    pub fn offline(&self, catalog: &Catalog) -> Option<String> {
        let own = folders::config()
            .and_then(fs::canonicalize)
            .is_ok_and(|own| own == catalog.dir);
        let reason = "this directory connects to no database until a hook call or `wasmhook init` has used it; or name it with --dir";
        (self.dir.is_none() && !own && !crate::state_folder::used::is_marked(&catalog.dir)).then(|| reason.into())
    }
}

/// Makes a policy directory whose `.env` git ignores.
pub fn create(dir: &Path) -> io::Result<()> {
    let path = dir.join(".gitignore");
    let ignored = disk::optional(fs::read_to_string(&path))?.unwrap_or_default();
    if ignored.lines().any(|line| line.trim() == ".env") {
        return Ok(());
    }
    let separator = if ignored.is_empty() || ignored.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    disk::publish(&path, format!("{ignored}{separator}.env\n").as_bytes()).map_err(|error| disk::naming(dir, &error))
}

pub fn draft(catalog: &Catalog, name: &str) -> Result<Draft, Error> {
    catalog.draft(name).ok_or_else(|| {
        catalog
            .host_mistake
            .clone()
            .map_or(Error::NoPolicy(name.into()), Error::from)
    })
}

/// The audit log that hook calls are writing to, which is the default one while `wasmhook.toml` is broken.
pub fn journal(catalog: &Catalog) -> io::Result<Journal> {
    catalog.host_mistake.iter().for_each(remark);
    Journal::audit(&catalog.dir, &catalog.host)
}

/// Audits what a person did by a command. A log that cannot be written must not close a way out.
pub fn audit_records(catalog: &Catalog, policy: &str, bodies: &[impl Serialize]) {
    let id = audit::new_call_id();
    let mut batch = Batch::new(&id, clock::now(), &catalog.dir);
    for body in bodies {
        batch.add_by_person(policy, body);
    }
    if let Err(error) = journal(catalog).and_then(|journal| batch.append_to(&journal)) {
        remark(format!("this is not in the audit log: {error}"));
    }
}

pub fn audit_action(catalog: &Catalog, policy: &str, action: Action<'_>) {
    audit_records(catalog, policy, &[ActionBody { action }]);
}
