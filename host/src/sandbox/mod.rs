//! The only user of wasmtime: a module, its limits and its services go in, and an outcome comes out.

mod engine;
mod imports;
mod limits;
mod log;
mod run;

pub use engine::{Guest, Sandbox, check_sections};

mod policy {
    wasmtime::component::bindgen!({
        path: "assets/policy.wit",
        world: "policy",
        imports: {
            "wasmhook:policy/db": async | trappable,
            "wasmhook:policy/files": async | trappable,
            "wasmhook:policy/git": async | trappable,
            "wasmhook:policy/state": async | trappable,
            default: trappable,
        },
        exports: { default: async },
    });
}

mod gate {
    wasmtime::component::bindgen!({
        path: "assets/policy.wit",
        world: "gate",
        imports: { default: trappable },
        exports: { default: async },
        with: { "wasmhook:policy/audit": super::policy::wasmhook::policy::audit },
    });
}
