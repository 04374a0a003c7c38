//! The other names by which a program can be started on macOS.

/// Homebrew installs GNU's version of each of these with a `g` before its name.
#[rustfmt::skip]
const GNU_PROGRAMS: [&str; 34] = [
    "base64", "cat", "chgrp", "chmod", "chown", "cp", "cut", "date", "dd", "dirname", "echo", "env", "find", "grep",
    "head", "install", "ln", "mktemp", "mv", "nice", "nohup", "readlink", "realpath", "rm", "rmdir", "sed", "shred",
    "sort", "tail", "tar", "tee", "timeout", "truncate", "xargs",
];

/// `rm` for `RM`, for Homebrew's `grm` and for zsh's `=rm`. `None` for a name that is the usual one already.
pub fn usual_name(written: &str) -> Option<String> {
    // Nearly every name is, and is ruled out for little fuel.
    if !written.starts_with(['g', '=']) && !written.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return None;
    }
    let lower_case = written.trim_start_matches('=').to_ascii_lowercase();
    let name = match lower_case.strip_prefix('g') {
        Some(rest) if GNU_PROGRAMS.contains(&rest) => rest,
        _ => &lower_case,
    };
    (name != written).then(|| name.into())
}

#[cfg(test)]
mod tests {
    use crate::testing::{command_lines, last_command};
    use crate::{Context, parse};

    #[test]
    fn a_program_is_known_by_its_usual_name() {
        for (written, usual) in [
            ("/BIN/RM", "rm"),
            ("Git", "git"),
            ("=rm", "rm"),
            ("gsed", "sed"),
            ("GFIND", "find"),
            ("git", "git"),
            ("grep", "grep"),
        ] {
            assert_eq!(last_command(written).program(), usual, "{written}");
        }
        assert_eq!(command_lines("Sudo gxargs a").last().unwrap(), "a <unknown>");
    }

    #[test]
    fn the_written_name_is_kept() {
        assert_eq!(last_command("Rscript a.R").to_string(), "Rscript a.R");
        assert_eq!(parse("Rscript", &Context::default()).commands[0].program(), "Rscript");
    }
}
