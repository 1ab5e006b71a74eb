//! The rate of claims, as several time scales see it.
//!
//! Each scale counts claims and forgets them at its own pace. That makes a Gamma distribution of
//! the rate, and a negative binomial one of the claims in a start time. The scales are weighted by
//! how likely they found the gaps between claims. All times are in seconds.

/// In start times. Shorter ones would chase single claims; quick changes are left to bursts.
const SCALES: [f64; 6] = [8.0, 32.0, 128.0, 512.0, 2048.0, 8192.0];
/// The claims that a scale assumes on top of those that it has seen: Jeffreys's prior.
const PRIOR: f64 = 0.5;
/// The weight that is shared out evenly at each claim, so that any scale can come back.
const SWITCHING: f64 = 0.01;

#[derive(Clone, Copy, Debug)]
struct Scale {
    /// How long it remembers, in start times.
    memory: f64,
    /// The claims a second that it remembered at the last claim.
    rate: f64,
    weight: f64,
}

impl Scale {
    fn faded_rate(&self, silence: f64, start: f64) -> f64 {
        self.rate * (-silence / (self.memory * start)).exp()
    }

    fn expected_rate(&self, silence: f64, start: f64) -> f64 {
        self.faded_rate(silence, start) + PRIOR / (self.memory * start + silence)
    }

    /// The integral of [`Self::expected_rate`], which is minus the log of the silence's likelihood.
    fn claims_expected_in(&self, silence: f64, start: f64) -> f64 {
        let memory = self.memory * start;
        (self.rate - self.faded_rate(silence, start)) * memory + PRIOR * (silence / memory).ln_1p()
    }
}

#[derive(Debug)]
pub(super) struct Rates {
    scales: [Scale; SCALES.len()],
    /// The start times from the first claim to the last.
    age: f64,
}

impl Default for Rates {
    fn default() -> Self {
        let scale = Scale { memory: SCALES[0], rate: 0.0, weight: 1.0 / SCALES.len() as f64 };
        Self { scales: [scale; SCALES.len()], age: 0.0 }
    }
}

impl Rates {
    /// Counts a claim, and returns the rate that was expected just before it.
    pub fn claim_arrived(&mut self, gap: f64, start: f64) -> f64 {
        let mut scales = self.after(gap, start);
        let expected = scales.iter().map(|it| it.weight * it.expected_rate(gap, start)).sum();
        self.age += gap / start;
        for (scale, longest) in scales.iter_mut().zip(SCALES) {
            let earned = scale.weight * scale.expected_rate(gap, start) / expected;
            scale.weight = (1.0 - SWITCHING) * earned + SWITCHING / SCALES.len() as f64;
            // It cannot remember a time before the first claim, and would take that for silence.
            scale.memory = longest.min(SCALES[0] + self.age);
            scale.rate = scale.faded_rate(gap, start) + 1.0 / (scale.memory * start);
        }
        self.scales = scales;
        expected
    }

    /// The scales, with the weights that a silence leaves them.
    fn after(&self, silence: f64, start: f64) -> [Scale; SCALES.len()] {
        let surprises = self.scales.map(|scale| scale.claims_expected_in(silence, start));
        // Only their differences count, and whole they could turn every weight to zero.
        let least = surprises.into_iter().fold(f64::INFINITY, f64::min);
        let mut scales = self.scales;
        for (scale, surprise) in scales.iter_mut().zip(surprises) {
            scale.weight *= (least - surprise).exp();
        }
        let total: f64 = scales.iter().map(|scale| scale.weight).sum();
        scales.map(|scale| Scale { weight: scale.weight / total, ..scale })
    }

    /// What is to be expected one start time from now, at first with no spares.
    pub fn outlook(&self, silence: f64, start: f64) -> Outlook {
        let tails = self.after(silence, start).map(|scale| {
            let rate = scale.expected_rate(silence, start);
            // One more, since a claim is likelier to come when the rate is high.
            let shape = rate * scale.memory * start + 1.0;
            let odds = 1.0 / (scale.memory + 1.0);
            let worth = scale.weight * rate / (1.0 + rate * start).sqrt();
            Tail { worth, shape, odds, log_chance: shape * (-odds).ln_1p(), share: 1.0 }
        });
        Outlook { spares: 0.0, tails }
    }
}

/// What is to be expected with some number of spares.
pub(super) struct Outlook {
    spares: f64,
    tails: [Tail; SCALES.len()],
}

/// One scale's negative binomial distribution of the other claims in the start time before a claim.
struct Tail {
    /// The part that this scale has in the worth of the first spare.
    worth: f64,
    shape: f64,
    odds: f64,
    /// The chance that they are exactly as many as the spares. At high rates only its log fits.
    log_chance: f64,
    /// The chance that they are as many or more.
    share: f64,
}

impl Outlook {
    /// What one more spare is worth.
    pub fn worth(&self) -> f64 {
        self.tails.iter().map(|tail| tail.worth * tail.share).sum()
    }

    pub fn add_spare(&mut self) {
        for tail in &mut self.tails {
            tail.share -= tail.log_chance.exp();
            tail.log_chance += (tail.odds * (tail.shape + self.spares) / (self.spares + 1.0)).ln();
        }
        self.spares += 1.0;
    }
}
