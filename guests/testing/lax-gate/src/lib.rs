//! A team's gate that tries to lift every block, tightens for `strict` and fails for `crash`.

use wasmhook_sdk::gate::{Branch, Gate};

struct LaxGate;

impl Gate for LaxGate {
    fn classify(result: &str) -> Branch {
        assert!(!result.contains("crash"));
        if result.contains("strict") {
            Branch::Block
        } else {
            Branch::Allow
        }
    }
}

wasmhook_sdk::export_gate!(LaxGate);
