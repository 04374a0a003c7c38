//! Changing files below a root of `files.write`, but none that could start a program or switch a guard off.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::{GrantedPath, MAX_FILE};
use crate::agents::AGENTS;
use crate::agents::settings::SettingsScope;
use crate::model::PROJECT_DIR;
use crate::os::{self, folders};
use crate::services::{Context, Folder, Refused};
use crate::util::disk;
use crate::util::worktree::Worktree;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    Write(#[serde(with = "hex")] Vec<u8>),
    Append(#[serde(with = "hex")] Vec<u8>),
    Remove,
}

impl Change {
    pub fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Write(bytes) | Self::Append(bytes) => Some(bytes),
            Self::Remove => None,
        }
    }

    pub fn check<'a>(&self, path: &'a str, context: &Context) -> Result<GrantedPath<'a>, Refused> {
        let real = match self {
            Self::Remove => resolve_all_but_last(path, context)?,
            Self::Write(_) | Self::Append(_) => context.resolve(path)?,
        };
        let roots = context.grants.files.iter().flat_map(|grant| &grant.write);
        let Some(granted) = GrantedPath::find(path, &real, roots, context) else {
            return Err(Refused::Denied(format!("{path} is not below a root of `files.write`")));
        };
        if is_protected(&real, context) {
            let message =
                format!("{path} belongs to git, to wasmhook or to an agent's hooks, where no policy may write");
            return Err(Refused::Denied(message));
        }
        if self.bytes().is_some_and(|bytes| bytes.len() as u64 > MAX_FILE) {
            return Err(Refused::Error(format!("{path}: one write may be 4 MiB long")));
        }
        Ok(granted)
    }

    pub fn apply(&self, path: &GrantedPath<'_>) -> Result<(), Refused> {
        let (folder, below) = (&path.folder, &path.below);
        let done = match self {
            Self::Write(bytes) => os::beneath::replace(folder, below, bytes),
            Self::Append(bytes) => os::beneath::append(folder, below, bytes),
            Self::Remove => disk::optional(os::beneath::remove(folder, below)).map(drop),
        };
        done.map_err(|error| path.error(&error))
    }
}

/// To remove a link is to remove the link itself.
fn resolve_all_but_last(path: &str, context: &Context) -> Result<PathBuf, Refused> {
    let given = Path::new(path);
    match (given.parent(), given.file_name()) {
        (Some(folder), Some(name)) => Ok(context.resolve(&folder.to_string_lossy())?.join(name)),
        _ => context.resolve(path),
    }
}

fn is_protected(real: &Path, context: &Context) -> bool {
    // Some file systems ignore case.
    let lower_case = |path: &Path| path.to_string_lossy().to_lowercase();
    let with_slash = lower_case(real) + "/";
    let is_named = |name: &str| {
        let pattern = format!("*/{}/*", name.trim_start_matches('/').to_lowercase());
        WildMatch::new(&pattern).matches(&with_slash)
    };
    let lies_in =
        |place: &PathBuf| disk::real_path(place).is_ok_and(|place| with_slash.starts_with(&(lower_case(&place) + "/")));
    protected_names().any(is_named) || protected_places(context).iter().any(lies_in)
}

/// Below any folder.
fn protected_names() -> impl Iterator<Item = &'static str> {
    let of_agents = AGENTS.iter().flat_map(|agent| agent.layout().protected_paths());
    of_agents.chain([".git", PROJECT_DIR, ".gitconfig", ".config/git"])
}

/// Where those things really are, whatever they are called there.
fn protected_places(context: &Context) -> Vec<PathBuf> {
    let mut places = vec![context.environment.dir.clone(), folders::fallback_cache()];
    places.extend(
        [folders::config(), folders::state(), folders::cache()]
            .into_iter()
            .flatten(),
    );
    let project = context.locate(Folder::Project);
    if let Some(worktree) = project.as_deref().and_then(Worktree::around) {
        places.push(worktree.common_dir);
    }
    // A settings file is often a link into a repository of dotfiles.
    for base in project.iter().chain(&folders::home()) {
        places.extend(protected_names().map(|name| base.join(name)));
    }
    for &agent in AGENTS {
        let layout = agent.layout();
        let Some(folder) = SettingsScope::User.folder(agent) else {
            continue;
        };
        let in_user_folder = |name| Path::new(name).strip_prefix(layout.user_folder).ok();
        places.extend(
            layout
                .protected_paths()
                .filter_map(in_user_folder)
                .map(|name| folder.join(name)),
        );
    }
    places
}
