//! Where a command's deletes and overwrites fall. A recursive delete may take only a part of the project or of the temp folder.

mod losses;

use std::cell::LazyCell;
use std::ops::Deref;

use guard_kit::protect::is_kept_out_of_git;
use guard_kit::{Extent, Folders, Objection, Rule, Touch, is_within, resolve};
use wasmhook_sdk::{Access, Result};
use wasmhook_shell::{Command, Place, UNKNOWN};

pub use losses::{SYSTEM_TEMP, is_temporary, macos_temp_around, wipes};

use crate::{Step, objection};
use losses::{Loss, container_loss, is_essential_to_git, local_loss, project_loss, remote_loss};

pub const RULE: Rule = Rule::denying("recursive-delete");

const DAMAGES_REPOSITORY: &str = "would damage the repository, and can lose what is staged or committed. \
    Use git's own commands, or leave this to the person.";

/// A path in the project that a command deletes or overwrites.
pub struct Target<'a> {
    pub touch: &'a Touch,
    /// Through links, where the guard has followed them.
    pub path: String,
    /// It lies in the repository but not in the project's own folder, so it passes only after a look.
    pub fallback: Option<Objection>,
    /// Most such commands lose nothing, so it is saved if it can be, and never refused.
    pub is_routine: bool,
}

pub struct Deletes<'a> {
    folders: &'a Folders,
}

impl<'a> Deletes<'a> {
    pub fn new(folders: &'a Folders) -> Self {
        Self { folders }
    }

    /// Objects to what is out of bounds, and gives the rest, of which only the repository can tell.
    pub fn check<'t>(&self, step: Step<'t>, objections: &mut Vec<Objection>) -> Result<Vec<Target<'t>>> {
        let command = step.command;
        // Written out once, since a command can be long and have thousands of paths.
        let delete = LazyCell::new(|| objection(RULE, command, ""));
        let mut targets = Vec::new();
        for touch in step.touched.iter().filter(|touch| touch.destroys) {
            let deletes = touch.access == Access::Delete || matches!(command.program(), "shred" | "truncate");
            let target = if deletes && touch.extent == Extent::Recursive {
                self.recursive_delete(command, touch, &delete, objections)?
            } else if is_essential_to_git(self.without_project(&touch.path)) && !touch.is_fallback {
                objections.push(objection(crate::git::HISTORY, command, DAMAGES_REPOSITORY));
                None
            } else {
                self.single_file(step, touch, deletes)
            };
            targets.extend(target.filter(|target| command.place == Place::Here && self.lies_in_project(&target.path)));
        }
        Ok(targets)
    }

    fn recursive_delete<'t>(
        &self,
        command: &Command,
        touch: &'t Touch,
        delete: &impl Deref<Target = Objection>,
        objections: &mut Vec<Objection>,
    ) -> Result<Option<Target<'t>>> {
        let (loss, path) = self.loss(command, touch)?;
        let about = |loss: Loss| {
            loss.is_worth_a_denial(touch)
                .then(|| loss.objection(delete, touch, path.clone()))
        };
        if let Some(loss) = loss.and_then(|loss| self.loss_in_repository(loss, &path)) {
            objections.extend(about(loss));
            return Ok(None);
        }
        Ok(Some(Target {
            touch,
            fallback: loss.and_then(about),
            path,
            is_routine: false,
        }))
    }

    /// `None` for an overwrite that is only an edit.
    fn single_file<'t>(&self, step: Step<'_>, touch: &'t Touch, deletes: bool) -> Option<Target<'t>> {
        let replaces_local_file = !deletes && is_kept_out_of_git(&touch.path);
        let is_routine = !deletes && !replaces_local_file;
        if step.command.place != Place::Here || (is_routine && !puts_other_file_there(step, touch)) {
            return None;
        }
        // The agent may have come to the project through a link. With no trees, nothing could be saved anyway.
        let may_be_linked = replaces_local_file || !self.lies_in_project(&touch.path);
        let path = if may_be_linked && !self.folders.trees().is_empty() {
            self.folders.real_path(&touch.path, touch.final_symlink)
        } else {
            touch.path.clone()
        };
        Some(Target {
            touch,
            path,
            fallback: None,
            is_routine,
        })
    }

    /// What a recursive delete would lose if the project were its own folder alone, and at which path.
    fn loss(&self, command: &Command, touch: &Touch) -> Result<(Option<Loss>, String)> {
        if touch.path.starts_with(UNKNOWN) && command.place != Place::Container {
            return Ok((Some(Loss::UnknownTarget), touch.path.clone()));
        }
        // What is unknown may be empty, which is how `rm -rf $HOME/$DIR` goes wrong.
        let shortest = command.path(&touch.path.replace(UNKNOWN, ""));
        match command.place {
            Place::Container => Ok((container_loss(&touch.path), shortest)),
            Place::Remote => Ok((remote_loss(&shortest), shortest)),
            _ => {
                let real = resolve(&shortest, touch.final_symlink)?;
                let loss = local_loss(&real, self.folders).or_else(|| self.wipes_other_tree(&real));
                let is_narrower = loss.is_none() && touch.path.contains(UNKNOWN);
                Ok((loss, if is_narrower { touch.path.clone() } else { real }))
            }
        }
    }

    /// A linked worktree can lie in the project's folder, or in the temp folder.
    fn wipes_other_tree(&self, path: &str) -> Option<Loss> {
        let empties = |tree: &String| is_within(path, tree) && path != tree && wipes(path, tree);
        (path.ends_with("/*") && self.folders.trees().iter().any(empties)).then_some(Loss::Project)
    }

    /// The loss once the whole repository, with its linked worktrees, counts as the project.
    fn loss_in_repository(&self, loss: Loss, path: &str) -> Option<Loss> {
        if loss != Loss::OutsideProject {
            return Some(loss);
        }
        match self.folders.tree_around(path) {
            Some(tree) => project_loss(path, tree),
            None => Some(loss),
        }
    }

    fn without_project<'p>(&self, path: &'p str) -> &'p str {
        path.strip_prefix(self.folders.project.as_deref().unwrap_or_default())
            .unwrap_or(path)
    }

    fn lies_in_project(&self, path: &str) -> bool {
        self.folders.is_in_project(path) || self.folders.tree_around(path).is_some()
    }
}

/// As against new text that the agent writes over a file, which is an edit. `sort a > a` empties the file.
fn puts_other_file_there(step: Step<'_>, touch: &Touch) -> bool {
    let is_read_too = |other: &Touch| other.access == Access::Read && other.path == touch.path;
    matches!(
        step.command.program(),
        "cp" | "mv" | "install" | "ditto" | "rsync" | "scp" | "ln" | "git"
    ) || step.touched.iter().take(16).any(is_read_too)
}
