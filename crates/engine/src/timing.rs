//! When to plan.

use std::time::Duration;

use bellows_model::Time;
pub(crate) use bellows_model::{Alarm, Retry, earliest};

/// Pods that come closer together than this are a burst.
const QUIET: Duration = Duration::from_millis(200);
const LONGEST_GATHERING: Duration = Duration::from_secs(1);

/// Says when to plan: at once for a lone pod, and for a burst when it pauses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pacer {
    last_pod: Option<Time>,
    gathering_since: Option<Time>,
    due: Option<Time>,
}

impl Pacer {
    /// A pod has begun to wait.
    pub(crate) fn demand(&mut self, now: Time) {
        let is_lone = self.last_pod.is_none_or(|last| last + QUIET <= now);
        if is_lone {
            (self.last_pod, self.due) = (Some(now), Some(now));
        } else {
            self.gather(now);
        }
    }

    /// A pod has begun to wait, and more may follow.
    pub(crate) fn gather(&mut self, now: Time) {
        let since = *self.gathering_since.get_or_insert(now);
        (self.last_pod, self.due) = (Some(now), Some((now + QUIET).min(since + LONGEST_GATHERING)));
    }

    /// Something else has changed that a plan reads. That never cuts a gathering short.
    pub(crate) fn stir(&mut self, now: Time) {
        self.wake_by(now + QUIET);
    }

    pub(crate) fn wake_by(&mut self, time: Time) {
        if self.gathering_since.is_none() {
            self.due = earliest(self.due, Some(time));
        }
    }

    pub(crate) fn due(&self) -> Option<Time> {
        self.due
    }

    pub(crate) fn planned(&mut self) {
        (self.gathering_since, self.due) = (None, None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn due_after(pods: impl IntoIterator<Item = i64>) -> Option<i64> {
        let mut pacer = Pacer::default();
        for millis in pods {
            if pacer.due().is_some_and(|due| due.millis() <= millis) {
                pacer.planned();
            }
            pacer.demand(Time::from_millis(millis));
            pacer.stir(Time::from_millis(millis));
        }
        pacer.due().map(Time::millis)
    }

    #[test]
    fn a_lone_pod_is_planned_at_once() {
        assert_eq!(due_after([1000, 5000]), Some(5000));
    }

    #[test]
    fn a_burst_is_planned_when_it_pauses() {
        assert_eq!(due_after([1000, 1010, 1050]), Some(1250));
    }

    #[test]
    fn a_long_burst_is_planned_after_a_second() {
        assert_eq!(due_after((1000..=2000).step_by(50)), Some(2050));
    }

    #[test]
    fn retries_double_up_to_their_limit() {
        let mut retry = Retry::default();
        let pauses = [(); 4].map(|()| {
            retry.fail(Time::default(), Duration::from_secs(1), Duration::from_secs(5));
            retry.not_before.seconds()
        });
        assert_eq!(pauses, [1, 2, 4, 5]);
    }
}
