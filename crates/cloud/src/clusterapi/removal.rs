//! Whether lowering a group's replicas would delete the chosen machines and no other.
//!
//! A controller deletes as many live Machines as exceed the replicas, marked ones first. So the
//! new size is reckoned from the Machines that stay, never by subtraction, and a repeat is harmless.

use bellows_model::{Instance, Name};
use jiff::{SignedDuration, Timestamp};

use super::census::Family;
use super::objects::{Member, POOL, text};

/// The pools that are known to delete marked Machines first.
const OBEDIENT_POOLS: [&str; 3] = ["AzureMachinePool", "DockerMachinePool", "DevMachinePool"];
/// Says the same of any other pool.
const OBEYS: &str = "bellows.dev/honours-delete-machine";

/// A removal under way lowers the replicas within this time of its mark.
const MARK_IN_USE: SignedDuration = SignedDuration::from_secs(30);
/// After this, no write to the scale that belongs to a mark can still arrive.
const MARK_STALE: SignedDuration = SignedDuration::from_mins(3);

pub(super) enum Step<'a> {
    /// Nothing is left to do.
    Done,
    /// Mark these, and then set the replicas.
    Shrink {
        victims: Vec<&'a Member>,
        replicas: usize,
    },
    /// Take back these marks, which an interrupted removal left, and look again.
    Unmark(Vec<&'a Member>),
    /// The controllers should soon clear the way.
    Wait(String),
    Refuse(String),
}

/// `cancelled` is how many of the machines that were never made are given up.
pub(super) fn next_step<'a>(
    family: &'a Family,
    chosen: &[Name],
    cancelled: usize,
    now: Timestamp,
) -> Step<'a> {
    let (victims, staying): (Vec<_>, Vec<_>) =
        family.live().partition(|it| chosen.contains(&it.instance.id));
    let (live, replicas) = (victims.len() + staying.len(), family.group.replicas());
    let (surplus, shortfall) = (live.saturating_sub(replicas), replicas.saturating_sub(live));
    let cancelled = cancelled.min(shortfall);
    if victims.is_empty() && cancelled == 0 {
        return Step::Done;
    }
    let own_obstacle = || match victims.is_empty() {
        true => cancelling_obstacle(family),
        false => victims.iter().find_map(|it| member_obstacle(it)),
    };
    if let Some(reason) = own_obstacle().or_else(|| group_obstacle(family)) {
        return Step::Refuse(reason);
    }
    let stale: Vec<_> = staying.iter().copied().filter(|it| has_stale_mark(it, now)).collect();
    if surplus == 0 && !stale.is_empty() {
        return Step::Unmark(stale);
    }
    let unobserved = || Step::Wait("its controller has not seen its latest change".to_owned());
    if victims.is_empty() {
        return match family.group.is_observed {
            true => Step::Shrink { victims, replicas: replicas - cancelled },
            false => unobserved(),
        };
    }
    if let Some(rival) = staying.iter().find(|it| it.mark.is_some()) {
        let reason = format!(
            "Machine {} has the annotation delete-machine and might go instead; delete that \
             Machine or its annotation",
            rival.name()
        );
        return if surplus > 0 { Step::Wait(reason) } else { Step::Refuse(reason) };
    }
    let marked = victims.iter().filter(|it| it.mark.is_some()).count();
    if marked == victims.len() && surplus >= marked {
        Step::Done
    } else if surplus > marked {
        Step::Wait("it is already shrinking".to_owned())
    } else if shortfall > cancelled {
        Step::Wait("some of its Machines are not made yet".to_owned())
    } else if !family.group.is_observed {
        unobserved()
    } else if let Some(ailing) = staying.iter().find(|it| !it.is_healthy)
        && victims.iter().any(|it| it.is_healthy)
    {
        // Older controllers rank it with the marked. Unhealthy victims never wait for each other.
        Step::Wait(format!("Machine {} is not healthy and might go instead", ailing.name()))
    } else {
        Step::Shrink { victims, replicas: staying.len() }
    }
}

/// Those whose removal is known to be refused or put off, so that no Node is drained in vain.
pub(super) fn protected(family: &Family, stand_ins: &[Instance], now: Timestamp) -> Vec<Name> {
    let (is_stuck, has_surplus) = (group_obstacle(family).is_some(), family.has_surplus());
    // A stale mark is no rival, because the next removal takes it back.
    let is_rival = |member: &&Member| match member.marked_for(now) {
        Some(age) => !has_surplus && (MARK_IN_USE..MARK_STALE).contains(&age),
        None => member.mark.is_some(),
    };
    let rivals: Vec<_> = family.live().filter(is_rival).collect();
    let has_ailing = family.live().any(|it| !it.is_healthy && it.mark.is_none());
    let is_outranked = |member: &Member| {
        let has_rival = rivals.iter().any(|rival| rival.machine != member.machine);
        !member.has_our_mark() && (has_rival || has_ailing && member.is_healthy)
    };
    let members =
        family.live().filter(|it| is_stuck || member_obstacle(it).is_some() || is_outranked(it));
    let cannot_cancel = is_stuck || cancelling_obstacle(family).is_some();
    let stand_ins = stand_ins.iter().filter(|_| cannot_cancel);
    members.map(|it| &it.instance).chain(stand_ins).map(|it| it.id.clone()).collect()
}

pub(super) fn has_stale_mark(member: &Member, now: Timestamp) -> bool {
    member.marked_for(now).is_some_and(|age| age >= MARK_STALE)
}

fn group_obstacle(family: &Family) -> Option<String> {
    let group = &family.group;
    let infrastructure = text(&group.infrastructure["kind"]);
    let obeys = group.id.kind != POOL
        || group
            .annotation(OBEYS)
            .map_or(OBEDIENT_POOLS.contains(&infrastructure), |it| it == "true");
    if let Some(reason) = &group.hands_off {
        Some(reason.clone())
    } else if is_rolling_out(family) {
        Some("it is in a rollout, which decides which MachineSet shrinks".to_owned())
    } else if !obeys {
        Some(format!(
            "{infrastructure} is not known to delete marked Machines first; if it does, annotate \
             the pool with {OBEYS}=true"
        ))
    } else {
        None
    }
}

fn member_obstacle(member: &Member) -> Option<String> {
    let name = member.name();
    if member.machine.is_none() {
        Some(format!("{name} has no Machine, so the pool would pick which instance goes"))
    } else {
        member.is_paused.then(|| format!("Machine {name} is paused"))
    }
}

/// A pool without Machines may have made the missing instances already.
fn cancelling_obstacle(family: &Family) -> Option<String> {
    family.live().find(|it| it.machine.is_none()).and_then(member_obstacle)
}

fn is_rolling_out(family: &Family) -> bool {
    let Some(current) = family.sets.iter().max_by_key(|set| (set.revision(), set.replicas()))
    else {
        return false;
    };
    family.sets.iter().any(|set| set.id != current.id && set.replicas() > 0)
        || family.live().any(|member| member.owner.as_ref() != Some(&current.id))
}
