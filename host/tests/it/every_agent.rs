//! What must hold for each registered agent, so that a new one is covered by registering it.

use serde_json::json;
use wasmhook::agents::{AGENTS, entry_owner};

use crate::support::*;

#[test]
fn init_doctor_and_uninstall_agree() {
    for agent in AGENTS {
        let machine = Machine::new();
        machine.cli(&["init", "--agent", agent.name()]).exits(0);
        let doctor = || machine.cli(&["doctor", "--agent", agent.name()]);
        doctor().says(&format!("{agent}'s entry reaches wasmhook"));
        let owner = entry_owner(*agent);
        machine
            .cli(&["uninstall", "--agent", agent.name()])
            .exits(0)
            .says(&format!("{owner}: "));
        doctor().exits(1).says("no agent has a working entry");
    }
}

#[test]
fn an_entry_reaches_a_project_that_is_a_subfolder_of_its_repository() {
    // VS Code reads hooks only in the folder that is open, and Copilot's file is at the top.
    for agent in AGENTS.iter().filter(|agent| entry_owner(**agent) == **agent) {
        let machine = Machine::new();
        machine.sh("git init -q ..");
        machine.cli(&["init", "--bare", "--agent", agent.name()]).exits(0);
        machine
            .cli(&["doctor", "--agent", agent.name()])
            .says(&format!("{agent}'s entry reaches wasmhook"));
    }
}

/// This also fails if file-guard has not been rebuilt since an agent was added.
#[test]
fn file_guard_asks_before_any_of_its_settings_is_changed() {
    let machine = Machine::new();
    machine.copy(&["file-guard.toml"]);
    for agent in AGENTS {
        let layout = agent.layout();
        let mut paths = vec![
            machine.project.join(layout.project_folder).join(layout.entries_file),
            machine.home.join(layout.user_folder).join(layout.entries_file),
        ];
        paths.extend(layout.protected_paths().map(|path| machine.project.join(path)));
        for path in paths {
            let write = tool("Write", json!({ "file_path": path, "content": "{}" }));
            assert_eq!(machine.run(&write).decision(), "ask", "{}", path.display());
        }
    }
}
