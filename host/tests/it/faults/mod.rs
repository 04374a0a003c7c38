//! Kills, full disks, damaged files and large inputs. `LONG=1` runs them at full size.
//!
//! In each case a hook ends with 0 or 2, a denial never becomes a silent pass, nothing is lost, and the next command
//! works or names the cause.

mod calls;
mod forward;
mod harm;
mod large_inputs;
#[cfg(target_os = "linux")]
mod small_disk;
mod snapshots;
mod state_files;
mod sync;
mod trust;
mod watchdog;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// These tests load the machine, and are not about time.
const PATIENT: &str = "deadline = '120s'\n";
const SLOW: &str = "[limits]\ntimeout = '100s'\n";

/// Keeps the tests that start many processes apart from the one with a short deadline, which they would starve.
fn take_turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    // A test that fails in its turn must not fail the others.
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}
