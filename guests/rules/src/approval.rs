//! `approve`: a rule has to account for all of a call, where any other needs only one part of it to match.

use guard_kit::{CommandPattern, quoted, wildcard_matches};
use wasmhook_sdk::{Access, Result};
use wasmhook_shell::{Command, Place, Redirect};

use crate::call::Call;
use crate::rule::Rule;
use crate::step::Step;

/// In a pattern's brackets, stands for an option that is a number, such as `-5`.
const NUMBER: &str = "-NUM";
const GLOB_SIGNS: [char; 3] = ['*', '?', '['];
const NOWHERE: &str = "/dev/null";

/// Why the call's shell line cannot be approved, if it has one and cannot.
pub fn doubt_about_line(rule: &Rule, call: &Call<'_>) -> Result<Option<String>> {
    let Some(text) = call.event.shell_command() else {
        return Ok(None);
    };
    let line = call.line();
    if line.steps.is_empty() || line.unread_files_question.is_some() {
        return Ok(Some("the line cannot be read whole".into()));
    }
    if line.is_compound || !line.assigned.is_empty() || has_expansion(&text) {
        return Ok(Some(
            "the line is more than plain commands: it assigns, expands or groups".into(),
        ));
    }
    Ok(line
        .steps
        .iter()
        .find_map(|step| doubt_about_step(&rule.when.command, step, &text)))
}

fn doubt_about_step(patterns: &[CommandPattern], step: &Step, line: &str) -> Option<String> {
    let command = step.command.as_ref()?;
    let doubt = |why: &str| Some(format!("{} {why}", quoted(&command.to_string())));
    if command.place != Place::Here || command.words.first().is_none_or(|program| program.text().contains('/')) {
        return doubt("is not started by a bare name on this machine");
    }
    // A file can be named like an option.
    let could_be_anything = |text: &str| text.starts_with(GLOB_SIGNS) && has_glob(line);
    if command
        .words
        .iter()
        .any(|word| word.known().is_none_or(could_be_anything))
    {
        return doubt("has a word that is not known");
    }
    // By the word as written, since a wrong guess at the folder must not make a file of `null` look harmless.
    let writes_file = |redirect: &Redirect| redirect.writes && redirect.target.text() != NOWHERE;
    if command.redirects.iter().any(writes_file) {
        return doubt("writes a file");
    }
    let mut touches = step
        .files
        .iter()
        .map(|file| &file.touch)
        .filter(|touch| touch.path != NOWHERE);
    // Reading /dev/tcp/HOST/PORT opens a connection.
    if touches.any(|touch| touch.access != Access::Read || touch.path.starts_with("/dev/")) {
        return doubt("writes a file, or opens a device");
    }
    let matching: Vec<&CommandPattern> = patterns
        .iter()
        .filter(|pattern| pattern.matches_strictly(command))
        .collect();
    if matching.is_empty() {
        return doubt("is not listed");
    }
    let listed: Vec<&str> = matching.iter().flat_map(|pattern| pattern.listed_options()).collect();
    let unlisted = unlisted_option(command, &listed)?;
    doubt(&format!("has the option {}, which is not listed", quoted(unlisted)))
}

/// Even after `--`, which not every program honours.
fn unlisted_option<'a>(command: &'a Command, listed: &[&str]) -> Option<&'a str> {
    let words = command.args().iter().map(|word| word.text());
    let mut options = words.filter(|word| word.starts_with('-') && !matches!(*word, "-" | "--"));
    options.find(|option| !is_listed(option, listed))
}

fn is_listed(option: &str, listed: &[&str]) -> bool {
    let name = option.split('=').next().unwrap_or(option);
    if listed.iter().any(|pattern| wildcard_matches(pattern, name)) {
        return true;
    }
    // A bundle of letters, of which the last may have a number: `-la`, `-nA3`.
    let letters = option[1..].trim_end_matches(|c: char| c.is_ascii_digit());
    if letters.is_empty() {
        return listed.contains(&NUMBER);
    }
    letters
        .chars()
        .all(|letter| letter != '-' && listed.contains(&format!("-{letter}").as_str()))
}

/// Whether the shell would work anything out. The parser predicts much of that, but an approval takes no risk.
fn has_expansion(line: &str) -> bool {
    let active = active_characters(line);
    // Quotes mean nothing in a comment or a here-document, so past one the scan would be wrong.
    active.contains(['$', '`', '(', ')', '{', '}', '#']) || active.contains("<<")
}

fn has_glob(line: &str) -> bool {
    active_characters(line).contains(GLOB_SIGNS)
}

/// The line without what its quotes and backslashes make plain text.
fn active_characters(line: &str) -> String {
    let mut active = String::new();
    let mut open_quote = None;
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match (open_quote, character) {
            (None | Some('"'), '\\') => drop(characters.next()),
            (Some(quote), _) if character == quote => open_quote = None,
            (None, '\'' | '"') => open_quote = Some(character),
            (None, _) | (Some('"'), '$' | '`') => active.push(character),
            (Some(_), _) => {}
        }
    }
    active
}

#[cfg(test)]
mod tests {
    use guard_kit::touches;
    use wasmhook_shell::{Context, parse};

    use super::*;

    const PATTERNS: [&str; 8] = [
        "cd",
        "ls [-l -a]",
        "git log [--oneline --format -n -C -NUM]",
        "git clean -n",
        "git clean -n -d",
        "cat",
        "tee",
        "find [-name -type]",
    ];

    fn is_approved(line: &str) -> bool {
        let patterns = PATTERNS.map(|pattern| CommandPattern::try_from(pattern.to_owned()).unwrap());
        let script = parse(line, &Context::in_folder("/shop"));
        let is_sure = |command: Command| {
            let touched = touches(&command);
            doubt_about_step(&patterns, &Step::of_command(command, touched), line).is_none()
        };
        !script.is_compound
            && script.assigned.is_empty()
            && !has_expansion(line)
            && script.commands.into_iter().all(is_sure)
    }

    #[test]
    fn plain_lines_of_listed_commands_are_approved() {
        for line in [
            "ls",
            "ls -la src/*.rs && git log -5 --format=%s | cat",
            "git log -n3 -- 'a$b(c)#' 2>/dev/null",
            "git clean -dn 2>&1",
            "cat <a\nls",
            "find . -type f -name '*.py'",
        ] {
            assert!(is_approved(line), "{line}");
        }
    }

    #[test]
    fn anything_more_is_not() {
        for line in [
            "ls; rm a",
            "sudo ls",
            "./ls",
            "ls -lR",
            "ls -3",
            "ls >a",
            "ls > -",
            "cd /dev & ls >null",
            "ls | tee a",
            "cat </dev/tcp/host/80",
            "PATH=. ls",
            "for PATH in .; do ls; done",
            "ls() { cat; }; ls",
            "ls $(ls)",
            "ls \"${a:=b}\"",
            "ls # it's\nls ${a:=b} # '",
            "cat <(ls)",
            "git log *",
            "git log ''*",
            "git log --output=a",
            "git -C log push",
            "git clean -d",
            "find . -- -delete",
        ] {
            assert!(!is_approved(line), "{line}");
        }
    }
}
