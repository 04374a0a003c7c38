//! The user's entry finds the project that the agent started in, and runs it as far as the person trusts it.

use serde_json::json;

use crate::support::entries::{Entry, NO_NPM, event, hinted};
use crate::support::*;

fn shop() -> Machine {
    let machine = Machine::new().with_both_entries("claude");
    machine.write("team.toml", NO_NPM);
    machine
}

fn from_subfolder(machine: &Machine, command: &str) -> Ran {
    machine.fire_in(Entry::User, &machine.project.join("web"), &bash(command))
}

#[test]
fn a_trusted_project_judges_from_a_subfolder_and_from_any_worktree() {
    let machine = shop();
    machine.sh("git worktree add -q .claude/worktrees/inner");
    let beside = machine.worktree("beside");
    let inner = machine.project.join(".claude/worktrees/inner");
    for folder in [machine.project.join("web"), beside.join("web"), beside, inner] {
        machine
            .fire_in(Entry::User, &folder, &bash("npm ci"))
            .exits(2)
            .says("Use pnpm.");
        assert_fields(
            &machine.last("call"),
            json!({ "dir": machine.dir, "decision": "blocked" }),
        );
        machine.fire_in(Entry::User, &folder, &bash("ls")).is_silent();
    }
    machine.fire_in(Entry::User, &machine.home, &bash("npm ci")).is_silent();
}

#[test]
fn it_is_the_project_that_the_agent_started_in_wherever_it_has_moved() {
    let machine = shop();
    let moved_out = with(bash("npm ci"), json!({ "cwd": machine.home }));
    machine.fire(Entry::User, &moved_out).exits(2);
}

#[test]
fn a_worktree_is_the_project_of_the_policies_that_it_borrows() {
    let machine = shop();
    let worktree = machine.worktree("w");
    machine.probe("p", "grants.files.read = []", "'folders'");
    machine
        .fire_in(Entry::User, &worktree.join("web"), &bash("ls"))
        .exits(0);
    let folders = &machine.shown()[0];
    assert_eq!((&folders[2], &folders[3]), (&json!(worktree), &json!(machine.dir)));
}

#[test]
fn a_worktree_with_its_own_copy_runs_that_on_the_shared_trust() {
    let machine = shop();
    machine.sh("git add -A; git commit -qm policies");
    let worktree = machine.worktree("w");
    std::fs::write(worktree.join(".wasmhook/team.toml"), NO_NPM.replace("pnpm", "yarn")).unwrap();
    machine
        .fire_in(Entry::User, &worktree, &bash("npm ci"))
        .exits(2)
        .says("Use yarn.");
}

#[test]
fn a_strangers_clone_gets_nothing_run_and_the_person_is_told_once() {
    let machine = shop();
    machine.write(".env", "WASMHOOK_TRUST=1");
    machine.sh("git add -Af; git commit -qm policies; git clone -q . ../clone");
    let clone = machine.project.with_file_name("clone");
    let call = |payload| machine.fire_in(Entry::User, &clone.join("web"), &payload);

    let told = call(event("SessionStart")).exits(0).message();
    assert_has(&told, "not trusted");
    call(bash("npm ci")).is_silent();
    assert_eq!(machine.records("call").len(), 0);
    call(with(bash("ls"), json!({ "session_id": "s2" }))).says("not trusted");

    let throwaway = format!(
        "export WASMHOOK_TRUST=1; {}",
        machine.entry_text(Entry::User, "PreToolUse")
    );
    machine.fire_text(&throwaway, &clone, &bash("npm ci")).exits(2);
    machine.sh(&hinted(&told, "wasmhook trust"));
    call(bash("npm ci")).exits(2);
    machine.sh("cd ../clone/web; wasmhook trust --revoke");
    call(bash("npm ci")).exits(0);
}

#[test]
fn a_folder_that_only_claims_to_be_a_worktree_shares_no_trust() {
    let machine = shop();
    machine.worktree("w");
    machine.sh("mkdir ../archive; cp -r .wasmhook ../w/.git ../archive");
    let archive = machine.project.with_file_name("archive");
    machine
        .fire_in(Entry::User, &archive, &bash("npm ci"))
        .exits(0)
        .says("not trusted");
}

#[test]
fn a_link_to_a_trusted_directory_needs_trust_of_its_own() {
    let machine = shop();
    machine.sh("mkdir ../linked; ln -s ../shop/.wasmhook ../linked");
    let linked = machine.project.with_file_name("linked");
    let call = || machine.fire_in(Entry::User, &linked, &bash("npm ci"));
    machine.sh(&hinted(&call().exits(0).message(), "wasmhook trust"));
    call().exits(2);
    machine.sh("cd ../linked; wasmhook trust --revoke");
    call().exits(0);
    from_subfolder(&machine, "npm ci").exits(2);
}

#[test]
fn a_plain_run_never_searches() {
    let machine = shop();
    machine
        .fire_text("wasmhook run", &machine.project, &bash("npm ci"))
        .is_silent();
}

#[test]
fn uninstall_takes_a_project_from_the_users_entry_too() {
    let machine = shop();
    machine.cli(&["uninstall", "--agent", "codex"]).exits(0);
    from_subfolder(&machine, "npm ci").exits(2);
    machine.cli(&["uninstall"]).exits(0).says("no longer trusted");
    from_subfolder(&machine, "npm ci").exits(0);
}

#[test]
fn init_gives_the_command_for_subfolders_until_the_user_has_an_entry() {
    let machine = Machine::new();
    let init = || machine.cli(&["init", "--bare", "--agent", "claude"]).exits(0);
    init().says("wasmhook init --user");
    machine.sh("wasmhook init --user --bare --agent claude");
    assert!(!init().stdout.contains("init --user"));
}

#[test]
fn a_new_outward_grant_is_withheld_until_it_is_trusted_and_the_rest_go_on() {
    let machine = shop();
    machine.probe("p", "grants.approve = true", "{ approve = 'fine' }");
    let first = from_subfolder(&machine, "ls").exits(0);
    assert_eq!(first.decision(), "pass");
    assert_has(&first.message(), "[p] may not yet approve");
    from_subfolder(&machine, "ls").is_silent();
    from_subfolder(&machine, "npm ci").exits(2);
    assert_eq!(machine.fire(Entry::Project, &bash("ls")).decision(), "allow");

    machine
        .sh(&hinted(&first.message(), "wasmhook trust"))
        .says("[p] may approve");
    assert_eq!(from_subfolder(&machine, "ls").decision(), "allow");
    machine
        .write("p.wasm", guest("probe"))
        .write("p.toml", machine.read("p.toml").replace("fine", "swapped"));
    assert_eq!(from_subfolder(&machine, "ls").says("swapped").decision(), "allow");

    machine.probe("q", "grants.rewrite = true", r#"{ rewrite = { command = "true" } }"#);
    let rewriting = from_subfolder(&machine, "ls").says("[q] may not yet rewrite");
    assert!(!rewriting.stdout.contains("updatedInput"));
}

#[test]
fn a_database_is_withheld_when_its_grant_widens_or_it_moves() {
    let machine = shop();
    let grant = |tables: &str, read: &str| {
        let steps = format!("{{ query = ['SELECT COUNT(*) FROM {read}', []] }}");
        machine.probe("p", &format!("grants.db.ops.read = [{tables}]"), &steps);
    };
    let status = || {
        from_subfolder(&machine, "ls");
        machine.last("db")["status"].clone()
    };
    let schema = "CREATE TABLE a (id); CREATE TABLE b (id);";
    machine.write("one.sql", schema).write("two.sql", schema);
    machine.write("wasmhook.toml", "[databases.ops]\nfixture = 'one.sql'");
    grant("'a'", "a");
    assert_eq!(status(), "denied");
    machine.cli(&["trust"]).exits(0).says("read ops.a").says("one.sql");
    assert_eq!(status(), "success");

    grant("'a', 'b'", "a");
    assert_eq!(status(), "success");
    grant("'a', 'b'", "b");
    assert_eq!(status(), "denied");

    grant("'a'", "a");
    machine.write("wasmhook.toml", "[databases.ops]\nfixture = 'two.sql'");
    assert_eq!(status(), "denied");
}

#[test]
fn a_url_in_the_env_file_needs_trust_again_for_a_new_server_but_not_a_new_password() {
    let (machine, port) = (shop(), server::free_port());
    machine
        .write("wasmhook.toml", "[databases.ops]\nurl_env = 'DATABASE_URL'")
        .probe("p", "grants.db.ops.read = ['a']", "{ query = ['SELECT 1', []] }");
    let set_url = |password: &str, options: &str| {
        let url = format!("postgres://u:{password}@127.0.0.1:{port}/d?{options}");
        machine.write(".env", format!("DATABASE_URL={url}"))
    };
    let status = |machine: &Machine| {
        from_subfolder(machine, "ls");
        machine.last("db")["status"].clone()
    };
    set_url("old", "sslmode=require").trust();
    // Nothing listens there, so a request that is let through is an error.
    assert_eq!(status(set_url("new", "sslmode=require")), "error");
    assert_eq!(status(set_url("old", "sslmode=disable")), "denied");
    machine.remove(".env").sh("mkfifo .wasmhook/.env");
    assert_eq!(status(&machine), "denied");
}

#[test]
fn the_users_own_directory_needs_no_trust_and_joins_in_one_reply() {
    let machine = shop();
    let own = NO_NPM.replace("Use pnpm.", "Not on my machine.");
    std::fs::write(machine.users_dir().join("mine.toml"), own).unwrap();
    let refused = from_subfolder(&machine, "npm ci")
        .exits(2)
        .says("Use pnpm.")
        .says("Not on my machine.");
    assert_eq!(refused.stderr.matches("(wasmhook call").count(), 1);

    machine.sh(&hinted(&refused.message(), "wasmhook allow"));
    from_subfolder(&machine, "npm ci").exits(0);
    from_subfolder(&machine, "npm ci").exits(2);
}

#[test]
fn the_folder_of_one_codex_command_is_not_taken_for_the_project() {
    let machine = Machine::new();
    machine.sh(
        "git init -q; mkdir -p ~/documents/taxes; touch ~/documents/taxes/2025; wasmhook init --user --agent codex",
    );
    let in_folder = |cwd: &std::path::Path| {
        let payload = with(bash("rm -rf taxes"), json!({ "turn_id": "t", "cwd": cwd }));
        let mut hook = machine.command(BINARY);
        Ran::start(hook.args(["run", "--agent", "codex"]), payload.to_string().as_bytes()).decision()
    };
    assert_eq!(in_folder(&machine.home.join("documents")), "deny");
    assert_eq!(in_folder(&machine.project), "pass");
}

#[test]
fn an_entry_finds_the_binary_in_the_usual_places_or_else_names_path() {
    let machine = shop();
    let entry = format!("PATH=/nowhere; {}", machine.entry_text(Entry::Project, "PreToolUse"));
    let call = || machine.fire_text(&entry, &machine.project, &bash("npm ci"));
    assert_has(&call().exits(0).message(), "PATH");
    for folder in [".cargo/bin", ".local/bin"] {
        machine.sh(&format!("mkdir -p ~/{folder}; ln -s '{BINARY}' ~/{folder}/wasmhook"));
        call().exits(2).says("Use pnpm.");
        machine.sh(&format!("rm ~/{folder}/wasmhook"));
    }
}

#[test]
fn the_notice_about_an_untrusted_directory_names_the_trusted_one_that_it_hides() {
    let machine = shop();
    machine.sh("mkdir web/.wasmhook");
    let message = from_subfolder(&machine, "npm ci").exits(0).message();
    assert_has(&message, &format!("hides {}", machine.dir.display()));
}

#[test]
fn pause_and_trust_in_a_new_worktree_are_about_the_directory_that_it_borrows() {
    let machine = shop();
    let worktree = machine.worktree("w");
    let using = format!("using {}", machine.dir.display());
    for command in ["wasmhook trust", "wasmhook pause team --reason test"] {
        machine
            .sh(&format!("cd {}; {command}", worktree.display()))
            .says(&using);
    }
    machine.fire_in(Entry::User, &worktree, &bash("npm ci")).exits(0);
}
