//! From a recommendation to a count: windows, policies and bounds.

use bellows_api::autoscaler::{Policy, PolicyType, SelectPolicy};
use bellows_model::Time;

use crate::history::History;
use crate::rules::{Direction, seconds};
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
    let (lowest, highest) = reach(rules, history, current, now);
    let (replicas, limit) = if stable > highest && highest < rules.max {
        (highest, Reason::UpLimit { wanted: stable, allowed: highest })
    } else if stable > rules.max {
        (rules.max, Reason::TooMany { wanted: stable, max: rules.max })
    } else if stable < lowest && lowest > rules.min {
        (lowest, Reason::DownLimit { wanted: stable, allowed: lowest })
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

/// The lowest and the highest count that the rate limits allow now.
fn reach(rules: &Rules, history: &History, current: u32, now: Time) -> (u32, u32) {
    if !rules.has_behavior {
        return (0, current.saturating_mul(2).max(4));
    }
    let furthest = |direction: &Direction, sign: i64| {
        let steps = direction.policies.iter().map(|policy| {
            let start =
                i64::from(current) - history.net_change(seconds(policy.period_seconds), now);
            (limit_of(policy, start, sign) - i64::from(current)) * sign
        });
        let step = match direction.select {
            SelectPolicy::Max => steps.max(),
            SelectPolicy::Min => steps.min(),
            SelectPolicy::Disabled => None,
        };
        let limit = i64::from(current) + sign * step.unwrap_or(0).max(0);
        u32::try_from(limit.max(0)).unwrap_or(u32::MAX)
    };
    (furthest(&rules.down, -1), furthest(&rules.up, 1))
}

/// Where one policy lets the count go from the start of its period: up for a `sign` of 1.
fn limit_of(policy: &Policy, start: i64, sign: i64) -> i64 {
    let share = f64::from(policy.value) / 100.0;
    match policy.r#type {
        PolicyType::Pods => start + sign * i64::from(policy.value),
        PolicyType::Percent if sign > 0 => ((start as f64 * (1.0 + share)).ceil() as i32).into(),
        PolicyType::Percent => ((start as f64 * (1.0 - share)) as i32).into(),
    }
}
