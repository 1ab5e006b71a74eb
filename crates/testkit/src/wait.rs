//! Assertions about what happens over time.

use std::fmt::Debug;
use std::panic::Location;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::time::sleep;

/// Generous, because it costs time only when a test fails.
pub(crate) const PATIENCE: Duration = Duration::from_secs(90);
const STEP: Duration = Duration::from_millis(50);

/// Waits until `holds`, and panics with `what` if it never does.
#[track_caller]
pub fn eventually(what: &str, holds: impl AsyncFnMut() -> bool) -> impl Future<Output = ()> {
    eventually_eq(what, true, holds)
}

/// Waits until `read` gives `expected`, and panics with the last value if it never does.
#[track_caller]
pub fn eventually_eq<Seen, Expected>(
    what: &str,
    expected: Expected,
    mut read: impl AsyncFnMut() -> Seen,
) -> impl Future<Output = ()>
where
    Seen: PartialEq<Expected> + Debug,
    Expected: Debug,
{
    let caller = Location::caller();
    async move {
        let began = Instant::now();
        loop {
            let seen = read().await;
            if seen == expected {
                return;
            }
            assert!(
                began.elapsed() < PATIENCE,
                "{caller}: waited {PATIENCE:?} for: {what}\nexpected {expected:?}, last saw {seen:?}"
            );
            sleep(STEP).await;
        }
    }
}

/// Checks `holds` throughout `period`, and panics with `what` as soon as it does not.
#[track_caller]
pub fn consistently(
    what: &str,
    period: Duration,
    mut holds: impl AsyncFnMut() -> bool,
) -> impl Future<Output = ()> {
    let caller = Location::caller();
    async move {
        let began = Instant::now();
        loop {
            let elapsed = began.elapsed();
            assert!(holds().await, "{caller}: after {elapsed:.1?} it was not true that: {what}");
            if elapsed >= period {
                return;
            }
            sleep(STEP).await;
        }
    }
}

/// Paces a loop that waits for something, and ends it with an error when patience runs out.
pub(crate) struct Deadline {
    what: String,
    began: Instant,
}

impl Deadline {
    pub fn awaiting(what: impl Into<String>) -> Self {
        Self { what: what.into(), began: Instant::now() }
    }

    pub async fn pause(&self) -> Result<()> {
        let left = PATIENCE.checked_sub(self.began.elapsed());
        left.with_context(|| format!("waited {PATIENCE:?} for {}", self.what))?;
        sleep(STEP).await;
        Ok(())
    }
}

/// A step that a test relies on: its failure fails the test.
pub(crate) trait OrFail<T> {
    fn or_fail(self) -> T;
}

impl<T, E: Into<anyhow::Error>> OrFail<T> for Result<T, E> {
    #[track_caller]
    fn or_fail(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("{:#}", error.into()),
        }
    }
}
