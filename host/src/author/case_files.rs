//! The TOML files in a policy directory's `tests/`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Case;
use crate::audit::Recording;
use crate::config::canonical_name;
use crate::model::source_names::source_of;
use crate::services::Lookup;
use crate::util::disk;
use crate::util::mistake::Mistake;
use crate::util::text::line_at;
use crate::util::toml_file::TomlFile;

/// What stands above the cases holds for them all.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    policy: Option<String>,
    fixture: Option<String>,
    #[serde(default)]
    settings: toml::Table,
    #[serde(default)]
    case: Vec<toml::Spanned<Case>>,
}

/// The cases of one policy, or of all. `tests/NAME.toml` and `tests/NAME.MORE.toml` belong to NAME.
pub fn read_cases(dir: &Path, only_policy: Option<&str>) -> Result<Vec<Case>, Mistake> {
    let folder = dir.join("tests");
    let mut cases = Vec::new();
    for path in disk::list(&folder).map_err(|error| Mistake::in_file(&folder, error))? {
        if !disk::has_extension(&path, "toml") {
            continue;
        }
        let Some(file) = TomlFile::read(&path)? else { continue };
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let name_of_file = file_name.split('.').next().unwrap_or_default();
        let is_hidden = name_of_file.is_empty();

        // Another policy's broken file is no concern of this run.
        let parsed = file.parse::<CaseFile>();
        let named_inside = parsed.as_ref().ok().and_then(|parsed| parsed.policy.as_deref());
        let policy = canonical_name(named_inside.unwrap_or(name_of_file));
        if !is_hidden && only_policy.is_none_or(|only| canonical_name(only) == policy) {
            cases.extend(cases_in(parsed?, &file, &policy, dir)?);
        }
    }
    Ok(cases)
}

fn cases_in(parsed: CaseFile, file: &TomlFile, policy: &str, dir: &Path) -> Result<Vec<Case>, Mistake> {
    let mut cases = Vec::new();
    for spanned in parsed.case {
        let line = line_at(&file.text, spanned.span().start);
        let mut case = spanned.into_inner();
        case.policy = policy.into();
        case.place = format!("{}:{line}", file.path.display());
        let mut settings = parsed.settings.clone();
        settings.extend(case.settings.unwrap_or_default());
        case.settings = Some(settings);
        case.fixture = case.fixture.or(parsed.fixture.clone());
        case.prepare(dir)
            .map_err(|problem| Mistake::at_line(&file.path, line, problem))?;
        cases.push(case);
    }
    Ok(cases)
}

/// The text of a file whose one case holds a policy to what it did with a recorded call. `borrowed` are the
/// answers that it needs beside its own.
pub fn case_file_from(recording: &Recording, policy: &str, borrowed: Vec<Lookup>) -> Result<String, toml::ser::Error> {
    #[derive(Serialize)]
    struct OneCase<'a> {
        /// A file's name cannot hold that of a source's policy.
        #[serde(skip_serializing_if = "Option::is_none")]
        policy: Option<&'a str>,
        case: [Case; 1],
    }
    toml::to_string_pretty(&OneCase {
        policy: source_of(policy).map(|_| policy),
        case: [Case::from_recording(recording, policy, borrowed)],
    })
}
