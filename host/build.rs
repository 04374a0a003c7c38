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
    if env::var("TARGET")?.ends_with("linux-gnu") {
        // A position-independent binary has 62,000 pointers to patch before `main`.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // The unwinder, in the place of one more shared library to load.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
    // mold and gold cannot read the script.
    let chosen = ["CARGO_ENCODED_RUSTFLAGS", "RUSTC_LINKER"]
        .map(|name| env::var(name).unwrap_or_default())
        .concat();
    if env::var("TARGET")?.ends_with("linux-gnu")
        && env::var("PROFILE")? == "release"
        && !chosen.contains("mold")
        && !chosen.contains("gold")
    {
        gather_hot_functions()?;
    }
    Ok(())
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
    let mut paths: Vec<_> = fs::read_dir("assets/builtin")?
        .map(|entry| entry.map(|entry| entry.path()))
        .collect::<Result<_, _>>()?;
    paths.sort();
    let mut list = String::new();
    for path in paths {
        let (name, sha256) = (
            path.file_stem().unwrap_or_default(),
            hex::encode(Sha256::digest(fs::read(&path)?)),
        );
        let file = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?})");
        writeln!(
            list,
            "Builtin {{ name: {name:?}, sha256: {sha256:?}, bytes: include_bytes!({file}) }},"
        )?;
    }
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("builtin.rs"),
        format!("&[{list}]"),
    )?)
}
