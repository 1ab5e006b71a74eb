//! Claims that no rate foretold: batches, which only spares that stand by can serve, and steps.

use std::collections::VecDeque;
use std::time::Duration;

use bellows_model::Time;

const REMEMBERED: usize = 32;
/// A depth is a burst's if it is so many standard deviations, and so many claims, above the mean.
const DEVIATIONS: f64 = 4.0;
const SLACK: f64 = 2.0;
/// A burst that has lasted for this part of a start time is no batch, and may well go on.
const LASTING: f64 = 0.25;

#[derive(Debug)]
struct Burst {
    began: Time,
    /// When its last claim came.
    at: Time,
    /// The greatest depth among its claims.
    depth: f64,
}

impl Burst {
    /// The claims that one more spare would serve, if it came again.
    fn worth(&self, spares: u32) -> f64 {
        let spread = self.depth.sqrt();
        // Blurred, since the next burst may be a little deeper than any so far.
        let (excess, blur) = (self.depth - f64::from(spares), spread / 2.0);
        (excess.max(0.0) + blur * (-excess.abs() / blur).exp().ln_1p()) / spread
    }
}

/// The last bursts, the oldest first.
#[derive(Debug, Default)]
pub(super) struct Bursts(VecDeque<Burst>);

impl Bursts {
    /// `foreseen` is how many claims were expected in the start time that ends with this one.
    pub fn claim_arrived(&mut self, depth: f64, foreseen: f64, at: Time, start: Duration) {
        if depth <= foreseen + DEVIATIONS * foreseen.sqrt() + SLACK {
            return;
        }
        match self.0.back_mut().filter(|burst| at < burst.at + start) {
            Some(burst) => *burst = Burst { at, depth: depth.max(burst.depth), ..*burst },
            None => self.0.push_back(Burst { began: at, at, depth }),
        }
        if self.0.len() > REMEMBERED {
            self.0.pop_front();
        }
    }

    /// What one more spare is worth: for the next burst, and for the last one if that goes on.
    pub fn worth(&self, spares: u32, now: Time, start: Duration) -> f64 {
        let Some(last) = self.0.back() else { return 0.0 };
        let typical = self.0.iter().map(|it| it.worth(spares)).sum::<f64>() / self.0.len() as f64;
        let is_lasting = last.at.since(last.began) >= start.mul_f64(LASTING);
        let goes_on =
            if is_lasting { (-now.since(last.at).div_duration_f64(start)).exp() } else { 0.0 };
        self.rate(now) * typical + goes_on * last.worth(spares) / start.as_secs_f64()
    }

    /// The bursts a second to expect. One alone is no pattern.
    fn rate(&self, now: Time) -> f64 {
        let ends = self.0.front().zip(self.0.back()).filter(|(first, last)| first.at < last.at);
        let Some((first, last)) = ends else { return 0.0 };
        let gaps = (self.0.len() - 1) as f64;
        let span = last.at.since(first.at).as_secs_f64();
        let watched = span + now.since(last.at).as_secs_f64();
        // Bayes's rule, between a pause this long and the last burst having been the last of all.
        let pause = gaps * (span / watched).powf(gaps);
        pause / (pause + 1.0) * gaps / watched
    }
}
