//! What makes a retried call the same call as the one that was blocked.

use std::path::Path;

use serde_json::Value;

use crate::agents::Event;
use crate::util::digest;

/// Where the model says what a command or an edit is for. It words that anew at each try.
const DESCRIBING_FIELDS: [&str; 4] = ["description", "explanation", "instruction", "justification"];

/// Stands for the tool input, or the prompt, in whatever order its keys come.
pub(super) fn digest(dir: &Path, event: &Event) -> String {
    // To any other tool, a description may be the very thing that it stores.
    let acts_on_machine = event.shell_command.is_some() || !event.files.is_empty();
    let is_mcp = event.tool.as_ref().is_some_and(|tool| tool.is_mcp());
    let ignored: &[&str] = if acts_on_machine && !is_mcp {
        &DESCRIBING_FIELDS
    } else {
        &[]
    };
    digest_without(dir, event, ignored)
}

/// The same as release 0.1 stored it.
pub(super) fn digest_of_all_fields(dir: &Path, event: &Event) -> String {
    digest_without(dir, event, &[])
}

fn digest_without(dir: &Path, event: &Event, ignored: &[&str]) -> String {
    let input = match (&event.input, &event.prompt) {
        (Some(input), _) => normalised(input, ignored),
        (None, Some(prompt)) => prompt.clone(),
        (None, None) => event.raw.clone(),
    };
    digest::of_path_and(
        dir,
        &[&event.name.to_string(), event.tool_name().unwrap_or_default(), &input],
    )
}

fn normalised(json: &str, ignored: &[&str]) -> String {
    let Ok(mut value) = serde_json::from_str::<Value>(json) else {
        return json.into();
    };
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|name, _| !ignored.contains(&name.as_str()));
    }
    value.sort_all_objects();
    value.to_string()
}
