//! What an Autoscaler remembers from pass to pass.

mod stored;

use std::time::Duration;

use bellows_model::Time;

use crate::{Rules, Write};

/// The lists are kept as Kubernetes keeps them: a new entry takes the place of the last outdated
/// one. Which entries linger shows when periods differ or a window is lengthened.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    recommendations: Vec<(Time, u32)>,
    /// Whether the newest recommendation was made by the last pass.
    is_standing: bool,
    additions: Vec<Change>,
    removals: Vec<Change>,
    /// A write whose outcome is not known, and when it was sent.
    pub pending: Option<(Write, Time)>,
    pub idle_since: Option<Time>,
    /// For each metric, its failures in a row.
    pub streaks: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Change {
    /// Earlier than `at` only where stored writes were joined.
    since: Time,
    at: Time,
    by: i64,
    is_outdated: bool,
}

impl History {
    /// Each recommendation with its age.
    pub fn recommended(&self, now: Time) -> impl Iterator<Item = (Duration, u32)> {
        self.recommendations.iter().map(move |(at, replicas)| (now.since(*at), *replicas))
    }

    /// On first sight the target's count is a recommendation, so that a new Autoscaler waits out
    /// its window before it removes anything.
    pub fn begin(&mut self, current: u32, now: Time) {
        if self.recommendations.is_empty() {
            self.recommendations.push((just_before(now), current));
        }
    }

    /// Settles a write of unknown outcome by the target's count, and says when it was made, if it
    /// was. Where somebody else has written too, it is taken to have been.
    pub fn settle(&mut self, rules: &Rules, current: u32) -> Option<Time> {
        let (write, at) = self.pending.take().filter(|(write, _)| write.from != current)?;
        if write.to == current {
            self.record_write(rules, write, at);
        } else {
            self.use_up_policies(rules, write, at);
        }
        Some(at)
    }

    /// Notes that the newest recommendation is no longer being repeated.
    pub fn interrupt(&mut self) {
        self.is_standing = false;
    }

    pub fn recommend(&mut self, rules: &Rules, replicas: u32, now: Time) {
        let longest = rules.down.window.max(rules.up.window);
        let outdated = |entry: &(Time, u32)| now.since(entry.0) > longest;
        put(&mut self.recommendations, (now, replicas), outdated);
        self.is_standing = true;
    }

    pub fn record_write(&mut self, rules: &Rules, write: Write, now: Time) {
        if write.to == 0 && rules.sleep.is_some() {
            // What was wanted before the sleep must not come back with the first request after it.
            self.recommendations = vec![(now, 0)];
        }
        self.use_up_policies(rules, write, now);
    }

    fn use_up_policies(&mut self, rules: &Rules, write: Write, now: Time) {
        if !rules.has_behavior {
            return;
        }
        let by = i64::from(write.to) - i64::from(write.from);
        let (changes, direction) = if by > 0 {
            (&mut self.additions, &rules.up)
        } else {
            (&mut self.removals, &rules.down)
        };
        for change in changes.iter_mut() {
            change.is_outdated |= now.since(change.at) > direction.longest_period();
        }
        let change = Change { since: now, at: now, by, is_outdated: false };
        put(changes, change, |change| change.is_outdated);
    }

    /// The replicas added less those removed within a period. In doubt it is too high.
    pub fn net_added(&self, period: Duration, now: Time) -> i64 {
        let added = self.additions.iter().filter(|change| now.since(change.at) < period);
        let removed = self.removals.iter().filter(|change| now.since(change.since) < period);
        added.chain(removed).map(|change| change.by).sum()
    }

    /// The replicas removed less those added within a period. In doubt it is too high.
    pub fn net_removed(&self, period: Duration, now: Time) -> i64 {
        let removed = self.removals.iter().filter(|change| now.since(change.at) < period);
        let added = self.additions.iter().filter(|change| now.since(change.since) < period);
        removed.chain(added).map(|change| -change.by).sum()
    }

    /// The newest recommendation, and each that is still in a window and beyond all later ones.
    fn decisive(&self, rules: &Rules, now: Time) -> Vec<(Time, u32)> {
        let mut all = self.recommendations.clone();
        all.sort_by_key(|(at, _)| *at);
        let Some(newest) = all.pop() else { return all };
        let (mut kept, mut lowest, mut highest) = (vec![newest], newest.1, newest.1);
        for (at, replicas) in all.into_iter().rev() {
            let holds_up = replicas > highest && now.since(at) <= rules.down.window;
            let holds_down = replicas < lowest && now.since(at) < rules.up.window;
            if holds_up || holds_down {
                kept.push((at, replicas));
            }
            (lowest, highest) = (lowest.min(replicas), highest.max(replicas));
        }
        kept.reverse();
        kept
    }
}

/// The date for an entry that must be older than what this pass adds.
fn just_before(now: Time) -> Time {
    now - Duration::from_millis(1)
}

fn put<T>(list: &mut Vec<T>, entry: T, is_outdated: impl Fn(&T) -> bool) {
    match list.iter_mut().rfind(|old| is_outdated(old)) {
        Some(old) => *old = entry,
        None => list.push(entry),
    }
}
