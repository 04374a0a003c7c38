//! Times whole processes in turn, so that whatever else the machine does falls on all of them alike.

use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::support::{Ran, spawn};

pub struct Case {
    pub name: String,
    pub command: Command,
    input: Vec<u8>,
    exit: i32,
    millis: Vec<f64>,
}

impl Case {
    pub fn new(name: &str, command: Command, input: &serde_json::Value, exit: i32) -> Self {
        Self {
            name: name.into(),
            command,
            input: input.to_string().into(),
            exit,
            millis: Vec::new(),
        }
    }

    pub fn run(&mut self) -> f64 {
        let started = Instant::now();
        let mut child = spawn(&mut self.command);
        _ = child.stdin.take().unwrap().write_all(&self.input);
        let ran = Ran::wait(child);
        let millis = started.elapsed().as_secs_f64() * 1000.0;
        // A failure that is let through also exits 0, but never in silence.
        let right = ran.code == self.exit
            && !ran.stderr.contains("it failed")
            && (ran.code == 2 || !ran.stdout.contains("deny"));
        assert!(right, "{}: {ran:?}", self.name);
        millis
    }

    pub fn percentile(&self, percent: usize) -> f64 {
        self.millis[(self.millis.len() * percent).div_ceil(100) - 1]
    }

    /// In MiB, by GNU time: a child of this process would count this process's own memory.
    pub fn peak(&self) -> f64 {
        let mut timed = Command::new("/usr/bin/time");
        timed
            .args(["-f", "%M"])
            .arg(self.command.get_program())
            .args(self.command.get_args())
            .env_clear();
        timed.envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let ran = Ran::start(timed.current_dir(self.command.get_current_dir().unwrap()), &self.input);
        ran.stderr.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
    }
}

/// Stamps are trusted once their files are two seconds old.
pub fn wait_for_stamps_to_settle() {
    std::thread::sleep(Duration::from_millis(2100));
}

/// A case that takes over 20 ms sits out nine rounds in ten.
pub fn interleave(cases: &mut [Case], rounds: usize) {
    let slow: Vec<bool> = cases
        .iter_mut()
        .map(|case| (0..3).map(|_| case.run()).fold(f64::MAX, f64::min) > 20.0)
        .collect();
    let (mut order, mut rng): (Vec<usize>, _) = ((0..cases.len()).collect(), fastrand::Rng::with_seed(1));
    for round in 0..rounds {
        rng.shuffle(&mut order);
        for &index in order.iter().filter(|&&index| !slow[index] || round % 10 == 0) {
            let millis = cases[index].run();
            cases[index].millis.push(millis);
        }
    }
    cases.iter_mut().for_each(|case| case.millis.sort_by(f64::total_cmp));
}
