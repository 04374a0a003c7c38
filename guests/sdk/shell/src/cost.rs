//! What it costs to read a line and for a guard to check it, in fuel, as measured on the built-in guards.
//!
//! A short line can grow without end. A guard that ran out of fuel would lose what it had found, so the walk ends
//! before that, and says so.

/// The default limit of a policy's fuel, less a margin for what the figures below miss.
pub const BUDGET: usize = 850_000_000;

/// To visit a node, or to expand one part of a word.
pub const STEP: usize = 1100;
/// To copy a byte. It is set by memory, of which the budget then allows 20 MiB.
pub const BYTE: usize = 40;
/// To search a byte for quotes and expansions.
pub const SCANNED_BYTE: usize = 110;
/// To rewrite a byte of zsh as Bash.
pub const REWRITTEN_BYTE: usize = 300;
/// To split a byte of Python or the like into tokens.
pub const CODE_BYTE: usize = 500;
/// To copy a variable or a function, or to split off a word.
pub const ITEM: usize = 1500;

/// To copy the shell's state for a branch and merge it again, besides its variables.
pub const MERGE: usize = 4000;

pub const PARSED_WORD: usize = 5500;
pub const PARSED_BYTE: usize = 280;
pub const PARSED_HERE_DOCUMENT_BYTE: usize = 150;

/// For a guard to check a command, besides its arguments.
pub const COMMAND: usize = 10_000;
/// For a guard to check an argument as a path or two.
pub const ARGUMENT: usize = 20_000;
/// For each byte of the working directory, with which that path starts.
pub const FOLDER_BYTE: usize = 150;
