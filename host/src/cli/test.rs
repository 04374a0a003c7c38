use console::Color;
use serde_json::json;

use super::dir::Dir;
use super::{Error, Out, Outcome};
use crate::author::{read_cases, run_case};
use crate::util::text::{cut_chars, one_line};

/// Run the cases in tests/ through the real sandbox. Exits 1 on a miss, or if there are none
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook test no-publish")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    /// The policy [default: all that have cases]
    name: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let catalog = args.dir.open()?;
    if let Some(mistake) = catalog.host_mistake.clone().or(catalog.host_stale.clone()) {
        return Err(mistake.into());
    }
    let cases = read_cases(&catalog.dir, args.name.as_deref())?;
    if cases.is_empty() {
        return Err(Error::NoCases(
            catalog
                .dir
                .join("tests")
                .join(args.name.map(|name| name + ".toml").unwrap_or_default()),
        ));
    }
    let (mut reports, mut missed) = (Vec::new(), 0);
    for case in &cases {
        let trial = run_case(&catalog, case).await?;
        let (passed, title) = (
            trial.misses.is_empty(),
            format!("{}: {}", case.policy, one_line(cut_chars(case.title(), 100))),
        );
        missed += usize::from(!passed);
        if args.json {
            reports.push(json!({ "policy": case.policy, "name": case.title(), "place": case.place, "passed": passed, "misses": trial.misses, "log": trial.log }));
        } else if passed {
            out.labelled("ok  ", Color::Green, title)?;
        } else {
            out.labelled("MISS", Color::Red, format!("{title} ({})", case.place))?;
            for miss in &trial.misses {
                out.field(
                    miss.what,
                    format!("expected {}\nactual   {}", miss.expected, miss.actual),
                )?;
            }
            if !trial.log.is_empty() {
                out.field("log", &trial.log)?;
            }
        }
    }
    let passed = cases.len() - missed;
    if args.json {
        out.json(&json!({ "passed": passed, "missed": missed, "cases": reports }))
    } else {
        out.line(format!("\n{passed} passed, {missed} missed"))
    }?;
    Ok(missed == 0)
}
