use std::io::{self, Read};

use serde::de::IgnoredAny;
use serde_json::json;

use super::dir::Dir;
use super::{Out, Outcome};
use crate::agents::wire::PAYLOAD_LIMIT;
use crate::catalog::CompileWait;
use crate::pipeline::classify;

/// Print the failure gate's branch for a callback result on standard input, or for each line of them
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"hookName":"pre-bash.sh","onFailure":"block","exitCode":2,"timedOut":false}' | wasmhook gate"#)]
pub struct Args {
    #[command(flatten)]
    dir: Dir,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args, out: &mut Out<'_>) -> Outcome {
    let catalog = args.dir.open_or_empty();
    if let Some(mistake) = catalog.host_mistake.clone().filter(|_| !catalog.dir.is_dir()) {
        return Err(mistake.into());
    }
    let mut bytes = Vec::new();
    if io::stdin().take(PAYLOAD_LIMIT as u64 + 1).read_to_end(&mut bytes)? > PAYLOAD_LIMIT {
        return Err(io::Error::other("the input is larger than 16 MiB").into());
    }
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}').trim();
    let is_one = text.is_empty() || serde_json::from_str::<IgnoredAny>(text).is_ok();
    for result in if is_one {
        vec![text]
    } else {
        text.lines().filter(|line| !line.trim().is_empty()).collect()
    } {
        let branch = classify(&catalog, result, CompileWait::unhurried().without_fallback)
            .await?
            .branch;
        if args.json {
            out.json(&json!({ "branch": branch, "blocked": branch.blocks() }))
        } else {
            out.line(branch.into_str())
        }?;
    }
    Ok(true)
}
