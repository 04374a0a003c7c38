//! The `env` condition: a variable as a command would see it.

use wasmhook_sdk::Result;
use wasmhook_shell::{Command, Variable};

use crate::call::Call;

pub struct Value {
    /// `None` if it is not set.
    pub text: Option<String>,
    /// All of it is known before the line runs.
    pub is_whole: bool,
}

/// What the line gives the command, or else what the hook has, which is what the agent started with.
pub fn value(name: &str, command: Option<&Command>, call: &Call<'_>) -> Result<Value> {
    Ok(
        match command.map_or(Variable::Inherited, |command| command.variable(name)) {
            Variable::Set(word) => Value {
                text: Some(word.to_string()),
                is_whole: word.known().is_some(),
            },
            Variable::Inherited => {
                let text = call.inherited_variable(name)?;
                // A plain assignment reaches the command too, if the variable was exported already.
                let is_whole = text.is_none() || command.is_none() || !call.may_reassign(name);
                Value { text, is_whole }
            }
            _ => Value {
                text: None,
                is_whole: true,
            },
        },
    )
}
