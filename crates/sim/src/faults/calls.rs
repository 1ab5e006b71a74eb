//! A call's way to the API server or the cloud and back, and all that can befall it.

use std::time::Duration;

use super::record::Deed;
use super::storm::Storm;
use super::weather::Fault;

const ONE_WAY: Duration = Duration::from_millis(5);
const LONGEST_DELAY: Duration = Duration::from_secs(30);
/// When the controller gives up on a call to the cloud.
const CLOUD_DEADLINE: Duration = Duration::from_secs(120);

const FATES: [Fault; 8] = [
    Fault::LostReply,
    Fault::LostCall,
    Fault::LateCall,
    Fault::SlowCall,
    Fault::LateReply,
    Fault::RepeatedCall,
    Fault::Refusal,
    Fault::Throttling,
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// One of the many reads of the cloud, which are logged only when they go wrong.
    Poll,
    /// It is never sent twice, by any provider.
    Order,
    Release,
    Other,
}

/// Why a call has no answer.
#[derive(Clone, Copy, Debug)]
pub enum Trouble {
    Refused,
    Throttled,
    /// It may have been carried out, or may yet be.
    TimedOut,
}

impl Trouble {
    pub fn text(self) -> String {
        format!("{self:?}")
    }
}

/// Whether anybody still waits for a call when it arrives. If so, a conflict is tried again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    Waits,
    IsGone,
}

impl Storm {
    /// Sends a call that `act` carries out. Its leader hears of it exactly once, if it lives.
    pub fn call<T: 'static>(
        &mut self,
        sort: Sort,
        name: String,
        act: impl Fn(&mut Self, Caller) -> T + 'static,
        hear: impl FnOnce(&mut Self, Result<T, Trouble>) + 'static,
    ) {
        let is_news = sort != Sort::Poll;
        self.is_eventful |= is_news;
        let fate = self.fate(sort);
        let mut delay = Duration::ZERO;
        if let Some(fault) = fate {
            delay = self.weather.dice.delay(LONGEST_DELAY);
            self.suffer(fault, format_args!("({delay:?}) for {name}"));
        }
        let hear = move |storm: &mut Self, answer| {
            storm.is_eventful |= is_news;
            hear(storm, answer);
        };
        let life = self.life;
        let arrive = move |storm: &mut Self, is_awaited: bool| {
            if storm.cut_off.contains(&life) {
                return None;
            }
            let is_alive = storm.life == life;
            if is_news {
                storm.is_eventful = true;
                storm.count_if(!is_alive, Deed::CallLandedAfterCrash);
                storm.log(format_args!(
                    "{name}{}",
                    if is_alive { "" } else { ", of a dead leader" }
                ));
            }
            let caller = if is_alive && is_awaited { Caller::Waits } else { Caller::IsGone };
            let answer = act(storm, caller);
            storm.empty_tap();
            Some(answer).filter(|_| storm.life == life)
        };
        let (trouble, wait, arrival) = match fate {
            Some(Fault::Refusal) => (Trouble::Refused, ONE_WAY, None),
            Some(Fault::Throttling) => (Trouble::Throttled, ONE_WAY, None),
            Some(Fault::HangingListing) => (Trouble::TimedOut, CLOUD_DEADLINE, None),
            Some(Fault::LostCall) => (Trouble::TimedOut, delay, None),
            Some(Fault::LostReply) => (Trouble::TimedOut, ONE_WAY + delay, Some(ONE_WAY)),
            Some(Fault::LateCall) => (Trouble::TimedOut, delay / 4, Some(ONE_WAY + delay)),
            _ => {
                let delayed_by =
                    |fault| ONE_WAY + if fate == Some(fault) { delay } else { Duration::ZERO };
                let (there, back) = (delayed_by(Fault::SlowCall), delayed_by(Fault::LateReply));
                return self.after(there, move |storm| {
                    if fate == Some(Fault::RepeatedCall) {
                        arrive(storm, true);
                    }
                    if let Some(answer) = arrive(storm, true) {
                        storm.in_this_life(back, move |storm| hear(storm, Ok(answer)));
                    }
                });
            }
        };
        if let Some(arrival) = arrival {
            self.after(arrival, move |storm| drop(arrive(storm, false)));
        }
        self.in_this_life(wait, move |storm| hear(storm, Err(trouble)));
    }

    fn fate(&mut self, sort: Sort) -> Option<Fault> {
        let probability = match sort {
            Sort::Poll if self.weather.strikes(Fault::HangingListing, 0.004) => {
                return Some(Fault::HangingListing);
            }
            Sort::Poll => 0.005,
            Sort::Order | Sort::Release => 0.06,
            Sort::Other => 0.025,
        };
        let mut possible =
            FATES.into_iter().filter(|it| sort != Sort::Order || *it != Fault::RepeatedCall);
        possible.find(|fault| self.weather.strikes(*fault, probability))
    }
}
