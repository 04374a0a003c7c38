//! The cost of a whole hook call, on a warm cache with the audit log on. Run it with `scripts/bench`.

mod installs;
mod measure;
mod replay;
mod rows;
#[path = "../../tests/it/support/mod.rs"]
mod support;
mod table;
mod team;

/// An argument names the one part to run.
fn main() {
    let parts: [(&str, fn()); 3] = [
        ("calls", table::measure),
        ("installs", installs::compare),
        ("team", team::measure),
    ];
    let is_named = |name: &str| std::env::args().skip(1).any(|argument| argument == name);
    let runs_all = !parts.iter().any(|(name, _)| is_named(name));
    for (name, run) in parts {
        if runs_all || is_named(name) {
            run();
        }
    }
}
