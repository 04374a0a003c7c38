//! The calls that were refused in the last day, so that `wasmhook allow` can find one by its id.

use std::io;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{FORMAT_VERSION, subfolder};
use crate::agents::Event;
use crate::audit::Journal;
use crate::decide::Refusal;
use crate::util::digest;

#[derive(Serialize, Deserialize)]
pub struct BlockedCall {
    v: u32,
    /// The call's id.
    pub call: String,
    pub dir: PathBuf,
    /// From [`input_digest`]. The input itself may hold secrets, and is not kept.
    pub(super) input: String,
    /// The policies that refused it and can be lifted.
    pub policies: Vec<String>,
    pub locked: Vec<String>,
}

pub fn add(dir: &Path, call_id: &str, event: &Event, refusal: &Refusal) -> io::Result<()> {
    let blocked = BlockedCall {
        v: FORMAT_VERSION,
        call: call_id.into(),
        dir: dir.into(),
        input: input_digest(dir, event),
        policies: refusal.liftable.clone(),
        locked: refusal.locked.clone(),
    };
    let line = serde_json::to_string(&blocked)? + "\n";
    journal()?.append(event.time, line.as_bytes())
}

pub fn find(is_wanted: impl Fn(&BlockedCall) -> bool) -> io::Result<Option<BlockedCall>> {
    let mut lines = journal()?.lines(None);
    while let Some(line) = lines.next_line()? {
        if let Ok(blocked) = serde_json::from_slice(line)
            && is_wanted(&blocked)
        {
            return Ok(Some(blocked));
        }
    }
    Ok(None)
}

/// Stands for the exact tool input, or the prompt, in whatever order its keys come.
pub(super) fn input_digest(dir: &Path, event: &Event) -> String {
    let input = match (&event.input, &event.prompt) {
        (Some(input), _) => with_sorted_keys(input),
        (None, Some(prompt)) => prompt.clone(),
        (None, None) => event.raw.clone(),
    };
    digest::of_path_and(
        dir,
        &[&event.name.to_string(), event.tool_name().unwrap_or_default(), &input],
    )
}

fn with_sorted_keys(json: &str) -> String {
    let Ok(mut value) = serde_json::from_str::<serde_json::Value>(json) else {
        return json.into();
    };
    value.sort_all_objects();
    value.to_string()
}

fn journal() -> io::Result<Journal> {
    Ok(Journal {
        dir: subfolder("blocked")?,
        keep_days: NonZeroU32::new(1),
        owner: None,
    })
}
