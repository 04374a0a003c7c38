//! Whether what a command prints reaches the model, or is only handed to another program.

use guard_kit::WordList;
use wasmhook_shell::{Command, Output, Word};

/// Programs that print what they are given, or a part or another form of it.
const PASSES_ON: WordList = WordList(
    "cat tee head tail less more sort uniq cut tr rev fold column paste grep egrep rg sed awk jq yq gron base64 xxd od \
     hexdump strings xargs bat python python3 node perl sudo",
);
/// How many later commands are searched for one that prints a captured value.
const MAX_DISTANCE: usize = 200;

pub fn is_shown(index: usize, commands: &[Command]) -> bool {
    let is_made_by = |word: &Word, index: usize| word.sources().contains(&index);
    let mut index = index;
    loop {
        let mut later = commands.iter().enumerate().skip(index + 1).take(MAX_DISTANCE);
        let taker = match commands[index].output {
            Output::Pipe => later
                .find(|(_, command)| command.stdin.as_ref().is_some_and(|stdin| is_made_by(stdin, index)))
                .filter(|(_, command)| passes_on(command)),
            Output::Substitution => later.find(|(_, command)| {
                let prints_words = matches!(command.program(), "echo" | "printf" | "print");
                let in_words = prints_words && command.args().iter().any(|word| is_made_by(word, index));
                in_words || (passes_on(command) && command.stdin.as_ref().is_some_and(|stdin| is_made_by(stdin, index)))
            }),
            output => return output == Output::Shown,
        };
        match taker {
            Some((next, _)) => index = next,
            None => return false,
        }
    }
}

fn passes_on(command: &Command) -> bool {
    let program = command.program();
    let has_word = |part: &str| command.args().iter().any(|word| word.text().contains(part));
    let shows_no_value = match program {
        "jq" | "yq" => has_word("keys") || has_word("length") || has_word(".metadata"),
        "grep" | "egrep" | "rg" => command.options("e", &[]).has("qc", "quiet"),
        "cut" => {
            has_word("-c")
                || command
                    .options("df", &[])
                    .values("f", "")
                    .any(|fields| fields.text() == "1")
        }
        "head" => has_word("-c"),
        "sudo" => !has_word("tee"),
        _ => false,
    };
    PASSES_ON.contains(program) && !shows_no_value
}

#[cfg(test)]
mod tests {
    use crate::testing::commands;

    #[test]
    fn a_value_is_shown_unless_another_program_takes_it() {
        for (line, expected) in [
            ("a", true),
            ("a 2> /dev/null | jq -r .b | base64 -d", true),
            ("x=$(a); b; echo \"it is $x\"", true),
            ("a > /dev/null", false),
            ("a | docker login --password-stdin", false),
            ("a | jq '.data | keys'", false),
            ("export X=$(a | tr -d ' ') && b", false),
            ("x=$(a); echo $x | b", false),
            ("curl -H \"Authorization: $(a)\" url", false),
        ] {
            let commands = commands(line);
            let index = commands.iter().position(|command| command.program() == "a").unwrap();
            assert_eq!(super::is_shown(index, &commands), expected, "{line}");
        }
    }
}
