//! What must hold for any input to wasmhook's parsers.

use serde_json::{Value, json};
use wasmhook::agents::wire::{self, Hints};
use wasmhook::catalog::envelope;
use wasmhook::db::{DRIVERS, validate::check_select};
use wasmhook::decide::{Situation, Waivers, decide};
use wasmhook::model::{Mode, OnFailure, Run, Verdict};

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
    assert!(reply.refuses || !event.moment().precedes_tool());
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

pub fn cache(bytes: &[u8]) {
    if let Some(body) = envelope::open("entry", bytes) {
        assert_eq!(envelope::seal("entry", body.into()), bytes);
    }
    let sealed = envelope::seal("entry", bytes.into());
    assert_eq!(
        (envelope::open("entry", &sealed), envelope::open("other", &sealed)),
        (Some(bytes), None)
    );
}
