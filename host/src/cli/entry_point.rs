use std::ffi::OsString;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use crate::util::text::printable;
use crate::{catalog, cli, hook};

pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    match (arguments.get(1).and_then(|command| command.to_str()), &arguments[..]) {
        (Some("run" | "wrap"), _) if cli::hook::is_hook_call(&arguments[1..]) => {
            hook::serve(|| cli::hook::read_request(&arguments[1..]))
        }
        (Some(catalog::WORKER_COMMAND), [_, _, cache, sha256]) => {
            catalog::run_worker(cache.into(), &sha256.to_string_lossy()).into()
        }
        _ => as_command(),
    }
}

fn as_command() -> ExitCode {
    let mut out = BufWriter::new(io::stdout().lock());
    let result = cli::command(&mut cli::Out(&mut out));
    match result.and_then(|succeeded| Ok(out.flush().map(|()| succeeded)?)) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(cli::Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            _ = out.flush();
            _ = writeln!(io::stderr(), "wasmhook: {}", printable(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}
