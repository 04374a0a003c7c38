//! Mistakes in a settings file that an agent passes over in silence.

use serde_json::Value;

use super::{Consequence, Document, JsonType, Schema, items};
use crate::agents::settings::{Hook, MatcherRules, Obstacle, Origin, Reach, SettingsError, Source};
use crate::model::{EventName, Finding, Topic};
use crate::util::text::{BOM, nearest};

/// The keys of a handler whose loss changes what a hook does.
const WEIGHTY_KEYS: [&str; 7] = [
    "onFailure",
    "failClosed",
    "timeout",
    "timeoutSec",
    "matcher",
    "async",
    "if",
];

/// `error` says why the file could not be parsed, if it could not.
pub fn check(document: &Document, origin: Origin, error: Option<SettingsError>) -> Source {
    let hooks = document.hooks();
    let mut checker = Checker {
        document,
        schema: &document.format.schema,
        mistakes: Vec::new(),
        file_loads: true,
    };
    match error {
        Some(error) => checker.report_bad_syntax(&error.to_string(), "Mend the file."),
        None => checker.check_file(&hooks),
    }
    Source {
        path: document.path.clone(),
        origin,
        is_borrowed: false,
        settings: if checker.file_loads {
            document.value.clone()
        } else {
            Value::Null
        },
        hooks,
        mistakes: checker.mistakes,
    }
}

struct Checker<'a> {
    document: &'a Document,
    schema: &'a Schema,
    mistakes: Vec<Obstacle>,
    file_loads: bool,
}

/// Where a mistake lies.
struct Site<'a> {
    /// For the message.
    place: String,
    event: &'a str,
    /// The hooks that are written there.
    reach: Reach,
}

impl<'a> Site<'a> {
    fn of_hook(hook: &'a Hook) -> Self {
        Self {
            place: hook.place(),
            event: &hook.event,
            reach: Reach::hooks([hook]),
        }
    }
}

impl Checker<'_> {
    fn report(&mut self, site: &Site<'_>, problem: &str, consequence: Consequence, fix: &str) {
        let finding = Finding::problem(Topic::Schema, format!("{}: {problem}; {consequence}", site.place), fix);
        self.record(finding, site, consequence);
    }

    fn record(&mut self, finding: Finding, site: &Site<'_>, consequence: Consequence) {
        let obstacle = match consequence {
            Consequence::ClientStops | Consequence::AllLost => Obstacle::stopping(Reach::All, finding),
            Consequence::EventLost => Obstacle::stopping(Reach::Event(site.event.into()), finding),
            Consequence::FileLost | Consequence::FileMayBeLost => {
                self.file_loads = false;
                Obstacle::stopping(self.whole_file(), finding)
            }
            Consequence::EntryLost => Obstacle::stopping(site.reach.clone(), finding),
            Consequence::FailsOpen
            | Consequence::KeyIgnored
            | Consequence::MatcherIgnored
            | Consequence::ToolMissed => Obstacle::remark(site.reach.clone(), finding),
        };
        self.mistakes.push(obstacle);
    }

    fn whole_file(&self) -> Reach {
        if self.document.event_table().is_object() {
            Reach::File(self.document.path.clone())
        } else {
            Reach::unread(&self.document.text)
        }
    }

    /// A key whose value is not read as hooks.
    fn site_of_key<'k>(&self, key: &'k str, value: &Value) -> Site<'k> {
        Site {
            place: format!("{}, line {}", self.document.path.display(), self.document.line_of(key)),
            event: key,
            reach: Reach::unread(&value.to_string()),
        }
    }

    fn report_bad_syntax(&mut self, problem: &str, fix: &str) {
        let consequence = self.schema.after_bad_syntax;
        let finding = Finding::problem(Topic::Schema, format!("{problem}; {consequence}"), fix);
        self.record(finding, &self.site_of_key("", &Value::Null), consequence);
    }

    fn check_file(&mut self, hooks: &[Hook]) {
        let document = self.document;
        let path = document.path.display();
        if document.text.starts_with(BOM) && !self.schema.takes_byte_order_mark {
            let problem = format!("{path} starts with a byte-order mark");
            self.report_bad_syntax(&problem, "Save it as UTF-8 with no such mark.");
        }
        if !document.value.is_object() {
            self.report_bad_syntax(&format!("{path} is not a JSON object"), "Put its settings in { }.");
        }
        if !document.format.has_events_at_top {
            self.check_all_but_events();
        }
        for (event, list) in document.events() {
            self.check_event(event, list);
        }
        for (position, hook) in hooks.iter().enumerate() {
            if self.is_event(&hook.event) {
                self.check_handler_type(hook);
                self.check_handler_keys(hook);
                self.check_for_duplicate(hook, &hooks[..position]);
            }
        }
    }

    fn check_all_but_events(&mut self) {
        self.check_type("/hooks", JsonType::Object, self.schema.after_hooks_not_an_object);
        for (pointer, expected) in self.schema.typed_settings {
            self.check_type(pointer, *expected, Consequence::FileLost);
        }
        for (key, value) in fields(&self.document.value).filter(|(key, _)| *key != "hooks") {
            self.check_top_level_key(key, value);
        }
    }

    fn check_type(&mut self, pointer: &str, expected: JsonType, consequence: Consequence) {
        if let Some(value) = self.document.value.pointer(pointer)
            && !self.accepts(expected, value)
        {
            let key = pointer.rsplit('/').next().unwrap_or_default();
            let site = self.site_of_key(key, value);
            let fix = format!("Make it {expected}.");
            self.report(&site, &format!("`{key}` is not {expected}"), consequence, &fix);
        }
    }

    fn accepts(&self, expected: JsonType, value: &Value) -> bool {
        expected.fits(value) || (value.is_null() && self.schema.null_is_absent)
    }

    fn is_event(&self, name: &str) -> bool {
        self.schema.events.contains(&name)
    }

    fn check_top_level_key(&mut self, key: &str, value: &Value) {
        let site = self.site_of_key(key, value);
        let problem = format!("`{key}` is not a setting");
        let fix = "Hooks go under \"hooks\".";
        if self.schema.top_level_keys.is_some_and(|known| !known.contains(&key)) {
            self.report(&site, &problem, Consequence::FileLost, "Remove it.");
        } else if self.is_event(key) && !items(value).is_empty() {
            self.report(&site, &problem, (self.schema.after_misplaced_event)(key), fix);
        } else if !self.report_misplaced_event(key, value) && value.is_object() && misspells(key, "hooks") {
            self.report(&site, &problem, Consequence::EntryLost, fix);
        }
    }

    /// Reports an event's list under `key`, if that costs more than the list itself. Says whether it did.
    fn report_misplaced_event(&mut self, key: &str, value: &Value) -> bool {
        for (event, list) in fields(value) {
            let consequence = (self.schema.after_misplaced_event)(event);
            if self.is_event(event) && !items(list).is_empty() && consequence != Consequence::EntryLost {
                let site = self.site_of_key(key, value);
                let fix = "Move the list straight under the top \"hooks\", or remove it.";
                self.report(&site, &format!("`{key}` holds {event} hooks"), consequence, fix);
                return true;
            }
        }
        false
    }

    fn check_event(&mut self, event: &str, list: &Value) {
        let mut site = self.site_of_key(event, list);
        if !self.is_event(event) {
            if list.is_array() {
                site.reach = Reach::hooks(self.document.hooks().iter().filter(|hook| hook.event == event));
            }
            if !self.report_misplaced_event(event, list) {
                let fix = self.fix_for_event(event);
                self.report(
                    &site,
                    &format!("`{event}` is not an event"),
                    self.schema.after_unknown_event,
                    &fix,
                );
            }
        } else if !list.is_array() {
            let consequence = (self.schema.after_event_not_a_list)(event);
            self.report(
                &site,
                &format!("`{event}` is not a list"),
                consequence,
                "Put its entries in [ ].",
            );
        } else {
            for (index, item) in items(list).iter().enumerate() {
                self.check_item(event, index, item);
            }
        }
    }

    fn fix_for_event(&self, event: &str) -> String {
        if event == "hooks" && self.document.format.has_events_at_top {
            return "Move its events to the top of the file.".into();
        }
        let vocabulary = self.document.agent.vocabulary();
        let translated = EventName::nearest(event).map(|common| vocabulary.native_event(&common));
        match nearest(translated.as_deref().unwrap_or(event), self.schema.events) {
            Some(meant) => format!("Write {meant}."),
            None => "Remove it.".into(),
        }
    }

    /// `item` is one of an event's list: a matcher group, or a handler by itself.
    fn check_item(&mut self, event: &str, index: usize, item: &Value) {
        let mut site = Site {
            place: format!("{}, {event}[{index}]", self.document.path.display()),
            event,
            reach: Reach::hooks(&self.document.hooks_in(event, index, item)),
        };
        if self.document.is_group(item) {
            if !item["hooks"].is_array() {
                site.reach = Reach::unread(&item.to_string());
                let consequence = (self.schema.after_group_without_hooks)(event);
                let fix = "Write {\"hooks\": [{\"type\": \"command\", \"command\": \"…\"}]}.";
                self.report(&site, "the group has no `hooks` list", consequence, fix);
                return;
            }
            self.check_group_keys(&site, item);
        }
        match item.get("matcher") {
            Some(Value::String(matcher)) => self.check_matcher(&site, matcher.trim()),
            Some(other) if !self.accepts(JsonType::Text, other) => {
                let consequence = (self.schema.after_matcher_not_text)(event);
                self.report(
                    &site,
                    "`matcher` is not text",
                    consequence,
                    "Write names with | between them.",
                );
            }
            _ => {}
        }
    }

    fn check_group_keys(&mut self, site: &Site<'_>, group: &Value) {
        for (key, _) in fields(group) {
            match weighty_key_like(key) {
                Some("matcher") if group.get("matcher").is_none() => {
                    let problem = format!("`{key}` is not a key");
                    self.report(site, &problem, Consequence::MatcherIgnored, "Write `matcher`.");
                }
                Some(meant) if meant != "matcher" && self.schema.has_handler_key(meant) => {
                    let problem = format!("`{key}` is on the matcher group");
                    let fix = format!("Put `{meant}` on the entry inside `hooks`.");
                    self.report(site, &problem, self.without_key(meant), &fix);
                }
                _ => {}
            }
        }
    }

    /// What comes of losing one of a handler's keys.
    fn without_key(&self, key: &str) -> Consequence {
        if self.document.format.fail_closed.is_some_and(|switch| switch.key == key) {
            Consequence::FailsOpen
        } else {
            Consequence::KeyIgnored
        }
    }

    /// At other events a matcher is ignored, or is put to something that is no tool.
    fn tool_matcher_rules(&self, event: &str) -> Option<&'static MatcherRules> {
        let has_tool = self.document.agent.vocabulary().common_event(event).moment().has_tool();
        (self.schema.matcher_rules)(event).filter(|_| has_tool)
    }

    fn check_matcher(&mut self, site: &Site<'_>, matcher: &str) {
        let Some(rules) = self.tool_matcher_rules(site.event) else {
            return;
        };
        if !rules.is_valid(matcher) {
            let problem = format!("the matcher `{matcher}` is not a valid regex");
            self.report(site, &problem, Consequence::EntryLost, "Mend or remove the matcher.");
        } else if let Some(part) = rules.dead_part(matcher) {
            let problem = if part == matcher {
                format!("the matcher `{matcher}` fits no tool")
            } else {
                format!("in the matcher `{matcher}`, the part `{part}` fits no tool")
            };
            let fix = format!(
                "A matcher sees only the tool's name, such as {}. Write whole names with | between them, or a regex.",
                rules.shell_tools[0]
            );
            self.report(site, &problem, Consequence::ToolMissed, &fix);
        }
    }

    fn report_invalid(&mut self, hook: &Hook, problem: &str, fix: &str) {
        let consequence = (self.schema.after_invalid_entry)(&hook.event);
        self.report(&Site::of_hook(hook), problem, consequence, fix);
    }

    fn check_handler_type(&mut self, hook: &Hook) {
        let handler = &hook.handler;
        let is_its_type = |name: &str| match handler.get("type") {
            Some(written) => written == name,
            None => self.schema.type_is_optional && name == "command",
        };
        let Some((_, needed_keys)) = self.schema.handler_types.iter().find(|(name, _)| is_its_type(name)) else {
            let problem = format!("`type` is {}", handler["type"]);
            self.report_invalid(hook, &problem, "Write \"type\": \"command\".");
            return;
        };
        if let Some(first) = needed_keys.first()
            && !needed_keys.iter().any(|key| handler[key].is_string())
        {
            self.report_invalid(hook, &format!("the entry has no `{first}`"), "Add it, as text.");
        }
    }

    fn check_handler_keys(&mut self, hook: &Hook) {
        for (key, value) in fields(&hook.handler) {
            match self.schema.handler_keys.iter().find(|(known, _)| *known == key) {
                Some((_, expected)) if !self.accepts(*expected, value) => {
                    self.report_invalid(hook, &format!("`{key}` is {value}"), &format!("Write {expected}."));
                }
                Some(_) => {}
                None => self.check_unknown_handler_key(hook, key),
            }
        }
    }

    /// Agents ignore keys that they do not know, so such a key is a mistake only if it was meant to have an effect.
    fn check_unknown_handler_key(&mut self, hook: &Hook, key: &str) {
        let Some(meant) = weighty_key_like(key) else { return };
        let site = Site::of_hook(hook);
        if !self.schema.has_handler_key(meant) {
            let problem = format!("{} has no `{key}` on an entry", self.document.agent);
            self.report(&site, &problem, Consequence::KeyIgnored, "Move or remove it.");
        } else if hook.handler.get(meant).is_none() {
            let fix = format!("Write `{meant}`.");
            self.report(&site, &format!("`{key}` is not a key"), self.without_key(meant), &fix);
        }
    }

    fn check_for_duplicate(&mut self, hook: &Hook, earlier_hooks: &[Hook]) {
        if !self.schema.merges_equal_commands || hook.command.is_none() {
            return;
        }
        let rules = self.tool_matcher_rules(&hook.event);
        for earlier in earlier_hooks {
            if (&earlier.event, &earlier.command, &earlier.condition) != (&hook.event, &hook.command, &hook.condition) {
                continue;
            }
            let overlaps =
                rules.is_some_and(|rules| rules.overlap(earlier.matcher.as_deref(), hook.matcher.as_deref()));
            let message = format!(
                "{}: the same command is listed twice for the same calls; it runs once",
                hook.place()
            );
            let finding = if overlaps && earlier.fails_closed == Some(true) && hook.fails_closed == Some(false) {
                let message = format!("{message}, as the later entry has it, and so fails open");
                Finding::problem(Topic::Duplicate, message, "Give both the same `onFailure`.")
            } else if earlier.matcher == hook.matcher {
                Finding::note(Topic::Duplicate, message, "Remove the earlier one.")
            } else {
                continue;
            };
            self.mistakes.push(Obstacle::remark(Reach::hooks([hook]), finding));
        }
    }
}

/// An object's keys and values. None for anything else.
fn fields(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let fields = object.as_object().into_iter().flatten();
    fields.map(|(key, value)| (key.as_str(), value))
}

fn weighty_key_like(key: &str) -> Option<&'static str> {
    WEIGHTY_KEYS.into_iter().find(|weighty| misspells(key, weighty))
}

/// Whether `key` is `meant`, or differs only in case, `_`, `-` and one slip. A short word is allowed no slip: `id` is
/// not `if`.
fn misspells(key: &str, meant: &str) -> bool {
    let key = key.to_lowercase().replace(['_', '-'], "");
    let slips = usize::from(meant.len() >= 5);
    strsim::damerau_levenshtein(&key, &meant.to_lowercase()) <= slips
}
