//! Mistakes in a settings file that an agent passes over in silence.

use regex_lite::Regex;
use serde_json::Value;

use super::{Consequence, JsonSettings, JsonType, Schema, items};
use crate::agents::settings::{Hook, SettingsFile};
use crate::model::{EventName, Findings, Level, Topic};
use crate::util::text::{cut_chars, nearest};

/// Under every agent, the file and its `hooks` are objects.
const COMMON_TYPES: [(&str, JsonType); 2] = [("", JsonType::Object), ("/hooks", JsonType::Object)];

/// Gives whether the agent loads the file.
pub fn check(settings: &JsonSettings, findings: &mut Findings) -> bool {
    let mut checker = Checker {
        settings,
        schema: &settings.format.schema,
        findings,
        file_loads: true,
    };
    checker.check_setting_types();
    checker.check_top_level_keys();
    for (event, list) in settings.events() {
        checker.check_event(event, list);
    }
    let hooks = settings.hooks();
    for (position, hook) in hooks.iter().enumerate() {
        checker.check_handler_type(hook);
        checker.check_handler_values(hook);
        checker.check_handler_keys(hook);
        checker.note_if_it_fails_open(hook);
        checker.check_for_duplicate(hook, &hooks[..position]);
    }
    checker.file_loads
}

struct Checker<'a> {
    settings: &'a JsonSettings,
    schema: &'a Schema,
    findings: &'a mut Findings,
    file_loads: bool,
}

impl Checker<'_> {
    fn report(&mut self, place: &str, problem: &str, consequence: Consequence, fix: &str) {
        if consequence == Consequence::FileLost {
            self.file_loads = false;
        }
        self.findings
            .problem(Topic::Schema, format!("{place}: {problem}; {consequence}"), fix);
    }

    fn report_key(&mut self, key: &str, problem: &str, consequence: Consequence, fix: &str) {
        let place = format!("{}, line {}", self.settings.path.display(), self.settings.line_of(key));
        self.report(&place, &format!("`{key}` {problem}"), consequence, fix);
    }

    fn report_invalid(&mut self, hook: &Hook, problem: &str, fix: &str) {
        self.report(
            &hook.place(),
            problem,
            (self.schema.after_invalid_entry)(&hook.event),
            fix,
        );
    }

    fn check_setting_types(&mut self) {
        for (pointer, expected) in self.schema.typed_settings.iter().chain(&COMMON_TYPES) {
            if let Some(value) = self.settings.value.pointer(pointer)
                && !expected.fits(value)
            {
                let key = pointer.rsplit('/').next().unwrap_or_default();
                let fix = format!("Make it {expected}.");
                self.report_key(key, &format!("is not {expected}"), Consequence::FileLost, &fix);
            }
        }
    }

    fn check_top_level_keys(&mut self) {
        for key in keys(&self.settings.value) {
            let misspells_hooks = !matches!(key, "hooks" | "tools") && nearest(key, &["hooks"]).is_some();
            if misspells_hooks || self.is_event(key) {
                self.report_key(
                    key,
                    "is not a setting",
                    Consequence::EntryLost,
                    "Hooks go under \"hooks\".",
                );
            }
        }
    }

    fn is_event(&self, name: &str) -> bool {
        let vocabulary = self.settings.agent.vocabulary();
        if self.schema.own_events.contains(&name) || vocabulary.events.iter().any(|(native, _)| *native == name) {
            return true;
        }
        let event = EventName::from(name);
        let has_another_name = vocabulary.native_event(&event) != name;
        event.is_known() && (!has_another_name || self.schema.takes_common_event_names)
    }

    fn check_event(&mut self, event: &str, list: &Value) {
        if !self.is_event(event) {
            let fix = match EventName::nearest(event) {
                Some(meant) => format!("Write {}.", self.settings.agent.vocabulary().native_event(&meant)),
                None => "Remove it.".into(),
            };
            self.report_key(event, "is not an event", self.schema.after_unknown_event, &fix);
        } else if !list.is_array() {
            let consequence = (self.schema.after_invalid_entry)(event);
            self.report_key(event, "is not a list", consequence, "Put its entries in [ ].");
        }
        if self.settings.format.has_matcher_groups {
            for (index, group) in items(list).iter().enumerate() {
                let place = format!("{}, {event}[{index}]", self.settings.path.display());
                self.check_group(&place, event, group);
            }
        }
    }

    fn check_group(&mut self, place: &str, event: &str, group: &Value) {
        let if_invalid = (self.schema.after_invalid_entry)(event);
        if !group["hooks"].is_array() {
            let fix = "Write {\"hooks\": [{\"type\": \"command\", \"command\": \"…\"}]}.";
            self.report(place, "the group has no `hooks` list", if_invalid, fix);
            return;
        }
        for key in keys(group) {
            if !matches!(key, "hooks" | "matcher") {
                self.check_stray_group_key(place, key);
            }
        }
        match &group["matcher"] {
            Value::String(matcher) => self.check_matcher(place, matcher),
            Value::Null => {}
            _ => self.report(
                place,
                "`matcher` is not text",
                if_invalid,
                "Write names with | between them.",
            ),
        }
    }

    fn check_stray_group_key(&mut self, place: &str, key: &str) {
        if let Some(meant) = nearest(key, self.schema.handler_keys) {
            let fix = format!("Put `{meant}` on the entry inside `hooks`.");
            self.report(
                place,
                &format!("`{key}` is on the matcher group"),
                Consequence::KeyIgnored,
                &fix,
            );
        } else if nearest(key, &["matcher"]).is_some() {
            self.report(
                place,
                &format!("`{key}` is not a key"),
                Consequence::MatcherIgnored,
                "Write `matcher`.",
            );
        }
    }

    fn check_matcher(&mut self, place: &str, matcher: &str) {
        if matcher != "*" && !is_javascript_regex(matcher) {
            let problem = format!("the matcher `{matcher}` is not a valid regex");
            self.report(place, &problem, Consequence::EntryLost, "Mend or remove the matcher.");
        } else if (self.schema.matcher_has_dead_part)(matcher) {
            let problem = format!("the matcher `{matcher}` has a part that fits no tool");
            let fix = "Write whole tool names with | between them, or a regex such as mcp__server__.*";
            self.report(place, &problem, Consequence::ToolMissed, fix);
        }
    }

    fn check_handler_type(&mut self, hook: &Hook) {
        let handler = &hook.handler;
        let needed_key = match handler["type"].as_str() {
            Some("command") => "command",
            None if self.schema.type_is_optional => "command",
            Some("http") => "url",
            Some("prompt" | "agent") => "prompt",
            Some("mcp_tool") => "tool",
            _ => {
                let problem = format!("`type` is {}", handler["type"]);
                self.report_invalid(hook, &problem, "Write \"type\": \"command\".");
                return;
            }
        };
        let has_something_to_run = [needed_key, "bash", "powershell", "exec"]
            .iter()
            .any(|key| handler[key].is_string());
        if !has_something_to_run {
            self.report_invalid(hook, &format!("the entry has no `{needed_key}`"), "Add it, as text.");
        }
    }

    fn check_handler_values(&mut self, hook: &Hook) {
        for key in ["onFailure", "failClosed", "timeout", "timeoutSec", "args"] {
            if self.schema.handler_keys.contains(&key)
                && let Some(value) = hook.handler.get(key)
                && let Some(fix) = fix_for_value(key, value)
            {
                self.report_invalid(hook, &format!("`{key}` is {value}"), fix);
            }
        }
    }

    fn check_handler_keys(&mut self, hook: &Hook) {
        let known = self.schema.handler_keys;
        for key in keys(&hook.handler).filter(|key| !known.contains(key)) {
            if let Some(meant) = nearest(key, known) {
                let fix = format!("Write `{meant}`.");
                self.report(
                    &hook.place(),
                    &format!("`{key}` is not a key"),
                    Consequence::KeyIgnored,
                    &fix,
                );
            } else if nearest(key, &["onFailure", "failClosed", "matcher"]).is_some() {
                let problem = format!("{} has no `{key}` on an entry", self.settings.agent);
                self.report(&hook.place(), &problem, Consequence::KeyIgnored, "Move or remove it.");
            }
        }
    }

    fn note_if_it_fails_open(&mut self, hook: &Hook) {
        let Some(switch) = &self.settings.format.fail_closed else {
            return;
        };
        let guards_a_tool = self
            .settings
            .agent
            .vocabulary()
            .common_event(&hook.event)
            .moment()
            .precedes_tool();
        // Any other `onFailure` is a mistake, which has a finding of its own.
        let continues = hook.handler.get("onFailure").is_none_or(|value| value == "continue");
        if !guards_a_tool || !continues || hook.fails_closed == Some(true) {
            return;
        }
        let command = hook.command.as_deref().unwrap_or("the hook");
        let program = command.rsplit("&& exec ").next().unwrap_or(command);
        let message = format!(
            "{}: if `{}` crashes or times out, the tool runs",
            hook.place(),
            cut_chars(program, 60)
        );
        let fix = format!("If it must hold, give the entry \"{}\": {}.", switch.key, (switch.on)());
        self.findings.note(Topic::NotBlockMode, message, &fix);
    }

    fn check_for_duplicate(&mut self, hook: &Hook, earlier_hooks: &[Hook]) {
        if !self.schema.merges_equal_commands || hook.command.is_none() {
            return;
        }
        let is_twin = |other: &&Hook| other.event == hook.event && other.command == hook.command;
        let Some(earlier) = earlier_hooks.iter().find(is_twin) else {
            return;
        };
        let weakens = earlier.fails_closed == Some(true) && hook.fails_closed == Some(false);
        let level = if weakens { Level::Problem } else { Level::Note };
        let message = format!(
            "{}: the same command is listed twice; it runs once, with the later entry's onFailure",
            hook.place()
        );
        self.findings
            .add(level, Topic::Duplicate, message, "Remove one of the two.");
    }
}

/// An object's keys. None for anything else.
fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys())
        .map(String::as_str)
}

/// `None` if the value is a good one for this key of a handler.
fn fix_for_value(key: &str, value: &Value) -> Option<&'static str> {
    let is_positive = value.as_f64().is_some_and(|number| number > 0.0);
    match key {
        "onFailure" if value != "block" && value != "continue" => Some("Write \"block\" or \"continue\"."),
        "failClosed" if !value.is_boolean() => Some("Write true or false."),
        "timeout" | "timeoutSec" if !is_positive => Some("Write a number above 0, without quotes."),
        "args" if !value.is_array() => Some("Write a list of texts."),
        _ => None,
    }
}

fn is_javascript_regex(matcher: &str) -> bool {
    // Our regex library has no lookaround, which changes nothing about whether the rest is well formed.
    let mut plain = matcher.to_owned();
    for lookaround in ["(?=", "(?!", "(?<=", "(?<!"] {
        plain = plain.replace(lookaround, "(?:");
    }
    !matcher.starts_with('*') && Regex::new(&plain).is_ok()
}
