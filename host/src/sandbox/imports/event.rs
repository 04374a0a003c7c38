//! `hook`. An instance sees one event, so its handle needs no table, and a file's handle is its index.

use wasmtime::Result;
use wasmtime::component::Resource;

use super::Host;
use crate::model::{Access, FileAccess};
use crate::sandbox::policy::wasmhook::policy::hook;
use crate::util::json;

type Event = Resource<hook::Event>;
type File = Resource<hook::FileAccess>;

impl hook::Host for Host {}

impl hook::HostEvent for Host {
    fn name(&mut self, _: Event) -> Result<String> {
        Ok(self.event_name.clone())
    }

    fn agent(&mut self, _: Event) -> Result<String> {
        Ok(self.services.event().agent.to_string())
    }

    fn session(&mut self, _: Event) -> Result<Option<String>> {
        Ok(self.services.event().session.clone())
    }

    fn cwd(&mut self, _: Event) -> Result<Option<String>> {
        Ok(self.services.event().cwd.clone())
    }

    fn time(&mut self, _: Event) -> Result<u64> {
        Ok(self.services.event().time)
    }

    fn tool(&mut self, _: Event) -> Result<Option<String>> {
        Ok(self.services.event().tool.as_ref().map(|tool| tool.native.clone()))
    }

    fn is_tool(&mut self, _: Event, pattern: String) -> Result<bool> {
        Ok(pattern.len() <= 1024
            && self
                .services
                .event()
                .tool
                .as_ref()
                .is_some_and(|tool| tool.fits(&pattern)))
    }

    fn tool_input(&mut self, _: Event) -> Result<Option<String>> {
        Ok(self.services.event().input.clone())
    }

    fn input_field(&mut self, _: Event, pointer: String) -> Result<Option<String>> {
        Ok(self
            .services
            .event()
            .input
            .as_deref()
            .and_then(|input| json::pointer(input, &pointer))
            .map(String::from))
    }

    fn tool_output(&mut self, _: Event) -> Result<Option<String>> {
        Ok(self.services.event().output.clone())
    }

    fn shell_command(&mut self, _: Event) -> Result<Option<String>> {
        Ok(self.services.event().shell_command.clone())
    }

    fn files(&mut self, _: Event) -> Result<Result<Vec<File>, String>> {
        let event = self.services.event();
        Ok(event.files_fault.clone().map_or_else(
            || Ok((0..event.files.len() as u32).map(Resource::new_own).collect()),
            Err,
        ))
    }

    fn prompt(&mut self, _: Event) -> Result<Option<String>> {
        Ok(self.services.event().prompt.clone())
    }

    fn raw(&mut self, _: Event) -> Result<String> {
        Ok(self.services.event().raw.clone())
    }

    fn drop(&mut self, _: Event) -> Result<()> {
        Ok(())
    }
}

impl Host {
    fn file(&self, handle: &File) -> Result<&FileAccess> {
        self.services
            .event()
            .files
            .get(handle.rep() as usize)
            .ok_or_else(|| wasmtime::format_err!("no such file handle"))
    }
}

impl hook::HostFileAccess for Host {
    fn path(&mut self, file: File) -> Result<String> {
        Ok(self.file(&file)?.path.clone())
    }

    fn access(&mut self, file: File) -> Result<hook::Access> {
        Ok(match self.file(&file)?.access {
            Access::Read => hook::Access::Read,
            Access::Write => hook::Access::Write,
            Access::Delete => hook::Access::Delete,
        })
    }

    fn new_text(&mut self, file: File) -> Result<Option<String>> {
        Ok(self.file(&file)?.new_text.clone())
    }

    fn drop(&mut self, _: File) -> Result<()> {
        Ok(())
    }
}
