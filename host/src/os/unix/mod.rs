//! Linux, and systems like it.

pub mod files;
pub mod folders;
pub mod process;
pub mod stdin;
pub mod watchdog;
