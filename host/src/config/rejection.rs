//! A guest's complaint about its settings, as a mistake at the line that it concerns.

use crate::util::mistake::{Mistake, with_nearest_name};
use crate::util::toml_file::TomlFile;

/// The complaint may start with a JSON Pointer into the settings and a colon, as in `/rule/1/path: …`.
pub fn rejected_settings(file: &TomlFile, complaint: &str) -> Mistake {
    let (pointer, problem) = match complaint.split_once(": ") {
        Some((pointer, problem)) if points_into_settings(file, pointer) => (pointer, problem),
        _ => ("", complaint),
    };
    let path = keys_of(pointer);
    let mut keys = vec!["settings"];
    keys.extend(path.iter().map(String::as_str));
    let problem = with_nearest_name(problem);
    file.mistake(&keys, format!("the policy rejects its settings: {problem}"))
}

/// Tells a pointer from a file's path, with which a complaint could start too.
fn points_into_settings(file: &TomlFile, text: &str) -> bool {
    let table = file.salvage();
    match (table.get("settings"), keys_of(text).first()) {
        (Some(settings), Some(key)) => text.starts_with('/') && settings.get(key).is_some(),
        _ => false,
    }
}

fn keys_of(pointer: &str) -> Vec<String> {
    let keys = pointer.split('/').skip(1);
    keys.map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "\n[settings]\n'a/b' = 1\n[[settings.rule]]\nx = 1\n[[settings.rule]]\nx = [\n1,\n2]";

    #[test]
    fn a_pointer_gives_the_line() {
        for (complaint, line, problem) in [
            ("no", 2, "no"),
            ("/a~1b: no: never", 3, "no: never"),
            ("/rule/1: no", 6, "no"),
            ("/rule/1/absent: no", 6, "no"),
            ("/rule/1/x/1: no", 9, "no"),
            ("/etc/list: no", 2, "/etc/list: no"),
        ] {
            let mistake = rejected_settings(&TomlFile::with_text("p.toml", FILE), complaint);
            assert_eq!(mistake.line, Some(line), "{complaint}");
            assert_eq!(mistake.problem, format!("the policy rejects its settings: {problem}"));
        }
    }
}
