//! Finds the names in a policy's `tools` that no call would ever have.

use crate::agents::AGENTS;
use crate::model::{BadPattern, check_tool_patterns};

/// An agent's own names that select its tool as well as the common name does.
const ALIASES: [&str; 2] = ["Task", "apply_patch"];

#[derive(Debug, thiserror::Error)]
pub enum BadTool {
    #[error(transparent)]
    Pattern(#[from] BadPattern),
    #[error("`{written}` would never match; write `{meant}`, which stands for it in every agent")]
    Misnamed { written: String, meant: &'static str },
}

pub fn check_tools(patterns: &[String]) -> Result<(), BadTool> {
    check_tool_patterns(patterns)?;
    for written in patterns {
        if let Some(meant) = meant_by(written)
            && !patterns.iter().any(|other| other == meant)
        {
            let written = written.clone();
            return Err(BadTool::Misnamed { written, meant });
        }
    }
    Ok(())
}

/// The common name, for that name in another case or for an agent's own.
fn meant_by(written: &str) -> Option<&'static str> {
    let vocabularies = AGENTS.iter().map(|agent| agent.vocabulary());
    let renaming = vocabularies.filter(|vocabulary| !vocabulary.keeps_tool_names);
    let mut names = renaming.flat_map(|vocabulary| vocabulary.tools);
    if ALIASES.contains(&written) || names.clone().any(|(_, common)| *common == written) {
        return None;
    }
    let (_, common) =
        names.find(|(own, common)| own.eq_ignore_ascii_case(written) || common.eq_ignore_ascii_case(written))?;
    Some(common)
}

#[cfg(test)]
mod tests {
    use super::meant_by;

    #[test]
    fn names_that_no_call_has() {
        for (written, expected) in [
            ("bash", Some("Bash")),
            ("WRITE", Some("Write")),
            ("run_shell_command", Some("Bash")),
            ("Bash", None),
            ("Task", None),
            ("Execute", None),
            ("apply_patch", None),
            ("mcp__*", None),
            ("Unheard", None),
        ] {
            assert_eq!(meant_by(written), expected, "{written}");
        }
    }
}
