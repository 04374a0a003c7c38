use std::path::PathBuf;

use console::Color;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::json;

use super::dir::{self, Dir};
use super::out::remark_skipped;
use super::{Error, Out, Outcome};
use crate::audit::{Journal, Recording};
use crate::author::{self, AuthorError};
use crate::catalog::{Catalog, Policy};
use crate::config::{Draft, PolicyFiles, canonical_name};
use crate::pipeline::{Pipeline, environment};
use crate::util::text::{cut_chars, one_line};
use crate::util::{clock, disk};

/// Run recorded calls against a policy, with no database, and list those whose verdict changes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook replay no-publish --with new.wasm --since 7d")]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    name: String,
    /// A .wasm module or a .toml file to try in the place of the policy's own
    #[arg(long, value_name = "FILE")]
    with: Option<PathBuf>,
    /// From this age (2h, 7d), date or UTC time on
    #[arg(long, value_name = "TIME", value_parser = clock::parse)]
    since: Option<u64>,
    /// Turn this call into a test case, and replay nothing
    #[arg(long, value_name = "CALL", conflicts_with_all = ["with", "since"])]
    save: Option<String>,
    /// Print JSON Lines: each call that differs, then the totals
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Totals {
    calls: u64,
    unchanged: u64,
    changed: u64,
    unknown: u64,
    fuel_before: u64,
    fuel_after: u64,
    skipped_lines: u64,
}

#[derive(Serialize)]
struct Difference {
    call: String,
    time: String,
    before: String,
    after: &'static str,
    subject: String,
    message: Option<String>,
}

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let catalog = args.dir.open()?;
    let (recordings, name) = (dir::journal(&catalog)?.recordings(), canonical_name(&args.name));
    if let Some(call) = &args.save {
        return save(&catalog, &recordings, &name, call, out);
    }
    let policy = candidate(&catalog, &name, args.with.as_deref()).await?;
    let (mut lines, mut totals) = (recordings.lines(args.since), Totals::default());
    if recordings.lines(None).total_bytes() == 0 {
        return Err(Error::NoRecordings);
    }
    let style = ProgressStyle::with_template("{wide_bar} {percent}%, {eta} left").map_err(std::io::Error::other)?;
    let progress = ProgressBar::new(lines.total_bytes()).with_style(style);
    // The default audit folder holds the calls of every policy directory.
    let is_ours =
        |recorded: &Recording| catalog.host.audit.dir.is_some() || recorded.dir == catalog.dir.to_string_lossy();
    while let Some(line) = lines.next_line()? {
        let difference = match Recording::parse(line) {
            Some(recorded) if is_ours(&recorded) && Some(recorded.time) >= args.since => {
                compare(&catalog, &policy, recorded, &mut totals).await
            }
            parsed => {
                totals.skipped_lines += u64::from(parsed.is_none());
                None
            }
        };
        if let Some(difference) = difference {
            progress.suspend(|| {
                if args.json {
                    out.json(&difference)
                } else {
                    show(&difference, out)
                }
                .and_then(|()| out.0.flush())
            })?;
        }
        progress.set_position(lines.bytes_read);
    }
    progress.finish_and_clear();
    remark_skipped(totals.skipped_lines);
    let Totals {
        calls,
        unchanged,
        changed,
        unknown,
        fuel_before,
        fuel_after,
        ..
    } = totals;
    if args.json {
        out.json(&json!({ "totals": totals }))?;
    } else {
        let change =
            (fuel_before > 0).then(|| format!(" ({:+.1}%)", (fuel_after as f64 / fuel_before as f64 - 1.0) * 100.0));
        out.line(format!(
            "{calls} calls: {unchanged} unchanged, {changed} changed, {unknown} unknown"
        ))?;
        out.line(format!(
            "fuel: {fuel_before} before, {fuel_after} now{}",
            change.unwrap_or_default()
        ))?;
    }
    Ok(true)
}

async fn candidate(catalog: &Catalog, name: &str, with: Option<&std::path::Path>) -> Result<Policy, Error> {
    let present = dir::draft(catalog, name);
    let draft = match with.map(std::path::absolute).transpose()? {
        None => present?,
        Some(file) if file.extension().is_some_and(|ending| ending == "toml") => {
            file.metadata().map_err(|error| disk::naming(&file, &error))?;
            let files = PolicyFiles {
                toml: Some(file),
                ..present.map(|draft| draft.files).unwrap_or_default()
            };
            Draft::read(&catalog.dir, name, &files, &catalog.host)
        }
        Some(file) => present
            .unwrap_or_else(|_| Draft::read(&catalog.dir, name, &PolicyFiles::default(), &catalog.host))
            .edited(&catalog.host, |toml| {
                toml.insert("module".into(), file.to_string_lossy().as_ref().into());
                toml.remove("sha256");
            }),
    };
    Ok(catalog.compile(&draft).await.into_enforced()?)
}

/// A call that the policy does not ask for, then or now, counts as a pass.
async fn compare(
    catalog: &Catalog,
    policy: &Policy,
    mut recorded: Recording,
    totals: &mut Totals,
) -> Option<Difference> {
    let pipeline = Pipeline::new(catalog, environment(catalog, recorded.take_backend()));
    let (then, now) = (
        recorded.policies.get(&policy.name),
        pipeline.run_one(policy, recorded.event_for(&policy.name)).await,
    );
    if then.is_none() && now.is_none() {
        return None;
    }
    let before = then.map_or("pass", |then| &then.outcome);
    let (run, lacking) = (
        now.as_ref().map(|now| &now.run),
        now.as_ref().and_then(|now| now.services.as_ref()?.unrecorded.as_ref()),
    );
    let after = if lacking.is_some() {
        "unknown"
    } else {
        run.map_or("pass", |run| run.outcome_name())
    };
    totals.calls += 1;
    if lacking.is_none() {
        totals.fuel_before += then.map_or(0, |then| then.fuel);
        totals.fuel_after += run.and_then(|run| run.usage.as_ref()).map_or(0, |usage| usage.fuel);
    }
    *match after {
        "unknown" => &mut totals.unknown,
        _ if after == before => &mut totals.unchanged,
        _ => &mut totals.changed,
    } += 1;
    (after != before).then(|| {
        let event = recorded.event_for(&policy.name);
        Difference {
            call: recorded.call.clone(),
            time: clock::rfc3339(recorded.time),
            before: before.into(),
            after,
            subject: cut_chars(
                event
                    .subject()
                    .or(event.prompt.as_deref())
                    .unwrap_or(&event.name.to_string()),
                500,
            )
            .into(),
            message: lacking
                .map(|request| format!("the recording lacks {request}"))
                .or(run.and_then(|run| run.message()).map(String::from)),
        }
    })
}

fn show(
    Difference {
        call,
        time,
        before,
        after,
        subject,
        message,
    }: &Difference,
    out: &mut Out<'_>,
) -> std::io::Result<()> {
    out.labelled(
        &format!("{time} {call} {before} -> {after}"),
        Color::Yellow,
        one_line(subject),
    )?;
    message
        .iter()
        .try_for_each(|message| out.line(format!("    {}", one_line(cut_chars(message, 200)))))
}

fn save(catalog: &Catalog, recordings: &Journal, name: &str, call: &str, out: &mut Out<'_>) -> Outcome {
    dir::draft(catalog, name)?;
    let recorded = Recording::find(recordings, call)?.ok_or_else(|| Error::NoRecording(call.into()))?;
    let path = catalog
        .dir
        .join("tests")
        .join(format!("{name}.{}.toml", call.replace('/', "-")));
    if path.exists() {
        return Err(AuthorError::Exists(path).into());
    }
    disk::publish(
        &path,
        author::recorded_case(&recorded, name)
            .map_err(std::io::Error::other)?
            .as_bytes(),
    )?;
    out.line(format!(
        "wrote {}\nIt holds the whole payload and the lookups' answers: read it before you commit it.",
        path.display()
    ))?;
    Ok(true)
}
