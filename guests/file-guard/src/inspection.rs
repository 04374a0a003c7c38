//! Holds each file that a call touches against the guard's rules.

use guard_kit::{Extent, FinalSymlink, Folders, Objection, Rule, Touch, quoted, resolve, touches};
use wasmhook_sdk::{Access, Event, FileAccess, Json, Result};
use wasmhook_shell::{Command, Place, Script, Word};

use crate::guard_files::GuardFiles;
use crate::{credentials, secrets};

const SECRET_FILE: Rule = Rule::denying("secret-file");
const CREDENTIAL_IN_SOURCE: Rule = Rule::denying("credential-in-source");
const GUARD_FILES: Rule = Rule::asking("guard-files");
pub const RULES: &[Rule] = &[SECRET_FILE, CREDENTIAL_IN_SOURCE, GUARD_FILES, guard_kit::UNPARSED];

/// Fewer lookups than the host allows. Past it, paths are judged by their names alone.
const MAX_RESOLVED: usize = 5000;
/// How many of a line's commands are searched for one that prints the environment.
const MAX_SEARCHED_COMMANDS: usize = 100;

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
        for command in &script.commands {
            let mut touched = touches(command);
            if let Some(touch) = exposed_by_source(command, script) {
                touched.push(touch);
            }
            let new_text = written_text(command, &touched);
            for touch in &touched {
                self.touch(touch, new_text.as_deref(), Some(command))?;
            }
        }
        self.objections.extend(Objection::if_unparsed(script));
        Ok(())
    }

    /// One file of a file tool or a patch.
    pub fn tool_file(&mut self, event: &Event, file: FileAccess) -> Result<()> {
        let mut paths = searched_globs(event, &file.path);
        paths.push(file.path);
        let final_symlink = match file.access {
            Access::Delete => FinalSymlink::Keep,
            Access::Read | Access::Write => FinalSymlink::Follow,
        };
        for path in paths {
            let touch = Touch {
                path,
                access: file.access,
                extent: Extent::Recursive,
                final_symlink,
            };
            self.touch(&touch, file.new_text.as_deref(), None)?;
        }
        Ok(())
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
                }
                self.check_guard_files(&target)?;
            }
            Access::Delete => self.check_guard_files(&target)?,
        }
        Ok(())
    }

    fn check_secret_file(&mut self, target: &Target<'_>) {
        if let Some(path) = self.secret_path(target) {
            let message = format!(
                "{} holds secrets, which would leak if it were read, copied or sent. \
                 Use its template, such as .env.example, or ask the person for the one setting that you need.",
                quoted(path)
            );
            self.objections.push(target.objection(SECRET_FILE, path, message));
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
            let message = format!(
                "Changing {} could switch a guard off. That is for the person to decide.",
                quoted(path)
            );
            self.objections.push(target.objection(GUARD_FILES, path, message));
        }
        Ok(())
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

fn is_local(command: Option<&Command>) -> bool {
    command.is_none_or(|command| command.place == Place::Here)
}

fn is_device(path: &str) -> bool {
    path.starts_with("/dev/")
}

/// Loading a file into the shell shows nothing, so it counts as a read only if the line prints its environment.
fn exposed_by_source(command: &Command, script: &Script) -> Option<Touch> {
    if !matches!(command.program(), "source" | ".") {
        return None;
    }
    let file = command.args().first()?;
    let is_exposed = script
        .commands
        .iter()
        .take(MAX_SEARCHED_COMMANDS)
        .any(prints_environment);
    is_exposed.then(|| Touch {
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

/// The globs that a search tool is aimed at, as paths below the folder that it searches.
fn searched_globs(event: &Event, folder: &str) -> Vec<String> {
    let mut globs = Vec::new();
    if event.is_tool("Grep") {
        // Agents differ in the field's name.
        for pointer in ["/glob", "/include"] {
            if let Ok(Json::String(glob)) = event.field(pointer) {
                globs.push(format!("{folder}/{glob}"));
            }
        }
    }
    globs
}
