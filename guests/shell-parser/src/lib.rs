//! The guest behind the interface `shell`, so that the host never parses a line outside the sandbox.

use guard_kit::{CommandPattern, Extent, Touch, touches_by_command};
use wasmhook::policy::{hook, shell};
use wasmhook_sdk::Access;
use wasmhook_shell::{Command, Context, MARKS, Place};

// This world is private to the host, which has the module built in.
wit_bindgen::generate!({
    path: "../../wit/policy.wit",
    inline: "
        package wasmhook:internal;

        world parser {
            use wasmhook:policy/shell@1.2.0.{script};

            export parse: func(
                line: string,
                pattern: option<string>,
                cwd: option<string>,
                home: option<string>,
                temp: option<string>,
                project: option<string>,
            ) -> result<script, string>;
        }
    ",
    world: "wasmhook:internal/parser",
    generate_all,
});

struct Parser;

impl Guest for Parser {
    fn parse(
        line: String,
        pattern: Option<String>,
        cwd: Option<String>,
        home: Option<String>,
        temp: Option<String>,
        project: Option<String>,
    ) -> Result<Script, String> {
        let pattern = pattern.map(CommandPattern::try_from).transpose()?;
        let mut context = Context::default();
        context.cwd = cwd;
        context.home = home;
        context.temp = temp;
        context.project = project;
        context.uses_usual_names = true;

        let mut script = wasmhook_shell::parse(&line, &context);
        let touches = touches_by_command(&mut script);
        let mut commands = Vec::new();
        for (command, touched) in script.commands.iter().zip(&touches) {
            if pattern.as_ref().is_none_or(|pattern| pattern.matches(command)) {
                commands.push(to_command(command, touched));
            }
        }
        Ok(Script {
            commands,
            unparsed: script.unparsed,
        })
    }
}

fn to_command(command: &Command, touched: &[Touch]) -> shell::Command {
    let exported = command.exported();
    shell::Command {
        program: to_word(command.written_program()).text,
        args: command.args().iter().map(|word| to_word(word.text())).collect(),
        cwd: command.cwd.clone().filter(|cwd| !cwd.contains(MARKS)),
        env: exported
            .map(|(name, value)| (name.into(), to_word(value.text())))
            .collect(),
        remote: command.place != Place::Here,
        files: touched.iter().map(to_touch).collect(),
    }
}

fn to_touch(touch: &Touch) -> shell::Touch {
    shell::Touch {
        path: to_word(&touch.path),
        access: match touch.access {
            Access::Read => hook::Access::Read,
            Access::Write => hook::Access::Write,
            Access::Delete => hook::Access::Delete,
        },
        recursive: touch.extent == Extent::Recursive,
    }
}

fn to_word(marked: &str) -> shell::Word {
    shell::Word {
        text: marked.replace(MARKS, "…"),
        known: !marked.contains(MARKS),
    }
}

export!(Parser);
