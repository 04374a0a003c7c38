//! A payload becomes an event, and an answer becomes a reply. Nothing here touches the machine.

mod detect;
mod files;
pub mod output;
pub mod patch;
pub mod path_readings;
mod printed;
mod read;
mod reply;
#[cfg(test)]
pub(super) mod testing;
mod tools;
mod vocabulary;

pub use detect::Evidence;
pub use printed::printed_verdict;
pub use read::{Hints, PAYLOAD_LIMIT, read, read_with_fault};
pub use reply::{JsonReply, ReplyBody, render};
pub use tools::{name_mcp_tool, with_input};
pub use vocabulary::{Field, Vocabulary};
