//! The patterns in a rule.

use guard_kit::{Case, CommandPattern, Folders, touches};
use wasmhook_shell::{Command, Context, parse};

/// The first line is read as a `command` and as a `path`. The rest is the command line that they are held against.
pub fn pattern(input: &str) {
    let Some((pattern, line)) = input.split_once('\n') else {
        return;
    };
    let commands = parse(line, &Context::in_folder("/shop")).commands;
    as_command(pattern, &commands);
    as_path(pattern, &commands);
}

/// What a pattern would approve, it would also deny.
fn as_command(pattern: &str, commands: &[Command]) {
    let Ok(pattern) = CommandPattern::try_from(pattern.to_owned()) else {
        return;
    };
    for command in commands {
        let would_deny = pattern.matches_in(Case::Ignored, command);
        // Only a denial looks past the `=` with which zsh finds a program.
        let is_read_alike = !command.written_program().starts_with('=');
        assert!(would_deny || !is_read_alike || !pattern.matches_strictly(command));
    }
}

fn as_path(pattern: &str, commands: &[Command]) {
    let folders = Folders::assumed("/home/dev", "/tmp", "/shop");
    let glob = folders.glob(pattern, Case::Ignored);
    for touch in commands.iter().flat_map(touches) {
        glob.matches(&touch.path);
        glob.lies_below(&touch.path);
        glob.could_match(&touch.path, &folders);
    }
}
