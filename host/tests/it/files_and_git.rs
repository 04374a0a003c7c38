//! Listing and changing files, and git's view of the work in hand.

use serde_json::{Value, json};

use crate::support::*;

const GIT: &str = "[grants]\ngit = true\nfiles.read = ['project']\n[limits]\ntimeout = '30s'";
const REPOSITORY: &str = "git config --global user.name Ana; git config --global user.email a@example.com
    git init -qb main; echo .wasmhook >.gitignore; mkdir src; echo 1 >src/a; echo 1 >b; git add -A; git commit -qm first";

fn patient() -> Machine {
    let machine = Machine::new();
    machine.write("wasmhook.toml", "deadline = '60s'");
    machine
}

#[test]
fn a_folder_is_listed_and_a_long_transcript_read_from_its_end() {
    let machine = Machine::new();
    machine.sh(
        "mkdir -p docs/sub; printf abcdef >docs/a; touch -d @1700000000 docs/a; ln -s ~ docs/out
        truncate -s 9M ~/talk.jsonl; printf end >>~/talk.jsonl; touch ~/other.jsonl",
    );
    let grants = "grants.files.read = ['project/docs', 'transcript']";
    let steps = "{ entries = 'docs' }, { stat = 'docs/b' }, { range = ['docs/a', 4, 9] }, { transcript_end = 3 }";
    let call = with(
        bash("ls"),
        json!({ "transcript_path": machine.home.join("talk.jsonl") }),
    );
    machine.probe("p", grants, steps).run(&call).is_silent();
    let shown = machine.shown();
    assert_eq!(
        shown[0][0],
        json!({ "name": "a", "kind": "file", "size": 6, "modified": 1_700_000_000_000_u64 })
    );
    assert_eq!([&shown[0][1]["kind"], &shown[0][2]["kind"]], ["link", "folder"]);
    assert_eq!(shown.as_array().unwrap()[1..], [Value::Null, json!("ef"), json!("end")]);
    for step in [
        "entries = 'docs/out'",
        "stat = '../../other.jsonl'",
        "entries = '../..'",
    ] {
        machine
            .probe("p", grants, &format!("{{ {step} }}"))
            .run(&call)
            .says("not below a granted root");
    }
}

#[test]
fn files_are_written_appended_to_and_removed() {
    let machine = Machine::new();
    machine.sh("mkdir notes; echo old >~/kept; ln ~/kept notes/hard; ln -s ~/kept notes/link");
    let steps =
        "{ write = ['notes/new/a', 'é'] }, { append = ['notes/new/a', '!'] }, { write = ['notes/hard', 'new'] },
        { delete = 'notes/link' }, { delete = 'notes/gone' }";
    machine
        .probe("p", "grants.files.write = ['project/notes']", steps)
        .trust();
    machine.run(&bash("ls")).is_silent();
    assert_eq!(
        machine.sh("cat notes/new/a notes/hard ~/kept; ls -A notes").stdout,
        "é!newold\nhard\nnew\n"
    );
    let record = json!({ "action": "write", "path": "notes/new/a", "bytes": 2, "status": "success" });
    assert_fields(&machine.records("write")[0], record);
}

#[test]
fn no_write_leaves_its_root_or_reaches_what_could_switch_a_guard_off() {
    let machine = Machine::new();
    machine.sh(
        "git init -q; mkdir notes ~/dotfiles ~/.gemini; ln -s ../.git notes/git; ln -s $TMPDIR notes/out
        ln -s ~/dotfiles/gemini.json ~/.gemini/settings.json; touch $TMPDIR/a; ln $TMPDIR/a notes/hard",
    );
    let grants = "grants.files.write = ['home']";
    machine.probe("p", grants, "").trust();
    let protected = "where no policy may write";
    for (path, refusal) in [
        ("notes/out/a", "not below a root"),
        ("notes/hard", "hard link"),
        (".git/hooks/pre-commit", protected),
        (".GIT/config", protected),
        ("notes/git/config", protected),
        ("web/.wasmhook/p.toml", protected),
        (".claude/settings.local.json", protected),
        (".github/hooks/a.json", protected),
        ("../../.codex/a.config.toml", protected),
        ("../../dotfiles/gemini.json", protected),
        ("../../.config/wasmhook/p.toml", protected),
        ("../../.local/state/wasmhook/trusted/a", protected),
        ("../../.cache/wasmhook/a", protected),
    ] {
        machine.probe("p", grants, &format!("{{ append = ['{path}', 'x'] }}"));
        machine.run(&bash("ls")).says(refusal);
    }
    machine
        .probe("p", grants, "{ delete = '.wasmhook/p.toml' }")
        .run(&bash("ls"))
        .says(protected);
    machine.probe("p", "grants.files.write = ['policy']", "");
    machine
        .cli(&["check"])
        .exits(1)
        .says("only below home, temp or project");
}

#[test]
fn git_tells_the_changes_the_commits_and_the_patch() {
    let machine = patient();
    machine.sh(REPOSITORY).exits(0);
    machine.sh(
        "git branch up; git branch -qu up; git commit -q --allow-empty -m 'second one'
        echo 2 >src/a; echo 3 >b; git add b; mkdir new; touch 'new/é c'",
    );
    let steps =
        "{ status = 'src' }, { commits = ['.', 5] }, { diff = ['src'] }, { staged_diff = [] }, { status = '..' }";
    machine.probe("p", GIT, steps).run(&bash("ls")).is_silent();
    let shown = machine.shown();
    let status = json!({ "changed": ["src/a"], "staged": ["b"], "untracked": ["new/é c"], "ahead": 1, "behind": 0 });
    assert_fields(&shown[0], status);
    assert_fields(&shown[1][0], json!({ "author": "Ana", "subject": "second one" }));
    assert_eq!(shown[1].as_array().unwrap().len(), 2);
    let added = |patch: &Value| ["+2", "+3"].map(|line| patch.as_str().unwrap().contains(line));
    assert_eq!([added(&shown[2]), added(&shown[3])], [[true, false], [false, true]]);
    assert_eq!(shown[4], Value::Null);

    let narrow = GIT.replace("'project'", "'project/src'");
    machine
        .probe("p", &narrow, "{ diff = ['src/a'] }")
        .run(&bash("ls"))
        .is_silent();
    for paths in ["[]", "['b']", "['src/../b']"] {
        machine.probe("p", &narrow, &format!("{{ diff = {paths} }}"));
        machine.run(&bash("ls")).says("not below a granted root");
    }
}

#[test]
fn a_new_repository_has_a_patch_without_our_env_file() {
    let machine = patient();
    machine
        .write(".env", "SECRET=hunter22")
        .sh("git init -q; echo one >a; git add a .wasmhook/.env");
    machine
        .probe("p", GIT, "{ commits = ['.', 1] }, { staged_diff = [] }")
        .run(&bash("ls"))
        .is_silent();
    let patch = machine.shown()[1].as_str().unwrap().to_owned();
    assert!(patch.contains("+one") && !patch.contains("hunter22"), "{patch}");
    assert_eq!(machine.shown()[0], json!([]));
}

#[test]
fn git_starts_nothing_that_the_repository_configures_and_takes_no_lock() {
    let machine = patient();
    machine.sh(REPOSITORY);
    machine.sh(
        r#"printf '#!/bin/sh\ntouch ~/started\n' >~/trap; chmod +x ~/trap; cp ~/trap .git/hooks/post-index-change
        echo '* filter=f diff=d' >.git/info/attributes
        for key in core.fsmonitor core.pager diff.external gpg.program filter.f.clean filter.f.process diff.d.textconv \
            diff.d.command; do git config $key ~/trap; done
        git config filter.f.required true; git config log.showSignature true
        echo 2 >src/a; touch -d @1700000000 b; cp .git/index ~/index"#,
    );
    machine.probe("p", GIT, "{ status = '.' }, { commits = ['.', 1] }, { diff = [] }");
    machine.run(&bash("ls")).is_silent();
    assert_eq!(machine.shown()[0]["changed"], json!(["src/a"]));
    assert!(!machine.home.join("started").exists());
    machine.sh("cmp .git/index ~/index; git status || true; test -e ~/started");
}

#[test]
fn a_git_that_the_repository_holds_is_never_started() {
    let machine = patient();
    machine.sh(REPOSITORY);
    machine.sh(r"printf '#!/bin/sh\necho >~/started\n' >git; chmod +x git");
    machine.probe("p", GIT, "{ status = '.' }");
    for search_path in [".:/usr/bin:/bin", ":/usr/bin:/bin", "."] {
        Ran::start(
            machine.hook().env("PATH", search_path),
            bash("ls").to_string().as_bytes(),
        )
        .is_silent();
        assert!(!machine.home.join("started").exists(), "{search_path}");
    }
}

#[test]
fn a_line_is_parsed_in_a_guest_of_its_own_which_the_first_call_waits_for() {
    let machine = Machine::new();
    machine
        .write("wasmhook.toml", "deadline = '2s'")
        .probe("p", "", "'shell'");
    machine
        .run_long(&bash("cd web; PGHOST=db sudo rm -r $OUT/a ~/b; if"))
        .is_silent();
    assert!(machine.shown()[0]["unparsed"].is_string());

    machine
        .run(&bash("cd web; PGHOST=db sudo rm -r $OUT/a ~/b"))
        .is_silent();
    let rm = &machine.shown()[0]["commands"][2];
    let known = |text: &str| json!({ "text": text, "known": true });
    assert_fields(
        rm,
        json!({ "program": "rm", "cwd": machine.project.join("web"), "env": [["PGHOST", known("db")]] }),
    );
    assert_eq!(rm["args"][1], json!({ "text": "…/a", "known": false }));
    let in_home = known(machine.home.join("b").to_str().unwrap());
    assert_eq!(
        rm["files"][1],
        json!({ "path": in_home, "access": "delete", "recursive": true })
    );

    machine.run(&bash(&"(".repeat(100_000))).is_silent();
    assert!(machine.shown()[0]["unparsed"].is_string());
}
