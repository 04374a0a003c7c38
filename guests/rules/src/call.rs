//! The parts of a call that a rule can match one at a time.

use std::cell::OnceCell;

use guard_kit::{Extent, FinalSymlink, Folders, Touch, touches};
use wasmhook_sdk::{Access, Event, Result};
use wasmhook_shell::{Command, Script, Word};

/// One command, one file, or one file of one command. The call as a whole has neither.
#[derive(Default)]
pub struct Subject<'a> {
    pub command: Option<&'a Command>,
    pub file: Option<Touch>,
    pub new_text: Option<String>,
}

impl<'a> Subject<'a> {
    fn of_command(command: &'a Command) -> Self {
        Self {
            command: Some(command),
            ..Self::default()
        }
    }
}

/// How finely a rule needs a call taken apart.
#[derive(Clone, Copy)]
pub enum Granularity {
    Call,
    Commands,
    Files,
}

/// An event, with what is worked out from it once the first rule needs that.
pub struct Call<'a> {
    pub event: &'a Event,
    folders: OnceCell<Folders>,
    script: OnceCell<Script>,
}

impl<'a> Call<'a> {
    pub fn new(event: &'a Event) -> Self {
        Self {
            event,
            folders: OnceCell::new(),
            script: OnceCell::new(),
        }
    }

    /// No folder is known without the `files` grant, which only a rule with a `path` has to have.
    pub fn folders(&self) -> &Folders {
        self.folders.get_or_init(|| Folders::locate().unwrap_or_default())
    }

    fn script(&self) -> &Script {
        self.script.get_or_init(|| match self.event.shell_command() {
            Some(line) => wasmhook_shell::parse(&line, &self.folders().shell_context(self.event)),
            None => Script::default(),
        })
    }

    /// Gives nothing until a rule has needed the line parsed.
    pub fn unparsed_question(&self) -> Option<String> {
        guard_kit::unparsed_question(self.script.get()?)
    }

    /// There is always one at least: if nothing finer, the call as a whole.
    pub fn subjects(&self, granularity: Granularity) -> Result<Vec<Subject<'_>>> {
        let mut subjects = match granularity {
            Granularity::Call => Vec::new(),
            Granularity::Commands => self.script().commands.iter().map(Subject::of_command).collect(),
            Granularity::Files => self.file_subjects()?,
        };
        if subjects.is_empty() {
            subjects.push(Subject::default());
        }
        Ok(subjects)
    }

    /// The files of each command, or the command if it has none, and then the files of a file tool.
    fn file_subjects(&self) -> Result<Vec<Subject<'_>>> {
        let mut subjects = Vec::new();
        for command in &self.script().commands {
            let touched = touches(command);
            if touched.is_empty() {
                subjects.push(Subject::of_command(command));
            }
            for touch in touched {
                let new_text = (touch.access == Access::Write).then(|| text_given_to(command));
                subjects.push(Subject {
                    command: Some(command),
                    file: Some(touch),
                    new_text,
                });
            }
        }
        for file in self.event.files()? {
            let touch = Touch {
                path: file.path,
                access: file.access,
                extent: Extent::recursive_if(self.event.is_tool("Grep")),
                final_symlink: FinalSymlink::Follow,
            };
            subjects.push(Subject {
                command: None,
                file: Some(touch),
                new_text: file.new_text,
            });
        }
        Ok(subjects)
    }
}

/// Its arguments and its input, any of which could end up in a file that it writes.
fn text_given_to(command: &Command) -> String {
    let texts: Vec<&str> = command.args().iter().chain(&command.stdin).map(Word::text).collect();
    texts.join(" ")
}
