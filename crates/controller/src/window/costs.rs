//! The hourly cost over the last day, in bounded memory.

use std::time::Duration;

use bellows_model::Time;
use serde::Serialize;

const SPAN: Duration = Duration::from_hours(24);
const MOST_POINTS: usize = 1000;

/// A cost that holds until the next point.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Point {
    time: Time,
    hourly: f64,
}

#[derive(Clone, Default)]
pub struct Costs {
    points: Vec<Point>,
}

impl Costs {
    pub fn record(&mut self, now: Time, hourly: f64) {
        let last = self.points.last().copied();
        if last.is_none_or(|last| last.hourly != hourly) {
            // The system's clock may have been set back.
            let time = last.map_or(now, |last| now.max(last.time + Duration::from_millis(1)));
            self.points.push(Point { time, hourly });
        }
        let past = self.points.partition_point(|point| point.time <= now - SPAN);
        self.points.drain(..past.saturating_sub(1));
        if self.points.len() > MOST_POINTS {
            self.merge_the_briefest();
        }
    }

    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// Two neighbours become their mean over time, so that what was spent stays the same.
    fn merge_the_briefest(&mut self) {
        let spans = self.points.array_windows().enumerate();
        let briefest = spans.min_by_key(|(_, [first, _, end])| end.time.since(first.time));
        let Some((index, &[first, second, end])) = briefest else { return };
        let share = second.time.since(first.time).div_duration_f64(end.time.since(first.time));
        let hourly = first.hourly * share + second.hourly * (1.0 - share);
        self.points.splice(index..index + 2, [Point { hourly, ..first }]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_steady_cost_is_one_point_and_those_of_yesterday_go() {
        let mut costs = Costs::default();
        for (hour, hourly) in [(0, 1.0), (1, 2.0), (2, 2.0), (3, 3.0), (26, 3.0)] {
            costs.record(Time::from_seconds(hour * 3600), hourly);
        }
        let kept: Vec<_> = costs.points().iter().map(|it| (it.time.seconds(), it.hourly)).collect();
        assert_eq!(kept, [(3600, 2.0), (3 * 3600, 3.0)]);
    }

    #[test]
    fn a_restless_cost_stays_bounded_and_adds_up_to_what_was_spent() {
        let (mut costs, hourly) = (Costs::default(), |second: i64| (second % 7) as f64);
        (0..=3000).for_each(|second| costs.record(Time::from_seconds(second), hourly(second)));
        let steps = costs.points().array_windows();
        let kept: f64 = steps.map(|[a, b]| a.hourly * b.time.since(a.time).as_secs_f64()).sum();
        assert_eq!(costs.points().len(), MOST_POINTS);
        assert!((kept - (0..3000).map(hourly).sum::<f64>()).abs() < 1e-6, "{kept}");
    }
}
