//! The rate of requests. Each kind of traffic has its own, so that none crowds out another.

use std::time::{Duration, Instant};

/// The longest that a request over the rate waits for its place.
const LONGEST_DELAY: Duration = Duration::from_secs(2);
/// In the long run only one request in so many may wait. Without this, a client that sends its
/// requests one after another would be slowed for good, and never be told why.
const DELAYED_ONE_IN: u32 = 10;

/// A kind of traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    General,
    ClaimReads,
    Proxy,
    SignedUrls,
}

pub struct Terms {
    pub what: &'static str,
    /// The lane's rate, as a multiple of the tenant's.
    pub multiple: u32,
    /// After a rest, so many seconds' worth of requests may come at once.
    burst: Duration,
    /// Together, a tenant's lanes leave some calls to the API server free for others.
    pub calls_at_once: usize,
}

impl Lane {
    pub fn terms(self) -> Terms {
        let (what, multiple, burst, calls_at_once) = match self {
            Self::General => ("requests", 1, 5, 16),
            // Cua's clients read each waiting claim every 2 s, and give up at the first error.
            Self::ClaimReads => ("reads of claims", 15, 2, 12),
            Self::Proxy => ("requests to sandboxes", 5, 2, 12),
            Self::SignedUrls => ("requests by signed URLs", 5, 2, 8),
        };
        Terms { what, multiple, burst: Duration::from_secs(burst), calls_at_once }
    }
}

/// The times until which the requests so far have used up the rate, and the right to wait.
#[derive(Default)]
pub struct Pace {
    requests: Option<Instant>,
    delays: Option<Instant>,
}

impl Pace {
    /// How long a request must wait, or `None` if it is refused.
    pub fn admit(&mut self, now: Instant, terms: &Terms, rate: u32) -> Option<Duration> {
        let cost = Duration::from_secs(1) / rate.saturating_mul(terms.multiple).max(1);
        let after = |used: Option<Instant>, cost| used.map_or(now, |it| it.max(now)) + cost;
        let requests = after(self.requests, cost);
        let delay = requests.saturating_duration_since(now + terms.burst);
        if !delay.is_zero() {
            let delays = after(self.delays, cost * DELAYED_ONE_IN);
            if delay > LONGEST_DELAY || delays > now + LONGEST_DELAY * DELAYED_ONE_IN {
                return None;
            }
            self.delays = Some(delays);
        }
        self.requests = Some(requests);
        Some(delay)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    #[test]
    fn a_burst_passes_a_little_more_waits_and_refusals_cost_nothing() {
        let (mut pace, start, terms) = (Pace::default(), Instant::now(), Lane::General.terms());
        let mut at_once_and_delayed = |seconds| {
            let now = start + Duration::from_secs(seconds);
            let delays: Vec<_> = (0..5000).filter_map(|_| pace.admit(now, &terms, 200)).collect();
            assert!(delays.iter().all(|delay| *delay <= LONGEST_DELAY));
            let at_once = delays.iter().filter(|delay| delay.is_zero()).count();
            (at_once, delays.len() - at_once)
        };
        assert_eq!(at_once_and_delayed(0), (1000, 400));
        assert_eq!(at_once_and_delayed(3), (200, 60));
        assert_eq!(at_once_and_delayed(600), (1000, 400));
    }

    #[test]
    fn the_default_rates_carry_polls_of_all_that_the_other_limits_allow() {
        let (limits, start) = (Limits::default(), Instant::now());
        for (lane, polls) in [(Lane::ClaimReads, limits.claims), (Lane::Proxy, limits.streams)] {
            let mut pace = Pace::default();
            for round in 0..60 {
                let now = start + Duration::from_secs(2 * round);
                for _ in 0..polls {
                    assert_eq!(pace.admit(now, &lane.terms(), limits.rate), Some(Duration::ZERO));
                }
            }
        }
    }

    #[test]
    fn a_client_that_never_pauses_is_refused_in_every_lane() {
        for lane in [Lane::General, Lane::ClaimReads, Lane::Proxy, Lane::SignedUrls] {
            let (mut pace, mut now) = (Pace::default(), Instant::now());
            let mut send = || pace.admit(now, &lane.terms(), 10).map(|delay| now += delay);
            assert!((0..1000).any(|_| send().is_none()), "{lane:?}");
        }
    }
}
