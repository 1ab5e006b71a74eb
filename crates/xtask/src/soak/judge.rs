//! The invariants, as pure functions of the record. Each gives its violations.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use super::calls::Act;
use super::memory::Trend;
use super::record::{Call, Claim, Exit, Fault, Record, Weather};
use super::work::{GROUPS, PROTECTED, QUORUM_KEEPS};

/// How long after an outage its effects may show: a lapsed Lease, or roles that are not loaded.
const AFTERMATH: Duration = Duration::from_secs(20);
/// A scheduler whose watch is stale may still bind a pod after the last look at its node.
const LAST_LOOK: Duration = Duration::from_secs(2);

/// The rules that hold at every moment.
pub fn breaches(record: &Record) -> Vec<String> {
    let rules: [fn(&Record) -> Vec<String>; 11] = [
        groups_stay_in_bounds,
        nothing_is_bought_twice,
        protected_pods_stay,
        no_pod_dies_with_its_machine,
        budgets_hold,
        no_sandbox_is_shared,
        no_claimed_sandbox_is_lost,
        only_the_leader_acts,
        no_call_is_forbidden,
        exits_have_a_cause,
        nothing_panics,
    ];
    rules.iter().flat_map(|rule| rule(record)).chain(record.troubles.clone()).collect()
}

/// Those, and the rules for a whole run.
pub fn violations(record: &Record) -> Vec<String> {
    let mut found = breaches(record);
    match &record.rest {
        Some(Ok(_)) => {}
        Some(Err(left)) => found.extend(left.iter().map(|it| format!("left over: {it}"))),
        None => found.push("it was not seen to come to rest".into()),
    }
    match Trend::of(record) {
        Some(trend) if trend.grows() => found.push(format!("memory grows: {trend}")),
        Some(_) => {}
        None => found.push("no leader lived through the calm stretch".into()),
    }
    let idle = tally(record).into_iter().filter(|(_, count)| *count == 0);
    found.extend(idle.map(|(what, _)| format!("never exercised: {what}")));
    found
}

/// What a run must have at least one of.
pub fn tally(record: &Record) -> Vec<(&'static str, usize)> {
    let done = |wanted: fn(&Act) -> bool| {
        record.calls.iter().filter(|call| call.succeeded() && wanted(&call.act)).count()
    };
    let dealt = |fault| record.blows_of(fault).count();
    let spells = |weather| record.spoilt.get(&weather).copied().unwrap_or(0);
    let busy_pauses = record.blows_of(Fault::LongPause).filter(|blow| blow.in_hand.is_some());
    let kept_budgets = record.budgets.values().filter(|it| it.ready.iter().any(is_kept));
    vec![
        ("orders", done(|act| *act == Act::Order)),
        ("releases", done(|act| *act == Act::Release)),
        ("evictions", done(|act| matches!(act, Act::Evict(_)))),
        ("waves of known demand served", record.waves.iter().filter(|it| it.served).count()),
        ("disruption budgets followed", kept_budgets.count()),
        ("rescales by Autoscalers", done(|act| *act == Act::Scale)),
        ("claims bound", record.claims.values().filter(|it| pods_of(it).count() > 0).count()),
        ("writes of apps' Deployments", done(|act| *act == Act::Deploy)),
        ("apps seen Running", record.running_apps.len()),
        ("kills", dealt(Fault::Kill)),
        ("terminations", dealt(Fault::Terminate)),
        ("pauses past the Lease, with work in hand", busy_pauses.count()),
        ("pauses within the Lease", dealt(Fault::ShortPause)),
        ("restarts of the API server", dealt(Fault::Restart)),
        ("watches answered with 410", record.expired_watches),
        ("spells of throttling", spells(Weather::Throttling)),
        ("spells of hanging", spells(Weather::Hanging)),
        ("spells of lost replies", spells(Weather::LostReplies)),
        ("stock-outs", spells(Weather::StockOut)),
    ]
}

fn groups_stay_in_bounds(record: &Record) -> Vec<String> {
    let outside = record.sizes.iter().filter_map(|(at, id, size)| {
        let group = GROUPS.iter().find(|group| group.id == *id)?;
        let bounds = group.min..=group.max;
        (!bounds.contains(size))
            .then(|| format!("{at:.1?}: group {id} has {size} machines, outside {bounds:?}"))
    });
    outside.collect()
}

fn nothing_is_bought_twice(record: &Record) -> Vec<String> {
    let surplus = record.sizes.iter().filter_map(|(at, group, size)| {
        let pods = record.waves.iter().rfind(|it| it.group == *group && it.at <= *at)?.pods;
        (*size > pods).then(|| format!("{at:.1?}: bought twice: {size} of {group} for {pods} pods"))
    });
    surplus.collect()
}

/// An attempt counts, whatever the API server made of it.
fn protected_pods_stay(record: &Record) -> Vec<String> {
    let is_protected = |pod: &str| PROTECTED.iter().any(|prefix| pod.starts_with(prefix));
    let attempts = record.calls.iter().filter(|call| match &call.act {
        Act::Evict(pod) | Act::Delete(pod) => is_protected(pod),
        _ => false,
    });
    attempts.map(|call| describe(call, "turned on a protected pod")).collect()
}

fn no_pod_dies_with_its_machine(record: &Record) -> Vec<String> {
    let foreseeable = record.casualties.iter().filter(|casualty| {
        let commit = Act::Commit(casualty.node.clone());
        let committed = record.calls.iter().find(|call| call.act == commit && call.succeeded());
        casualty.landed + LAST_LOOK < committed.map_or(casualty.released, |call| call.at)
    });
    foreseeable
        .map(|it| format!("{:.1?}: pod {} died with its machine {}", it.released, it.pod, it.node))
        .collect()
}

fn is_kept(&(_, ready): &(Duration, usize)) -> bool {
    ready >= QUORUM_KEEPS
}

fn budgets_hold(record: &Record) -> Vec<String> {
    let broken = record.budgets.iter().filter_map(|(name, budget)| {
        let wanted = budget.ready.iter().filter(|it| budget.given_up.is_none_or(|end| it.0 < end));
        let (at, ready) = wanted.skip_while(|it| !is_kept(it)).find(|it| !is_kept(it))?;
        Some(format!("{at:.1?}: the budget of {name} is broken: {ready} pods are ready"))
    });
    broken.collect()
}

/// The pods that a claim was given. A bind that was only half made gave it none.
fn pods_of(claim: &Claim) -> impl Iterator<Item = &(String, String)> {
    claim.pods.iter().filter(|(sandbox, _)| claim.sandboxes.contains(sandbox))
}

fn no_sandbox_is_shared(record: &Record) -> Vec<String> {
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (name, claim) in &record.claims {
        pods_of(claim).for_each(|pod| users.entry(pod).or_default().push(name));
    }
    let reused = users.iter().filter(|(_, claims)| claims.len() > 1);
    let reused = reused.map(|((it, _), claims)| format!("{it} was shared unwiped by {claims:?}"));
    let crowded =
        record.crowded.iter().map(|(it, claims)| format!("{it} was shared by {claims:?}"));
    crowded.chain(reused).collect()
}

fn no_claimed_sandbox_is_lost(record: &Record) -> Vec<String> {
    let lost = record.claims.iter().filter_map(|(name, claim)| {
        let mut ends = pods_of(claim).filter_map(|(_, pod)| record.ended_pods.get(pod));
        let how = match ends.find(|at| claim.given_up.is_none_or(|end| **at < end)) {
            Some(at) => format!("its pod ended at {at:.1?}"),
            None if claim.sandboxes.len() > 1 => format!("it had {:?}", claim.sandboxes),
            None => format!("it failed with {}", claim.failure.as_ref()?),
        };
        Some(format!("{name} lost its sandbox: {how}"))
    });
    lost.collect()
}

/// A paused leader is woken only when another holds the Lease, so this rule judges it too.
fn only_the_leader_acts(record: &Record) -> Vec<String> {
    let strays = record.calls.iter().filter(|call| {
        let earlier = &record.holds[..record.holds.partition_point(|(at, _)| *at <= call.at)];
        call.act.needs_lease() && earlier.last().is_none_or(|(_, holder)| *holder != call.replica)
    });
    strays.map(|call| describe(call, "acted without the Lease")).collect()
}

fn is_near_restart(record: &Record, at: Duration) -> bool {
    let mut restarts = record.blows_of(Fault::Restart);
    restarts.any(|blow| (blow.at..blow.until.saturating_add(AFTERMATH)).contains(&at))
}

fn no_call_is_forbidden(record: &Record) -> Vec<String> {
    let mut first = BTreeMap::new();
    for call in record.calls.iter().filter(|call| call.code == Some(403)) {
        if !is_near_restart(record, call.at) {
            first.entry(format!("{:?}", call.act)).or_insert(call);
        }
    }
    first.into_values().map(|call| describe(call, "was forbidden")).collect()
}

fn exits_have_a_cause(record: &Record) -> Vec<String> {
    let has_cause = |exit: &Exit| {
        let suffered = |fault| record.blows_of(fault).any(|blow| blow.leader == exit.replica);
        match exit.code {
            None => suffered(Fault::Kill),
            Some(0) => suffered(Fault::Terminate),
            Some(1) if exit.last_words.contains("lost Lease") => {
                suffered(Fault::LongPause) || is_near_restart(record, exit.at)
            }
            Some(_) => false,
        }
    };
    let unexplained = record.exits.iter().filter(|exit| !has_cause(exit));
    unexplained
        .map(|it| format!("{:.1?}: replica {} exited: {}", it.at, it.replica, it.last_words))
        .collect()
}

fn nothing_panics(record: &Record) -> Vec<String> {
    record.panics.iter().map(|(replica, line)| format!("replica {replica}: {line}")).collect()
}

fn describe(call: &Call, what: &str) -> String {
    format!("{:.1?}: replica {} {what}: {:?}", call.at, call.replica, call.act)
}
