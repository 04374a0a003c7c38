//! How one agent's JSON settings differ from another's.

use jsonc_parser::ParseOptions;
use serde_json::Value;

pub struct JsonFormat {
    pub syntax: Syntax,
    /// Handlers stand in groups that share a matcher, and not straight in the event's list.
    pub has_matcher_groups: bool,
    /// The `version` that the file must state.
    pub version: Option<u32>,
    /// The file is for hooks alone, and needs its `hooks` key even when that is empty.
    pub needs_hooks_key: bool,
    /// A handler that runs a shell command for at most so many seconds.
    pub handler: fn(command: &str, seconds: u64) -> Value,
    pub timeout_seconds: fn(handler: &Value) -> Option<f64>,
    pub fail_closed: Option<FailClosedSwitch>,
    pub schema: Schema,
}

/// The key of a handler that makes the agent refuse the tool when the hook crashes.
pub struct FailClosedSwitch {
    pub key: &'static str,
    pub on: fn() -> Value,
}

/// What the agent accepts in the file, and what it does about the rest.
pub struct Schema {
    /// Settings that cost the whole file if they have another type, each by its JSON pointer.
    pub typed_settings: &'static [(&'static str, JsonType)],
    /// Its events that have no common name.
    pub own_events: &'static [&'static str],
    /// It takes an event's common name as well as its own.
    pub takes_common_event_names: bool,
    pub handler_keys: &'static [&'static str],
    /// A handler with no `type` is a command.
    pub type_is_optional: bool,
    pub after_unknown_event: Consequence,
    pub after_invalid_entry: fn(event: &str) -> Consequence,
    /// Whether a well-formed matcher has a part that can fit no tool.
    pub matcher_has_dead_part: fn(matcher: &str) -> bool,
    /// It runs a command once, however often an event lists it.
    pub merges_equal_commands: bool,
}

impl Schema {
    /// Claims nothing about the agent that has not been seen.
    pub const CAUTIOUS: Self = Self {
        typed_settings: &[],
        own_events: &[],
        takes_common_event_names: false,
        handler_keys: &[],
        type_is_optional: false,
        after_unknown_event: Consequence::EntryLost,
        after_invalid_entry: |_| Consequence::EntryOrFileMayBeLost,
        matcher_has_dead_part: |_| false,
        merges_equal_commands: false,
    };
}

/// What an agent does about a mistake.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Consequence {
    #[strum(to_string = "the client ignores this entire file, with all its hooks and permission rules")]
    FileLost,
    #[strum(to_string = "the client drops this entry, so it never runs")]
    EntryLost,
    #[strum(to_string = "the client may drop this entry or the whole file")]
    EntryOrFileMayBeLost,
    #[strum(to_string = "the client ignores the key, so the hook fails open")]
    KeyIgnored,
    #[strum(to_string = "the hook runs for every tool")]
    MatcherIgnored,
    #[strum(to_string = "the hook does not run for it")]
    ToolMissed,
}

#[derive(Clone, Copy, strum::Display)]
pub enum JsonType {
    #[strum(to_string = "text")]
    Text,
    #[strum(to_string = "a number")]
    Number,
    #[strum(to_string = "true or false")]
    Boolean,
    #[strum(to_string = "a list")]
    List,
    #[strum(to_string = "an object")]
    Object,
}

impl JsonType {
    pub(super) fn fits(self, value: &Value) -> bool {
        match self {
            Self::Text => value.is_string(),
            Self::Number => value.is_number(),
            Self::Boolean => value.is_boolean(),
            Self::List => value.is_array(),
            Self::Object => value.is_object(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Strict,
    WithComments,
}

impl Syntax {
    pub(super) fn options(self) -> ParseOptions {
        ParseOptions {
            allow_comments: self == Self::WithComments,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            allow_hexadecimal_numbers: false,
            allow_unary_plus_numbers: false,
            allow_bare_decimal_point_numbers: false,
            allow_non_finite_numbers: false,
            allow_extended_string_escapes: false,
        }
    }
}
