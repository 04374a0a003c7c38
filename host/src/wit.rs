//! The Rust types and traits that wasmtime generates from `wit/policy.wit`.

pub use gate_world::GatePre;
pub use gate_world::exports::wasmhook::policy::judge;
pub use policy_world::PolicyPre;
pub use policy_world::wasmhook::policy::*;

mod policy_world {
    wasmtime::component::bindgen!({
        path: "assets/policy.wit",
        world: "policy",
        imports: {
            // The sandbox answers these at once. Every other interface is a service, which may have to wait.
            "wasmhook:policy/hook": trappable,
            "wasmhook:policy/setup": trappable,
            "wasmhook:policy/reply": trappable,
            "wasmhook:policy/audit": trappable,
            default: async | trappable,
        },
        exports: { default: async },
    });
}

mod gate_world {
    wasmtime::component::bindgen!({
        path: "assets/policy.wit",
        world: "gate",
        imports: { default: trappable },
        exports: { default: async },
        with: { "wasmhook:policy/audit": super::policy_world::wasmhook::policy::audit },
    });
}
