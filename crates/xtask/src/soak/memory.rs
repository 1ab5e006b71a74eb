//! Whether the memory of a leader stays flat.

use std::fmt;
use std::time::Duration;

use bellows_model::Human;

use super::record::Record;

/// Growth is clear when it is more than both of these. An allocator's drift is less.
const CLEAR_MIB: f64 = 4.0;
const CLEAR_SHARE: f64 = 0.1;
const FEWEST_SAMPLES: usize = 20;

/// The heap and stacks of the leader of the calm stretch, in MiB.
pub struct Trend {
    length: Duration,
    first: f64,
    /// After the first quarter, in which its caches fill.
    warm: f64,
    last: f64,
    /// From then on, by least squares.
    per_minute: f64,
}

impl Trend {
    /// `None` unless one leader lived through that stretch.
    pub fn of(record: &Record) -> Option<Self> {
        let (began, ended) = record.calm?;
        let leader_at = |time| record.holds.iter().rfind(|it| it.0 <= time).map(|it| it.1);
        let leader = leader_at(began).filter(|leader| leader_at(ended) == Some(*leader))?;
        let samples: Vec<_> = (record.memory.iter())
            .filter(|(at, replica, _)| *replica == leader && (began..=ended).contains(at))
            .map(|(at, _, mib)| (at.as_secs_f64() / 60.0, *mib))
            .collect();
        if samples.len() < FEWEST_SAMPLES {
            return None;
        }
        let (warm, window) = (&samples[samples.len() / 4..], samples.len() / 10);
        Some(Self {
            length: Duration::from_secs((ended - began).as_secs()),
            first: median(&samples[..window]),
            warm: median(&warm[..window]),
            last: median(&warm[warm.len() - window..]),
            per_minute: slope(warm),
        })
    }

    pub fn grows(&self) -> bool {
        self.last - self.warm > CLEAR_MIB.max(self.warm * CLEAR_SHARE)
    }
}

impl fmt::Display for Trend {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { length, first, warm, last, per_minute } = self;
        write!(
            out,
            "over {} one leader had {first:.1} MiB at the start, {warm:.1} after a quarter and \
             {last:.1} at the end; {per_minute:+.2} MiB a minute after that quarter",
            Human(*length)
        )
    }
}

fn median(samples: &[(f64, f64)]) -> f64 {
    let mut values: Vec<_> = samples.iter().map(|(_, value)| *value).collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn slope(samples: &[(f64, f64)]) -> f64 {
    let middle = samples.iter().map(|(time, _)| time).sum::<f64>() / samples.len() as f64;
    let rise: f64 = samples.iter().map(|(time, value)| (time - middle) * value).sum();
    rise / samples.iter().map(|(time, _)| (time - middle).powi(2)).sum::<f64>()
}
