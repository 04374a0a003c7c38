use std::io::Write;

use serde_json::json;

use crate::support::*;

#[test]
fn an_unreadable_payload_is_an_input_failure() {
    let huge = bash(&"x".repeat(16 << 20)).to_string();
    let payloads = [
        ("", "empty"),
        ("{\"tool_name\": \"Ba", "cut short"),
        ("hello", "not JSON"),
        ("[1]", "not a JSON object"),
        ("{}", "names no tool"),
        (&huge, "16 MiB"),
    ];
    for (on_failure, exit) in [("block", 2), ("continue", 0)] {
        let machine = Machine::new();
        machine.probe_with("p", &format!("on_failure = '{on_failure}'"), "tools = ['Read']");
        for (payload, text) in payloads {
            machine.run_raw(&[], payload).exits(exit).says(text);
            assert_fields(
                &machine.last("decision"),
                json!({ "cause": "input", "exitCode": 65, "timedOut": false }),
            );
        }
        machine.run_raw(&[], huge.replace("PreToolUse", "Stop")).is_silent();
    }
}

#[test]
fn the_largest_payload_is_read() {
    let (machine, frame) = (
        Machine::new(),
        tool("Read", json!({ "file_path": "a", "pad": "" })).to_string(),
    );
    let sized = |bytes: usize| frame.replace("\"\"", &format!("\"{}\"", "x".repeat(bytes - frame.len())));
    machine
        .write("wasmhook.toml", "deadline = '60s'")
        .probe("p", "on_failure = 'block'", "")
        .run_raw(&[], sized(16 << 20))
        .is_silent();
    machine.run_raw(&[], sized((16 << 20) + 1)).exits(2).says("16 MiB");
}

#[test]
fn nothing_elsewhere_in_a_payload_hides_a_denial() {
    let machine = Machine::new();
    machine.with_completion_guard();
    let deep = format!("{}1{}", "[".repeat(100_000), "]".repeat(100_000));
    let oddities: [&[u8]; 6] = [
        deep.as_bytes(),
        br#""\ud83e""#,
        br#"{"\udc00": "\\\ud83e\ud83e\udd14"}"#,
        b"1e999",
        b"\"\xff\xc3\"",
        br#"{"$serde_json::private::RawValue": "x"}"#,
    ];
    for odd in oddities {
        let start = format!(
            r#"{{"\ud800": 1, "tool_name": "{TASKS}", "tool_input": {{"status": "x", "status": "completed", "id": 9, "description": "#
        );
        machine
            .run_raw(&[], [start.as_bytes(), odd, b"}}"].concat())
            .exits(2)
            .says("task 9");
    }
    machine
        .run_raw(&[], complete(9).to_string().replace(":9", &format!(":{deep}")))
        .exits(2)
        .says("invalid");
}

#[test]
fn reading_skips_marks_and_stops_at_the_first_value() {
    let machine = Machine::new();
    let mut child = spawn(&mut machine.with_completion_guard().hook());
    let mut stdin = child.stdin.take().unwrap();
    write!(stdin, "\u{feff}\u{feff}\r\n{:#} trailing", complete(9)).unwrap();
    Ran::wait(child).exits(2).says("task 9");
}

#[test]
fn the_event_is_named_by_the_payload_then_the_flag() {
    let machine = Machine::new();
    machine.probe_with("p", "", "on = ['Stop', 'Setup', 'PreToolUse', 'SessionEnd']");
    for (payload, flags, event) in [
        (
            r#"{"hook_event_name": "Stop", "event": "Setup"}"#,
            &["--event", "SessionEnd"][..],
            "Stop",
        ),
        (r#"{"event": "Setup"}"#, &["--event", "SessionEnd"], "Setup"),
        ("{}", &["--event", "SessionEnd"], "SessionEnd"),
        (r#"{"tool_name": "Agent"}"#, &[], "PreToolUse"),
    ] {
        machine.run_raw(flags, payload).is_silent();
        assert_eq!(machine.last("call")["event"], event);
    }
}
