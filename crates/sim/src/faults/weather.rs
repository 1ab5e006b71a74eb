//! Which faults strike, and when.

use std::ops::Range;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::storm::Storm;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Crash,
    /// A call is carried out, and no answer comes.
    LostReply,
    LostCall,
    /// A call is given up, and carried out later all the same.
    LateCall,
    SlowCall,
    LateReply,
    /// A call is carried out twice, and the second answer comes.
    RepeatedCall,
    Refusal,
    Throttling,
    RepeatedEvent,
    LaggingWatch,
    /// A watch breaks, and later goes on from where it was.
    StaleWatch,
    Relist,
    ClockAhead,
    ClockBack,
    StockOut,
    LateListing,
    EmptyListing,
    HangingListing,
    /// A protected pod lands on a node just before its taint.
    LastMomentPod,
    /// A claim comes just as a drain begins to evict sandboxes.
    LastMomentClaim,
}

impl Fault {
    pub const ALL: [Self; 21] = [
        Self::Crash,
        Self::LostReply,
        Self::LostCall,
        Self::LateCall,
        Self::SlowCall,
        Self::LateReply,
        Self::RepeatedCall,
        Self::Refusal,
        Self::Throttling,
        Self::RepeatedEvent,
        Self::LaggingWatch,
        Self::StaleWatch,
        Self::Relist,
        Self::ClockAhead,
        Self::ClockBack,
        Self::StockOut,
        Self::LateListing,
        Self::EmptyListing,
        Self::HangingListing,
        Self::LastMomentPod,
        Self::LastMomentClaim,
    ];
}

/// A crash after one of a run's eventful steps.
#[derive(Clone, Copy, Debug)]
pub struct Crash {
    pub step: u64,
    /// Whether the calls that are on their way still arrive.
    pub calls_land: bool,
}

pub struct Dice(StdRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    pub fn within(&mut self, range: Range<u32>) -> u32 {
        self.0.random_range(range)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())].clone()
    }

    pub fn up_to(&mut self, longest: Duration) -> Duration {
        Duration::from_millis(self.0.random_range(0..=longest.as_millis() as u64))
    }

    /// Short delays are as likely as long ones, since the narrow gaps are short.
    pub fn delay(&mut self, longest: Duration) -> Duration {
        let scale = self.pick(&[1, 1, 10, 300]);
        self.up_to(longest / scale)
    }
}

pub struct Weather {
    pub dice: Dice,
    /// Each run lacks some faults, so that they do not always drown out the others.
    faults: Vec<Fault>,
    ferocity: f64,
    pub planned_crash: Option<Crash>,
    /// How far the wall clock of Bellows's machine is ahead, in milliseconds.
    pub wall_skew: i64,
}

impl Weather {
    pub fn random(seed: u64) -> Self {
        let mut dice = Dice::new(!seed);
        let faults = Fault::ALL.into_iter().filter(|_| dice.chance(0.7)).collect();
        Self { ferocity: dice.pick(&[0.3, 1.0, 2.0]), faults, dice, ..Self::calm(None) }
    }

    pub fn calm(planned_crash: Option<Crash>) -> Self {
        Self { dice: Dice::new(0), faults: Vec::new(), ferocity: 0.0, planned_crash, wall_skew: 0 }
    }

    /// Whether a fault is in the air at all.
    pub fn has(&self, fault: Fault) -> bool {
        self.faults.contains(&fault)
    }

    /// Whether a fault strikes now, which it does about this often.
    pub fn strikes(&mut self, fault: Fault, probability: f64) -> bool {
        self.has(fault) && self.dice.chance(probability * self.ferocity)
    }
}

const LONGEST_LULL: Duration = Duration::from_secs(20);
/// Either way. Orders are stored with their time, so the clocks of two leaders must differ by less
/// than the time for which a machine is waited for.
const MOST_SKEW: Duration = Duration::from_mins(5);

impl Storm {
    /// Brings the faults that belong to no call, again and again until the weather clears.
    pub fn blow(&mut self) {
        if self.weather.faults.is_empty() {
            return;
        }
        if self.weather.strikes(Fault::Crash, 0.03) {
            self.crash_at_random();
        }
        for fault in [Fault::LaggingWatch, Fault::StaleWatch, Fault::Relist] {
            if self.weather.strikes(fault, 0.15) {
                self.upset_a_watch(fault);
            }
        }
        for fault in [Fault::LateListing, Fault::EmptyListing] {
            if self.weather.strikes(fault, 0.15) {
                self.upset_listings(fault);
            }
        }
        for (fault, sign) in [(Fault::ClockAhead, 1), (Fault::ClockBack, -1)] {
            if self.weather.strikes(fault, 0.02) {
                let jump = sign * self.weather.dice.delay(2 * MOST_SKEW).as_millis() as i64;
                let most = MOST_SKEW.as_millis() as i64;
                let skew = (self.weather.wall_skew + jump).clamp(-most, most);
                self.suffer(fault, format_args!("to a skew of {skew} ms"));
                self.set_wall_clock(skew);
            }
        }
        let lull = self.weather.dice.up_to(LONGEST_LULL);
        self.after(lull, Self::blow);
    }

    /// No new fault begins. Those that are under way take their course.
    pub fn clear_up(&mut self) {
        self.log("the faults stop");
        self.weather.faults.clear();
        self.set_wall_clock(0);
    }

    fn set_wall_clock(&mut self, skew: i64) {
        self.weather.wall_skew = skew;
        if let Some(leader) = &mut self.leader {
            leader.clock.set_wall(skew, self.world.now);
        }
    }
}
