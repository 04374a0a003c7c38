//! The interface `audit`: records for the log, and lines for the policy's author.

use wasmtime::Result;

use super::HostState;
use crate::wit::audit;

impl audit::Host for HostState {
    fn emit(&mut self, name: String, data: String) -> Result<Result<(), String>> {
        Ok(self.services.emit(name, &data)?)
    }

    fn is_explaining(&mut self) -> Result<bool> {
        Ok(self.services.context().environment.is_explaining)
    }

    fn log(&mut self, line: String) -> Result<()> {
        self.log.append(line.as_bytes());
        self.log.append(b"\n");
        Ok(())
    }
}
