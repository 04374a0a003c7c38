//! Does at build time what every call would otherwise pay for.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use sha2::{Digest, Sha256};

fn main() -> Result<(), Box<dyn Error>> {
    link_for_a_quick_start()?;
    list_builtins()
}

/// Here and not in `.cargo/config.toml`, which `cargo install` does not read.
fn link_for_a_quick_start() -> Result<(), Box<dyn Error>> {
    if !env::var("TARGET")?.ends_with("linux-gnu") {
        return Ok(());
    }
    // A position-independent binary has 62,000 pointers to patch before `main`.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // The unwinder, in the place of one more shared library to load.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    if env::var("PROFILE")? == "release" && linker_reads_scripts() {
        gather_hot_functions()?;
    }
    Ok(())
}

fn linker_reads_scripts() -> bool {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let linker = env::var("RUSTC_LINKER").unwrap_or_default();
    let is_chosen = |name: &str| flags.contains(name) || linker.contains(name);
    !is_chosen("mold") && !is_chosen("gold")
}

/// A call runs a small part of the code. Side by side, that takes far fewer page faults to map.
fn gather_hot_functions() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=hot-functions.txt");
    let sections: String = fs::read_to_string("hot-functions.txt")?
        .lines()
        .map(|name| format!("*(.text.{name}* .text.unlikely.{name}*)\n"))
        .collect();
    let script = Path::new(&env::var("OUT_DIR")?).join("hot.ld");
    fs::write(
        &script,
        format!("SECTIONS {{ .text.hot : {{ {sections} }} }} INSERT BEFORE .text;"),
    )?;
    println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    Ok(())
}

/// With their digests, so that no call has to hash them.
fn list_builtins() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=assets");
    let mut paths = Vec::new();
    for entry in fs::read_dir("assets/builtin")? {
        paths.push(entry?.path());
    }
    paths.sort();
    let mut list = String::new();
    for path in paths {
        let name = path.file_stem().unwrap_or_default();
        let sha256 = hex::encode(Sha256::digest(fs::read(&path)?));
        let file = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?})");
        writeln!(
            list,
            "Builtin {{ name: {name:?}, sha256: {sha256:?}, bytes: include_bytes!({file}) }},"
        )?;
    }
    fs::write(
        Path::new(&env::var("OUT_DIR")?).join("builtin.rs"),
        format!("&[{list}]"),
    )?;
    Ok(())
}
