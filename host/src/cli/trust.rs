//! `wasmhook trust`.

use std::io;
use std::process::ExitCode;

use super::out::remark_all;
use super::shared_args::DirArg;
use super::{CommandResult, Out};
use crate::commands::trust::{self, Change, TrustReport};
use crate::state_folder::trusted::Outward;
use crate::util::text::one_line;

/// Consent to this project's policies, with the programs, addresses and other grants that they have now
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wasmhook list && wasmhook trust")]
pub struct Args {
    #[command(flatten)]
    dir: DirArg,
    /// Take the trust back
    #[arg(long)]
    revoke: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, out: &mut Out) -> CommandResult {
    let report = if args.revoke {
        trust::revoke(&args.dir.open_even_if_vanished()?)?
    } else {
        trust::grant(&args.dir.open()?)?
    };
    remark_all(&report.warnings);
    if args.json {
        out.json(&report)?;
    } else {
        print(&report, out)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print(report: &TrustReport, out: &mut Out) -> io::Result<()> {
    let dir = one_line(&report.dir);
    match report.change {
        Change::NotNeeded => out.line(format!("{dir} is your own directory, which needs no trust.")),
        Change::Managed => out.line(format!("{dir} is your administrator's directory, which needs no trust.")),
        Change::RevokedForSources => out.line(format!(
            "The sources without signers in {dir} now have no grant that reaches past the hook call."
        )),
        Change::WasNotTrusted => out.line(format!("{dir} was not trusted.")),
        Change::Revoked => out.line(format!(
            "{dir} is no longer trusted. Only the project's own hook entries run it now, with no program, request, variable or write."
        )),
        Change::Trusted if report.grants.is_empty() => {
            out.line(format!("Trusted {dir}. None of its grants reaches past the hook call."))
        }
        Change::Trusted => {
            out.line(format!("Trusted {dir}, with these grants:"))?;
            print_grants(&report.grants, out)
        }
    }
}

/// Each on one line, since a stranger may have written it.
fn print_grants(grants: &Outward, out: &mut Out) -> io::Result<()> {
    for line in grants.describe() {
        out.line(format!("  {}", one_line(&line)))?;
    }
    Ok(())
}
