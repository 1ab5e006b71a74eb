//! What a process has used so far.

use std::fs;

use anyhow::{Context, Result};

/// Linux reports CPU time in hundredths of a second, whatever its own tick is.
const TICKS_PER_SECOND: f64 = 100.0;

/// Read from Linux's `/proc`.
#[derive(Clone, Copy)]
pub struct Usage {
    /// Its CPU time, in user and kernel mode.
    pub cpu_seconds: f64,
    /// The most memory that it has had resident.
    pub peak_mib: f64,
}

impl Usage {
    /// That of a process that is still running.
    pub fn of_process(id: u32) -> Result<Self> {
        let read = |name| fs::read_to_string(format!("/proc/{id}/{name}"));
        let (stat, status) = (read("stat")?, read("status")?);
        // Fields 14 and 15; the second field, in brackets, may hold spaces.
        let after_name = stat.rsplit(')').next().unwrap_or_default();
        let ticks = after_name.split_whitespace().skip(11).take(2).map(str::parse::<f64>);
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        let kib = peak.and_then(|peak| peak.split_whitespace().next());
        Ok(Self {
            cpu_seconds: ticks.sum::<Result<f64, _>>()? / TICKS_PER_SECOND,
            peak_mib: kib.context("the process has ended")?.parse::<f64>()? / 1024.0,
        })
    }
}
