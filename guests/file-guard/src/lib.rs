//! Keeps secrets away from the model and out of source files, and the agent's hands off its own guard.

mod credentials;
mod guard_files;
mod secrets;

use guard_kit::{Folders, Objection, Rule, Rulebook, Touch, among, quoted, touches};
use serde::Deserialize;
use wasmhook_sdk::{Access, Event, Grant, Policy, Result, Setup, Verdict};
use wasmhook_shell::{Command, Place, Word};

use guard_files::GuardFiles;

static SECRET_FILE: Rule = Rule {
    name: "secret-file",
    asks: false,
};
static CREDENTIAL: Rule = Rule {
    name: "credential-in-source",
    asks: false,
};
static GUARD_FILES: Rule = Rule {
    name: "guard-files",
    asks: true,
};
static UNPARSED: Rule = Rule {
    name: "unparsed",
    asks: true,
};

/// Fewer than the host allows. Past it, paths are judged by their names alone.
const MAX_RESOLVED: usize = 5000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FileGuard {
    /// Globs of further secret files.
    secrets: Vec<String>,
    rules: Rulebook,
}

impl Policy for FileGuard {
    fn describe(&self, setup: &mut Setup) -> Result<()> {
        setup
            .summary("Protects secrets, and wasmhook's own files")
            .needs(Grant::Files);
        setup.on("PreToolUse", &["Bash", "Read", "Grep", "Write", "Edit", "NotebookEdit"]);
        self.rules.check(&[&SECRET_FILE, &CREDENTIAL, &GUARD_FILES, &UNPARSED])
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let folders = Folders::locate()?;
        let mut check = Check {
            guard: self,
            folders: &folders,
            guard_files: None,
            resolved: 0,
            objections: Vec::new(),
        };
        if let Some(line) = event.shell_command() {
            let script = wasmhook_shell::parse(&line, &folders.context(event));
            for command in &script.commands {
                check.command(command, &script.commands)?;
            }
            check
                .objections
                .extend(guard_kit::unparsed(&script).map(|message| Objection {
                    rule: &UNPARSED,
                    message,
                    command: None,
                    path: None,
                }));
        }
        for file in event.files()? {
            let searched = ["/glob", "/include"]
                .into_iter()
                .filter(|_| event.is_tool("Grep"))
                .filter_map(|pointer| event.field(pointer).ok());
            let globs: Vec<String> = searched
                .filter_map(|glob| Some(format!("{}/{}", file.path, glob.as_str()?)))
                .collect();
            for path in globs.into_iter().chain([file.path]) {
                let touch = Touch {
                    path,
                    access: file.access,
                    recursive: true,
                    follows: file.access != Access::Delete,
                };
                check.touch(&touch, file.new_text.as_deref(), None)?;
            }
        }
        Ok(self.rules.verdict(&check.objections, &folders))
    }
}

struct Check<'a> {
    guard: &'a FileGuard,
    folders: &'a Folders,
    guard_files: Option<GuardFiles>,
    resolved: usize,
    objections: Vec<Objection>,
}

impl Check<'_> {
    fn command(&mut self, command: &Command, all: &[Command]) -> Result<()> {
        let (mut touched, program) = (touches(command), command.program());
        // Loading a file into the shell shows nothing, until the line prints its environment.
        let prints = |other: &Command| {
            other.program() == "printenv" || among("env set", other.program()) && other.args().is_empty()
        };
        if among("source .", program) && all.iter().take(100).any(prints) {
            touched.extend(command.args().first().map(|file| Touch {
                path: command.path(file.text()),
                access: Access::Read,
                recursive: false,
                follows: true,
            }));
        }
        let writes = touched
            .iter()
            .any(|touch| touch.access == Access::Write && !touch.path.starts_with("/dev/"));
        let arguments = command.args().iter().filter(|_| among("echo printf sed", program));
        let text = writes.then(|| {
            arguments
                .chain(&command.stdin)
                .map(Word::text)
                .collect::<Vec<_>>()
                .join("\n")
        });
        touched
            .iter()
            .try_for_each(|touch| self.touch(touch, text.as_deref(), Some(command)))
    }

    fn touch(&mut self, touch: &Touch, new_text: Option<&str>, command: Option<&Command>) -> Result<()> {
        let here = command.is_none_or(|command| command.place == Place::Here);
        self.resolved += 1;
        let real = if here && self.resolved < MAX_RESOLVED {
            Folders::resolve(&touch.path, touch.follows)?
        } else {
            touch.path.clone()
        };
        let paths = [&real, &touch.path];
        let is_secret = |path: &&String| {
            secrets::is_secret(path, touch.recursive)
                || self.guard.secrets.iter().any(|glob| self.folders.fits(glob, path))
        };
        let mut object = |rule, path: &String, message: String| {
            self.objections.push(Objection {
                rule,
                message,
                command: command.map(Command::to_string),
                path: Some(path.clone()),
            });
        };
        if touch.access == Access::Read {
            if let Some(path) = paths.into_iter().find(is_secret) {
                let advice =
                    "Use its template, such as .env.example, or ask the person for the one setting that you need.";
                object(
                    &SECRET_FILE,
                    path,
                    format!(
                        "{} holds secrets, which would leak if it were read, copied or sent. {advice}",
                        quoted(path)
                    ),
                );
            }
            return Ok(());
        }
        let in_source = new_text.is_some()
            && touch.access == Access::Write
            && !paths.iter().any(is_secret)
            && !real.starts_with("/dev/");
        if let Some(kind) = new_text.filter(|_| in_source).and_then(credentials::find) {
            let advice = "Read it from an environment variable, and put a placeholder here.";
            object(
                &CREDENTIAL,
                &real,
                format!(
                    "This would write {kind} into {}, from where it would leak. {advice}",
                    quoted(&real)
                ),
            );
        }
        let guard_files = match &self.guard_files {
            Some(located) => located,
            None => self.guard_files.insert(GuardFiles::locate()?),
        };
        if let Some(path) = paths
            .into_iter()
            .find(|path| here && guard_files.hold(path, touch.access == Access::Delete))
        {
            object(
                &GUARD_FILES,
                path,
                format!(
                    "Changing {} could switch a guard off. That is for the person to decide.",
                    quoted(path)
                ),
            );
        }
        Ok(())
    }
}

wasmhook_sdk::export!(FileGuard);
