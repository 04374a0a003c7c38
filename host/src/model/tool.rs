//! The tool that a call uses, the patterns that select it, and the files that it touches.

use wildmatch::WildMatch;

#[derive(Clone, Debug)]
pub struct Tool {
    /// As the agent spelt it.
    pub native: String,
    /// Claude Code's name for it.
    pub name: String,
    /// Other names that select it, and other readings of an ambiguous MCP name.
    pub aliases: Vec<String>,
    /// Tools that it is only partly like. Their policies may stop the call, but not approve or rewrite it.
    pub resembles: Vec<&'static str>,
    /// The agent turns `-` into `_`.
    pub loses_hyphens: bool,
    /// An MCP tool's own name, where the agent leaves out the server.
    pub name_without_server: Option<String>,
}

impl Tool {
    pub const POWERSHELL: &str = "PowerShell";

    /// The common name of an MCP server's tool.
    pub fn mcp_name(server: &str, tool: &str) -> String {
        format!("mcp__{server}__{tool}")
    }

    pub fn is_mcp(&self) -> bool {
        self.name.starts_with("mcp__")
    }

    /// `pattern` is a name, with `*` as a wildcard.
    pub fn fits(&self, pattern: &str) -> bool {
        if self.has_name(pattern) {
            return true;
        }
        if self.loses_hyphens && self.has_name(&pattern.replace('-', "_")) {
            return true;
        }
        if let Some(name) = &self.name_without_server
            && let Some(server_and_tool) = pattern.strip_prefix("mcp__")
            && let Some((_, tool_pattern)) = server_and_tool.split_once("__")
        {
            return matches(tool_pattern, name);
        }
        false
    }

    fn has_name(&self, pattern: &str) -> bool {
        matches(pattern, &self.name)
            || self.aliases.iter().any(|alias| matches(pattern, alias))
            || self.resembles.iter().any(|other| matches(pattern, other))
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    if pattern.contains('*') {
        WildMatch::new(pattern).matches(name)
    } else {
        pattern == name
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the tool pattern `{0}` is empty or a regex; list each name apart, with `*` as the only wildcard")]
pub struct BadPattern(String);

/// A regex would match nothing, and leave its policy silently off.
pub fn check_tool_patterns(patterns: &[String]) -> Result<(), BadPattern> {
    for pattern in patterns {
        let is_regex = pattern.contains(".*") || pattern.contains(|c| "|^$+?()[]{}\\, ".contains(c));
        if is_regex || pattern.is_empty() {
            return Err(BadPattern(pattern.clone()));
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileAccess {
    pub path: String,
    pub access: Access,
    /// The text that a write adds, where the agent supplies it.
    pub new_text: Option<String>,
}
