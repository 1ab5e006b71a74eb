//! What a scenario may ask for, so that an absurd one ends in an error and not in a long wait.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::time::Duration;

use bellows_model::{Error, Time};

use crate::Scenario;

const DAY: Duration = Duration::from_hours(24);
const MOST_DAYS: u32 = 1100;
/// How long a scenario of no stated length goes on after its traces.
const AFTERMATH: Duration = Duration::from_hours(1);
/// How much longer a backlog may make such a scenario.
const MOST_OVERTIME: Duration = Duration::from_hours(30 * 24);

/// The most of something that may exist at once.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    most: usize,
    of: &'static str,
}

pub(crate) const PODS: Limit = Limit { most: 150_000, of: "pods" };
pub(crate) const MACHINES: Limit = Limit { most: 15_000, of: "machines" };
pub(crate) const SANDBOXES: Limit = Limit { most: 20_000, of: "sandboxes" };
pub(crate) const CLAIMS: Limit = Limit { most: 50_000, of: "claims" };

impl Limit {
    pub fn check(self, count: usize, who: impl Display) -> Result<(), Error> {
        let Self { most, of } = self;
        if count <= most {
            return Ok(());
        }
        Err(Error::bad_input(format!(
            "{who} would have {count} {of}, and at most {most} are simulated at once; \
             scale the scenario down"
        )))
    }
}

/// How long a scenario runs.
pub(crate) fn length(scenario: &Scenario) -> Result<Duration, Error> {
    let length = scenario.length.unwrap_or_else(|| last_work(scenario).saturating_add(AFTERMATH));
    if length < Duration::from_secs(1) {
        return Err(Error::bad_input("the length is under a second; give a longer one, or none"));
    }
    if length > DAY * MOST_DAYS {
        let (days, mend) = match scenario.length {
            Some(_) => (length.as_secs() / DAY.as_secs(), "give a shorter length"),
            None => (
                last_work(scenario).as_secs() / DAY.as_secs(),
                "check the unit of the traces' times, or give a length",
            ),
        };
        return Err(Error::bad_input(format!(
            "the scenario lasts {days} days, and at most {MOST_DAYS} are simulated; {mend}"
        )));
    }
    let is_in_calendar = |time: Time| Time::from(time.timestamp()) == time;
    if !is_in_calendar(scenario.start) || !is_in_calendar(scenario.start + length) {
        return Err(Error::bad_input("the scenario ends after the year 9999; start it earlier"));
    }
    Ok(length)
}

/// What a scenario of no stated length is prolonged to, if its work is still going on or has only
/// just ended. Work that waits with nothing ahead of it may never start, so it prolongs nothing.
pub(crate) fn prolonged(
    planned: Duration,
    now: Duration,
    busy_until: Duration,
) -> Option<Duration> {
    let longest = (planned + MOST_OVERTIME).min(DAY * MOST_DAYS);
    let is_busy = busy_until.saturating_add(AFTERMATH / 2) > now;
    (is_busy && now < longest).then(|| busy_until.saturating_add(AFTERMATH).min(longest))
}

fn last_work(scenario: &Scenario) -> Duration {
    let tasks = scenario.tasks.iter().map(|it| it.arrives.saturating_add(it.runs_for));
    let claims = scenario.claims.iter().map(|it| it.arrives.saturating_add(it.held_for));
    let loads = scenario.loads.iter().flat_map(|it| &it.points).map(|(at, _)| *at);
    tasks.chain(claims).chain(loads).max().unwrap_or_default()
}

/// Refuses two things of one name, of which one would silently replace the other.
pub(crate) fn check_unique<T: Ord + Display>(
    what: &str,
    names: impl IntoIterator<Item = T>,
) -> Result<(), Error> {
    let mut seen = BTreeSet::new();
    match names.into_iter().find_map(|name| seen.replace(name)) {
        Some(name) => Err(Error::bad_input(format!("two {what} are named {name}; rename one"))),
        None => Ok(()),
    }
}
