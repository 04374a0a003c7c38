//! Reads a shell line from the folder that it started in.
//!
//! After a tool, Claude Code's `cwd` is where the line has ended. Read from there, `cd api` would be taken twice.

use guard_kit::Folders;
use wasmhook_sdk::Event;
use wasmhook_shell::{Context, Script};

use crate::events;

/// How many folders up or down from its end a line's start is looked for.
const MAX_DISTANCE: usize = 4;
/// Stands for a folder that `cd ..` has left, and whose name is lost.
const LEFT_FOLDER: &str = "/_";

pub fn parse(line: &str, event: &Event, folders: &Folders) -> Script {
    let mut context = folders.shell_context(event);
    let script = wasmhook_shell::parse(line, &context);
    let reports_end = event.agent() == "claude" && events::follows_tool(&event.name());
    let moves = script
        .commands
        .iter()
        .any(|command| matches!(command.program(), "cd" | "pushd"));
    if reports_end
        && moves
        && let Some(start) = find_start(line, &context)
    {
        context.cwd = Some(start);
        return wasmhook_shell::parse(line, &context);
    }
    script
}

/// The nearest folder from which the line would end in the context's own.
fn find_start(line: &str, ended: &Context) -> Option<String> {
    let end = ended.cwd.as_deref()?;
    let upwards = std::iter::successors(Some(end), |folder| Some(folder.rsplit_once('/')?.0));
    let above = upwards.take(MAX_DISTANCE + 1).map(String::from);
    let below = (1..=MAX_DISTANCE).map(|depth| format!("{end}{}", LEFT_FOLDER.repeat(depth)));
    let mut candidates = above.chain(below);
    candidates.find(|start| last_folder(line, start, ended).as_deref() == Some(end))
}

fn last_folder(line: &str, start: &str, rest: &Context) -> Option<String> {
    let mut context = rest.clone();
    context.cwd = Some(start.into());
    wasmhook_shell::parse(&format!("{line}\npwd"), &context)
        .commands
        .pop()?
        .cwd
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_started_where_it_would_end_in_the_folder_that_it_did() {
        for (line, expected) in [
            ("cd web/src && touch a", Some("/shop")),
            ("touch a; cd src", Some("/shop/web")),
            ("cd src && cat >a <<END\ntext\nEND", Some("/shop/web")),
            ("cd .. && touch a", Some("/shop/web/src/_")),
            ("cd ../src && touch a", Some("/shop/web/src")),
            ("(cd a && touch b)", Some("/shop/web/src")),
            ("cd /elsewhere && touch a", None),
        ] {
            let start = find_start(line, &Context::in_folder("/shop/web/src"));
            assert_eq!(start.as_deref(), expected, "{line}");
        }
    }
}
