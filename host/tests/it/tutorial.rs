//! The tutorial, followed from top to bottom in one shell. Each command must print what the page shows.

use std::fs;

use regex_lite::{Regex, escape};

use crate::support::*;

/// Printed before each command, so that the output can be split up again.
const SEPARATOR: &str = "=== next command ===";

/// A line of a `console` block that starts with `$`, and the lines that follow it.
struct Example {
    command: String,
    shown: Vec<String>,
}

impl Example {
    /// `…` stands for any text within a line, or by itself for any lines.
    fn pattern(&self) -> Regex {
        let mut pattern = String::new();
        for line in &self.shown {
            if line == "…" {
                pattern += "(?:.*\n)*";
            } else {
                pattern += &format!("{}\n", escape(line).replace('…', ".*"));
            }
        }
        Regex::new(&format!("^{pattern}$")).unwrap()
    }
}

/// The page as a script, and what each of its commands should print.
fn read_page() -> (String, Vec<Example>) {
    let page = fs::read_to_string(repo("docs/tutorial.md")).unwrap();
    let mut script = String::from("exec 2>&1\n");
    let mut examples: Vec<Example> = Vec::new();
    for (language, block) in fenced_blocks(&page) {
        match language {
            // The install commands, for which `packages.rs` stands in.
            "sh" => {}
            "toml" | "python" => {
                let path = block.lines().next().unwrap().trim_start_matches("# ");
                script += &format!("cat >{path} <<'END'\n{block}END\n");
            }
            "console" => {
                for line in block.lines() {
                    let Some(command) = line.strip_prefix("$ ") else {
                        examples.last_mut().unwrap().shown.push(line.into());
                        continue;
                    };
                    // The command may be `echo $?`.
                    script += &format!("status=$?; echo '{SEPARATOR}'; (exit $status)\n{command}\n");
                    examples.push(Example {
                        command: command.into(),
                        shown: Vec::new(),
                    });
                }
            }
            other => panic!("a block of {other}"),
        }
    }
    (script, examples)
}

#[test]
fn every_command_prints_what_the_page_shows() {
    let (script, examples) = read_page();
    let machine = Machine::new();
    let mut shell = machine.command("bash");
    let ran = Ran::start(shell.args(["-c", &script]).current_dir(&machine.home), b"");

    let separator = format!("{SEPARATOR}\n");
    let outputs: Vec<&str> = ran.stdout.split(&separator).skip(1).collect();
    assert_eq!(outputs.len(), examples.len(), "{ran:?}");
    for (example, output) in examples.iter().zip(outputs) {
        assert!(example.pattern().is_match(output), "$ {}\n{output}", example.command);
    }
}
