//! The shells whose code is read as Bash. shell-guard compiles this file too, since it is no part of the interface.

pub fn is_shell(program: &str) -> bool {
    matches!(
        program,
        "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "fish" | "mksh"
    )
}
