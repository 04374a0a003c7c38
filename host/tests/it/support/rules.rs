//! Rules policies, and the calls that they judge.

use serde_json::{Value, json};

use super::{Machine, Ran, tool, with};

impl Machine {
    /// Writes and trusts the policy `r`. `top` comes before its rules, each of which is the text of one table.
    pub fn rules(&self, top: &str, rules: &[&str]) -> &Self {
        let mut toml = format!("module = 'builtin:rules'\nlimits.timeout = '20s'\n{top}\n");
        for (index, rule) in rules.iter().enumerate() {
            toml += &format!("[[settings.rule]]\nname = 'r{index}'\n{rule}\n");
        }
        self.write("r.toml", toml).trust().cli(&["check"]).exits(0);
        self
    }

    /// A repository in which all is committed, apart from the ignored policy directory.
    pub fn in_repository(self) -> Self {
        self.sh(
            "git config --global user.name t; git config --global user.email t@example.com
            git init -qb main; echo .wasmhook >.git/info/exclude; git commit -qm first --allow-empty",
        );
        self
    }

    /// Writes a file of the project as the agent would, and makes the call that follows.
    pub fn edit(&self, path: &str, text: &str) -> Ran {
        self.write(&format!("../{path}"), text);
        let input = json!({ "file_path": self.project.join(path), "content": text });
        self.run_long(&after(tool("Write", input)))
    }
}

pub fn after(call: Value) -> Value {
    with(call, json!({ "hook_event_name": "PostToolUse" }))
}

impl Ran {
    /// What the model is told beside the verdict.
    pub fn context(&self) -> String {
        let context = &self.json()["hookSpecificOutput"]["additionalContext"];
        context.as_str().unwrap_or_default().into()
    }
}
