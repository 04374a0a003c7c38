//! Which tools a hook's matcher selects. Each agent reads matchers in its own way.

use regex_lite::Regex;

/// Claude Code's names, which people also try on the other agents.
const COMMON_TOOLS: [&str; 7] = ["Bash", "Read", "Write", "Edit", "Glob", "Grep", "WebFetch"];
const LOOKAROUNDS: [&str; 4] = ["(?=", "(?!", "(?<=", "(?<!"];

pub struct MatcherRules {
    /// A matcher of letters, digits, `_` and these is a list of whole names. With none, every matcher is a regex.
    pub list_characters: &'static str,
    pub regex: RegexDialect,
    /// A regex has to fit the whole name.
    pub is_anchored: bool,
    /// `*` and the empty matcher select every tool.
    pub has_wildcard: bool,
    /// Its names for the shell tool, and for the other tools that matchers name most.
    pub shell_tools: &'static [&'static str],
    pub other_tools: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RegexDialect {
    JavaScript,
    Rust,
}

impl MatcherRules {
    pub fn is_valid(&self, matcher: &str) -> bool {
        if matches!(matcher, "" | "*") {
            return self.has_wildcard;
        }
        match self.regex {
            _ if self.is_list(matcher) => true,
            RegexDialect::JavaScript => is_javascript_regex(matcher),
            RegexDialect::Rust => Regex::new(&replace(matcher, r"\\[pP](\{\w+\}|\w)", ".")).is_ok(),
        }
    }

    /// `None` for a regex with parts that our library lacks.
    pub fn selects(&self, matcher: &str, tool: &str) -> Option<bool> {
        if self.is_list(matcher) {
            return Some(listed_names(matcher).any(|name| name == tool));
        }
        let pattern = if self.is_anchored {
            format!("^(?:{matcher})$")
        } else {
            matcher.into()
        };
        Some(Regex::new(&pattern).ok()?.is_match(tool))
    }

    /// Whether the agent has tools of a kind, and the matcher selects none of them.
    pub fn surely_skips(&self, matcher: &str, is_of_kind: impl Fn(&str) -> bool) -> bool {
        let tools: Vec<&str> = self.tools().filter(|tool| is_of_kind(tool)).collect();
        !tools.is_empty() && tools.iter().all(|tool| self.selects(matcher, tool) == Some(false))
    }

    /// Whether some tool surely falls under both. No matcher selects every tool.
    pub fn overlap(&self, one: Option<&str>, other: Option<&str>) -> bool {
        let (Some(one), Some(other)) = (one, other) else {
            return true;
        };
        let mut names: Vec<&str> = listed_names(one).chain(listed_names(other)).collect();
        for tool in self.tools() {
            names.push(tool);
        }
        let is_under_both = |tool| self.selects(one, tool) == Some(true) && self.selects(other, tool) == Some(true);
        one == other || names.into_iter().any(is_under_both)
    }

    /// Of a valid matcher, a part that can select no tool.
    pub fn dead_part<'a>(&self, matcher: &'a str) -> Option<&'a str> {
        let is_list = self.is_list(matcher);
        let parts = if is_list {
            listed_names(matcher).collect()
        } else {
            alternatives(matcher)
        };
        // Beside a name that works, another agent's name for the same tool does no harm.
        if parts.iter().all(|part| self.is_foreign_name(part)) {
            return Some(matcher);
        }
        parts.into_iter().find(|part| {
            if is_list {
                let names_only_a_server = part.starts_with("mcp__") && part.matches("__").count() < 2;
                names_only_a_server || part.contains(' ')
            } else {
                let has_glob = part.contains("__*__");
                needs_a_separator(part) || has_glob || self.is_permission_rule(part)
            }
        })
    }

    fn tools(&self) -> impl Iterator<Item = &'static str> {
        self.shell_tools.iter().chain(self.other_tools).copied()
    }

    fn is_list(&self, matcher: &str) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || self.list_characters.contains(c);
        !self.list_characters.is_empty() && matcher.chars().all(is_plain)
    }

    /// Such as `bash` where the tool is `Bash`, or `Bash` where it is `run_shell_command`.
    fn is_foreign_name(&self, name: &str) -> bool {
        COMMON_TOOLS.iter().any(|tool| tool.eq_ignore_ascii_case(name))
            && self.tools().all(|tool| self.selects(name, tool) == Some(false))
    }

    /// Such as `Bash(git:*)`, which as a regex asks for a tool named `Bashgit`.
    fn is_permission_rule(&self, part: &str) -> bool {
        let Some((tool, argument)) = part.strip_suffix(')').and_then(|rest| rest.split_once('(')) else {
            return false;
        };
        let is_tool = COMMON_TOOLS.contains(&tool) || self.tools().any(|known| known == tool);
        // `Bash(Output)` and `read(_file)` go on with a longer name.
        let continues_the_name = argument.starts_with(|c: char| c.is_ascii_uppercase() || "_?[".contains(c));
        is_tool && !continues_the_name && self.selects(part, tool) == Some(false)
    }
}

/// The names in a matcher, if it is read as a list.
pub fn listed_names(matcher: &str) -> impl Iterator<Item = &str> {
    matcher.split(['|', ',']).map(str::trim)
}

/// A regex's parts between the `|` that stand outside all brackets.
fn alternatives(regex: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let (mut start, mut depth) = (0, 0);
    for (offset, c) in regex.char_indices() {
        match c {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            '|' if depth == 0 => {
                parts.push(&regex[start..offset]);
                start = offset + 1;
            }
            _ => {}
        }
    }
    parts.push(&regex[start..]);
    parts
}

/// Whether a regex asks for a comma or a space, which no tool has in its name.
fn needs_a_separator(regex: &str) -> bool {
    let outside_brackets = replace(regex, r"\(.*\)|\[[^\]]*\]|\{[^}]*\}|[, ][*?]", "");
    outside_brackets.contains([',', ' '])
}

fn is_javascript_regex(matcher: &str) -> bool {
    // What our regex library lacks is replaced by something as well formed.
    let mut plain = matcher.replace("[^]", ".");
    for lookaround in LOOKAROUNDS {
        plain = plain.replace(lookaround, "(?:");
    }
    let plain = replace(&plain, r"\\.|[{}]", "x");
    let has_inline_flags = replace(&plain, r"\(\?[a-z]+\)", "") != plain;
    !has_inline_flags && Regex::new(&plain).is_ok()
}

fn replace(text: &str, pattern: &'static str, with: &str) -> String {
    let pattern = Regex::new(pattern).expect("the patterns in this file are valid");
    pattern.replace_all(text, with).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST_OR_JAVASCRIPT: MatcherRules = MatcherRules {
        list_characters: "-, |",
        regex: RegexDialect::JavaScript,
        is_anchored: false,
        has_wildcard: true,
        shell_tools: &["Bash"],
        other_tools: &["Read", "Write"],
    };

    #[test]
    #[rustfmt::skip]
    fn a_matcher_is_fine_invalid_or_partly_dead() {
        let rules = LIST_OR_JAVASCRIPT;
        for matcher in [
            "Bash", "Write, Bash", "Bash|bash", "Ba.{1,3}", "Bash(.*)", "Bash*", "(?!Read).*", "[^]*", "Bash|a{",
            "Bas[h ]", r"(B)ash\1?", "Notebook(Edit|Read)", "Bash(Output)", "mcp__a__(x|y)", "mcp__.*__get",
        ] {
            assert!(rules.is_valid(matcher), "{matcher}");
            assert_eq!(rules.dead_part(matcher), None, "{matcher}");
        }
        for matcher in ["(", "*Bash", "Bash(*)", "(?i)bash", "[a"] {
            assert!(!rules.is_valid(matcher), "{matcher}");
        }
        for (matcher, dead) in [
            ("Bash(git:*)", "Bash(git:*)"),
            ("Bash(touch *)", "Bash(touch *)"),
            ("Bash|Read(.env)", "Read(.env)"),
            ("bash", "bash"),
            ("Bash Write", "Bash Write"),
            ("Bash,mcp__.*", "Bash,mcp__.*"),
            ("Bash|mcp__tasks", "mcp__tasks"),
            ("mcp__*__get", "mcp__*__get"),
        ] {
            assert_eq!(rules.dead_part(matcher), Some(dead));
        }
    }

    #[test]
    fn matchers_overlap_only_where_a_tool_falls_under_both() {
        for (one, other, expected) in [
            (Some("Bash"), Some("Write"), false),
            (Some("Bash"), Some("Write|Bash"), true),
            (Some("Bash"), Some("B.*"), true),
            (Some("mcp__.*"), Some("mcp__a__b"), true),
            (Some("mcp__.*"), Some("Bash"), false),
            (Some("Bash"), None, true),
        ] {
            assert_eq!(LIST_OR_JAVASCRIPT.overlap(one, other), expected, "{one:?} {other:?}");
        }
    }
}
