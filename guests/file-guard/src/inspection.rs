//! Holds each file that a call touches against the guard's rules.

use guard_kit::{Extent, FinalSymlink, Folders, Objection, Rule, Touch, UNPARSED, quoted, resolve, touches};
use wasmhook_sdk::{Access, Event, FileAccess, Json, Result};
use wasmhook_shell::{Command, Place, Script, Word};

use crate::guard_files::GuardFiles;
use crate::{credentials, globs, off_switches, secrets};

const SECRET_FILE: Rule = Rule::denying("secret-file");
const CREDENTIAL_IN_SOURCE: Rule = Rule::denying("credential-in-source");
const GUARD_FILES: Rule = Rule::asking("guard-files");
pub const RULES: &[Rule] = &[SECRET_FILE, CREDENTIAL_IN_SOURCE, GUARD_FILES, UNPARSED];

const COULD_SWITCH_OFF: &str = "could switch a guard off. That is for the person to decide.";

/// Fewer lookups than the host allows. Past it, paths are judged by their names alone.
const MAX_RESOLVED: usize = 5000;
/// The fields with which the agents' search tools pick files.
const GLOB_FIELDS: [&str; 3] = ["/glob", "/include", "/include_pattern"];

pub struct Inspection<'a> {
    secret_globs: &'a [String],
    folders: &'a Folders,
    /// Located at the first change to a file, since that takes many lookups.
    guard_files: Option<GuardFiles>,
    touches_seen: usize,
    pub objections: Vec<Objection>,
}

/// A touched file, under both of its names.
struct Target<'a> {
    touch: &'a Touch,
    /// Where its symlinks lead.
    real_path: String,
    /// `None` if a file tool touches it.
    command: Option<&'a Command>,
}

impl Target<'_> {
    fn paths(&self) -> [&str; 2] {
        [&self.real_path, &self.touch.path]
    }

    fn objection(&self, rule: Rule, path: &str, message: String) -> Objection {
        Objection {
            rule,
            message,
            command: self.command.map(Command::to_string),
            path: Some(path.into()),
        }
    }
}

impl<'a> Inspection<'a> {
    pub fn new(secret_globs: &'a [String], folders: &'a Folders) -> Self {
        Self {
            secret_globs,
            folders,
            guard_files: None,
            touches_seen: 0,
            objections: Vec::new(),
        }
    }

    pub fn script(&mut self, script: &Script) -> Result<()> {
        // Loading a file into the shell shows nothing, unless the line prints its environment.
        let exposes_sourced_files = script.commands.iter().any(prints_environment);
        for command in &script.commands {
            self.check_off_switch(command);
            let mut touched = touches(command);
            if exposes_sourced_files && let Some(touch) = sourced_file(command) {
                touched.push(touch);
            }
            let new_text = written_text(command, &touched);
            for touch in &touched {
                self.touch(touch, new_text.as_deref(), Some(command))?;
                // ripgrep expands the braces of a quoted glob itself.
                if command.program() == "rg" && touch.path.contains(['{', '*', '?', '[']) {
                    self.search("", &[&touch.path], Some(command))?;
                }
            }
        }
        self.objections.extend(Objection::if_unparsed(script));
        Ok(())
    }

    /// One file of a file tool or a patch.
    pub fn tool_file(&mut self, event: &Event, file: FileAccess) -> Result<()> {
        if event.is_tool("Grep") {
            for list in glob_lists(event) {
                self.search(&file.path, &globs::split(&list), None)?;
            }
        }
        // Some read tools take globs for paths.
        if file.access == Access::Read && file.path.contains('{') {
            self.search("", &[&file.path], None)?;
        }
        let final_symlink = match file.access {
            Access::Delete => FinalSymlink::Keep,
            Access::Read | Access::Write => FinalSymlink::Follow,
        };
        let touch = Touch {
            path: file.path,
            access: file.access,
            extent: Extent::Recursive,
            final_symlink,
        };
        self.touch(&touch, file.new_text.as_deref(), None)
    }

    /// The files that a search picks with globs. `folder` is empty if they are absolute.
    fn search(&mut self, folder: &str, globs: &[&str], command: Option<&Command>) -> Result<()> {
        let Some(alternatives) = globs::alternatives(globs) else {
            self.objections.push(Objection {
                rule: UNPARSED,
                message: format!(
                    "This search cannot be checked, since it has over {} globs. Split it into several.",
                    globs::MAX_ALTERNATIVES
                ),
                command: command.map(Command::to_string),
                path: None,
            });
            return Ok(());
        };
        for glob in alternatives {
            let path = format!("{folder}/{}", glob.trim_start_matches('/'));
            if secrets::is_search_for_secrets(&glob) || self.finds_listed_secret(folder, &glob) {
                self.objections.push(secret_objection(&path, command));
                continue;
            }
            let touch = Touch {
                path,
                access: Access::Read,
                extent: Extent::Recursive,
                final_symlink: FinalSymlink::Follow,
            };
            self.touch(&touch, None, command)?;
        }
        Ok(())
    }

    /// A glob that names no folder finds its files at any depth, as `vault.yml` finds `config/vault.yml`.
    fn finds_listed_secret(&self, folder: &str, glob: &str) -> bool {
        let name = glob.trim_start_matches("**/");
        let is_found = |secret: &String| secret.ends_with(&format!("/{name}")) && self.folders.encloses(folder, secret);
        !name.contains('*') && self.secret_globs.iter().any(is_found)
    }

    fn touch(&mut self, touch: &Touch, new_text: Option<&str>, command: Option<&Command>) -> Result<()> {
        self.touches_seen += 1;
        let real_path = if is_local(command) && self.touches_seen < MAX_RESOLVED {
            resolve(&touch.path, touch.final_symlink)?
        } else {
            touch.path.clone()
        };
        let target = Target {
            touch,
            real_path,
            command,
        };
        match touch.access {
            Access::Read => self.check_secret_file(&target),
            Access::Write => {
                if let Some(text) = new_text {
                    self.check_credentials(&target, text);
                    self.check_settings(&target, text);
                }
                self.check_guard_files(&target)?;
            }
            Access::Delete => self.check_guard_files(&target)?,
        }
        Ok(())
    }

    fn check_secret_file(&mut self, target: &Target<'_>) {
        if let Some(path) = self.secret_path(target) {
            self.objections.push(secret_objection(path, target.command));
        }
    }

    fn check_credentials(&mut self, target: &Target<'_>, new_text: &str) {
        let path = &target.real_path;
        // A secret file is where a credential belongs.
        if self.secret_path(target).is_some() || is_device(path) {
            return;
        }
        if let Some(kind) = credentials::find(new_text) {
            let message = format!(
                "This would write {kind} into {}, from where it would leak. \
                 Read it from an environment variable, and put a placeholder here.",
                quoted(path)
            );
            self.objections
                .push(target.objection(CREDENTIAL_IN_SOURCE, path, message));
        }
    }

    fn check_guard_files(&mut self, target: &Target<'_>) -> Result<()> {
        let guard_files = match &self.guard_files {
            Some(located) => located,
            None => self.guard_files.insert(GuardFiles::locate()?),
        };
        if !is_local(target.command) {
            return Ok(());
        }
        let access = target.touch.access;
        if let Some(path) = target
            .paths()
            .into_iter()
            .find(|path| guard_files.are_changed_by(access, path))
        {
            let message = format!("Changing {} {COULD_SWITCH_OFF}", quoted(path));
            self.objections.push(target.objection(GUARD_FILES, path, message));
        }
        Ok(())
    }

    fn check_settings(&mut self, target: &Target<'_>, new_text: &str) {
        if !is_local(target.command) {
            return;
        }
        for path in target.paths() {
            if let Some(name) = off_switches::setting_in(path, new_text) {
                let message = format!("Setting {name} in {} {COULD_SWITCH_OFF}", quoted(path));
                self.objections.push(target.objection(GUARD_FILES, path, message));
                return;
            }
        }
    }

    fn check_off_switch(&mut self, command: &Command) {
        if command.place == Place::Here && off_switches::is_thrown_by(command) {
            let shown = command.to_string();
            self.objections.push(Objection {
                rule: GUARD_FILES,
                message: format!("{} {COULD_SWITCH_OFF}", quoted(&shown)),
                command: Some(shown),
                path: None,
            });
        }
    }

    /// The first of the target's names that is a secret file's.
    fn secret_path<'t>(&self, target: &'t Target<'_>) -> Option<&'t str> {
        target.paths().into_iter().find(|path| {
            secrets::is_secret(path, target.touch.extent)
                || self
                    .secret_globs
                    .iter()
                    .any(|glob| self.folders.glob_matches(glob, path))
        })
    }
}

fn secret_objection(path: &str, command: Option<&Command>) -> Objection {
    Objection {
        rule: SECRET_FILE,
        message: format!(
            "{} holds secrets, which would leak if it were read, copied or sent. \
             Use its template, such as .env.example, or ask the person for the one setting that you need.",
            quoted(path)
        ),
        command: command.map(Command::to_string),
        path: Some(path.into()),
    }
}

fn is_local(command: Option<&Command>) -> bool {
    command.is_none_or(|command| command.place == Place::Here)
}

fn is_device(path: &str) -> bool {
    path.starts_with("/dev/")
}

fn sourced_file(command: &Command) -> Option<Touch> {
    if !matches!(command.program(), "source" | ".") {
        return None;
    }
    let file = command.args().first()?;
    Some(Touch {
        path: command.path(file.text()),
        access: Access::Read,
        extent: Extent::Single,
        final_symlink: FinalSymlink::Follow,
    })
}

fn prints_environment(command: &Command) -> bool {
    match command.program() {
        "printenv" => true,
        "env" | "set" => command.args().is_empty(),
        _ => false,
    }
}

/// The text that a command could put into the files that it writes, if it writes any.
fn written_text(command: &Command, touched: &[Touch]) -> Option<String> {
    if !touched
        .iter()
        .any(|touch| touch.access == Access::Write && !is_device(&touch.path))
    {
        return None;
    }
    let arguments = match command.program() {
        "echo" | "printf" | "sed" => command.args(),
        _ => &[],
    };
    let texts: Vec<&str> = arguments.iter().chain(&command.stdin).map(Word::text).collect();
    Some(texts.join("\n"))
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
