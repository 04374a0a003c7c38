//! Audit logs that are too large or too old to come from real calls. Each record starts as a real one.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{Machine, bash, with};

pub const DAY: Duration = Duration::from_secs(24 * 3600);

pub fn time_ago(age: Duration) -> String {
    humantime::format_rfc3339_millis(SystemTime::now() - age).to_string()
}

/// The two records of one refused call.
pub struct Refusal {
    pub call: Value,
    pub decision: Value,
}

impl Refusal {
    /// Gives the machine the policy `r`, and leaves its log empty. `wasmhook.toml` is for the caller to write afterwards.
    pub fn on(machine: &Machine) -> Self {
        machine.rules("", &["command = 'npm'\ndeny = 'Use pnpm.'"]);
        machine.run(&bash("npm ci")).exits(2);
        let refusal = Self {
            call: machine.last("call"),
            decision: machine.last("decision"),
        };
        fs::remove_dir_all(machine.audit_dir()).unwrap();
        refusal
    }

    /// Another call like it, with these fields in its two records.
    pub fn copy(&self, number: usize, time: &str, of_call: Value, of_decision: Value) -> [Value; 2] {
        let shared = json!({ "call": format!("{number:012x}"), "time": time });
        [(&self.call, of_call), (&self.decision, of_decision)]
            .map(|(record, fields)| with(with(record.clone(), shared.clone()), fields))
    }
}

impl Machine {
    /// Adds each record to the file of its day.
    pub fn append_records(&self, records: impl IntoIterator<Item = Value>) {
        fs::create_dir_all(self.audit_dir()).unwrap();
        let mut open: Option<(String, BufWriter<File>)> = None;
        for record in records {
            let day = &record["time"].as_str().unwrap()[..10];
            if open.as_ref().is_none_or(|(open_day, _)| open_day != day) {
                let path = self.audit_dir().join(format!("{day}.jsonl"));
                let file = File::options().create(true).append(true).open(path).unwrap();
                open = Some((day.into(), BufWriter::new(file)));
            }
            writeln!(open.as_mut().unwrap().1, "{record}").unwrap();
        }
    }
}
