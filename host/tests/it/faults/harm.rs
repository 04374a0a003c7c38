//! Ways to kill a command and to damage a file.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::*;

/// Moments all over the time that `work` takes, so that kills reach each of its steps on a machine of any speed.
pub fn moments_during(work: impl FnOnce(), count: usize) -> Vec<Duration> {
    let started = Instant::now();
    work();
    let step = started.elapsed().div_f64(count as f64);
    let mut rng = fastrand::Rng::with_seed(5);
    (0..count).map(|index| step.mul_f64(index as f64 + rng.f64())).collect()
}

/// `kill -9` for a command and all that it has started.
pub fn kill_after(machine: &Machine, arguments: &[&str], delay: Duration) {
    let mut child = spawn(machine.command(BINARY).args(arguments).process_group(0));
    std::thread::sleep(delay);
    // It may have ended already.
    kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
    child.wait().unwrap();
}

/// What a power cut or a bad disk may leave of a file: its first half, nothing, zeros, or all but one bit.
pub fn damaged_copies(whole: &[u8], changed_bits: usize) -> Vec<Vec<u8>> {
    let mut rng = fastrand::Rng::with_seed(6);
    let mut copies = vec![whole[..whole.len() / 2].to_vec(), Vec::new(), vec![0; whole.len()]];
    for _ in 0..changed_bits {
        let mut copy = whole.to_vec();
        copy[rng.usize(..whole.len())] ^= 1 << rng.u8(..8);
        copies.push(copy);
    }
    copies
}

/// With one bit changed in the first place where `word` stands.
#[track_caller]
pub fn misspelt(whole: &[u8], word: &str) -> Vec<u8> {
    let position = whole.windows(word.len()).position(|found| found == word.as_bytes());
    let mut copy = whole.to_vec();
    copy[position.expect(word)] ^= 1;
    copy
}

/// A file as a later release might write it, of which only the version can be understood.
pub struct LaterFile(PathBuf);

impl LaterFile {
    const TEXT: &str = "{\"v\":2,\"all\":\"new\"}\nand more\n";

    pub fn at(path: &Path) -> Self {
        fs::write(path, Self::TEXT).unwrap();
        Self(path.into())
    }

    #[track_caller]
    pub fn assert_untouched(&self) {
        assert_eq!(fs::read_to_string(&self.0).unwrap(), Self::TEXT);
    }
}

pub fn state_folder(machine: &Machine) -> PathBuf {
    machine.home.join(".local/state/wasmhook")
}

/// The one file below a subfolder of the state folder.
#[track_caller]
pub fn only_file(machine: &Machine, subfolder: &str) -> PathBuf {
    let mut found = files(&state_folder(machine).join(subfolder));
    assert_eq!(found.len(), 1, "{found:?}");
    found.remove(0)
}
