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

    /// None is known without the `files` grant, which only a rule with a `path` has to have.
    pub fn folders(&self) -> &Folders {
        self.folders.get_or_init(|| Folders::locate().unwrap_or_default())
    }

    fn script(&self) -> &Script {
        let context = || self.folders().shell_context(self.event);
        self.script.get_or_init(|| {
            self.event
                .shell_command()
                .map(|line| wasmhook_shell::parse(&line, &context()))
                .unwrap_or_default()
        })
    }

    /// Only once a rule has needed the line parsed.
    pub fn unparsed(&self) -> Option<String> {
        guard_kit::unparsed_question(self.script.get()?)
    }

    pub fn subjects(&self, by_command: bool, by_file: bool) -> Result<Vec<Subject<'_>>> {
        let mut subjects = Vec::new();
        for command in if by_command || by_file {
            &self.script().commands[..]
        } else {
            &[]
        } {
            let touched = if by_file { touches(command) } else { Vec::new() };
            if touched.is_empty() {
                subjects.push(Subject {
                    command: Some(command),
                    ..Subject::default()
                });
            }
            for touch in touched {
                let written = command.args().iter().chain(&command.stdin).map(Word::text);
                let new_text = (touch.access == Access::Write).then(|| written.collect::<Vec<_>>().join(" "));
                subjects.push(Subject {
                    command: Some(command),
                    file: Some(touch),
                    new_text,
                });
            }
        }
        for file in if by_file { self.event.files()? } else { Vec::new() } {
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
        if subjects.is_empty() {
            subjects.push(Subject::default());
        }
        Ok(subjects)
    }
}
