//! Decides what a failed or timed-out hook means for the tool call.

use serde::Deserialize;
use wasmhook_sdk::gate::{Branch, Gate};
use wasmhook_sdk::{Json, audit, json};

/// A record past the host's cap would end the run, and lose the branch with it. So a longer result is left out.
const MAX_RECORDED_BYTES: usize = 2048;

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
        // What is not JSON is recorded as a string.
        let result: Json = json::from_str(text).unwrap_or_else(|_| text.into());
        let branch = choose_branch(text);
        let result = if text.len() > MAX_RECORDED_BYTES {
            Json::Null
        } else {
            result
        };
        if let Err(error) = audit::emit("hook_result", &json::json!({ "result": result, "branch": branch })) {
            audit::log(error.to_string());
        }
        branch
    }
}

fn choose_branch(text: &str) -> Branch {
    // serde would also read the struct from a list of four.
    if !text.trim_start().starts_with('{') {
        return Branch::Schema;
    }
    let Ok(result) = json::from_str::<CallbackResult>(text) else {
        return Branch::Schema;
    };
    if result.hook_name.is_empty() {
        return Branch::Schema;
    }
    match result.on_failure.as_str() {
        "continue" => Branch::NotBlockMode,
        "block" if result.timed_out => Branch::TimeoutBlock,
        "block" if result.exit_code == 0 => Branch::Allow,
        "block" => Branch::Block,
        _ => Branch::Schema,
    }
}

wasmhook_sdk::export_gate!(FailureGate);

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes the result of a blocking hook that has exited 0, with one field changed.
    #[track_caller]
    fn check(field: &str, value: impl Into<Json>, expected: Branch) {
        let mut result = json::json!({ "hookName": "a", "onFailure": "block", "exitCode": 0, "timedOut": false });
        result[field] = value.into();
        assert_eq!(choose_branch(&result.to_string()), expected, "{result}");
    }

    #[test]
    fn well_formed_results() {
        check("exitCode", 0, Branch::Allow);
        check("exitCode", -1, Branch::Block);
        check("timedOut", true, Branch::TimeoutBlock);
        check("onFailure", "continue", Branch::NotBlockMode);
    }

    #[test]
    fn malformed_results() {
        check("hookName", "", Branch::Schema);
        check("onFailure", "other", Branch::Schema);
        check("exitCode", "0", Branch::Schema);
        check("timedOut", Json::Null, Branch::Schema);
        check("other", 1, Branch::Schema);
        for text in ["", "{", r#"["a", "block", 0, false]"#] {
            assert_eq!(choose_branch(text), Branch::Schema, "{text}");
        }
    }
}
