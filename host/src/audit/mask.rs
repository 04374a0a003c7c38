//! Hides common forms of credentials in text that is bound for the log.

use regex_lite::Regex;

/// Each form is tried only on text that holds one of its words: compiling them all would cost more than the call.
const FORMS: [(&[&str], &str); 7] = [
    (&["://"], r"(://[^/\s:@]*:)[^/\s]+(@)"),
    (
        &["bearer ", "basic ", "authorization"],
        r#"(?i)(\b(?:bearer|basic|authorization: *token) +)[\w.~+/=-]{6,}()"#,
    ),
    (
        &["pass", "pwd", "secret", "token", "key", "credential"],
        r#"(?i)((?:pass(?:wd|word|phrase)?|pwd|secret|token|[_-]key|apikey|credentials?)[\w-]*\\?["']? *[=:] *|--(?:password|passwd|token|secret|api-key) +)(?:"[^"]*"?|'[^']*'?|[^\s&;,]+)()"#,
    ),
    (
        &["mysql", "mariadb", "sshpass"],
        r#"((?:(?:mysql|mariadb)(?:[^|;&\n]|\\\n)*\s-p)|sshpass -p ?)(?:"[^"]*"|'[^']*'|\S+)()"#,
    ),
    (&[" -u", "--user"], r#"( (?:-u|--user)[ =]?["']?[^\s:]+:)[^\s"']+()"#),
    (
        &[
            "akia",
            "asia",
            "ghp_",
            "gho_",
            "ghs_",
            "ghu_",
            "github_pat_",
            "glpat-",
            "sk-",
            "k_live_",
            "xox",
            "aiza",
            "npm_",
            "eyj",
        ],
        r"()\b(?:A[KS]IA[0-9A-Z]{16}|(?:gh[posu]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[a-z]-|AIza|npm_)[\w-]{16,}|eyJ[\w-]{8,}\.[\w.-]+)()",
    ),
    (
        &["private key"],
        r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END|$)",
    ),
];

pub fn mask(text: &str) -> String {
    let lower = text.to_lowercase();
    let forms = FORMS
        .iter()
        .filter(|(words, _)| words.iter().any(|word| lower.contains(word)));
    forms
        .filter_map(|(_, form)| Regex::new(form).ok())
        .fold(text.into(), |text, form| form.replace_all(&text, "${1}***${2}").into())
}
