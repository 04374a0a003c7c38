//! How often a policy may keep the agent working.

use serde_json::{Value, json};

use crate::support::entries::{Entry, event};
use crate::support::*;

fn objecting(tries: u32) -> String {
    format!(
        "module = 'builtin:rules'\nstop_tries = {tries}\n[[settings.rule]]\nname = 'r'\nevent = 'Stop'\ndeny = 'Not yet.'"
    )
}

fn stop(fields: Value) -> Value {
    with(event("Stop"), fields)
}

/// `B` for each Stop that was blocked, and `.` for each that was not.
fn pattern(machine: &Machine, stops: &[Value]) -> String {
    let mark = |fields: &Value| match machine.run(&stop(fields.clone())).code {
        2 => 'B',
        _ => '.',
    };
    stops.iter().map(mark).collect()
}

#[test]
fn the_host_counts_whether_or_not_the_agent_marks_a_repeat() {
    let (first, again) = (json!({}), json!({ "stop_hook_active": true }));
    let in_turn = |id: &str| json!({ "prompt_id": id });
    let in_session = |id: &str| json!({ "session_id": id });
    for (tries, stops, expected) in [
        (1, vec![first.clone(); 4], "B.B."),
        (3, vec![first.clone(); 6], "BBB.BB"),
        (
            2,
            vec![first.clone(), again.clone(), again.clone(), first.clone()],
            "BB.B",
        ),
        // Another hook goes on sending the agent back.
        (
            1,
            vec![first.clone(), again.clone(), again.clone(), again.clone()],
            "B...",
        ),
        (1, vec![again.clone(), first.clone()], ".B"),
        (2, vec![again.clone(); 3], "BB."),
        // The person has interrupted the agent, and given it a new prompt.
        (1, vec![in_turn("a"), in_turn("b"), in_turn("b")], "BB."),
        (1, vec![in_session("a"), in_session("b"), in_session("a")], "BB."),
    ] {
        let machine = Machine::new();
        machine.write("p.toml", objecting(tries));
        assert_eq!(pattern(&machine, &stops), expected, "{tries} tries: {stops:?}");
    }
}

#[test]
fn each_policy_has_its_own_tries_and_the_person_hears_when_all_are_spent() {
    let machine = Machine::new();
    machine.write("a.toml", objecting(1)).write("b.toml", objecting(2));
    machine.run(&event("Stop")).exits(2).says("[a]").says("[b]");
    let second = machine.run(&event("Stop")).exits(2);
    assert!(!second.stdout.contains("[a]"), "{second:?}");
    let told = machine.run(&event("Stop")).exits(0).message();
    assert_has(&told, "[a] has no try left, and still objects: Not yet.");
    assert_has(&told, "[b] has no try left");
}

#[test]
fn tries_that_cannot_be_stored_let_the_agent_stop() {
    let machine = Machine::new();
    machine
        .write("p.toml", objecting(3))
        .sh("mkdir -p ~/.local/state/wasmhook; touch ~/.local/state/wasmhook/tries");
    let ran = machine.run(&event("Stop")).exits(0);
    ran.says("the tries cannot be stored").says("still objects: Not yet.");
}

#[test]
fn two_entries_share_a_try_and_two_directories_do_not_take_turns() {
    let machine = Machine::new().with_both_entries("claude");
    machine.write("p.toml", objecting(2));
    std::fs::write(machine.users_dir().join("own.toml"), objecting(1)).unwrap();
    let mut blocked = Vec::new();
    for round in 0..3 {
        let payload = stop(json!({ "last_assistant_message": round }));
        let codes = [Entry::Project, Entry::User].map(|entry| machine.fire(entry, &payload).code);
        blocked.push(codes);
    }
    assert_eq!(blocked, [[2, 2], [2, 0], [0, 0]]);
}

#[test]
fn an_agents_lower_limit_is_noted_and_kept_to() {
    let machine = Machine::new();
    machine.write("p.toml", objecting(20));
    machine.run(&event("Stop")).exits(2);
    assert_has(
        machine.last("call")["degraded"].as_str().unwrap(),
        "at most 8 times with no tool call",
    );
    let copilot = json!({ "sessionId": "c", "stopReason": "end_turn" });
    let blocks = (0..9).filter(|_| machine.run(&copilot).json()["decision"] == "block");
    assert_eq!(blocks.count(), 8);
}

#[test]
fn stop_tries_is_1_to_50() {
    for tries in [0, 51] {
        let machine = Machine::new();
        machine.write("p.toml", objecting(tries));
        machine.cli(&["check"]).exits(1).says("p.toml, line 2").says("1 to 50");
    }
}
