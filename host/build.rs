//! Does at build time what every call would otherwise pay for.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use sha2::{Digest, Sha256};

const FIRST_GLIBC_WITH_PACKED_RELOCATIONS: (u32, u32) = (2, 36);

fn main() -> Result<(), Box<dyn Error>> {
    link_for_a_quick_start()?;
    list_builtins()
}

/// Here and not in `.cargo/config.toml`, which `cargo install` does not read.
fn link_for_a_quick_start() -> Result<(), Box<dyn Error>> {
    if !env::var("TARGET")?.ends_with("linux-gnu") {
        return Ok(());
    }
    // The unwinder, in the place of one more shared library to load.
    println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    if env::var("TARGET")? == env::var("HOST")? && glibc_version() >= Some(FIRST_GLIBC_WITH_PACKED_RELOCATIONS) {
        // The list of pointers to patch before `main`, as bits and not as 24 bytes each.
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    Ok(())
}

/// This machine's, which prints as `glibc 2.36`.
fn glibc_version() -> Option<(u32, u32)> {
    let printed = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    let mut numbers = str::from_utf8(&printed).ok()?.trim().strip_prefix("glibc ")?.split('.');
    Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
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
