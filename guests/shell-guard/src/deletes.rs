//! Recursive deletes of anything but a part of the project or of the temp folder.

use guard_kit::{Folders, Objection, Rule, Touch, could_be, is_within, quoted};
use wasmhook_sdk::{Access, Result};
use wasmhook_shell::{ANY_DEPTH, Command, Place, UNKNOWN};

use crate::object;

pub static RULE: Rule = Rule {
    name: "recursive-delete",
    asks: false,
};

const USUAL_TEMP: [&str; 4] = ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp"];

pub fn check(command: &Command, touch: &Touch, folders: &Folders) -> Result<Option<Objection>> {
    if touch.access != Access::Delete || !touch.recursive {
        return Ok(None);
    }
    // What is unknown may be empty, which is how `rm -rf $HOME/$DIR` goes wrong.
    let emptied = command.path(&touch.path.replace(UNKNOWN, ""));
    let (path, lost) = match command.place {
        Place::Container => (
            emptied.clone(),
            (touch.path == "/" || touch.path == "/*").then_some("the whole container"),
        ),
        _ if touch.path.starts_with(UNKNOWN) => {
            (touch.path.clone(), Some("a target that cannot be known before it runs"))
        }
        Place::Remote => (
            emptied.clone(),
            (!USUAL_TEMP.iter().any(|temp| is_within(&emptied, temp))).then_some("files on another machine"),
        ),
        _ => {
            let path = Folders::resolve(&emptied, touch.follows)?;
            let lost = loss(&path, folders);
            (path, lost)
        }
    };
    Ok(lost.map(|lost| {
        let message = format!(
            "would delete {lost}: {}. Name the exact folder, inside the project or the temp folder.",
            quoted(&path)
        );
        Objection {
            path: Some(path),
            ..object(&RULE, command, &message)
        }
    }))
}

fn loss(path: &str, Folders { home, temp, project }: &Folders) -> Option<&'static str> {
    let empties = |folder: &str| {
        [format!("{folder}/*"), format!("{folder}/{ANY_DEPTH}/*")]
            .iter()
            .any(|all| is_within(all, path) || all == path)
    };
    let wipes = |folder: &Option<String>| {
        folder
            .as_deref()
            .is_some_and(|folder| could_be(path, folder) || empties(folder))
    };
    let inside = |folder: &Option<String>| folder.as_deref().is_some_and(|folder| is_within(path, folder));
    // A temp folder inside the home folder, or the other way round: the nearer one counts.
    let in_temp = |temp: &str| {
        is_within(path, temp) && !(inside(home) && home.as_deref().is_some_and(|home| is_within(home, temp)))
    };
    // A project that happens to lie under /tmp has neighbours that are not temporary files.
    let neighbours = |usual: &str| {
        let top = project
            .as_deref()
            .and_then(|project| project.strip_prefix(usual)?.split('/').nth(1));
        top.is_some_and(|top| is_within(path, &format!("{usual}/{top}")))
    };
    if wipes(home) {
        Some("the home folder")
    } else if wipes(project) {
        Some("the whole project")
    } else if let Some(project) = project.as_ref().filter(|_| inside(project)) {
        let git = format!("{project}/.git");
        let is_leftover =
            path.ends_with(".lock") || ["rebase-merge", "rebase-apply"].iter().any(|name| path.ends_with(name));
        (could_be(path, &git) || is_within(path, &git) && !is_leftover).then_some("the project's git history")
    } else if temp.as_deref().is_some_and(in_temp)
        || USUAL_TEMP.iter().any(|usual| in_temp(usual) && !neighbours(usual))
    {
        None
    } else {
        Some("files outside the project")
    }
}
