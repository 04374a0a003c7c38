//! The names that people give to secrets.

/// How the names of variables that hold a secret end. `PASS` needs its underscore, or `BYPASS` would be one.
#[rustfmt::skip]
pub const SECRET_ENDINGS: [&str; 9] = [
    "TOKEN", "SECRET", "PASSWORD", "_PASS", "API_KEY", "SECRET_KEY", "KEY_BASE", "ACCESS_KEY", "PRIVATE_KEY",
];
