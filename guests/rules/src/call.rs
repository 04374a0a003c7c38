//! The parts of a call that a rule can match one at a time.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use guard_kit::{Extent, FinalSymlink, Folders, Touch, touches_by_command};
use wasmhook_sdk::{Access, Error, Event, Json, Result};
use wasmhook_shell::{Command, Place, Script, Word};

use crate::template::input_field;

/// A call with no more text and files than this takes little fuel, whatever a rule does with it.
const SMALL_BYTES: usize = 16 << 10;
const SMALL_STEPS: usize = 100;

/// One command, or what a file tool does to one file. The call as a whole is a step with nothing in it.
#[derive(Default)]
pub struct Step {
    pub command: Option<Command>,
    pub files: Vec<File>,
    /// What it could put into the files that it writes.
    pub new_text: Option<String>,
}

pub struct File {
    pub touch: Touch,
    real_path: OnceCell<String>,
}

/// What a rule matches: one file of a step, or a step as a whole.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub command: Option<&'a Command>,
    pub file: Option<&'a File>,
}

/// How finely a rule needs a call taken apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Granularity {
    Call,
    Commands,
    Files,
}

/// An event, with what is worked out from it once the first rule needs that.
pub struct Call<'a> {
    pub event: &'a Event,
    /// How many SQL statements the rules have run for it.
    pub statements: Cell<usize>,
    folders: OnceCell<Folders>,
    line: OnceCell<Line>,
    tool_files: OnceCell<Result<Vec<Step>>>,
    whole: Step,
    is_small: OnceCell<bool>,
    input_texts: RefCell<BTreeMap<String, Option<Rc<str>>>>,
}

/// The call's shell line.
struct Line {
    steps: Vec<Step>,
    /// The question to ask if it has more commands than these steps.
    unparsed_question: Option<String>,
    /// The same if it has more commands or more files.
    unread_files_question: Option<String>,
}

impl<'a> Call<'a> {
    pub fn new(event: &'a Event) -> Self {
        Self {
            event,
            statements: Cell::new(0),
            folders: OnceCell::new(),
            line: OnceCell::new(),
            tool_files: OnceCell::new(),
            whole: Step::default(),
            is_small: OnceCell::new(),
            input_texts: RefCell::default(),
        }
    }

    /// No folder is known without the `files` grant, which only a rule with a `path` has to have.
    pub fn folders(&self) -> &Folders {
        self.folders.get_or_init(|| Folders::locate().unwrap_or_default())
    }

    fn line(&self) -> &Line {
        self.line.get_or_init(|| {
            Line::new(match self.event.shell_command() {
                Some(line) => wasmhook_shell::parse(&line, &self.folders().shell_context(self.event)),
                None => Script::default(),
            })
        })
    }

    fn tool_files(&self) -> Result<&[Step]> {
        match self.tool_files.get_or_init(|| tool_files(self.event)) {
            Ok(steps) => Ok(steps),
            Err(error) => Err(Error::new(error)),
        }
    }

    /// The question to ask if the steps are not all that a rule of this granularity would have to see.
    pub fn unparsed_question(&self, granularity: Granularity) -> Option<&str> {
        match granularity {
            Granularity::Call => None,
            Granularity::Commands => self.line().unparsed_question.as_deref(),
            Granularity::Files => self.line().unread_files_question.as_deref(),
        }
    }

    /// There is always one at least: if nothing finer, the call as a whole.
    pub fn steps(&self, granularity: Granularity) -> Result<Vec<&Step>> {
        let mut steps = Vec::new();
        if granularity != Granularity::Call {
            steps.extend(&self.line().steps);
        }
        if granularity == Granularity::Files {
            steps.extend(self.tool_files()?);
        }
        if steps.is_empty() {
            steps.push(&self.whole);
        }
        Ok(steps)
    }

    /// A field of the tool input as a regex sees it. `None` if it is missing or null.
    pub fn input_text(&self, name: &str) -> Result<Option<Rc<str>>> {
        let mut texts = self.input_texts.borrow_mut();
        if let Some(known) = texts.get(name) {
            return Ok(known.clone());
        }
        let text = match input_field(self.event, name)? {
            Json::Null => None,
            Json::String(text) => Some(text.into()),
            other => Some(other.to_string().into()),
        };
        texts.insert(name.into(), text.clone());
        Ok(text)
    }

    /// Whether no rule could run out of fuel or lookups on it.
    pub fn is_small(&self) -> bool {
        *self.is_small.get_or_init(|| self.measure_as_small())
    }

    fn measure_as_small(&self) -> bool {
        if self.event.raw_text().len() > SMALL_BYTES {
            return false;
        }
        // A short line can still expand to much.
        let steps = &self.line().steps;
        let words = steps.iter().flat_map(|step| &step.command).flat_map(all_words);
        steps.len() <= SMALL_STEPS && words.map(|word| word.text().len() + 1).sum::<usize>() <= SMALL_BYTES
    }
}

impl Line {
    fn new(mut script: Script) -> Self {
        let unparsed_question = guard_kit::unparsed_question(&script);
        let touches = touches_by_command(&mut script);
        let unread_files_question = guard_kit::unparsed_question(&script);
        let commands = script.commands.into_iter().zip(touches);
        Self {
            steps: commands
                .map(|(command, touched)| Step::of_command(command, touched))
                .collect(),
            unparsed_question,
            unread_files_question,
        }
    }
}

impl Step {
    /// Any of a command's arguments, and its input, could end up in a file that it writes.
    fn of_command(command: Command, touched: Vec<Touch>) -> Self {
        let writes = touched.iter().any(|touch| touch.access == Access::Write);
        let given = || command.args().iter().chain(&command.stdin).map(Word::text);
        Self {
            new_text: writes.then(|| given().collect::<Vec<_>>().join(" ")),
            files: touched.into_iter().map(File::new).collect(),
            command: Some(command),
        }
    }

    pub fn subjects(&self, granularity: Granularity) -> Vec<Subject<'_>> {
        let command = self.command.as_ref();
        if granularity != Granularity::Files || self.files.is_empty() {
            return vec![Subject { command, file: None }];
        }
        let files = self.files.iter().map(Some);
        files.map(|file| Subject { command, file }).collect()
    }
}

impl File {
    pub fn new(touch: Touch) -> Self {
        Self {
            touch,
            real_path: OnceCell::new(),
        }
    }
}

impl<'a> Subject<'a> {
    /// Where the file's links lead. Those of another machine cannot be followed.
    pub fn real_path(&self, folders: &Folders) -> Option<&'a str> {
        let File { touch, real_path } = self.file?;
        if self.command.is_some_and(|command| command.place != Place::Here) {
            return Some(&touch.path);
        }
        Some(real_path.get_or_init(|| folders.real_path(&touch.path, touch.final_symlink)))
    }
}

fn all_words(command: &Command) -> impl Iterator<Item = &Word> {
    command.words.iter().chain(&command.stdin)
}

fn tool_files(event: &Event) -> Result<Vec<Step>> {
    let extent = Extent::recursive_if(event.is_tool("Grep"));
    let mut steps = Vec::new();
    for file in event.files()? {
        let touch = Touch {
            path: file.path,
            access: file.access,
            extent,
            final_symlink: match file.access {
                Access::Delete => FinalSymlink::Keep,
                Access::Read | Access::Write => FinalSymlink::Follow,
            },
        };
        steps.push(Step {
            command: None,
            files: vec![File::new(touch)],
            new_text: file.new_text,
        });
    }
    Ok(steps)
}
