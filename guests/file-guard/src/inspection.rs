//! Holds each file that a call touches against the guard's rules.

mod actor;
mod reads;
mod writes;

use std::collections::BTreeMap;

use guard_kit::{Case, Extent, Folders, Objection, Rule, Touch, UNPARSED, resolve, touches_by_command};
use wasmhook_sdk::{Access, Event, FileAccess, Json, Result};
use wasmhook_shell::{Command, Script};

use crate::flows::{self, NewLinks};
use crate::guard_files::GuardFiles;
use crate::{globs, secrets};
use actor::{Actor, Target};
use reads::secret_objection;

pub const SECRET_FILE: Rule = Rule::denying("secret-file");
pub const CREDENTIAL_IN_SOURCE: Rule = Rule::denying("credential-in-source");
pub const PLACEHOLDER_IN_FILE: Rule = Rule::denying("placeholder-in-file");
pub const GUARD_FILES: Rule = Rule::asking("guard-files");

/// The fields with which the agents' search tools pick files.
const GLOB_FIELDS: [&str; 5] = [
    "/glob",
    "/glob_pattern",
    "/include",
    "/include_pattern",
    "/includePattern",
];

pub struct Inspection<'a> {
    secret_globs: &'a [String],
    folders: &'a Folders,
    /// Located at the first change to a file, since that takes many lookups.
    guard_files: Option<GuardFiles>,
    /// Whether each secret file that was looked at is only committed settings.
    is_committed: BTreeMap<String, bool>,
    pub objections: Vec<Objection>,
}

impl<'a> Inspection<'a> {
    pub fn new(secret_globs: &'a [String], folders: &'a Folders) -> Self {
        Self {
            secret_globs,
            folders,
            guard_files: None,
            is_committed: BTreeMap::new(),
            objections: Vec::new(),
        }
    }

    pub fn script(&mut self, mut script: Script) -> Result<()> {
        // Loading a file into the shell shows nothing, unless the line prints its environment.
        let exposes_sourced_files = script.commands.iter().any(flows::prints_environment);
        let touches = touches_by_command(&mut script);
        let unshown_reads = flows::unshown_reads(&script.commands, &touches);
        let mut links = NewLinks::default();
        for (index, (command, touched)) in script.commands.iter().zip(&touches).enumerate() {
            self.check_off_switch(command);
            let actor = Actor::of_command(command, touched, unshown_reads.contains(&index));
            let mut also_read = links.note(command);
            also_read.extend(sourced_file(command).filter(|_| exposes_sourced_files));
            for path in also_read {
                self.touch(&Touch::new(path, Access::Read, Extent::Single), &actor)?;
            }
            if flows::is_uploaded_archive(index, &script.commands, &touches) {
                self.check_uploaded_folders(touched, &actor);
            }
            let is_ripgrep = command.program() == "rg";
            for touch in touched {
                self.touch(touch, &actor)?;
                if let Some(linked) = links.follow(&touch.path).filter(|_| touch.access == Access::Read) {
                    self.touch(&Touch::new(linked, Access::Read, touch.extent), &actor)?;
                }
                // ripgrep expands the braces of a quoted glob itself.
                if is_ripgrep && touch.path.contains(['{', '*', '?', '[']) {
                    self.search("", &[&touch.path], &actor)?;
                }
            }
        }
        self.objections.extend(Objection::if_unparsed(&script));
        Ok(())
    }

    /// One file of a file tool or a patch.
    pub fn tool_file(&mut self, event: &Event, file: FileAccess) -> Result<()> {
        let actor = Actor::of_tool(file.new_text);
        if event.is_tool("Grep") {
            for list in glob_lists(event) {
                self.search(&file.path, &globs::split(&list), &actor)?;
            }
        }
        // Some read tools take globs for paths.
        if file.access == Access::Read && file.path.contains('{') {
            self.search("", &[&file.path], &actor)?;
        }
        self.touch(&Touch::new(file.path, file.access, Extent::Recursive), &actor)
    }

    /// The files that a search picks with globs. `folder` is empty if they are absolute.
    fn search(&mut self, folder: &str, globs: &[&str], actor: &Actor<'_>) -> Result<()> {
        let Some(alternatives) = globs::alternatives(globs) else {
            let message = format!(
                "This search cannot be checked, since it has over {} globs. Split it into several.",
                globs::MAX_ALTERNATIVES
            );
            self.objections.push(actor.objection(UNPARSED, None, message));
            return Ok(());
        };
        for glob in alternatives {
            let path = format!("{folder}/{}", glob.trim_start_matches('/'));
            if secrets::is_search_for_secrets(&glob) || self.finds_listed_secret(folder, &glob) {
                self.objections.push(secret_objection(&path, actor));
                continue;
            }
            self.touch(&Touch::new(path, Access::Read, Extent::Recursive), actor)?;
        }
        Ok(())
    }

    /// A glob that names no folder finds its files at any depth, as `vault.yml` finds `config/vault.yml`.
    fn finds_listed_secret(&self, folder: &str, glob: &str) -> bool {
        let name = glob.trim_start_matches("**/").to_ascii_lowercase();
        let is_found = |secret: &String| {
            secret.to_ascii_lowercase().ends_with(&format!("/{name}"))
                && self.folders.glob(secret, Case::Ignored).lies_below(folder)
        };
        !name.contains('*') && self.secret_globs.iter().any(is_found)
    }

    fn touch(&mut self, touch: &Touch, actor: &Actor<'_>) -> Result<()> {
        let real_path = if actor.is_local() {
            resolve(&touch.path, touch.final_symlink)?
        } else {
            touch.path.clone()
        };
        let target = Target {
            touch,
            real_path,
            actor,
        };
        match touch.access {
            Access::Read => self.check_secret_file(&target),
            Access::Write => {
                if let Some(text) = &actor.new_text {
                    self.check_credentials(&target);
                    self.check_placeholder(&target);
                    self.check_settings(&target, text);
                }
                self.check_guard_files(&target)?;
            }
            Access::Delete => self.check_guard_files(&target)?,
        }
        Ok(())
    }
}

fn sourced_file(command: &Command) -> Option<String> {
    let file = command
        .args()
        .first()
        .filter(|_| matches!(command.program(), "source" | "."))?;
    Some(command.path(file.text()))
}

fn glob_lists(event: &Event) -> Vec<String> {
    let mut lists = Vec::new();
    for pointer in GLOB_FIELDS {
        if let Ok(Json::String(list)) = event.field(pointer) {
            lists.push(list);
        }
    }
    lists
}
