//! `wasmhook test`.

use std::io;

use console::Color;
use serde_json::json;

use super::out::remark;
use super::shared_args::DirArg;
use super::{CommandResult, Out, exit_code};
use crate::commands::test::{self, CaseReport, Totals};
use crate::util::text::{cut_chars, one_line};

/// Run the cases in tests/ through the real sandbox. Exits 1 on a miss, or if there are none
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook test no-publish")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// The policy [default: all that have cases]
    name: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    // The JSON is one object, so its cases wait for the totals.
    let mut cases = Vec::new();
    let mut on_case = |case| {
        if args.json {
            cases.push(case);
            return Ok(());
        }
        print(&case, out)
    };
    let Totals {
        passed,
        missed,
        skipped,
    } = test::run(&args.dir.open()?, args.name.as_deref(), &mut on_case).await?;
    for (policy, cause) in skipped {
        remark(format!("{policy} is off, and its cases are skipped: {cause}"));
    }
    if args.json {
        out.json(&json!({ "passed": passed, "missed": missed, "cases": cases }))?;
    } else {
        out.line(format!("\n{passed} passed, {missed} missed"))?;
    }
    Ok(exit_code(missed == 0))
}

fn print(case: &CaseReport, out: &mut Out) -> io::Result<()> {
    let title = format!("{}: {}", case.policy, one_line(cut_chars(&case.name, 100)));
    if case.passed {
        return out.labelled("ok  ", Color::Green, title);
    }
    out.labelled("MISS", Color::Red, format!("{title} ({})", case.place))?;
    for miss in &case.misses {
        out.field(
            miss.what,
            format!("expected {}\nactual   {}", miss.expected, miss.actual),
        )?;
    }
    out.field_unless_empty("log", &case.log)
}
