//! A machine laid out as a Mac is: its home and its temp folder lie behind links, and `$TMPDIR` ends in a slash.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::*;

#[test]
fn trust_snapshots_and_the_temp_folder_hold_through_the_links() {
    let machine = Machine::new();
    let outside = tempfile::tempdir().unwrap();
    let link = outside.path().join("var");
    symlink(&machine.root, &link).unwrap();
    let [home, project] =
        [&machine.home, &machine.project].map(|path| link.join(path.strip_prefix(&machine.root).unwrap()));
    let temp = format!("{}/tmp/", link.display());
    let in_zsh = |script: &str, input: String| {
        let mut shell = machine.command("zsh");
        shell
            .args(["-ec", &format!("cd {}; {script}", project.display())])
            .env("HOME", &home)
            .env("TMPDIR", &temp)
            .env("CLAUDE_PROJECT_DIR", &project);
        Ran::start(&mut shell, input.as_bytes())
    };
    let set_up =
        "wasmhook init --user --bare --agent claude; wasmhook init --agent claude; wasmhook doctor --agent claude";
    in_zsh(set_up, String::new()).exits(0).says("You are guarded");
    machine.put_in_state("edited");

    for entry in [entries::Entry::Project, entries::Entry::User] {
        let text = machine.entry_text(entry, "PreToolUse");
        let call = |command: &str| {
            let fields = json!({ "cwd": project, "session_id": format!("{entry:?}") });
            in_zsh(&text, with(bash(command), fields).to_string())
        };
        call("rm -rf $TMPDIR/build").is_silent();
        call(&format!("rm -rf {}/dist", machine.project.display())).is_silent();
        call(&format!("rm -rf {}", machine.home.display())).exits(2);
        call("cat .env").exits(2);
        call("git checkout src/cart.py").exits(0).says("wasmhook undo");
    }
    in_zsh("git checkout src/cart.py; wasmhook undo", String::new()).exits(0);
    assert_has(&machine.sh("git status --short").stdout, " M src/cart.py");
}
