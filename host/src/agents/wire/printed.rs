//! Reading the reply that a wrapped script printed.

use serde_json::Value;

use crate::model::Verdict;
use crate::util::text::{TEXT_LIMIT, cut_bytes};

// A script may have been written for any agent, so these JSON pointers cover every form, the most specific first.
const DECISIONS: [&str; 7] = [
    "/hookSpecificOutput/permissionDecision",
    "/hookSpecificOutput/decision/behavior",
    "/hookSpecificOutput/decision",
    "/permissionDecision",
    "/permission",
    "/behavior",
    "/decision",
];
const REASONS: [&str; 6] = [
    "/hookSpecificOutput/permissionDecisionReason",
    "/hookSpecificOutput/decision/message",
    "/hookSpecificOutput/reason",
    "/permissionDecisionReason",
    "/reason",
    "/user_message",
];

/// What a script's JSON reply says. Output that is no such reply is a pass.
pub fn printed_verdict(stdout: &str) -> Verdict {
    let reply: Value = serde_json::from_str(stdout).unwrap_or_default();
    let reason = first_text(&reply, &REASONS).unwrap_or_default();
    let reason = cut_bytes(reason, TEXT_LIMIT).into();
    match first_text(&reply, &DECISIONS) {
        Some("deny" | "block") => Verdict::Deny(reason),
        Some("ask") => Verdict::Ask(reason),
        Some("allow" | "approve") => Verdict::Approve(reason),
        _ => Verdict::Pass,
    }
}

fn first_text<'a>(reply: &'a Value, pointers: &[&str]) -> Option<&'a str> {
    pointers.iter().find_map(|pointer| reply.pointer(pointer)?.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_agents_form_of_a_denial_is_read() {
        for reply in [
            r#"{"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "no"}}"#,
            r#"{"hookSpecificOutput": {"decision": {"behavior": "deny", "message": "no"}}}"#,
            r#"{"hookSpecificOutput": {"decision": "block", "reason": "no"}}"#,
            r#"{"permissionDecision": "deny", "permissionDecisionReason": "no"}"#,
            r#"{"permission": "deny", "user_message": "no"}"#,
            r#"{"decision": "block", "reason": "no"}"#,
        ] {
            assert!(printed_verdict(reply) == Verdict::Deny("no".into()), "{reply}");
        }
    }
}
