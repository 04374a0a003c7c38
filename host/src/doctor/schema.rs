//! Mistakes in a settings file that an agent passes over in silence.

use regex_lite::Regex;
use serde_json::Value;

use super::Findings;
use crate::agents::{Hook, Settings};
use crate::dialect;
use crate::model::{Agent, EVENTS, Moment};
use crate::util::text::{cut_chars, nearest};

pub const FILE_LOST: &str = "the client ignores this entire file, with all its hooks and permission rules";
const ENTRY_LOST: &str = "the client drops this entry, so it never runs";
const KEY_IGNORED: &str = "the client ignores the key, so the hook fails open";

type Fits = fn(&Value) -> bool;

/// Claude Code's settings that people edit most. A wrong type in any of them loses the file.
const SETTING_TYPES: [(&str, Fits, &str); 17] = [
    ("/model", Value::is_string, "text"),
    ("/outputStyle", Value::is_string, "text"),
    ("/apiKeyHelper", Value::is_string, "text"),
    ("/env", Value::is_object, "an object"),
    ("/statusLine", Value::is_object, "an object"),
    ("/sandbox", Value::is_object, "an object"),
    ("/enabledPlugins", Value::is_object, "an object"),
    ("/permissions", Value::is_object, "an object"),
    ("/permissions/allow", Value::is_array, "a list"),
    ("/permissions/ask", Value::is_array, "a list"),
    ("/permissions/deny", Value::is_array, "a list"),
    ("/permissions/additionalDirectories", Value::is_array, "a list"),
    ("/cleanupPeriodDays", Value::is_number, "a number"),
    ("/disableAllHooks", Value::is_boolean, "true or false"),
    ("/includeCoAuthoredBy", Value::is_boolean, "true or false"),
    ("/alwaysThinkingEnabled", Value::is_boolean, "true or false"),
    ("/enableAllProjectMcpServers", Value::is_boolean, "true or false"),
];

#[rustfmt::skip]
fn handler_keys(agent: Agent) -> &'static [&'static str] {
    match agent {
        Agent::Claude => &[
            "type", "command", "args", "timeout", "onFailure", "if", "shell", "statusMessage", "once", "async", "asyncRewake",
            "url", "headers", "allowedEnvVars", "prompt", "model", "server", "tool", "input",
        ],
        Agent::Codex => &["type", "command", "commandWindows", "timeout", "onFailure", "statusMessage", "async"],
        Agent::Gemini => &["type", "command", "timeout", "name", "description", "env"],
        Agent::Copilot => &["type", "bash", "powershell", "command", "exec", "args", "timeoutSec", "matcher", "cwd", "env", "comment"],
        Agent::Cursor => &["type", "command", "timeout", "matcher", "failClosed", "loop_limit", "prompt", "model"],
    }
}

fn is_event(agent: Agent, name: &str) -> bool {
    let own: &[&str] = match agent {
        Agent::Gemini => &["BeforeModel", "AfterModel", "BeforeToolSelection"],
        Agent::Copilot => &["errorOccurred", "userPromptTransformed"],
        Agent::Cursor => &[
            "afterAgentResponse",
            "afterAgentThought",
            "beforeTabFileRead",
            "afterTabFileEdit",
            "workspaceOpen",
        ],
        Agent::Claude | Agent::Codex => &[],
    };
    let common = dialect::common_event(agent, name);
    let foreign = common == name && dialect::native_event(agent, name) != name && agent != Agent::Copilot;
    own.contains(&name) || EVENTS.contains(&common) && !foreign
}

/// Gives whether the client loads the file.
pub fn check(settings: &Settings, findings: &mut Findings) -> bool {
    let mut check = Check {
        settings,
        findings,
        loads: true,
    };
    check.file();
    let hooks = settings.hooks();
    for (position, hook) in hooks.iter().enumerate() {
        check.handler(hook);
        let twin =
            |other: &&Hook| other.event == hook.event && other.command().is_some() && other.command() == hook.command();
        if let Some(earlier) = hooks[..position]
            .iter()
            .find(twin)
            .filter(|_| settings.agent == Agent::Claude)
        {
            let message = format!(
                "{}: the same command is listed twice; it runs once, with the later entry's onFailure",
                place(settings, hook)
            );
            let weakened = earlier.fails_closed(settings.agent) > hook.fails_closed(settings.agent);
            let report = if weakened { Findings::problem } else { Findings::note };
            report(check.findings, "duplicate", message, "Remove one of the two.");
        }
    }
    check.loads
}

pub fn place(settings: &Settings, hook: &Hook) -> String {
    format!("{}, {}[{}]", settings.path.display(), hook.event, hook.group)
}

struct Check<'a> {
    settings: &'a Settings,
    findings: &'a mut Findings,
    loads: bool,
}

impl Check<'_> {
    fn report(&mut self, place: &str, problem: &str, effect: &'static str, fix: &str) {
        self.loads &= effect != FILE_LOST;
        self.findings
            .problem("schema", format!("{place}: {problem}; {effect}"), fix);
    }

    /// What an invalid entry costs: under Claude Code, one that guards a tool takes the file with it.
    fn loss(&self, event: &str) -> &'static str {
        match self.settings.agent {
            Agent::Claude if matches!(event, "PreToolUse" | "PermissionRequest") => FILE_LOST,
            Agent::Claude => ENTRY_LOST,
            _ => "the client may drop this entry or the whole file",
        }
    }

    fn file(&mut self) {
        let Settings { path, agent, value, .. } = self.settings;
        let at = |key: &str| format!("{}, line {}", path.display(), self.settings.line_of(key));
        let typed = SETTING_TYPES.iter().filter(|_| *agent == Agent::Claude);
        for (pointer, fits, kind) in typed.chain(&[
            ("", Value::is_object as Fits, "an object"),
            ("/hooks", Value::is_object, "an object"),
        ]) {
            if value.pointer(pointer).is_some_and(|setting| !fits(setting)) {
                let key = pointer.rsplit('/').next().unwrap_or_default();
                self.report(
                    &at(key),
                    &format!("`{key}` is not {kind}"),
                    FILE_LOST,
                    &format!("Make it {kind}."),
                );
            }
        }
        for key in value
            .as_object()
            .into_iter()
            .flat_map(|root| root.keys())
            .filter(|key| *key != "hooks")
        {
            if nearest(key, &["hooks"]).is_some() && key != "tools" || is_event(*agent, key) {
                self.report(
                    &at(key),
                    &format!("`{key}` is not a setting"),
                    ENTRY_LOST,
                    "Hooks go under \"hooks\".",
                );
            }
        }
        for (event, list) in value["hooks"].as_object().into_iter().flatten() {
            if !is_event(*agent, event) {
                let fix = nearest(event, &EVENTS).map_or("Remove it.".into(), |near| {
                    format!("Write {}.", dialect::native_event(*agent, near))
                });
                self.report(
                    &at(event),
                    &format!("`{event}` is not an event"),
                    if *agent == Agent::Cursor { FILE_LOST } else { ENTRY_LOST },
                    &fix,
                );
            } else if !list.is_array() {
                self.report(
                    &at(event),
                    &format!("`{event}` is not a list"),
                    self.loss(event),
                    "Put its entries in [ ].",
                );
            }
            for (index, group) in list
                .as_array()
                .into_iter()
                .flatten()
                .enumerate()
                .filter(|_| self.settings.is_grouped())
            {
                self.group(&format!("{}, {event}[{index}]", path.display()), event, group);
            }
        }
    }

    fn group(&mut self, place: &str, event: &str, group: &Value) {
        if !group["hooks"].is_array() {
            let fix = "Write {\"hooks\": [{\"type\": \"command\", \"command\": \"…\"}]}.";
            return self.report(place, "the group has no `hooks` list", self.loss(event), fix);
        }
        for key in group.as_object().into_iter().flat_map(|group| group.keys()) {
            if let Some(meant) = nearest(key, handler_keys(self.settings.agent))
                .filter(|_| !["hooks", "matcher"].contains(&key.as_str()))
            {
                self.report(
                    place,
                    &format!("`{key}` is on the matcher group"),
                    KEY_IGNORED,
                    &format!("Put `{meant}` on the entry inside `hooks`."),
                );
            } else if key != "matcher" && nearest(key, &["matcher"]).is_some() {
                self.report(
                    place,
                    &format!("`{key}` is not a key"),
                    "the hook runs for every tool",
                    "Write `matcher`.",
                );
            }
        }
        match &group["matcher"] {
            Value::String(matcher) => self.matcher(place, matcher),
            Value::Null => {}
            _ => self.report(
                place,
                "`matcher` is not text",
                self.loss(event),
                "Write names with | between them.",
            ),
        }
    }

    fn matcher(&mut self, place: &str, matcher: &str) {
        // JavaScript has lookaround, which changes nothing about whether the rest is well formed.
        let plain = ["(?=", "(?!", "(?<=", "(?<!"]
            .iter()
            .fold(matcher.to_owned(), |text, open| text.replace(open, "(?:"));
        let exact = matcher.chars().all(|c| c.is_alphanumeric() || "_- ,|".contains(c));
        let hopeless = |name: &str| name.contains(' ') || name.starts_with("mcp__") && name.matches("__").count() < 2;
        let matches_nothing = if exact {
            matcher.split(['|', ',']).map(str::trim).any(hopeless)
        } else {
            matcher.contains([',', ' ']) || matcher.contains("_*_")
        };
        if matcher != "*" && (Regex::new(&plain).is_err() || matcher.starts_with('*')) {
            self.report(
                place,
                &format!("the matcher `{matcher}` is not a valid regex"),
                ENTRY_LOST,
                "Mend or remove the matcher.",
            );
        } else if matches_nothing && self.settings.agent == Agent::Claude {
            let fix = "Write whole tool names with | between them, or a regex such as mcp__server__.*";
            self.report(
                place,
                &format!("the matcher `{matcher}` has a part that fits no tool"),
                "the hook does not run for it",
                fix,
            );
        }
    }

    fn handler(&mut self, hook: &Hook) {
        let (agent, handler, place) = (self.settings.agent, &hook.handler, place(self.settings, hook));
        let mut invalid = |problem: String, fix: &str| self.report(&place, &problem, self.loss(&hook.event), fix);
        let needs = match handler["type"].as_str() {
            Some("command") => Some("command"),
            None if !matches!(agent, Agent::Claude | Agent::Codex | Agent::Gemini) => Some("command"),
            Some("http") => Some("url"),
            Some("prompt" | "agent") => Some("prompt"),
            Some("mcp_tool") => Some("tool"),
            _ => None,
        };
        match needs {
            None => invalid(format!("`type` is {}", handler["type"]), "Write \"type\": \"command\"."),
            Some(key)
                if [key, "bash", "powershell", "exec"]
                    .iter()
                    .any(|key| handler[key].is_string()) => {}
            Some(key) => invalid(format!("the entry has no `{key}`"), "Add it, as text."),
        }
        let values: [(&str, Fits, &str); 5] = [
            (
                "onFailure",
                |value| value == "block" || value == "continue",
                "Write \"block\" or \"continue\".",
            ),
            ("failClosed", Value::is_boolean, "Write true or false."),
            (
                "timeout",
                |value| value.as_f64() > Some(0.0),
                "Write a number above 0, without quotes.",
            ),
            (
                "timeoutSec",
                |value| value.as_f64() > Some(0.0),
                "Write a number above 0, without quotes.",
            ),
            ("args", Value::is_array, "Write a list of texts."),
        ];
        let known = handler_keys(agent);
        for (key, fits, fix) in values.into_iter().filter(|value| known.contains(&value.0)) {
            if let Some(value) = handler.get(key).filter(|value| !fits(value)) {
                invalid(format!("`{key}` is {value}"), fix);
            }
        }
        for key in handler
            .as_object()
            .into_iter()
            .flat_map(|handler| handler.keys())
            .filter(|key| !known.contains(&key.as_str()))
        {
            if let Some(meant) = nearest(key, known) {
                self.report(
                    &place,
                    &format!("`{key}` is not a key"),
                    KEY_IGNORED,
                    &format!("Write `{meant}`."),
                );
            } else if nearest(key, &["onFailure", "failClosed", "matcher"]).is_some() {
                self.report(
                    &place,
                    &format!("{agent} has no `{key}` on an entry"),
                    KEY_IGNORED,
                    "Move or remove it.",
                );
            }
        }
        let is_open =
            handler.get("onFailure").is_none_or(|value| value == "continue") && hook.fails_closed(agent) == Some(false);
        if is_open && Moment::of(dialect::common_event(agent, &hook.event)).precedes_tool() {
            let command = hook
                .command()
                .map(|command| command.split("&& exec ").last().unwrap_or(command));
            let message = format!(
                "{place}: if `{}` crashes or times out, the tool runs",
                cut_chars(command.unwrap_or("the hook"), 60)
            );
            let switch = if agent == Agent::Cursor {
                "\"failClosed\": true"
            } else {
                "\"onFailure\": \"block\""
            };
            self.findings.note(
                "not_block_mode",
                message,
                &format!("If it must hold, give the entry {switch}."),
            );
        }
    }
}
