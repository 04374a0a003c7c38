//! The commands of one `run_commands` call, as a single line for the policies to judge.

use serde_json::Value;

/// `None` if the input holds no command. Cline takes the first key whose value suits it, so all of them count.
pub fn as_one_line(input: &Value) -> Option<String> {
    let mut commands = Vec::new();
    collect(input, &mut commands);
    if commands.len() <= 1 {
        return commands.pop();
    }
    // Cline runs them at the same time, each in a shell of its own.
    let apart: Option<Vec<String>> = commands.iter().map(|command| in_own_shell(command)).collect();
    Some(apart?.join(" &\n"))
}

fn collect(input: &Value, commands: &mut Vec<String>) {
    match input {
        Value::String(line) => commands.push(line.clone()),
        Value::Array(items) => match items.iter().map(Value::as_str).collect::<Option<Vec<&str>>>() {
            Some(lines) => commands.extend(join_here_documents(&lines)),
            None => items.iter().for_each(|item| collect(item, commands)),
        },
        Value::Object(_) => {
            collect(&input["commands"], commands);
            match (input["command"].as_str(), input["args"].as_array()) {
                (Some(program), Some(arguments)) => {
                    let words = std::iter::once(program).chain(arguments.iter().filter_map(Value::as_str));
                    commands.extend(shlex::try_join(words));
                }
                _ => collect(&input["command"], commands),
            }
            collect(&input["cmd"], commands);
        }
        _ => {}
    }
}

/// Cline puts a here-document back together that the model has sent line by line. Joining more than it does would
/// make text of a command that it runs.
fn join_here_documents(mut rest: &[&str]) -> Vec<String> {
    let mut joined = Vec::new();
    while let Some(first) = rest.first() {
        let end = delimiter(first).and_then(|word| rest.iter().position(|line| line.trim_ascii() == word));
        let (lines, later) = rest.split_at(end.unwrap_or(0) + 1);
        joined.push(lines.join("\n"));
        rest = later;
    }
    joined
}

/// The word that would end the first here-document in a command.
fn delimiter(command: &str) -> Option<&str> {
    let (_, after) = command.split_once("<<")?;
    let word = after.strip_prefix('-').unwrap_or(after).trim_ascii_start();
    let delimiter = match word.chars().next()? {
        quote @ ('"' | '\'') => word[1..].split_once(quote)?.0,
        _ => word
            .split(|c: char| !c.is_ascii_alphanumeric() && !"_./-".contains(c))
            .next()?,
    };
    (!delimiter.is_empty()).then_some(delimiter)
}

/// A subshell reads best. A command that could swallow the next one, as with an open quote, is quoted whole.
fn in_own_shell(command: &str) -> Option<String> {
    let is_closed = shlex::split(command).is_some_and(|words| !words.is_empty()) && !command.contains("<<");
    if is_closed {
        Some(format!("( {command}\n)"))
    } else {
        Some(format!("bash -c {}", shlex::try_quote(command).ok()?))
    }
}

#[cfg(test)]
#[rustfmt::skip]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_form_that_cline_runs_is_read() {
        for (input, expected) in [
            (json!({ "commands": ["ls"] }), Some("ls")),
            (json!({ "commands": "ls" }), Some("ls")),
            (json!({ "command": "ls -l" }), Some("ls -l")),
            (json!({ "commands": 5, "cmd": "ls" }), Some("ls")),
            (json!({ "commands": [{ "command": "rm", "args": ["a b"] }] }), Some("rm 'a b'")),
            (json!(["ls"]), Some("ls")),
            (json!({ "commands": ["cd web", "ls # all"] }), Some("( cd web\n) &\n( ls # all\n)")),
            (json!({ "commands": ["echo \"", "ls"] }), Some("bash -c 'echo \"' &\n( ls\n)")),
            (json!({ "commands": ["cat <<E", "hi", "E"] }), Some("cat <<E\nhi\nE")),
            (json!({ "commands": ["cat <<E", "ls"] }), Some("bash -c 'cat <<E' &\n( ls\n)")),
            (json!({ "commands": ["cat <<-'A B'", "hi", "A B"] }), Some("cat <<-'A B'\nhi\nA B")),
            (json!({ "commands": ["cat <<E-X", "ls", "E"] }), Some("bash -c 'cat <<E-X' &\n( ls\n) &\n( E\n)")),
            (json!({ "commands": ["cat <<<E", "ls", "E"] }), Some("bash -c 'cat <<<E' &\n( ls\n) &\n( E\n)")),
            (json!({ "commands": ["cat <<E", { "command": "ls" }, "E"] }), Some("bash -c 'cat <<E' &\n( ls\n) &\n( E\n)")),
            (json!({ "commands": [] }), None),
            (json!({ "script": "ls" }), None),
        ] {
            assert_eq!(as_one_line(&input).as_deref(), expected, "{input}");
        }
    }
}
