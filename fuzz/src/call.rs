//! What arrives with a hook call, or from a policy during one.

use std::ffi::OsString;

use serde_json::{Value, json};
use url::Url;
use wasmhook::agents::wire::{self, Hints};
use wasmhook::db::{DRIVERS, validate::check_select};
use wasmhook::decide::{Situation, Waivers, decide};
use wasmhook::model::{EventName, Mode, Moment, OnFailure, Run, Verdict};
use wasmhook::services::http::{PathPattern, path};
use wasmhook::services::run::command_line::CommandLine;
use wasmhook::util::hiding::{Hider, PLACEHOLDER};

pub fn payload(bytes: &[u8]) {
    let event = wire::read(bytes, &Hints::default(), 0);
    if serde_json::from_slice::<Value>(bytes).is_ok_and(|payload| payload.is_object()) {
        // The only fault that a well-formed object can have is to name no tool.
        assert!(event.fault.is_none() || (event.tool.is_none() && event.moment().has_tool()));
    }
    let denial = Run::new(
        "p",
        Mode::Enforce,
        OnFailure::Continue,
        Ok(Verdict::Deny("no".into()).into()),
    );
    let ruling = decide(Situation::new("id", &event), &[denial], &Waivers::default());
    let reply = wire::render(&event, &ruling.answer);
    let must_refuse = match event.moment() {
        Moment::BeforeTool => true,
        Moment::Permission => !event.agent.missing_events().contains(&EventName::PermissionRequest),
        _ => false,
    };
    assert!(reply.refuses || !must_refuse);
    assert!(reply.stdout.is_empty() || serde_json::from_str::<Value>(&reply.stdout).is_ok());
}

pub fn patch(patch: &str) {
    let payload = json!({ "turn_id": "1", "tool_name": "apply_patch", "tool_input": { "command": patch } });
    let event = wire::read(payload.to_string().as_bytes(), &Hints::default(), 0);
    assert!(event.shell_command.is_none() && event.files.iter().all(|file| file.path.starts_with('/')));
}

pub fn sql(sql: &str) {
    for dialect in DRIVERS.iter().map(|driver| driver.dialect()) {
        if check_select(sql, dialect, &["t".into()]).is_ok() {
            assert!(check_select(sql, dialect, &["*".into()]).is_ok());
        }
    }
}

pub fn shell(line: &str) {
    for command in wasmhook_shell::parse(line, &wasmhook_shell::Context::in_folder("/shop")).commands {
        assert!(command.cwd.as_ref().is_none_or(|cwd| cwd.starts_with('/')));
        command.git_subcommand();
    }
}

/// The first line is a grant's pattern, and the rest is the path that a policy asks for.
pub fn http_path(input: &str) {
    let (pattern, asked) = input.split_once('\n').unwrap_or(("**", input));
    if let Ok(pattern) = PathPattern::try_from(pattern.to_owned()) {
        pattern.matches(asked);
    }
    if path::check(asked).is_ok() {
        let url = Url::parse(&format!("https://example.com/api/{asked}")).unwrap();
        assert!(url.host_str() == Some("example.com") && url.path().starts_with("/api/"));
    }
}

/// The first line is a granted command, and the rest is the text that a policy gives it.
pub fn command_line(input: &str) {
    let (granted, text) = input.split_once('\n').unwrap_or((input, ""));
    let Ok(line) = CommandLine::try_from(granted.to_owned()) else {
        return;
    };
    let (filled, plain) = (line.arguments(&[], text), line.arguments(&[], "plain"));
    assert_eq!(filled.len(), plain.len());
    let is_option = |argument: &OsString| argument.as_encoded_bytes().starts_with(b"-");
    assert!(filled.iter().map(is_option).eq(plain.iter().map(is_option)));
}

/// The first line lists secrets, and the rest is a tool's output.
pub fn redaction(input: &str) {
    let (secrets, output) = input.split_once('\n').unwrap_or(("secret", input));
    let secrets: Vec<String> = secrets.split_whitespace().map(String::from).collect();
    let hidden = Hider::new(&secrets).hide(output);
    if !output.contains(['[', ']']) {
        for shown in hidden.split(PLACEHOLDER) {
            assert!(!secrets.iter().any(|secret| shown.contains(secret)));
        }
    }
}
