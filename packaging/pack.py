"""Packs built binaries as archives, wheels and npm packages. `scripts/release` calls it."""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
README = ROOT / "README.md"
CRATE = tomllib.loads((ROOT / "host/Cargo.toml").read_text("utf-8"))["package"]
VERSION: str = CRATE["version"]
DESCRIPTION: str = CRATE["description"]


@dataclass(frozen=True)
class Platform:
    """What npm and pip call one of Rust's targets."""

    node_os: str
    node_cpu: str
    wheel_tags: list[str]

    @property
    def npm_name(self) -> str:
        return f"@wasmhook/{self.node_os}-{self.node_cpu}"


PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform(
        "linux", "x64", ["manylinux_2_17_x86_64", "manylinux2014_x86_64"]
    ),
    "aarch64-unknown-linux-gnu": Platform(
        "linux", "arm64", ["manylinux_2_17_aarch64", "manylinux2014_aarch64"]
    ),
    "aarch64-apple-darwin": Platform("darwin", "arm64", ["macosx_13_0_arm64"]),
    "x86_64-apple-darwin": Platform("darwin", "x64", ["macosx_13_0_x86_64"]),
}


def pack_archive(target: str, binary: Path, out: Path) -> list[Path]:
    """Gives the archive and its checksum, which is in the form that `sha256sum -c` reads."""
    name = f"wasmhook-{VERSION}-{target}"
    archive = out / f"{name}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6, dereference=True) as tar:
        tar.add(binary, f"{name}/wasmhook", filter=without_owner)
        tar.add(README, f"{name}/README.md", filter=without_owner)

    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    checksum = out / f"{archive.name}.sha256"
    checksum.write_text(f"{digest}  {archive.name}\n", encoding="utf-8")
    return [archive, checksum]


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def pack_wheel(platform: Platform, binary: Path, out: Path) -> Path:
    """The binary is the wheel's script, so pip puts it on the PATH with no Python in between."""
    name = f"wasmhook-{VERSION}"
    metadata = [
        "Metadata-Version: 2.1",
        "Name: wasmhook",
        f"Version: {VERSION}",
        f"Summary: {DESCRIPTION}",
        "Description-Content-Type: text/markdown",
        "",
        README.read_text("utf-8"),
    ]
    about_wheel = ["Wheel-Version: 1.0", "Generator: wasmhook", "Root-Is-Purelib: false"]
    about_wheel += [f"Tag: py3-none-{tag}" for tag in platform.wheel_tags]

    with tempfile.TemporaryDirectory() as folder:
        scripts, about = Path(folder, f"{name}.data/scripts"), Path(folder, f"{name}.dist-info")
        scripts.mkdir(parents=True)
        about.mkdir()
        shutil.copy(binary, scripts / "wasmhook")
        (about / "METADATA").write_text("\n".join(metadata), encoding="utf-8")
        (about / "WHEEL").write_text("\n".join(about_wheel) + "\n", encoding="utf-8")
        command = [sys.executable, "-m", "wheel", "pack", folder, "--dest-dir", str(out)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return out / f"{name}-py3-none-{'.'.join(sorted(platform.wheel_tags))}.whl"


def pack_npm_binary(platform: Platform, binary: Path, out: Path) -> Path:
    manifest: dict[str, object] = {
        "name": platform.npm_name,
        "os": [platform.node_os],
        "cpu": [platform.node_cpu],
        "preferUnplugged": True,  # Yarn would otherwise leave the binary inside a zip file
    }
    return pack_npm(manifest, {"bin/wasmhook": binary}, out)


def pack_npm_launcher(platforms: list[Platform], out: Path) -> Path:
    """npm installs only that optional dependency whose `os` and `cpu` fit the machine."""
    manifest: dict[str, object] = {
        "name": "wasmhook",
        "bin": {"wasmhook": "bin/launcher.sh"},
        "optionalDependencies": {platform.npm_name: VERSION for platform in platforms},
    }
    files = {"bin/launcher.sh": ROOT / "packaging/launcher.sh", "README.md": README}
    return pack_npm(manifest, files, out)


def pack_npm(manifest: dict[str, object], files: dict[str, Path], out: Path) -> Path:
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder)
        whole = manifest | {"version": VERSION, "description": DESCRIPTION}
        (package / "package.json").write_text(json.dumps(whole, indent=2), encoding="utf-8")
        (package / "bin").mkdir()
        for name, source in files.items():
            shutil.copy(source, package / name)
        command = ["npm", "pack", "--loglevel=error", "--pack-destination", str(out.resolve())]
        packed = subprocess.run(command, cwd=package, check=True, stdout=subprocess.PIPE, text=True)
    return out / packed.stdout.strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument(
        "--binary", nargs=2, metavar=("TARGET", "FILE"), action="append", required=True
    )
    arguments = parser.parse_args()
    binaries = {target: Path(file) for target, file in arguments.binary}
    for target, binary in binaries.items():
        if target not in PLATFORMS:
            parser.error(f"{target} is not one of {', '.join(PLATFORMS)}")
        if not binary.is_file():
            parser.error(f"there is no file {binary}")

    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    written: list[Path] = []
    for target, binary in binaries.items():
        written += pack_archive(target, binary, out)
        written.append(pack_wheel(PLATFORMS[target], binary, out))
        written.append(pack_npm_binary(PLATFORMS[target], binary, out))
    written.append(pack_npm_launcher([PLATFORMS[target] for target in binaries], out))
    for path in written:
        print(path)


if __name__ == "__main__":
    main()
