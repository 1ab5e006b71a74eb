//! How many spares it takes to serve a share of claims at once.
//!
//! ```text
//! claims --> Rates, Bursts: what one more spare is worth, after 0, 1, 2... --+
//!       '--> Price: what a spare must be worth, steered by the misses -------+--> spares
//! ```
//!
//! Each claim starts a sandbox in place of the one that it takes. So a claim is warm if its *depth*,
//! the number of claims in the last start time with itself, is at most the spares of one start time
//! ago. One price for all hours puts the spares where they serve the most claims.
//!
//! A spare's *worth* is the misses a second that it prevents, taken as the misses without it over the
//! spread of the depth. The exact figure rises before it falls, so a pool with a low share would
//! swing between many spares and none.

mod bursts;
mod price;
mod rates;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::time::Duration;

use bellows_model::{Alarm, Time, earliest};

use self::bursts::Bursts;
use self::price::Price;
use self::rates::Rates;

/// After this long without a claim there are no spares, whatever the share.
const LONGEST_SILENCE: Duration = Duration::from_hours(24);
/// A spare goes only when it is worth this many times less than the price.
const HYSTERESIS: f64 = 2.0;
/// However fast claims come, the number is worked out only so often in one start time.
const REVIEWS_PER_START: u32 = 32;
/// A share of the first spare's worth that is lost in rounding.
const NEGLIGIBLE: f64 = 1e-9;

/// What the spares of a pool are to achieve, and with what.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Terms {
    /// The share of claims that may wait, from 0 to 1.
    pub cold_share: f64,
    /// How long a sandbox takes to be ready. Never zero.
    pub start: Duration,
    /// The most spares that are of any use.
    pub most: u32,
}

/// How a claim fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Warm,
    Cold,
    /// It met a pool that was held at its maximum, so it says nothing about the spares.
    Capped,
}

/// One pool's automatic spares.
#[derive(Debug)]
pub(crate) struct Spares {
    terms: Terms,
    rates: Rates,
    bursts: Bursts,
    price: Price,
    /// The claims of the last start time, each with the rate that was expected just before it.
    recent: VecDeque<(Time, f64)>,
    count: u32,
    /// When a review last found all of `count` needed.
    needed_at: Time,
    reviewed_at: Time,
    has_news: bool,
}

impl Spares {
    pub fn new(terms: Terms) -> Self {
        Self {
            terms,
            rates: Rates::default(),
            bursts: Bursts::default(),
            price: Price::default(),
            recent: VecDeque::new(),
            count: 0,
            needed_at: Time::default(),
            reviewed_at: Time::default(),
            has_news: false,
        }
    }

    fn last_claim(&self) -> Option<Time> {
        self.recent.back().map(|(at, _)| *at)
    }

    pub fn claim_arrived(&mut self, fate: Fate, at: Time) {
        // A claim that the watch shows late is dated back, perhaps to before the last.
        let last = self.last_claim().unwrap_or(at);
        let (at, gap) = (at.max(last), at.since(last).as_secs_f64());
        let start = self.terms.start;
        let expected = self.rates.claim_arrived(gap, start.as_secs_f64());
        while self.recent.pop_front_if(|(earlier, _)| *earlier + start <= at).is_some() {}
        self.recent.push_back((at, expected));

        let depth = self.recent.len() as f64;
        let foreseen = self.recent.front().map_or(0.0, |(_, rate)| rate * start.as_secs_f64());
        self.bursts.claim_arrived(depth, foreseen, at, start);
        self.price.claim_arrived(fate, gap, depth, foreseen, self.terms.cold_share);
        self.has_news = true;
    }

    /// The spares to keep now.
    pub fn count(&mut self, terms: Terms, alarm: &mut Alarm) -> u32 {
        self.has_news |= std::mem::replace(&mut self.terms, terms) != terms;
        if self.next_review().is_some_and(|at| alarm.passed(at)) {
            self.review(alarm.now);
            alarm.next = earliest(alarm.next, self.next_review());
        }
        self.count
    }

    /// Without claims the number can only fall, and ever more slowly.
    fn next_review(&self) -> Option<Time> {
        let last = self.last_claim()?;
        if self.has_news {
            return Some(self.reviewed_at + self.terms.start / REVIEWS_PER_START);
        }
        let pause = (self.terms.start / 2).max(self.reviewed_at.since(last) / 8);
        (self.count > 0).then(|| (self.reviewed_at + pause).min(last + LONGEST_SILENCE))
    }

    fn review(&mut self, now: Time) {
        (self.reviewed_at, self.has_news) = (now, false);
        let silence = self.last_claim().map(|last| now.since(last));
        let Some(silence) = silence.filter(|silence| *silence < LONGEST_SILENCE) else {
            self.count = 0;
            return;
        };
        let (needed, ample) = self.range(silence, now);
        if needed >= self.count {
            (self.count, self.needed_at) = (needed, now);
        } else if now >= self.needed_at + self.terms.start {
            // Any sooner, a sandbox would go before it could have served.
            self.count = self.count.min(ample);
        }
    }

    /// The spares that are worth their price, and those that are worth keeping.
    fn range(&self, silence: Duration, now: Time) -> (u32, u32) {
        let start = self.terms.start.as_secs_f64();
        let mut outlook = self.rates.outlook(silence.as_secs_f64(), start);
        let price = self.price.of_spare(self.terms.cold_share, start);
        let price = price.max(outlook.worth() * NEGLIGIBLE);
        let mut needed = None;
        for spares in 0..self.terms.most {
            let worth = outlook.worth() + self.bursts.worth(spares, now, self.terms.start);
            if worth <= price {
                needed = needed.or(Some(spares));
            }
            if worth <= price / HYSTERESIS {
                return (needed.unwrap_or(spares), spares);
            }
            outlook.add_spare();
        }
        (needed.unwrap_or(self.terms.most), self.terms.most)
    }
}
