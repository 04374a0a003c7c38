//! What is said of the agents that run a project's hooks only in a folder which the person has trusted.

use crate::agents::AgentRef;
use crate::model::{Findings, Topic};

pub fn note_untrusted_folder(agent: AgentRef, findings: &mut Findings) {
    let message = format!("{agent} has not been told to trust this folder, and skips its hooks until then");
    findings.note(
        Topic::Untrusted,
        message,
        "Start the agent here, and trust the folder when it asks.",
    );
}
