//! The history in an Autoscaler's status. It stays the same while the recommendation does, so a
//! steady workload causes no writes.

use bellows_api::Timestamp;
use bellows_api::autoscaler::{self as api, Pending, Recommendation};
use bellows_model::Time;

use super::{Change, History, just_before};
use crate::{Rules, TargetId, Write};

const VERSION: u32 = 1;
/// The most entries of one list. Beyond that, neighbours are joined.
const LONGEST: usize = 128;

fn stamp(time: Time) -> Timestamp {
    Timestamp(time.timestamp())
}

fn filled<T>(list: Vec<T>) -> Option<Vec<T>> {
    (!list.is_empty()).then_some(list)
}

impl History {
    pub fn is_about(stored: &api::History, target: &TargetId) -> bool {
        stored.target.as_deref() == Some(&target.to_string())
    }

    /// What was stored, in any format: later ones may add fields, and keep these.
    pub fn restore(stored: &api::History, now: Time) -> Self {
        // A recommendation that stood may have been repeated until this moment, and another
        // replica's clock may have been ahead.
        let latest = just_before(now);
        let time = |stamp: Timestamp| Time::from(stamp.0).min(latest);
        let recommendations = stored.recommendations.iter().flatten();
        let changes = stored.changes.iter().flatten().map(|change| {
            let by = change.by.clamp(i32::MIN.into(), i32::MAX.into());
            let (since, at) = (time(change.since.unwrap_or(change.at)), time(change.at));
            Change { since, at, by, is_outdated: false }
        });
        let (additions, removals) = changes.partition(|change| change.by > 0);
        let pending = stored.pending.as_ref();
        Self {
            recommendations: recommendations
                .map(|it| (it.until.map_or(latest, time), it.replicas))
                .collect(),
            is_standing: false,
            additions,
            removals,
            pending: pending.map(|it| (Write { from: it.from, to: it.to }, time(it.at))),
            idle_since: stored.idle_since.map(time),
            streaks: stored.failures.clone().unwrap_or_default(),
        }
    }

    pub fn store(&self, rules: &Rules, now: Time) -> api::History {
        let has_failures = self.streaks.iter().any(|streak| *streak > 0);
        let pending =
            |(write, at): (Write, Time)| Pending { from: write.from, to: write.to, at: stamp(at) };
        api::History {
            version: VERSION,
            target: Some(rules.target.to_string()),
            recommendations: filled(self.stored_recommendations(rules, now)),
            changes: filled(self.stored_changes(rules, now)),
            pending: self.pending.map(pending),
            idle_since: self.idle_since.map(stamp),
            failures: has_failures.then(|| self.streaks.clone()),
        }
    }

    fn stored_recommendations(&self, rules: &Rules, now: Time) -> Vec<Recommendation> {
        let mut older = self.decisive(rules, now);
        let Some((made, newest)) = older.pop() else { return Vec::new() };
        let (high, low) = older.into_iter().partition(|(_, replicas)| *replicas > newest);
        // The older of two neighbours is the further out, so it is held for as long as the newer.
        let join = |first: (Time, u32), last: (Time, u32)| (last.0, first.1);
        let mut older = [shorten(high, join), shorten(low, join)].concat();
        older.sort_by_key(|(at, _)| *at);
        let entry = |(at, replicas)| Recommendation { replicas, until: Some(stamp(at)) };
        let until = (!self.is_standing).then(|| stamp(made));
        older.into_iter().map(entry).chain([Recommendation { replicas: newest, until }]).collect()
    }

    fn stored_changes(&self, rules: &Rules, now: Time) -> Vec<api::Change> {
        let longest = rules.up.longest_period().max(rules.down.longest_period());
        let recent = |changes: &[Change]| {
            let mut changes = changes.to_vec();
            changes.retain(|change| now.since(change.at) < longest);
            changes.sort_by_key(|change| change.at);
            let join = |first: Change, last: Change| Change {
                since: first.since,
                by: first.by + last.by,
                ..last
            };
            shorten(changes, join)
        };
        let changes = recent(&self.additions).into_iter().chain(recent(&self.removals));
        let entry = |Change { since, at, by, .. }| api::Change {
            by,
            at: stamp(at),
            since: (since != at).then(|| stamp(since)),
        };
        changes.map(entry).collect()
    }
}

fn shorten<T: Copy>(list: Vec<T>, join: impl Fn(T, T) -> T) -> Vec<T> {
    let neighbours = list.chunks(list.len().div_ceil(LONGEST).max(1));
    neighbours.filter_map(|chunk| chunk.iter().copied().reduce(&join)).collect()
}
