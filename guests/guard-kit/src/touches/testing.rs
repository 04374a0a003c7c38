//! The helper that the unit tests of each family of programs share.

use wasmhook_shell::{ANY_DEPTH, Context, parse};

use super::{Extent, touches};

/// Compares what a line's last command touches, run in `/shop`. Paths below that folder are shown from there,
/// with `-r` if the touch is recursive. Repeats in a row count once.
#[track_caller]
pub fn check(line: &str, expected: &[&str]) {
    let script = parse(line, &Context::in_folder("/shop"));
    let mut found = Vec::new();
    for touch in touches(script.commands.last().unwrap()) {
        let access = format!("{:?}", touch.access).to_lowercase();
        let flag = if touch.extent == Extent::Recursive { " -r" } else { "" };
        let path = touch.path.trim_start_matches("/shop/").replace(ANY_DEPTH, "**");
        found.push(format!("{access}{flag} {path}"));
    }
    found.dedup();
    assert_eq!(found, expected, "{line}");
}
