//! `setup`, `reply` and `audit`: what a guest says.

use wasmtime::Result;

use super::Host;
use crate::agents::wire::PAYLOAD_LIMIT;
use crate::model::{Cause, Failure, Trigger};
use crate::sandbox::policy::wasmhook::policy::{audit, reply, setup};
use crate::util::json;
use crate::util::text::{TEXT_LIMIT, cut_bytes};

const MAX_DECLARATIONS: usize = 1000;

impl Host {
    /// A description is read on every call, so it has to stay small.
    fn declare<'a>(&self, mut names: impl Iterator<Item = &'a String>, count: usize) -> Result<()> {
        let description = &self.description;
        let triggers: usize = description
            .triggers
            .iter()
            .map(|trigger| trigger.tools.len().max(1))
            .sum();
        let declared = triggers + description.tables.len() + description.grants.len();
        if declared + count > MAX_DECLARATIONS || names.any(|name| name.len() > 256) {
            return Err(Failure::new(Cause::Trap, "passed the cap of 1,000 declarations of 256 bytes").into());
        }
        Ok(())
    }
}

impl setup::Host for Host {
    fn summary(&mut self, text: String) -> Result<()> {
        self.description.summary = cut_bytes(&text, 256).into();
        Ok(())
    }

    fn on(&mut self, event: String, tools: Vec<String>) -> Result<()> {
        self.declare(tools.iter().chain([&event]), tools.len().max(1))?;
        push_new(
            &mut self.description.triggers,
            Trigger {
                event: event.into(),
                tools,
            },
        );
        Ok(())
    }

    fn needs_table(&mut self, database: Option<String>, table: String) -> Result<()> {
        self.declare(database.iter().chain([&table]), 1)?;
        push_new(&mut self.description.tables, (database, table));
        Ok(())
    }

    fn needs_grant(&mut self, name: String) -> Result<()> {
        self.declare([&name].into_iter(), 1)?;
        push_new(&mut self.description.grants, name);
        Ok(())
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// Keeps what fits: a guest's texts of one kind share one limit.
fn push_text(texts: &mut Vec<String>, text: &str) {
    let used: usize = texts.iter().map(|text| text.len() + 2).sum();
    let text = cut_bytes(text, TEXT_LIMIT.saturating_sub(used));
    texts.extend((!text.is_empty()).then(|| text.into()));
}

impl reply::Host for Host {
    fn rule(&mut self, name: String) -> Result<()> {
        self.output.rule = Some(cut_bytes(&name, 256).into());
        Ok(())
    }

    fn add_context(&mut self, text: String) -> Result<()> {
        push_text(&mut self.output.context, &text);
        Ok(())
    }

    fn notify(&mut self, text: String) -> Result<()> {
        push_text(&mut self.output.notices, &text);
        Ok(())
    }

    fn rewrite_input(&mut self, input: String) -> Result<Result<(), String>> {
        let like_input = input.trim_start().starts_with('{')
            || input.trim_start().starts_with('"')
                && self
                    .services
                    .event()
                    .input
                    .as_ref()
                    .is_some_and(|old| old.starts_with('"'));
        Ok(if !self.services.grants.rewrite {
            Err("rewriting the input needs the `rewrite` grant".into())
        } else if input.len() > PAYLOAD_LIMIT || !like_input {
            Err("the new input must be a JSON object of at most 16 MiB".into())
        } else {
            let input = json::single_line(&input).map_err(|error| format!("the new input is not JSON: {error}"));
            input.map(|input| self.output.rewrite = Some(input))
        })
    }
}

impl audit::Host for Host {
    fn emit(&mut self, name: String, data: String) -> Result<Result<(), String>> {
        Ok(self.services.emit(name, &data)?)
    }

    fn log(&mut self, line: String) -> Result<()> {
        self.log.append(line.as_bytes());
        self.log.append(b"\n");
        Ok(())
    }
}
