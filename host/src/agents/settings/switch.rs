//! Environment variables that switch a mode of an agent on.

/// Whether a variable of the environment has a value that agents take for yes.
pub fn is_switched_on(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| means_yes(&value))
}

pub fn means_yes(value: &str) -> bool {
    matches!(value.trim().to_lowercase().as_str(), "1" | "true" | "yes" | "on")
}
