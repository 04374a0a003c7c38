//! wasmhook: sandboxed WebAssembly policies as the hook command of AI coding agents.
//!
//! This library exists for the binary, its tests and its fuzz targets. Its items are no public promise, and may
//! change in any release. `docs/architecture.md` is the map: start there, or at [`hook`] to follow one call.

pub mod agents;
pub mod audit;
pub mod author;
pub mod catalog;
pub mod cli;
pub mod commands;
pub mod config;
pub mod db;
pub mod decide;
pub mod doctor;
pub mod forward;
pub mod hook;
pub mod model;
pub mod os;
pub mod pipeline;
pub mod project;
pub mod report;
pub mod roster;
pub mod sandbox;
pub mod services;
pub mod state_folder;
pub mod sync;
pub mod util;
pub mod wit;
