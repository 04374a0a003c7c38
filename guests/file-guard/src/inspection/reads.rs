//! The rule about what a call reads: `secret-file`.

use guard_kit::{Case, Objection, Touch, is_within, quoted};
use wasmhook_sdk::{Access, files};
use wasmhook_shell::Command;

use super::actor::{Actor, Target};
use super::{Inspection, SECRET_FILE};
use crate::{committed, secrets};

/// Further secret files are refused with no look at whether they are committed.
const MAX_LOOKS: usize = 16;

impl Inspection<'_> {
    pub(super) fn check_secret_file(&mut self, target: &Target<'_>) {
        let Some(path) = self.secret_path(target) else { return };
        let actor = target.actor;
        let is_unshown = actor.shows_no_values && secrets::is_dotenv(path);
        // Every hidden file keeps its name, and so stays as guarded as it was.
        let moves_all_hidden = actor.is_local() && matches!(actor.program(), "mv" | "cp") && takes_all_hidden(path);
        if !is_unshown && !moves_all_hidden && !self.is_committed_settings(target) {
            self.objections.push(secret_objection(path, actor));
        }
    }

    fn is_committed_settings(&mut self, target: &Target<'_>) -> bool {
        let path = &target.real_path;
        // `git show REVISION:FILE` prints another version than the one that would be looked at.
        let names_revision = |command: &Command| command.typed().contains(':');
        let reads_history = target.actor.program() == "git" && target.actor.command.is_some_and(names_revision);
        if !target.actor.is_local() || reads_history || target.paths().any(|path| self.is_listed(path)) {
            return false;
        }
        if self.is_committed.len() < MAX_LOOKS && !self.is_committed.contains_key(path) {
            self.is_committed
                .insert(path.clone(), committed::is_plain_settings(path));
        }
        self.is_committed.get(path) == Some(&true)
    }

    /// An archive of the project or the home folder takes what git ignores along.
    pub(super) fn check_uploaded_folders(&mut self, touched: &[Touch], actor: &Actor<'_>) {
        let holds_secrets = |touch: &&Touch| {
            let mut own_folders = self.folders.project.iter().chain(&self.folders.home);
            own_folders.any(|own| is_within(own, &touch.path))
                || matches!(files::exists(&format!("{}/.env", touch.path)), Ok(true))
        };
        if let Some(touch) = touched
            .iter()
            .filter(|touch| touch.access == Access::Read)
            .take(MAX_LOOKS)
            .find(holds_secrets)
        {
            let message = format!(
                "{} would pack all of {} for an upload, with any .env file or key in it. \
                 Name the files to send, or use `git archive`, which takes only what is committed.",
                actor.subject(),
                quoted(&touch.path)
            );
            self.objections
                .push(actor.objection(SECRET_FILE, Some(&touch.path), message));
        }
    }

    /// The first of the target's names that is a secret file's.
    pub(super) fn secret_path<'t>(&self, target: &'t Target<'_>) -> Option<&'t str> {
        target
            .paths()
            .find(|path| secrets::is_secret(path, target.touch.extent) || self.is_listed(path))
    }

    fn is_listed(&self, path: &str) -> bool {
        self.secret_globs
            .iter()
            .any(|glob| self.folders.glob(glob, Case::Ignored).matches(path))
    }
}

pub fn secret_objection(path: &str, actor: &Actor<'_>) -> Objection {
    let advice = if secrets::is_dotenv(path) {
        "To list its names, use `cut -d= -f1 FILE`. To give its values to a program, use `set -a; source FILE; PROGRAM`."
    } else {
        "Let the program that needs it read it, or ask the person for the one setting that you need."
    };
    let message = format!(
        "{} would read, copy or send {}, which is a place for secrets. {advice}",
        actor.subject(),
        quoted(path)
    );
    actor.objection(SECRET_FILE, Some(path), message)
}

fn takes_all_hidden(path: &str) -> bool {
    ["/.*", "/.[!.]*", "/.[^.]*", "/.??*"]
        .iter()
        .any(|glob| path.ends_with(glob))
}
