//! A company's repository of policies, on disk, and machines that follow it.

use serde_json::Value;

use super::entries::event;
use super::{Machine, Ran, bash, guest};

pub struct Upstream {
    /// Its project is the repository, with the policies in `policies/`.
    pub machine: Machine,
}

impl Upstream {
    /// It signs each commit with a key of its own.
    pub fn new() -> Self {
        let mut machine = Machine::cold();
        machine.sh("rmdir .wasmhook; git init -qb main
            ssh-keygen -q -t ed25519 -N '' -f ~/key; ssh-keygen -q -t ed25519 -N '' -f ~/stranger
            git config user.name t; git config user.email t@example.com
            git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true");
        machine.dir = machine.project.join("policies");
        Self { machine }
    }

    /// With a first commit, tagged `v1`, in which two policies tell the model that version.
    pub fn at_v1() -> Self {
        let upstream = Self::new();
        upstream.release("v1");
        upstream
    }

    /// Commits and tags a revision whose policies `a` and `b` both name it. Gives its commit.
    pub fn release(&self, version: &str) -> String {
        self.stage(version);
        let commit = self.commit();
        self.machine.sh(&format!("git tag {version}"));
        commit
    }

    pub fn stage(&self, version: &str) {
        self.machine.write("probe.bin", guest("probe"));
        for name in ["a", "b"] {
            let toml = format!("module = 'probe.bin'\nsettings.steps = [{{ context = '{name}={version}' }}]\n");
            self.machine.write(&format!("{name}.toml"), toml);
        }
    }

    pub fn commit(&self) -> String {
        self.machine.sh("git add -A; git commit -qm change --allow-empty");
        self.head()
    }

    pub fn head(&self) -> String {
        self.machine.sh("git rev-parse HEAD").stdout.trim().into()
    }

    /// The table for a `wasmhook.toml`, with no signers.
    pub fn table(&self, reference: &str) -> String {
        let address = self.machine.project.display();
        format!("[sources.company]\ngit = '{address}'\npath = 'policies'\nref = '{reference}'\n")
    }

    pub fn signed_table(&self, reference: &str) -> String {
        let key = self.machine.sh("cat ~/key.pub").stdout;
        format!("{}signers = ['{}']\n", self.table(reference), key.trim())
    }

    /// Gives what `work` does while the repository cannot be reached.
    pub fn while_away<T>(&self, work: impl FnOnce() -> T) -> T {
        self.machine.sh("mv .git ../away");
        let result = work();
        self.machine.sh("mv ../away .git");
        result
    }
}

impl Machine {
    /// A machine that has trusted and fetched the source in `table`.
    pub fn following(table: &str) -> Self {
        let machine = Self::new();
        machine.write("wasmhook.toml", table).trust().cli(&["sync"]).exits(0);
        machine
    }

    pub fn start_session(&self, id: &str) -> Ran {
        let mut payload: Value = event("SessionStart");
        payload["session_id"] = id.into();
        self.run_long(&payload).exits(0)
    }

    /// The version of [`Upstream::release`] that a call runs, which must be the same in both policies.
    #[track_caller]
    pub fn running_version(&self) -> String {
        let ran = self.run_long(&bash("ls")).exits(0);
        let context = ran.context();
        let versions: Vec<&str> = context
            .lines()
            .filter_map(|line| Some(line.split_once('=')?.1))
            .collect();
        assert!(versions.len() == 2 && versions[0] == versions[1], "{ran:#?}");
        versions[0].into()
    }
}
