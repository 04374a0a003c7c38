use serde_json::Value;

use crate::model::Verdict;
use crate::util::text::{TEXT_LIMIT, cut_bytes};

/// What a script's JSON reply says, in any agent's form, for the audit log.
pub fn printed_verdict(stdout: &str) -> Verdict {
    let reply: Value = serde_json::from_str(stdout).unwrap_or_default();
    let first = |pointers: &[&str]| pointers.iter().find_map(|pointer| reply.pointer(pointer)?.as_str());
    let specific = [
        "/hookSpecificOutput/permissionDecisionReason",
        "/hookSpecificOutput/decision/message",
    ];
    let reason = first(&specific)
        .or(first(&["/permissionDecisionReason", "/reason", "/user_message"]))
        .unwrap_or_default();
    let reason = cut_bytes(reason, TEXT_LIMIT).into();
    let specific = [
        "/hookSpecificOutput/permissionDecision",
        "/hookSpecificOutput/decision/behavior",
    ];
    match first(&specific).or(first(&["/permissionDecision", "/permission", "/behavior", "/decision"])) {
        Some("deny" | "block") => Verdict::Deny(reason),
        Some("ask") => Verdict::Ask(reason),
        Some("allow" | "approve") => Verdict::Approve(reason),
        _ => Verdict::Pass,
    }
}
