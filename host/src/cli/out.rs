//! What commands print. Everything is escaped on its way out, since much of it came from a payload or a guest.

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

use console::{Color, style};
use serde::Serialize;

use crate::audit::UnreadLines;
use crate::commands::records::Skipped;
use crate::commands::target::{Change, SettingsChange};
use crate::model::{Finding, Findings, Level};
use crate::util::text::{printable, printable_json};

/// Standard output.
pub struct Out {
    writer: BufWriter<StdoutLock<'static>>,
}

impl Out {
    pub fn stdout() -> Self {
        Self {
            writer: BufWriter::new(io::stdout().lock()),
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }

    /// Only for text that is all our own, or has been escaped.
    pub fn verbatim(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.writer.write_all(bytes)
    }

    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.writer, "{}", printable(&text.to_string()))
    }

    /// A label, coloured on a terminal, then text whose later lines hang under its first.
    pub fn labelled(&mut self, label: &str, color: Color, text: impl Display) -> io::Result<()> {
        let indent = " ".repeat(label.chars().count());
        let text = printable(&text.to_string()).replace('\n', &format!("\n{indent} "));
        writeln!(self.writer, "{} {text}", style(printable(label)).fg(color))
    }

    /// An indented detail.
    pub fn field(&mut self, name: &str, text: impl Display) -> io::Result<()> {
        self.labelled(&format!("  {name:<9}"), Color::Cyan, text)
    }

    pub fn field_if_some(&mut self, name: &str, text: Option<impl Display>) -> io::Result<()> {
        match text {
            Some(text) => self.field(name, text),
            None => Ok(()),
        }
    }

    pub fn field_unless_empty(&mut self, name: &str, text: &str) -> io::Result<()> {
        if text.is_empty() {
            Ok(())
        } else {
            self.field(name, text.trim_end())
        }
    }

    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.json_text(&serde_json::to_string(value)?)
    }

    pub fn json_text(&mut self, json: &str) -> io::Result<()> {
        writeln!(self.writer, "{}", printable_json(json))
    }

    pub fn findings(&mut self, findings: &Findings) -> io::Result<()> {
        self.some_findings(findings.all())
    }

    pub fn some_findings<'a>(&mut self, findings: impl IntoIterator<Item = &'a Finding>) -> io::Result<()> {
        for finding in findings {
            let with_topic = format!("[{}] {}", finding.topic, finding.message);
            match finding.level {
                Level::Ok => self.labelled("ok     ", Color::Green, &finding.message)?,
                Level::Note => self.labelled("note   ", Color::Yellow, with_topic)?,
                Level::Problem => self.labelled("problem", Color::Red, with_topic)?,
            }
            if let Some(fix) = &finding.fix {
                self.line(format!("        fix: {fix}"))?;
            }
        }
        Ok(())
    }

    pub fn settings_change(&mut self, SettingsChange { agent, path, change }: &SettingsChange) -> io::Result<()> {
        let path = path.display();
        match change {
            Change::None => self.line(format!("{agent}: already registered in {path}")),
            Change::Written => self.line(format!("{agent}: wrote {path}")),
            Change::Removed => self.line(format!("{agent}: removed {path}")),
            Change::WouldBeRemoved => self.line(format!("{agent}: would remove {path}")),
            Change::WouldBecome(text) => {
                self.line(format!("{agent}: {path} would become:\n{}", text.replace('\r', "")))
            }
        }
    }
}

/// A line for the person on standard error, which may be closed.
pub fn remark(text: impl Display) {
    writeln!(io::stderr(), "wasmhook: {}", printable(&text.to_string())).ok();
}

pub fn remark_all(texts: impl IntoIterator<Item = impl Display>) {
    for text in texts {
        remark(text);
    }
}

pub fn remark_unread(UnreadLines { torn, later_format }: UnreadLines) {
    if torn > 0 {
        remark(format!("skipped {torn} torn or unreadable line(s)"));
    }
    if later_format > 0 {
        remark(format!(
            "skipped {later_format} line(s) in a later format; upgrade wasmhook to read them"
        ));
    }
}

pub fn remark_skipped(skipped: &Skipped) {
    remark_unread(skipped.lines);
    if skipped.other_directories {
        remark("the records of other policy directories are left out; --all takes them in");
    }
}
