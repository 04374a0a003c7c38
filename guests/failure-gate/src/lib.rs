//! Decides what a failed or timed-out hook means for the tool call.

use serde::Deserialize;
use wasmhook_sdk::gate::{Branch, Gate};
use wasmhook_sdk::{Json, audit, json};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct CallbackResult {
    hook_name: String,
    on_failure: String,
    exit_code: i128,
    timed_out: bool,
}

struct FailureGate;

impl Gate for FailureGate {
    fn classify(text: &str) -> Branch {
        let result: Json = json::from_str(text).unwrap_or_else(|_| text.into());
        // serde would also read the struct from a list of four.
        let branch = json::from_str(text)
            .ok()
            .filter(|_| result.is_object())
            .map_or(Branch::Schema, branch);
        // A record past the host's cap would end the run, and lose the branch with it.
        let result = if text.len() > 2048 { Json::Null } else { result };
        if let Err(error) = audit::emit("hook_result", &json::json!({ "result": result, "branch": branch })) {
            audit::log(error.to_string());
        }
        branch
    }
}

fn branch(result: CallbackResult) -> Branch {
    match result.on_failure.as_str() {
        _ if result.hook_name.is_empty() => Branch::Schema,
        "continue" => Branch::NotBlockMode,
        "block" if result.timed_out => Branch::TimeoutBlock,
        "block" if result.exit_code == 0 => Branch::Allow,
        "block" => Branch::Block,
        _ => Branch::Schema,
    }
}

wasmhook_sdk::export_gate!(FailureGate);
