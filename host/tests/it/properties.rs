use serde_json::json;

use crate::dialects::{refuses, shell_call};
use crate::support::*;

/// Any mix of policies, under any agent: the strictest enforced outcome wins, and a denial is never lost.
#[test]
fn verdicts_merge_by_strictness_in_every_dialect() {
    let (machine, mut rng) = (Machine::new(), fastrand::Rng::with_seed(1));
    let calls = ["claude", "codex", "gemini", "copilot", "cursor"].map(|agent| (agent, shell_call(agent)));
    let steps = [
        "",
        "{ approve = 'yes' }",
        "{ ask = 'hm' }",
        "{ deny = 'no' }",
        "{ fail = 'x' }",
        "{ panic = 'x' }",
    ];
    for _ in 0..scale(100, 2000) {
        let (mut strictest, mut failed) = (0, false);
        for name in ["a", "b", "c"] {
            let (step, mode, blocks) = (
                rng.usize(..steps.len()),
                ["enforce", "enforce", "observe", "off"][rng.usize(..4)],
                rng.bool(),
            );
            machine.probe(
                name,
                &format!(
                    "mode = '{mode}'\non_failure = '{}'\ngrants.approve = true",
                    if blocks { "block" } else { "continue" }
                ),
                steps[step],
            );
            if mode == "enforce" {
                (strictest, failed) = (
                    strictest.max(if step < 4 { step } else { 3 * usize::from(blocks) }),
                    failed || step >= 4,
                );
            }
        }
        let (agent, payload) = &calls[rng.usize(..5)];
        let (ran, can_ask) = (machine.run(payload), ["claude", "copilot"].contains(agent));
        assert_eq!(
            refuses(agent, "PreToolUse", &ran, "wasmhook call"),
            strictest == 3 || strictest == 2 && !can_ask,
            "{ran:?}"
        );
        assert_eq!(ran.stdout.contains("\"ask\""), strictest == 2 && can_ask, "{ran:?}");
        assert_eq!(
            ran.stdout.contains("\"allow\""),
            strictest == 1 && can_ask && !failed,
            "{ran:?}"
        );
    }
}

#[test]
fn the_gate_takes_the_first_branch_that_fits() {
    let mut rng = fastrand::Rng::with_seed(2);
    let values = [
        json!("block"),
        json!("continue"),
        json!(""),
        json!(0),
        json!(-9),
        json!(2.5),
        json!(true),
        json!(false),
        json!(null),
        json!([]),
    ];
    let (mut input, mut expected) = (String::new(), String::new());
    for _ in 0..500 {
        let mut pick = |likely: std::ops::Range<usize>| {
            values[if rng.u8(..6) == 0 {
                rng.usize(..values.len())
            } else {
                rng.usize(likely)
            }]
            .clone()
        };
        let [name, mode, code, late] = [pick(0..2), pick(0..2), pick(3..5), pick(6..8)];
        input += &format!(
            "{}\n",
            json!({ "hookName": name, "onFailure": mode, "exitCode": code, "timedOut": late })
        );
        let valid = name.as_str().is_some_and(|name| !name.is_empty())
            && values[..2].contains(&mode)
            && code.is_i64()
            && late.is_boolean();
        let branches = [
            (!valid, "schema\n"),
            (mode != "block", "not_block_mode\n"),
            (late == true, "timeout_block\n"),
            (code == 0, "allow\n"),
            (true, "block\n"),
        ];
        expected += branches.iter().find(|branch| branch.0).unwrap().1;
    }
    assert_eq!(
        Ran::start(Machine::new().command(BINARY).arg("gate"), input.as_bytes()).stdout,
        expected
    );
}
