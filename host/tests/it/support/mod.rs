//! A scratch machine for each test: its own home, temp folder and project, and an emptied environment.
#![allow(dead_code, reason = "the benchmark shares this module, and uses part of it")]

mod browser;
pub mod clients;
pub mod entries;
mod guards;
mod installers;
mod keeper;
pub mod logs;
pub mod postgres;
pub mod relay;
pub mod rules;
pub mod server;
pub mod upgrades;
pub mod upstream;
pub mod web;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;

use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_wasmhook");
pub const TASKS: &str = "mcp__mcp-tasks__tasks_status";

/// A path from the repository's root.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// The tests' scripts use GNU's options. On macOS, `scripts/test` names the folders that hold those programs.
pub fn system_path() -> String {
    match std::env::var("GNU_PATH") {
        Ok(folders) => format!("{folders}:/usr/bin:/bin"),
        Err(_) => "/usr/bin:/bin".into(),
    }
}

pub fn guest(name: &str) -> Vec<u8> {
    fs::read(repo(&format!("host/tests/guests/{name}.wasm")))
        .or_else(|_| fs::read(repo(&format!("policies/{name}.wasm"))))
        .unwrap()
}

/// The same module with other bytes, so that no cache knows it.
pub fn variant(mut module: Vec<u8>, tag: u8) -> Vec<u8> {
    module.extend([0, 3, 1, b'x', tag]);
    module
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(<sha2::Sha256 as sha2::Digest>::digest(bytes))
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
        .collect()
}

pub fn data(name: &str) -> String {
    fs::read_to_string(repo("host/tests/data").join(name)).unwrap()
}

/// The language and the text of each fenced block on a page of the manual.
pub fn fenced_blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.map(|block| block.split_once('\n').unwrap())
}

pub fn tool(name: &str, input: Value) -> Value {
    json!({ "session_id": "s1", "hook_event_name": "PreToolUse", "tool_name": name, "tool_input": input })
}

pub fn bash(command: &str) -> Value {
    tool("Bash", json!({ "command": command }))
}

pub fn complete(id: i64) -> Value {
    tool(TASKS, json!({ "id": id, "status": "completed" }))
}

/// `base` with these fields set.
pub fn with(mut base: Value, fields: Value) -> Value {
    fields
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| base[key] = value.clone());
    base
}

#[track_caller]
pub fn assert_fields(record: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&record[key], value, "{key} in {record}");
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

/// Every file below a folder.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries
        .flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] })
        .collect();
    files.sort();
    files
}

/// Polls until something that happens in the background has happened.
#[track_caller]
pub fn eventually(mut done: impl FnMut() -> bool) {
    let happened = (0..900)
        .inspect(|_| std::thread::sleep(std::time::Duration::from_millis(100)))
        .any(|_| done());
    assert!(happened, "it never happened");
}

/// The size of a fault test: small in CI, and whole with `LONG=1`.
pub fn scale(quick: usize, long: usize) -> usize {
    if std::env::var_os("LONG").is_some() {
        long
    } else {
        quick
    }
}

pub fn in_parallel<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || work(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn start(command: &mut Command, input: &[u8]) -> Self {
        let mut child = spawn(command);
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            Self::wait(child)
        })
    }

    pub fn wait(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert_has(&format!("{}\n{}", self.stdout, self.stderr), part);
        self
    }

    #[track_caller]
    pub fn is_silent(&self) {
        assert_eq!((self.code, &*self.stdout, &*self.stderr), (0, "", ""));
    }

    pub fn json(&self) -> Value {
        if self.stdout.is_empty() {
            Value::Null
        } else {
            serde_json::from_str(&self.stdout).unwrap()
        }
    }

    /// What the person is told.
    pub fn message(&self) -> String {
        self.json()["systemMessage"].as_str().unwrap_or_default().into()
    }

    /// Claude Code's decision before a tool, or `pass`.
    pub fn decision(&self) -> String {
        self.json()["hookSpecificOutput"]["permissionDecision"]
            .as_str()
            .unwrap_or("pass")
            .into()
    }
}

pub fn spawn(command: &mut Command) -> Child {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

pub struct Machine {
    _scratch: tempfile::TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    pub dir: PathBuf,
    pub cache: PathBuf,
}

/// The code in a cache, with the modules that it was made from.
fn compiled_guests(cache: &Path) -> Vec<PathBuf> {
    [files(&cache.join("code")), files(&cache.join("sources"))].concat()
}

impl Machine {
    pub fn cold() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let (home, project) = (root.join("home"), root.join("home/work/shop"));
        let (dir, cache) = (project.join(".wasmhook"), home.join(".cache/wasmhook"));
        [&dir, &root.join("tmp")]
            .iter()
            .for_each(|folder| fs::create_dir_all(folder).unwrap());
        Self {
            _scratch: scratch,
            root,
            home,
            project,
            dir,
            cache,
        }
    }

    /// With the usual guests already compiled.
    pub fn new() -> Self {
        static WARM: OnceLock<PathBuf> = OnceLock::new();
        let warm = WARM.get_or_init(|| {
            let (machine, cache) = (Self::cold(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("warm"));
            // Each build of the guests leaves more here. wasmhook's own trimming could take code that is still needed.
            let kept = compiled_guests(&cache.join("wasmhook"));
            if kept.iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() > 24 << 20 {
                fs::remove_dir_all(&cache).unwrap();
            }
            for name in [
                "probe",
                "plain",
                "lax-gate",
                "completion-guard",
                "rules",
                "shell-guard",
                "file-guard",
            ] {
                machine.write(&format!("{name}.wasm"), guest(name));
            }
            Ran::start(machine.command(BINARY).arg("check").env("XDG_CACHE_HOME", &cache), b"");
            cache.join("wasmhook")
        });
        let machine = Self::cold();
        for file in compiled_guests(warm) {
            let copy = machine.cache.join(file.strip_prefix(warm).unwrap());
            fs::create_dir_all(copy.parent().unwrap())
                .and_then(|()| fs::copy(&file, copy))
                .unwrap();
        }
        // Whatever the umask, or the cache would not count as private.
        fs::set_permissions(&machine.cache, std::os::unix::fs::PermissionsExt::from_mode(0o700)).unwrap();
        machine
    }

    /// Writes a file, by its path from the policy directory.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| fs::write(path, contents))
            .unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    pub fn remove(&self, path: &str) -> &Self {
        fs::remove_file(self.dir.join(path)).unwrap();
        self
    }

    /// Copies files from `policies/`.
    pub fn copy(&self, names: &[&str]) -> &Self {
        names
            .iter()
            .for_each(|name| _ = self.write(name, fs::read(repo("policies").join(name)).unwrap()));
        self
    }

    pub fn with_completion_guard(&self) -> &Self {
        self.copy(&["wasmhook.toml", "tasks.sql", "completion-guard.toml"])
    }

    /// Installs the probe guest. `toml` comes first in its file, and `settings` is its `[settings]`.
    pub fn probe_with(&self, name: &str, toml: &str, settings: &str) -> &Self {
        self.write(&format!("{name}.wasm"), guest("probe"))
            .write(&format!("{name}.toml"), format!("{toml}\n[settings]\n{settings}\n"))
    }

    pub fn probe(&self, name: &str, toml: &str, steps: &str) -> &Self {
        self.probe_with(name, toml, &format!("steps = [{steps}]"))
    }

    pub fn path(&self) -> String {
        let [node, python] = [".tools/node_modules/.bin", ".tools/venv/bin"].map(repo);
        let binary_folder = Path::new(BINARY).parent().unwrap();
        let own = [binary_folder, &node, &python].map(|folder| folder.display().to_string());
        format!("{}:{}", own.join(":"), system_path())
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("HOME", &self.home)
            .env("TMPDIR", self.root.join("tmp"))
            .env("WASMHOOK_SYSTEM_ROOT", &self.root)
            .env("PATH", self.path());
        command.current_dir(&self.project);
        command
    }

    pub fn hook(&self) -> Command {
        let mut command = self.command(BINARY);
        command.arg("run").arg("--dir").arg(&self.dir);
        command
    }

    /// A hook call, made in the project unless the payload says otherwise.
    pub fn run(&self, payload: &Value) -> Ran {
        Ran::start(
            &mut self.hook(),
            with(json!({ "cwd": self.project }), payload.clone())
                .to_string()
                .as_bytes(),
        )
    }

    /// The same under an entry that lets a program take its time, as those of `init` do.
    pub fn run_long(&self, payload: &Value) -> Ran {
        let payload = with(json!({ "cwd": self.project }), payload.clone());
        Ran::start(
            self.hook().env("WASMHOOK_ENTRY_TIMEOUT", "900"),
            payload.to_string().as_bytes(),
        )
    }

    pub fn trust(&self) -> &Self {
        self.cli(&["trust"]).exits(0);
        self
    }

    pub fn run_raw(&self, flags: &[&str], payload: impl AsRef<[u8]>) -> Ran {
        Ran::start(self.hook().args(flags), payload.as_ref())
    }

    /// A command as a person types it in the project.
    pub fn cli(&self, arguments: &[&str]) -> Ran {
        Ran::start(self.command(BINARY).args(arguments), b"")
    }

    /// Runs the test's own set-up script in the project.
    pub fn sh(&self, script: &str) -> Ran {
        Ran::start(self.command("sh").args(["-ec", script]), b"").exits(0)
    }

    /// A process that has ended counts as gone, even before its parent has noticed.
    pub fn is_running(&self, pid: &str) -> bool {
        let state = Ran::start(self.command("ps").args(["-o", "stat=", "-p", pid]), b"").stdout;
        !state.trim().is_empty() && !state.trim().starts_with('Z')
    }

    pub fn audit_dir(&self) -> PathBuf {
        self.home.join(".local/state/wasmhook/audit")
    }

    pub fn records(&self, kind: &str) -> Vec<Value> {
        let days = files(&self.audit_dir())
            .into_iter()
            .filter(|path| path.parent() == Some(&self.audit_dir()));
        days.flat_map(|path| json_lines(&fs::read_to_string(path).unwrap()))
            .filter(|record| record["kind"] == kind)
            .collect()
    }

    #[track_caller]
    pub fn last(&self, kind: &str) -> Value {
        self.records(kind)
            .pop()
            .unwrap_or_else(|| panic!("there is no {kind} record"))
    }

    /// What the probe showed during the last call.
    pub fn shown(&self) -> Value {
        let call = &self.last("call")["call"];
        let shown = self
            .records("event")
            .into_iter()
            .filter(|record| record["name"] == "shown" && record["call"] == *call);
        shown.map(|record| record["data"].clone()).collect()
    }
}
