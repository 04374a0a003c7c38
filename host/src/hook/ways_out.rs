//! Tells the person, and not the model, how to get past a refusal.

use std::io;
use std::path::Path;

use crate::decide::Refusal;
use crate::model::Run;
use crate::util::text::shell_word;

/// `noted` says whether the call is on the list in which `allow` looks it up.
pub fn describe(call_id: &str, dir: &Path, refusal: &Refusal, runs: &[Run], noted: io::Result<()>) -> String {
    if !refusal.locked.is_empty() {
        let locked = refusal.locked.join(", ");
        return format!("wasmhook: blocked by {locked}, which is locked: only its TOML file can lift that.");
    }
    let blocked_by = format!("wasmhook: blocked by {}.", refusal.liftable.join(", "));
    if let Err(error) = noted {
        return format!(
            "{blocked_by} Neither allow nor pause can help, since the state folder cannot be written: {error}. \
             Mend that, or put mode = \"observe\" at the top of the policy's TOML file in {} meanwhile.",
            shell_word(dir)
        );
    }
    let allow =
        format!("{blocked_by} In your own terminal, let it through once with `wasmhook allow {call_id} --reason WHY`");
    let refusers: Vec<&Run> = runs.iter().filter(|run| refusal.liftable.contains(&run.name)).collect();
    let (name, rule) = match refusers.as_slice() {
        // Its question can be answered, but not switched off.
        all if all.iter().any(|run| run.locked) => return allow + ".",
        [only] => (format!(" {}", shell_word(Path::new(&only.name))), only.rule()),
        _ => (String::new(), None),
    };
    let mut text = format!(
        "{allow}, or stop enforcing with `wasmhook pause{name} --for 15m --reason WHY --dir {}`.",
        shell_word(dir)
    );
    if let Some(rule) = rule {
        text += &format!(" Add --rule {} to pause only that rule.", shell_word(Path::new(rule)));
    }
    text
}
