//! How one agent's JSON settings differ from another's.

use jsonc_parser::ParseOptions;
use serde_json::Value;

use crate::agents::settings::MatcherRules;

#[derive(Clone, Copy)]
pub struct JsonFormat {
    pub syntax: Syntax,
    /// The events stand at the top of the file, and not under `hooks`.
    pub has_events_at_top: bool,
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
#[derive(Clone, Copy)]
pub struct FailClosedSwitch {
    pub key: &'static str,
    pub on: fn() -> Value,
}

impl JsonFormat {
    /// The fail-closed switch, as it stands in an entry.
    pub fn fail_closed_setting(&self) -> Option<String> {
        let switch = self.fail_closed?;
        Some(format!("\"{}\": {}", switch.key, (switch.on)()))
    }
}

/// What the agent accepts in the file, and what it does about the rest.
#[derive(Clone, Copy)]
pub struct Schema {
    pub takes_byte_order_mark: bool,
    /// Settings that cost the whole file if they have another type, each by its JSON pointer.
    pub typed_settings: &'static [(&'static str, JsonType)],
    /// If given, any other key at the top costs the whole file.
    pub top_level_keys: Option<&'static [&'static str]>,
    pub events: &'static [&'static str],
    /// The keys of `hooks` that are no events and no mistakes.
    pub other_hooks_keys: &'static [&'static str],
    /// It takes matcher groups as well as handlers by themselves.
    pub takes_optional_groups: bool,
    /// Each `type` of handler, with the keys of which it needs one.
    pub handler_types: &'static [(&'static str, &'static [&'static str])],
    /// A handler with no `type` is a command.
    pub type_is_optional: bool,
    pub handler_keys: &'static [(&'static str, JsonType)],
    /// A key that is null counts as left out.
    pub null_is_absent: bool,
    /// `None` where its way with matchers is not known.
    pub matcher_rules: fn(event: &str) -> Option<&'static MatcherRules>,
    /// It runs a command once, however often an event lists it, and takes the later entry's settings.
    pub merges_equal_commands: bool,

    pub after_bad_syntax: Consequence,
    pub after_hooks_not_an_object: Consequence,
    pub after_unknown_event: Consequence,
    /// For an event's list that stands anywhere but straight under `hooks`.
    pub after_misplaced_event: fn(event: &str) -> Consequence,
    pub after_event_not_a_list: fn(event: &str) -> Consequence,
    pub after_group_without_hooks: fn(event: &str) -> Consequence,
    pub after_matcher_not_text: fn(event: &str) -> Consequence,
    pub after_invalid_entry: fn(event: &str) -> Consequence,
}

impl Schema {
    /// That of an agent which drops only what it cannot read.
    pub const LENIENT: Self = Self {
        takes_byte_order_mark: false,
        typed_settings: &[],
        top_level_keys: None,
        events: &[],
        other_hooks_keys: &[],
        takes_optional_groups: false,
        handler_types: &[("command", &["command"])],
        type_is_optional: false,
        handler_keys: &[],
        null_is_absent: false,
        matcher_rules: |_| None,
        merges_equal_commands: false,
        after_bad_syntax: Consequence::FileLost,
        after_hooks_not_an_object: Consequence::FileLost,
        after_unknown_event: Consequence::EntryLost,
        after_misplaced_event: |_| Consequence::EntryLost,
        after_event_not_a_list: |_| Consequence::EntryLost,
        after_group_without_hooks: |_| Consequence::EntryLost,
        after_matcher_not_text: |_| Consequence::EntryLost,
        after_invalid_entry: |_| Consequence::EntryLost,
    };

    pub(super) fn has_handler_key(&self, key: &str) -> bool {
        self.handler_keys.iter().any(|(known, _)| *known == key)
    }
}

/// What an agent does about a mistake.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Consequence {
    #[strum(to_string = "the client does not work until this is mended")]
    ClientStops,
    #[strum(to_string = "the client runs no hooks, from this file or any other")]
    AllLost,
    #[strum(to_string = "the client runs no hooks at this event, from this file or any other")]
    EventLost,
    #[strum(to_string = "the client ignores this entire file, with all its hooks and settings")]
    FileLost,
    #[strum(to_string = "the client may drop this entry or the whole file")]
    FileMayBeLost,
    #[strum(to_string = "the client drops this entry, so it never runs")]
    EntryLost,
    #[strum(to_string = "the client ignores the key, so the hook fails open")]
    FailsOpen,
    #[strum(to_string = "the client ignores the key")]
    KeyIgnored,
    #[strum(to_string = "the hook runs for every tool")]
    MatcherIgnored,
    #[strum(to_string = "the hook does not run for it")]
    ToolMissed,
}

#[derive(Clone, Copy, strum::Display)]
pub enum JsonType {
    #[strum(to_string = "anything")]
    Any,
    #[strum(to_string = "text")]
    Text,
    #[strum(to_string = "a number")]
    Number,
    #[strum(to_string = "a number above 0")]
    PositiveNumber,
    #[strum(to_string = "a whole number")]
    WholeNumber,
    #[strum(to_string = "the number 1")]
    One,
    #[strum(to_string = "true or false")]
    Boolean,
    #[strum(to_string = "\"block\" or \"continue\"")]
    BlockOrContinue,
    #[strum(to_string = "a list")]
    List,
    #[strum(to_string = "an object")]
    Object,
}

impl JsonType {
    pub(super) fn fits(self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::Text => value.is_string(),
            Self::Number => value.is_number(),
            Self::PositiveNumber => value.as_f64().is_some_and(|number| number > 0.0),
            Self::WholeNumber => value.is_u64(),
            Self::One => value == 1,
            Self::Boolean => value.is_boolean(),
            Self::BlockOrContinue => value == "block" || value == "continue",
            Self::List => value.is_array(),
            Self::Object => value.is_object(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Strict,
    WithComments,
    /// As in an editor's settings.
    WithCommentsAndTrailingCommas,
}

impl Syntax {
    pub(super) fn options(self) -> ParseOptions {
        ParseOptions {
            allow_comments: self != Self::Strict,
            allow_loose_object_property_names: false,
            allow_trailing_commas: self == Self::WithCommentsAndTrailingCommas,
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
