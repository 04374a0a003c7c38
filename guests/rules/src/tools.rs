//! The names of tools. A rule uses Claude Code's, whichever agent runs.

/// Each well-known tool, with what other agents call it.
const NAMES: &[(&str, &[&str])] = &[
    ("Bash", &["shell", "run_shell_command"]),
    ("Read", &["view", "view_image", "read_file", "read_many_files"]),
    ("Write", &["create", "write_file"]),
    ("Edit", &["replace"]),
    ("MultiEdit", &[]),
    ("NotebookEdit", &[]),
    ("Grep", &["rg", "grep_search", "search_file_content"]),
    ("Glob", &[]),
    ("LS", &["list_directory"]),
    ("WebFetch", &["web_fetch"]),
    ("WebSearch", &["google_web_search"]),
    ("Agent", &[]),
    ("Task", &[]),
];

/// The name that is meant by one which no call has, such as `Bash` by `bash` or by `run_shell_command`.
pub fn meant_by(written: &str) -> Option<&'static str> {
    let is_written = |name: &&str| name.eq_ignore_ascii_case(written);
    let (name, _) = NAMES
        .iter()
        .find(|(name, others)| is_written(name) || others.iter().any(is_written))?;
    (*name != written).then_some(*name)
}
