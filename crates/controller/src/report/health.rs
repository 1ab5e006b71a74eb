//! Whether the program should be restarted.

use std::time::{Duration, Instant};

use bellows_engine::Status;
use bellows_model::Human;

use super::exposition::Page;

/// How long each sort of failure is borne.
#[derive(Clone, Copy)]
pub struct Patience {
    pub startup: Duration,
    pub failing: Duration,
    pub inactivity: Duration,
}

enum Phase {
    Starting { since: Instant },
    StandingBy,
    Running { failing_since: Option<Instant> },
}

pub struct Health {
    patience: Patience,
    phase: Phase,
    /// The engine's last sign of life.
    active_at: Option<Instant>,
    trouble: Option<String>,
    /// It never turns false again: a leader that loses the Lease exits.
    leads: bool,
}

impl Health {
    pub fn new(patience: Patience, now: Instant) -> Self {
        let phase = Phase::Starting { since: now };
        Self { patience, phase, active_at: None, trouble: None, leads: false }
    }

    pub fn stand_by(&mut self) {
        (self.phase, self.trouble) = (Phase::StandingBy, None);
    }

    pub fn lead(&mut self, now: Instant) {
        (self.phase, self.trouble) = (Phase::Starting { since: now }, None);
        self.leads = true;
    }

    pub fn set_trouble(&mut self, trouble: String) {
        self.trouble = Some(trouble);
    }

    pub fn observe(&mut self, status: &Status, now: Instant) {
        self.active_at = Some(now);
        self.trouble.clone_from(&status.trouble);
        let failing_since = match self.phase {
            Phase::Running { failing_since } => failing_since,
            _ if status.running => None,
            _ => return,
        };
        let is_failing = !status.running || status.trouble.is_some();
        let failing_since = is_failing.then(|| failing_since.unwrap_or(now));
        self.phase = Phase::Running { failing_since };
    }

    /// The body of a good answer, or of a bad one.
    pub fn check(&self, now: Instant) -> Result<String, String> {
        let trouble = self.trouble.as_ref().map(|it| format!("\n{it}")).unwrap_or_default();
        match self.failure(now) {
            Some(failure) => Err(format!("Error: {failure}{trouble}")),
            None => Ok(format!("OK{trouble}")),
        }
    }

    /// The metrics that every replica has.
    pub fn add_to(&self, page: &mut Page) {
        page.family("bellows_build_info".into(), "gauge", "1, with the version as a label.")
            .add(&[("version", env!("CARGO_PKG_VERSION"))], 1);
        page.family("bellows_leader".into(), "gauge", "1 on the replica that acts.")
            .add(&[], u8::from(self.leads));
        page.family("bellows_in_trouble".into(), "gauge", "1 while /health-check names a trouble.")
            .add(&[], u8::from(self.trouble.is_some()));
    }

    fn failure(&self, now: Instant) -> Option<String> {
        let overdue = |since: Option<Instant>, limit, what, flag| {
            let lasted = now.saturating_duration_since(since?);
            (lasted > limit).then(|| format!("{what} for {}, longer than {flag}", Human(lasted)))
        };
        let Patience { startup, failing, inactivity } = self.patience;
        match self.phase {
            Phase::StandingBy => None,
            Phase::Starting { since } => {
                overdue(Some(since), startup, "starting", "--max-startup-time")
            }
            Phase::Running { failing_since } => {
                overdue(self.active_at, inactivity, "inactive", "--max-inactivity")
                    .or_else(|| overdue(failing_since, failing, "failing", "--max-failing-time"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn started() -> (Health, impl Fn(u64) -> Instant) {
        let minutes = |count: u64| Duration::from_secs(60 * count);
        let patience =
            Patience { startup: minutes(20), failing: minutes(15), inactivity: minutes(10) };
        let start = Instant::now();
        (Health::new(patience, start), move |minute| start + minutes(minute))
    }

    fn running(trouble: Option<&str>) -> Status {
        Status { running: true, trouble: trouble.map(String::from), ..Status::default() }
    }

    #[test]
    fn trouble_at_the_start_is_named_at_once_and_fails_later() {
        let (mut health, at) = started();
        health.set_trouble("no API server".into());
        assert_eq!(health.check(at(20)).unwrap(), "OK\nno API server");
        assert!(health.check(at(21)).unwrap_err().ends_with("--max-startup-time\nno API server"));
    }

    #[test]
    fn a_standby_is_always_healthy_and_starts_afresh_when_it_leads() {
        let (mut health, at) = started();
        health.stand_by();
        assert_eq!(health.check(at(999)).unwrap(), "OK");
        health.lead(at(999));
        assert!(health.check(at(1019)).is_ok() && health.check(at(1020)).is_err());
    }

    #[test]
    fn lasting_trouble_fails_until_it_is_over() {
        let (mut health, at) = started();
        health.observe(&running(None), at(0));
        health.observe(&running(Some("no cloud")), at(1));
        health.observe(&running(Some("no cloud")), at(16));
        assert_eq!(health.check(at(16)).unwrap(), "OK\nno cloud");
        assert!(health.check(at(17)).unwrap_err().contains("--max-failing-time"));
        health.observe(&running(None), at(18));
        assert_eq!(health.check(at(18)).unwrap(), "OK");
    }

    #[test]
    fn trouble_in_the_first_status_after_the_start_counts_as_failing() {
        let (mut health, at) = started();
        health.observe(&running(Some("no API server")), at(0));
        health.observe(&running(Some("no API server")), at(16));
        assert!(health.check(at(16)).unwrap_err().contains("--max-failing-time"));
    }

    #[test]
    fn metrics_tell_a_leader_from_a_standby_and_show_trouble_at_once() {
        let shows = |health: &Health, sample: &str| {
            let mut page = Page::default();
            health.add_to(&mut page);
            page.to_string().lines().any(|line| line == sample)
        };
        let (mut health, at) = started();
        health.stand_by();
        assert!(shows(&health, "bellows_leader 0") && shows(&health, "bellows_in_trouble 0"));
        health.lead(at(1));
        health.observe(&running(Some("no cloud")), at(1));
        assert!(shows(&health, "bellows_leader 1") && shows(&health, "bellows_in_trouble 1"));
        // So does a leader that scales no nodes.
        health.stand_by();
        assert!(shows(&health, "bellows_leader 1"));
    }

    #[test]
    fn an_engine_that_stands_still_fails() {
        let (mut health, at) = started();
        health.observe(&running(None), at(0));
        assert!(health.check(at(11)).unwrap_err().contains("--max-inactivity"));
    }
}
