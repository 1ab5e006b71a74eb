//! From a recommendation to a count: windows, policies and bounds.

use std::cmp::Ordering;

use bellows_api::autoscaler::{PolicyType, SelectPolicy};
use bellows_model::Time;

use crate::amount::count;
use crate::history::History;
use crate::rules::seconds;
use crate::{Reason, Rules};

/// How far a pass may follow its recommendation.
pub(crate) struct Pace {
    pub replicas: u32,
    /// What the windows did.
    pub stability: Reason,
    /// What the policies and bounds did.
    pub limit: Reason,
}

pub(crate) fn pace(rules: &Rules, history: &History, current: u32, wanted: u32, now: Time) -> Pace {
    let stable = stabilise(rules, history, current, wanted, now);
    let stability = if stable == wanted {
        Reason::Ready
    } else if rules.has_behavior && wanted >= current {
        Reason::HeldDown { wanted, stable, window: rules.up.window }
    } else {
        Reason::HeldUp { wanted, stable, window: rules.down.window }
    };
    let allowed = match stable.cmp(&current) {
        Ordering::Greater => highest_allowed(rules, history, current, now),
        Ordering::Less => lowest_allowed(rules, history, current, now),
        Ordering::Equal => current,
    };
    let (replicas, limit) = if stable > allowed.max(current) && allowed < rules.max {
        (allowed, Reason::UpLimit { wanted: stable, allowed })
    } else if stable > rules.max {
        (rules.max, Reason::TooMany { wanted: stable, max: rules.max })
    } else if stable < allowed.min(current) && allowed > rules.min {
        (allowed, Reason::DownLimit { wanted: stable, allowed })
    } else if stable < rules.min {
        (rules.min, Reason::TooFew { wanted: stable, min: rules.min })
    } else {
        (stable, Reason::WithinRange)
    };
    Pace { replicas, stability, limit }
}

fn stabilise(rules: &Rules, history: &History, current: u32, wanted: u32, now: Time) -> u32 {
    let younger = |window| history.recommended(now).filter(move |(age, _)| *age < window);
    if rules.has_behavior {
        let floor = younger(rules.up.window).map(|(_, it)| it).fold(wanted, u32::min);
        let ceiling = younger(rules.down.window).map(|(_, it)| it).fold(wanted, u32::max);
        return current.clamp(floor, ceiling);
    }
    let recent = history.recommended(now).filter(|(age, _)| *age <= rules.down.window);
    let highest = recent.map(|(_, replicas)| replicas).fold(wanted, u32::max);
    if rules.is_corrected { highest.min(current.max(wanted)) } else { highest }
}

/// How far up the rate limits let the count go now.
fn highest_allowed(rules: &Rules, history: &History, current: u32, now: Time) -> u32 {
    if !rules.has_behavior {
        return current.saturating_mul(2).max(4);
    }
    let limits = rules.up.policies.iter().map(|policy| {
        let added = history.net_added(seconds(policy.period_seconds), now);
        let (start, value) = ((i64::from(current) - added) as f64, f64::from(policy.value));
        match policy.r#type {
            PolicyType::Pods => count(start + value),
            PolicyType::Percent => count((start * (1.0 + value / 100.0)).ceil()),
        }
    });
    let limit = match rules.up.select {
        SelectPolicy::Max => limits.max(),
        SelectPolicy::Min => limits.min(),
        SelectPolicy::Disabled => None,
    };
    limit.map_or(current, |limit| limit.max(current))
}

/// How far down the rate limits let the count go now.
fn lowest_allowed(rules: &Rules, history: &History, current: u32, now: Time) -> u32 {
    if !rules.has_behavior {
        return 0;
    }
    let limits = rules.down.policies.iter().map(|policy| {
        let removed = history.net_removed(seconds(policy.period_seconds), now);
        let (start, value) = ((i64::from(current) + removed) as f64, f64::from(policy.value));
        match policy.r#type {
            PolicyType::Pods => count(start - value),
            PolicyType::Percent => count(start * (1.0 - value / 100.0)),
        }
    });
    let limit = match rules.down.select {
        SelectPolicy::Max => limits.min(),
        SelectPolicy::Min => limits.max(),
        SelectPolicy::Disabled => None,
    };
    limit.map_or(current, |limit| limit.min(current))
}
