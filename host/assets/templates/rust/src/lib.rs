use wasmhook_sdk::{Event, Policy, Result, Setup, Verdict};

/// The [settings] table of my-policy.toml.
#[derive(serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    forbidden: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            forbidden: "npm publish".into(),
        }
    }
}

impl Policy for Settings {
    fn describe(&self, setup: &mut Setup) -> Result<()> {
        setup.on("PreToolUse", &["Bash"]);
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.shell_command().is_some_and(|line| line.contains(&self.forbidden)) {
            return Ok(Verdict::deny(format!(
                "Do not run `{}`: CI publishes from a tag.",
                self.forbidden
            )));
        }
        Ok(Verdict::Pass)
    }
}

wasmhook_sdk::export!(Settings);
