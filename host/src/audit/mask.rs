//! Hides common forms of credentials in text that is bound for the log.

use regex_lite::Regex;

/// One form of credential.
struct Form {
    /// The pattern is tried only on text that holds one of these: compiling them all would cost more than the call.
    hints: &'static [&'static str],
    /// Its two groups are what stays before and after the secret.
    pattern: &'static str,
}

const FORMS: [Form; 7] = [
    // A password in a URL.
    Form {
        hints: &["://"],
        pattern: r"(://[^/\s:@]*:)[^/\s]+(@)",
    },
    // An HTTP header.
    Form {
        hints: &["bearer ", "basic ", "authorization"],
        pattern: r#"(?i)(\b(?:bearer|basic|authorization: *token) +)[\w.~+/=-]{6,}()"#,
    },
    // An assignment or an option with a telling name.
    Form {
        hints: &["pass", "pwd", "secret", "token", "key", "credential"],
        pattern: r#"(?i)((?:pass(?:wd|word|phrase)?|pwd|secret|token|[_-]key|apikey|credentials?)[\w-]*\\?["']? *[=:] *|--(?:password|passwd|token|secret|api-key) +)(?:"[^"]*"?|'[^']*'?|[^\s&;,]+)()"#,
    },
    // The `-p` of programs that take a password there.
    Form {
        hints: &["mysql", "mariadb", "sshpass"],
        pattern: r#"((?:(?:mysql|mariadb)(?:[^|;&\n]|\\\n)*\s-p)|sshpass -p ?)(?:"[^"]*"|'[^']*'|\S+)()"#,
    },
    // curl's `-u NAME:PASSWORD`.
    Form {
        hints: &[" -u", "--user"],
        pattern: r#"( (?:-u|--user)[ =]?["']?[^\s:]+:)[^\s"']+()"#,
    },
    // A token with a well-known start.
    Form {
        hints: TOKEN_STARTS,
        pattern: r"()\b(?:A[KS]IA[0-9A-Z]{16}|(?:gh[posu]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[a-z]-|AIza|npm_)[\w-]{16,}|eyJ[\w-]{8,}\.[\w.-]+)()",
    },
    Form {
        hints: &["private key"],
        pattern: r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END|$)",
    },
];

#[rustfmt::skip]
const TOKEN_STARTS: &[&str] = &[
    "akia", "asia", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "sk-", "k_live_", "xox", "aiza", "npm_", "eyj",
];

pub fn mask(text: &str) -> String {
    let lower_case = text.to_lowercase();
    let mut masked = text.to_owned();
    for form in FORMS {
        if form.hints.iter().any(|hint| lower_case.contains(hint))
            && let Ok(pattern) = Regex::new(form.pattern)
        {
            masked = pattern.replace_all(&masked, "${1}***${2}").into();
        }
    }
    masked
}
