//! Standard output, for commands. Everything is escaped on its way out, since much of it came from a payload or a guest.

use std::fmt::Display;
use std::io::{self, Write};

use console::{Color, style};
use serde::Serialize;

use crate::model::{Findings, Level};
use crate::util::text::{printable, printable_json};

pub struct Out<'a>(pub &'a mut dyn Write);

impl Out<'_> {
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.0, "{}", printable(&text.to_string()))
    }

    /// A label, coloured on a terminal, then text whose later lines hang under its first.
    pub fn labelled(&mut self, label: &str, color: Color, text: impl Display) -> io::Result<()> {
        let text = printable(&text.to_string()).replace('\n', &format!("\n{} ", " ".repeat(label.chars().count())));
        writeln!(self.0, "{} {text}", style(printable(label)).fg(color))
    }

    /// An indented detail.
    pub fn field(&mut self, name: &str, text: impl Display) -> io::Result<()> {
        self.labelled(&format!("  {name:<9}"), Color::Cyan, text)
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        writeln!(self.0, "{}", printable_json(&serde_json::to_string(value)?))
    }

    pub fn findings(&mut self, findings: &Findings) -> io::Result<()> {
        for finding in findings.all() {
            match finding.level {
                Level::Ok => self.labelled("ok     ", Color::Green, &finding.message),
                Level::Note => self.labelled(
                    "note   ",
                    Color::Yellow,
                    format!("[{}] {}", finding.topic, finding.message),
                ),
                Level::Problem => self.labelled(
                    "problem",
                    Color::Red,
                    format!("[{}] {}", finding.topic, finding.message),
                ),
            }?;
            finding
                .fix
                .iter()
                .try_for_each(|fix| self.line(format!("        fix: {fix}")))?;
        }
        Ok(())
    }
}

/// A line for the person on standard error, which may be closed.
pub fn remark(text: impl Display) {
    _ = writeln!(io::stderr(), "wasmhook: {}", printable(&text.to_string()));
}

pub fn remark_skipped(torn: u64) {
    if torn > 0 {
        remark(format!("skipped {torn} torn or unreadable line(s)"));
    }
}

pub fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() {
        "none".into()
    } else {
        items.join(", ")
    }
}
