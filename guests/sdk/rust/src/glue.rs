//! What the export macros expand to. Not part of the SDK's interface.

use std::marker::PhantomData;

use serde_path_to_error::{Path, Segment};

use crate::gate::{Branch, Gate};
use crate::{Event, Json, Policy, Setup, Verdict, audit, host::hook};

pub mod policy {
    wit_bindgen::generate!({
        path: "policy.wit",
        world: "policy",
        pub_export_macro: true,
        export_macro_name: "export_policy_world",
    });
}

pub mod gate {
    wit_bindgen::generate!({
        path: "policy.wit",
        world: "gate",
        pub_export_macro: true,
        export_macro_name: "export_gate_world",
        with: { "wasmhook:policy/audit@1.2.0": crate::host::audit },
    });
}

use gate::exports::wasmhook::policy::judge;
use policy::exports::wasmhook::policy::guest;

/// Implements the generated export traits for a [`Policy`] or a [`Gate`].
pub struct Exported<T>(PhantomData<T>);

impl<P: Policy> guest::Guest for Exported<P> {
    fn describe(settings: String) -> Result<(), String> {
        let policy: P = start(&settings)?;
        policy.describe(&mut Setup(())).map_err(|error| error.to_string())
    }

    fn evaluate(event: hook::Event, settings: String) -> Result<hook::Verdict, String> {
        let policy: P = start(&settings)?;
        match policy.evaluate(&Event { handle: event }) {
            Ok(Verdict::Pass) => Ok(hook::Verdict::Pass),
            Ok(Verdict::Approve(reason)) => Ok(hook::Verdict::Approve(reason)),
            Ok(Verdict::Ask(reason)) => Ok(hook::Verdict::Ask(reason)),
            Ok(Verdict::Deny(reason)) => Ok(hook::Verdict::Deny(reason)),
            Err(error) => match error.location {
                Some(location) => Err(format!("{error} ({location})")),
                None => Err(error.to_string()),
            },
        }
    }
}

impl<G: Gate> judge::Guest for Exported<G> {
    fn classify(callback_result: String) -> judge::Branch {
        log_panics();
        match G::classify(&callback_result) {
            Branch::Schema => judge::Branch::Schema,
            Branch::NotBlockMode => judge::Branch::NotBlockMode,
            Branch::TimeoutBlock => judge::Branch::TimeoutBlock,
            Branch::Allow => judge::Branch::Allow,
            Branch::Block => judge::Branch::Block,
        }
    }
}

/// What every call into a policy begins with: it is made from its settings.
fn start<P: Policy>(settings: &str) -> Result<P, String> {
    log_panics();
    // By way of a value, so that errors name no position in JSON that the author never wrote.
    let settings: Json = serde_json::from_str(settings).map_err(|error| error.to_string())?;
    serde_path_to_error::deserialize(settings).map_err(|error| match pointer(error.path()).as_str() {
        "" => error.inner().to_string(),
        pointer => format!("{pointer}: {}", error.inner()),
    })
}

/// The JSON Pointer by which the host finds the line of a mistake in the settings.
fn pointer(path: &Path) -> String {
    let mut pointer = String::new();
    for segment in path {
        match segment {
            Segment::Seq { index } => pointer += &format!("/{index}"),
            Segment::Map { key } | Segment::Enum { variant: key } => {
                pointer += &format!("/{}", key.replace('~', "~0").replace('/', "~1"));
            }
            Segment::Unknown => break,
        }
    }
    pointer
}

/// A panic ends in a bare trap, so its message has to leave first.
fn log_panics() {
    std::panic::set_hook(Box::new(|panic| {
        audit::log(panic.to_string().replace('\n', " "));
    }));
}

/// Makes a [`Policy`](crate::Policy) the one that this crate's `.wasm` file holds.
#[macro_export]
macro_rules! export {
    ($policy:ty) => {
        type WasmhookExport = $crate::__glue::Exported<$policy>;
        $crate::__glue::policy::export_policy_world!(WasmhookExport with_types_in $crate::__glue::policy);
    };
}

/// Makes a [`Gate`](crate::gate::Gate) the one that this crate's `.wasm` file holds.
#[macro_export]
macro_rules! export_gate {
    ($gate:ty) => {
        type WasmhookExport = $crate::__glue::Exported<$gate>;
        $crate::__glue::gate::export_gate_world!(WasmhookExport with_types_in $crate::__glue::gate);
    };
}
