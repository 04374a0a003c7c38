//! Holds each file that a call touches against the guard's rules.

use std::cell::OnceCell;
use std::rc::Rc;

use guard_kit::{Extent, FinalSymlink, Folders, Objection, Rule, Touch, UNPARSED, quoted, resolve, touches_by_command};
use wasmhook_sdk::{Access, Event, FileAccess, Json, Result};
use wasmhook_shell::{Command, Place, Script, Word};

use crate::guard_files::GuardFiles;
use crate::{credentials, globs, off_switches, secrets};

const SECRET_FILE: Rule = Rule::denying("secret-file");
const CREDENTIAL_IN_SOURCE: Rule = Rule::denying("credential-in-source");
const GUARD_FILES: Rule = Rule::asking("guard-files");
pub const RULES: &[Rule] = &[SECRET_FILE, CREDENTIAL_IN_SOURCE, GUARD_FILES, UNPARSED];

const COULD_SWITCH_OFF: &str = "could switch a guard off. That is for the person to decide.";

/// The fields with which the agents' search tools pick files.
const GLOB_FIELDS: [&str; 3] = ["/glob", "/include", "/include_pattern"];

pub struct Inspection<'a> {
    secret_globs: &'a [String],
    folders: &'a Folders,
    /// Located at the first change to a file, since that takes many lookups.
    guard_files: Option<GuardFiles>,
    pub objections: Vec<Objection>,
}

/// A touched file, under both of its names.
struct Target<'a> {
    touch: &'a Touch,
    /// Where its symlinks lead.
    real_path: String,
    actor: &'a Actor<'a>,
}

/// A command or a file tool. What is worked out of it is kept, since it can be long and touch thousands of files.
#[derive(Default)]
struct Actor<'a> {
    /// `None` for a file tool.
    command: Option<&'a Command>,
    /// What it could put into the files that it writes.
    new_text: Option<String>,
    shown_command: OnceCell<Rc<str>>,
    credential: OnceCell<Option<&'static str>>,
}

impl Actor<'_> {
    fn is_local(&self) -> bool {
        self.command.is_none_or(|command| command.place == Place::Here)
    }

    /// The description of a credential in its new text.
    fn credential(&self) -> Option<&'static str> {
        *self
            .credential
            .get_or_init(|| credentials::find(self.new_text.as_deref()?))
    }

    fn objection(&self, rule: Rule, path: Option<&str>, message: String) -> Objection {
        let show = |command: &Command| self.shown_command.get_or_init(|| command.to_string().into());
        Objection {
            rule,
            message,
            command: self.command.map(show).cloned(),
            path: path.map(String::from),
        }
    }
}

impl Target<'_> {
    fn paths(&self) -> impl Iterator<Item = &str> {
        let as_written = (self.touch.path != self.real_path).then_some(self.touch.path.as_str());
        std::iter::once(self.real_path.as_str()).chain(as_written)
    }

    fn objection(&self, rule: Rule, path: &str, message: String) -> Objection {
        self.actor.objection(rule, Some(path), message)
    }
}

impl<'a> Inspection<'a> {
    pub fn new(secret_globs: &'a [String], folders: &'a Folders) -> Self {
        Self {
            secret_globs,
            folders,
            guard_files: None,
            objections: Vec::new(),
        }
    }

    pub fn script(&mut self, mut script: Script) -> Result<()> {
        // Loading a file into the shell shows nothing, unless the line prints its environment.
        let exposes_sourced_files = script.commands.iter().any(prints_environment);
        let touches = touches_by_command(&mut script);
        for (command, mut touched) in script.commands.iter().zip(touches) {
            self.check_off_switch(command);
            if exposes_sourced_files && let Some(touch) = sourced_file(command) {
                touched.push(touch);
            }
            let actor = Actor {
                command: Some(command),
                new_text: written_text(command, &touched),
                ..Actor::default()
            };
            let is_ripgrep = command.program() == "rg";
            for touch in &touched {
                self.touch(touch, &actor)?;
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
        let actor = Actor {
            new_text: file.new_text,
            ..Actor::default()
        };
        if event.is_tool("Grep") {
            for list in glob_lists(event) {
                self.search(&file.path, &globs::split(&list), &actor)?;
            }
        }
        // Some read tools take globs for paths.
        if file.access == Access::Read && file.path.contains('{') {
            self.search("", &[&file.path], &actor)?;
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
        self.touch(&touch, &actor)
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
            let touch = Touch {
                path,
                access: Access::Read,
                extent: Extent::Recursive,
                final_symlink: FinalSymlink::Follow,
            };
            self.touch(&touch, actor)?;
        }
        Ok(())
    }

    /// A glob that names no folder finds its files at any depth, as `vault.yml` finds `config/vault.yml`.
    fn finds_listed_secret(&self, folder: &str, glob: &str) -> bool {
        let name = glob.trim_start_matches("**/");
        let is_found =
            |secret: &String| secret.ends_with(&format!("/{name}")) && self.folders.glob(secret).lies_below(folder);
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
            self.objections.push(secret_objection(path, target.actor));
        }
    }

    fn check_credentials(&mut self, target: &Target<'_>) {
        let path = &target.real_path;
        // A secret file is where a credential belongs.
        if let Some(kind) = target.actor.credential()
            && self.secret_path(target).is_none()
            && !is_device(path)
        {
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
        if !target.actor.is_local() {
            return Ok(());
        }
        let access = target.touch.access;
        if let Some(path) = target.paths().find(|path| guard_files.are_changed_by(access, path)) {
            let message = format!("Changing {} {COULD_SWITCH_OFF}", quoted(path));
            self.objections.push(target.objection(GUARD_FILES, path, message));
        }
        Ok(())
    }

    fn check_settings(&mut self, target: &Target<'_>, new_text: &str) {
        if !target.actor.is_local() {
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
                command: Some(shown.into()),
                path: None,
            });
        }
    }

    /// The first of the target's names that is a secret file's.
    fn secret_path<'t>(&self, target: &'t Target<'_>) -> Option<&'t str> {
        target.paths().find(|path| {
            secrets::is_secret(path, target.touch.extent)
                || self
                    .secret_globs
                    .iter()
                    .any(|glob| self.folders.glob_matches(glob, path))
        })
    }
}

fn secret_objection(path: &str, actor: &Actor<'_>) -> Objection {
    let message = format!(
        "{} holds secrets, which would leak if it were read, copied or sent. \
         Use its template, such as .env.example, or ask the person for the one setting that you need.",
        quoted(path)
    );
    actor.objection(SECRET_FILE, Some(path), message)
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
