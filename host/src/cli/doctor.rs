//! `wasmhook doctor`.

use std::io;
use std::path::PathBuf;

use super::out::remark;
use super::shared_args::DirArg;
use super::{CommandResult, Out, exit_code};
use crate::agents::AgentRef;
use crate::commands::check::{DoctorReport, doctor, managed_in_place_of, question_about_file, question_from_here};
use crate::model::{Findings, Section};

/// The findings that the answer does not depend on, in the order that they are printed.
const SECTIONS_APART: [(Section, &str); 3] = [
    (Section::AbsentAgent, "Agents that you do not have:"),
    (Section::OtherHooks, "Other tools' hooks and settings:"),
    (Section::Upkeep, "Worth mending, though no denial is lost here:"),
];

/// Say whether a denial would reach your agents, started from here, with a fix for each finding. Exits 1 if not
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook doctor --settings .claude/settings.json")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// Look at this settings file alone, and exit 1 on any problem in it
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// An agent to ask about; give it again for more [default: those that you have, or the one that FILE is for]
    #[arg(long = "agent", value_name = "AGENT")]
    agents: Vec<AgentRef>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out) -> CommandResult {
    let mut catalog = args.dir.open_or_empty();
    let is_about_machine = args.dir.named().is_none() && args.settings.is_none();
    if is_about_machine && let Some(managed) = managed_in_place_of(&catalog) {
        remark(format!(
            "{} has no policies, so the answer is about {}",
            catalog.dir.display(),
            managed.dir.display()
        ));
        catalog = managed;
    }
    let question = match &args.settings {
        Some(path) => question_about_file(&catalog, path, args.agents)?,
        None => question_from_here(&catalog, args.agents)?,
    };
    let report = doctor(&catalog, &question, args.dir.offline_reason(&catalog).as_deref()).await;
    if args.json {
        out.json(&report)?;
    } else {
        print_sections(&report.findings, out)?;
        out.line(format!("\n{}", conclusion(&report)))?;
    }
    Ok(exit_code(report.ok))
}

/// What the answer depends on comes last, next to the answer.
fn print_sections(findings: &Findings, out: &mut Out) -> io::Result<()> {
    let mut needs_heading = false;
    for (section, heading) in SECTIONS_APART {
        if findings.in_section(section).next().is_some() {
            out.line(heading)?;
            out.some_findings(findings.in_section(section))?;
            out.line("")?;
            needs_heading = true;
        }
    }
    if needs_heading {
        out.line("Your guard:")?;
    }
    out.some_findings(findings.in_section(Section::Guard))
}

fn conclusion(report: &DoctorReport) -> String {
    let names = |reached: bool| {
        let agents = report
            .agents
            .iter()
            .filter(|status| status.counts && status.reached == reached);
        agents.map(|status| status.agent.name()).collect::<Vec<_>>().join(", ")
    };
    let (reached, missed) = (names(true), names(false));
    if !report.guarded && !reached.is_empty() && !missed.is_empty() {
        format!("You are not guarded in {missed} until the problems above are mended.")
    } else if !report.guarded {
        "You are not guarded until the problems above are mended.".into()
    } else if !report.ok {
        "A denial would reach the agent through this file, but there are problems above.".into()
    } else if report.awaits_trust() {
        "You are guarded, but only in the agents that trust this folder.".into()
    } else {
        "You are guarded.".into()
    }
}
