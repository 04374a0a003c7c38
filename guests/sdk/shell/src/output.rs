//! What the few commands whose output can be foreseen would print.

use crate::walk::Walker;
use crate::{ANY_DEPTH, Command, Options, SOME_NAME, UNKNOWN, Word};

impl Walker<'_> {
    pub fn output(&self, command: &Command) -> String {
        let (args, stdin) = (command.args(), command.stdin.as_ref().map(Word::text));
        let options = || command.options("", &[]);
        let below = |folder: &str| format!("{}/{SOME_NAME}", if folder.is_empty() { "." } else { folder });
        let foreseen = match command.program() {
            _ if command
                .redirects
                .iter()
                .any(|file| file.writes && file.target.text() != "/dev/null") =>
            {
                return String::new();
            }
            "echo" => {
                let flags = args
                    .iter()
                    .take_while(|word| matches!(word.text(), "-n" | "-e" | "-E" | "-ne" | "-en"))
                    .count();
                let text = Word::join(&args[flags..], " ").text;
                Some(if flags > 0 { unescape(&text) } else { text })
            }
            "printf" => printf(&Options::leading(args, "", &[]).operands),
            "cat" if args.iter().all(|word| word.text() == "-") => stdin.map(String::from),
            "tee" | "sort" | "uniq" | "tac" | "tr" => stdin.map(String::from),
            "grep" | "egrep" | "rg" if options().has("l", "files-with-matches") => Some(below(options().operand(1))),
            // What is left of "everything" is some of it.
            "grep" | "egrep" | "rg" | "head" | "tail" => {
                stdin.map(|text| text.replace(&format!("{ANY_DEPTH}/*"), &format!("{ANY_DEPTH}/{SOME_NAME}")))
            }
            "pwd" => command.cwd.clone(),
            "mktemp" => self.mktemp(command),
            "date" | "whoami" | "hostname" | "uuidgen" | "uname" | "id" | "basename" | "seq" => Some(SOME_NAME.into()),
            "dirname" => Some(
                options()
                    .operand(0)
                    .trim_end_matches('/')
                    .rsplit_once('/')
                    .map_or(".", |parts| parts.0)
                    .into(),
            )
            .filter(|_| args.iter().all(|word| !word.text().contains(UNKNOWN))),
            "realpath" | "readlink" => Some(command.path(options().operand(0))),
            "ls" => Some(match options().operands.as_slice() {
                listed if options().has("d", "") || listed.iter().any(|word| word.text().contains('*')) => {
                    listed.iter().map(|word| word.text()).collect::<Vec<_>>().join("\n")
                }
                _ => format!("./{ANY_DEPTH}/*"),
            }),
            "git" if args.iter().any(|word| word.text() == "--show-toplevel") => self.context.project.clone(),
            "git"
                if args
                    .iter()
                    .any(|word| matches!(word.text(), "ls-files" | "--name-only")) =>
            {
                Some(below(""))
            }
            _ => None,
        };
        foreseen
            .unwrap_or_else(|| UNKNOWN.into())
            .trim_end_matches('\n')
            .to_owned()
            + "\n"
    }

    fn mktemp(&self, command: &Command) -> Option<String> {
        let options = command.options("p", &[]);
        let template = options.operand(0);
        let folder = match options.values("p", "tmpdir").last() {
            Some(folder) => folder.text(),
            None if template.is_empty() || options.has("t", "tmpdir") => self.context.temp.as_deref()?,
            None => template.rsplit_once('/').map_or(".", |parts| parts.0),
        };
        Some(format!("{folder}/{SOME_NAME}"))
    }
}

fn unescape(text: &str) -> String {
    text.replace("\\n", "\n").replace("\\0", "\n").replace("\\t", "\t")
}

/// Only `%s` and `%b`, and not so often that the text could grow out of hand.
fn printf(words: &[&Word]) -> Option<String> {
    let (format, values) = words.split_first()?;
    let format = unescape(format.text()).replace("%b", "%s");
    let pieces: Vec<&str> = format.split("%s").collect();
    if format.len().saturating_mul(values.len()) > 1 << 20 {
        return None;
    }
    let (mut text, mut values) = (String::new(), values.iter().peekable());
    loop {
        text += pieces[0];
        for piece in &pieces[1..] {
            text += values.next().map_or("", |word| word.text());
            text += piece;
        }
        if pieces.len() == 1 || values.peek().is_none() {
            return Some(text);
        }
    }
}
