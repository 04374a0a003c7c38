//! A team's own hook script in the place of policies, as `wasmhook wrap` runs it. It is not sandboxed.

mod process;

use std::ffi::OsString;
use std::time::{Duration, Instant};

use super::{Evaluation, Pipeline, gate};
use crate::agents::Event;
use crate::agents::wire::printed_verdict;
use crate::config::{HOST, HostConfig};
use crate::model::{Cause, Failure, Mode, Moment, Notice, OnFailure, PolicyOutput, Run, Verdict};
use crate::util::text::{TEXT_LIMIT, cut_bytes};

pub struct Script {
    /// Its name in the audit log, and for `pause`.
    pub name: String,
    /// The program and its arguments.
    pub command: Vec<OsString>,
    pub mode: Mode,
    pub on_failure: Option<OnFailure>,
    pub timeout: Option<Duration>,
}

/// What a script wrote.
#[derive(Default)]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
    /// A process that the script left behind still held its standard output open.
    pub may_be_incomplete: bool,
}

impl Script {
    /// Its own `--on-failure`, or else the directory's.
    pub fn on_failure(&self, host: &HostConfig) -> OnFailure {
        self.on_failure.unwrap_or(host.on_failure)
    }
}

impl Pipeline<'_> {
    /// The script's run comes first. A mistake in `wasmhook.toml` follows as a second one.
    pub async fn run_script(&self, script: &Script, event: &Event) -> (Evaluation, Printed) {
        let on_failure = script.on_failure(&self.catalog.host_config);
        let started = Instant::now();
        let ended = match &event.fault {
            Some(fault) => Err(Failure::new(Cause::Input, fault)),
            None => process::run(script, &event.raw, self.timetable.end_of_policies()).await,
        };
        let (outcome, script_exit_code, printed) = match ended {
            Ok((exit_code, printed)) => {
                let outcome = outcome(exit_code, &printed, on_failure, event.moment());
                (outcome, Some(exit_code), printed)
            }
            Err(failure) => (Err(failure), None, Printed::default()),
        };
        let mut runs = vec![Run {
            script_exit_code,
            duration: started.elapsed(),
            ..Run::new(&script.name, script.mode, on_failure, outcome)
        }];
        if let Some(mistake) = &self.catalog.config_mistake {
            runs.push(Run::new(HOST, script.mode, on_failure, Err(mistake.clone().into())));
        }
        gate::apply(self.catalog, &mut runs, self.timetable.end_of_gate()).await;
        let mut evaluation = Evaluation {
            runs,
            ..Evaluation::default()
        };
        if printed.may_be_incomplete {
            evaluation.notices.push(notice_about_open_output(script));
        }
        (evaluation, printed)
    }
}

fn notice_about_open_output(script: &Script) -> Notice {
    let name = &script.name;
    let text = format!(
        "wasmhook: [{name}] left a process that holds its output open, and what that prints later is not read. \
         Have the script wait for it, or send its output to /dev/null."
    );
    Notice::once(format!("{name} open output"), text)
}

/// Reads a script's end as the agent would. Under `block`, any exit but 0 is a failure, for the gate to rule on.
fn outcome(exit_code: i32, printed: &Printed, on_failure: OnFailure, moment: Moment) -> Result<PolicyOutput, Failure> {
    let verdict = printed_verdict(&printed.stdout);
    let stderr = cut_bytes(printed.stderr.trim(), TEXT_LIMIT);
    match (exit_code, on_failure) {
        (0, _) => Ok(verdict.into()),
        // An agent honours a denial that is printed before a failing exit.
        (1.., OnFailure::Continue) if verdict.is_denial() => Ok(verdict.into()),
        // A failure blocks only a tool, so anywhere else it would be weaker than that denial.
        (1.., OnFailure::Block) if verdict.is_denial() && !moment.precedes_tool() => Ok(verdict.into()),
        (2, OnFailure::Continue) => Ok(Verdict::Deny(stderr.into()).into()),
        _ => {
            let cause = if exit_code < 0 { Cause::Trap } else { Cause::Error };
            let message = format!("exit code {exit_code}: {stderr}");
            Err(Failure {
                cause,
                exit_code,
                message: message.trim_end_matches([':', ' ']).into(),
            })
        }
    }
}
