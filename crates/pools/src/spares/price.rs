//! What a spare must be worth to be kept.
//!
//! It begins at what would meet the share on steady traffic. The misses then steer it, which is what
//! meets the share on traffic that the forecast does not fit.

use super::Fate;

/// The part of the allowed misses that is aimed at, so that chance seldom takes the share below.
const AIM: f64 = 0.9;
/// Means are those of the last day or of so many claims, whichever is shorter.
const MEMORY_SECONDS: f64 = 86_400.0;
const MEMORY_CLAIMS: f64 = 2000.0;
/// So many runs of misses too many are one step, which divides the price by e.
const RUNS_PER_STEP: f64 = 20.0;
/// The most steps either way, so that no spell is paid for or lived on for ever.
const MOST_STEPS: f64 = 4.0;
const MOST_BIAS: f64 = 3.0;
/// How fast a debt turns into bias. A quarter is the fastest at which the two do not swing.
const BIAS_GAIN: f64 = 0.25;

#[derive(Debug, Default)]
pub(super) struct Price {
    // Sums over the claims, which fade.
    claims: f64,
    seconds: f64,
    depths: f64,
    foreseen: f64,
    /// The misses beyond those that were aimed at.
    debt: f64,
    /// The steps that this traffic needs for good. Without it, a debt would never be paid off.
    bias: f64,
}

impl Price {
    /// `foreseen` is how many claims were expected in the start time that ends with this one.
    pub fn claim_arrived(
        &mut self,
        fate: Fate,
        gap: f64,
        depth: f64,
        foreseen: f64,
        cold_share: f64,
    ) {
        let kept = (-gap / MEMORY_SECONDS - 1.0 / MEMORY_CLAIMS).exp();
        self.claims = self.claims * kept + 1.0;
        self.seconds = self.seconds * kept + gap.min(MEMORY_SECONDS);
        self.depths = self.depths * kept + depth;
        self.foreseen = self.foreseen * kept + foreseen;
        if fate == Fate::Capped {
            return;
        }
        let step = RUNS_PER_STEP * self.spread();
        self.debt += f64::from(fate == Fate::Cold) - AIM * cold_share;
        self.debt = self.debt.min(MOST_STEPS * step).max(-MOST_STEPS * step);
        self.bias += BIAS_GAIN * cold_share * self.debt / step.powi(2);
        self.bias = self.bias.clamp(-MOST_BIAS, MOST_BIAS);
    }

    /// The spread of a typical depth, which is also about how many misses come in a run.
    fn spread(&self) -> f64 {
        (self.depths / self.claims).sqrt()
    }

    /// In misses prevented a second. There must have been a claim.
    pub fn of_spare(&self, cold_share: f64, start: f64) -> f64 {
        // The rate that a typical claim meets, which idle hours do not dilute as they do the mean.
        let rate = (self.foreseen / self.claims / start).max(self.claims / (self.seconds + start));
        let steps = (self.debt / (RUNS_PER_STEP * self.spread())).clamp(-MOST_STEPS, MOST_STEPS);
        AIM * cold_share * rate / self.spread() * (-steps - self.bias).exp()
    }
}
