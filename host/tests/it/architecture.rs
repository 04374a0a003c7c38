//! The rules of `docs/architecture.md` that the compiler cannot hold the source to.

use std::fs;

use regex_lite::Regex;
use wasmhook::agents::AGENTS;

use crate::support::*;

struct SourceFile {
    /// From `host/src`.
    path: String,
    /// Without comments and unit tests.
    code: String,
}

impl SourceFile {
    /// The top-level module that it belongs to.
    fn module(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }

    /// The first group of each match.
    fn captures(&self, pattern: &str) -> Vec<&str> {
        let pattern = Regex::new(pattern).unwrap();
        pattern
            .captures_iter(&self.code)
            .map(|found| found.get(1).unwrap().as_str())
            .collect()
    }
}

fn library() -> Vec<SourceFile> {
    let root = repo("host/src");
    let unit_tests = Regex::new(r"(?s)#\[cfg\(test\)\]\n(#\[rustfmt::skip\]\n)?mod tests \{.*").unwrap();
    let mut library = Vec::new();
    for file in files(&root) {
        let path = file.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        if !path.ends_with(".rs") || path.ends_with("/tests.rs") || path == "lib.rs" || path == "main.rs" {
            continue;
        }
        let text = fs::read_to_string(&file).unwrap();
        let text = unit_tests.replace(&text, "");
        let lines: Vec<&str> = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        library.push(SourceFile {
            path,
            code: lines.join("\n"),
        });
    }
    library
}

/// The modules in the order of the page's table.
fn documented_order() -> Vec<String> {
    let page = fs::read_to_string(repo("docs/architecture.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `(\w+)` \|").unwrap();
    row.captures_iter(&page).map(|found| found[1].to_owned()).collect()
}

#[test]
fn a_module_imports_only_from_those_above_it_in_the_map() {
    let order = documented_order();
    let rank = |module: &str| {
        let position = order.iter().position(|listed| listed == module);
        position.unwrap_or_else(|| panic!("`{module}` is not in the table of docs/architecture.md"))
    };
    let library = library();
    for file in &library {
        assert!(
            !file.code.contains("crate::{"),
            "{}: give each module a `use` of its own",
            file.path
        );
        let mut imports = file.captures(r"\bcrate::(\w+)");
        if file.path == format!("{}/mod.rs", file.module()) {
            imports.extend(file.captures(r"\bsuper::(\w+)"));
        }
        for imported in imports {
            assert!(
                rank(imported) <= rank(file.module()),
                "{} imports from `{imported}`",
                file.path
            );
        }
    }
    for module in &order {
        assert!(
            library.iter().any(|file| file.module() == module),
            "the map lists `{module}`, which is gone"
        );
    }
}

#[test]
fn each_system_library_stays_in_its_own_modules() {
    let homes: [(&str, &[&str]); 5] = [
        (r"\b(libc::|rustix::|cap_std::|std::os::)", &["os/"]),
        (r"\b(wasmtime(?:_wasi)?::)", &["wit.rs", "services/", "sandbox/"]),
        (r"\b(mysql_(?:async|common)::)", &["db/mysql/"]),
        (r"\b(tokio_postgres(?:_rustls)?::)", &["db/postgres/"]),
        (r"\b(rusqlite::)", &["db/sqlite/", "services/state/"]),
    ];
    for file in library() {
        for (pattern, folders) in homes {
            if !folders.iter().any(|folder| file.path.starts_with(folder)) {
                assert_eq!(file.captures(pattern), [""; 0], "in {}", file.path);
            }
        }
    }
}

#[test]
fn only_the_agents_own_folders_know_which_agent_it_is() {
    let names: Vec<&str> = AGENTS.iter().map(|agent| agent.name()).collect();
    let any_name = names.join("|");
    let by_name_or_path = format!(r#"("(?:{any_name})"|\b(?:{any_name})::)"#);
    for file in library() {
        let is_an_agents_own = names
            .iter()
            .any(|name| file.path.starts_with(&format!("agents/{name}/")));
        if !is_an_agents_own && file.path != "agents/mod.rs" {
            assert_eq!(file.captures(&by_name_or_path), [""; 0], "in {}", file.path);
        }
    }
}
