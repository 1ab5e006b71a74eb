//! Whether lowering a group's replicas would delete the chosen machines and no other.
//!
//! A controller deletes as many live Machines as exceed the replicas, marked ones first. So the
//! new size is reckoned from the Machines that stay, never by subtraction, and a repeat is harmless.

use bellows_model::Name;

use super::census::Family;
use super::objects::{Member, POOL, text};

/// The pools that are known to delete marked Machines first.
const OBEDIENT_POOLS: [&str; 3] = ["AzureMachinePool", "DockerMachinePool", "DevMachinePool"];
/// Says the same of any other pool.
const OBEYS: &str = "bellows.dev/honours-delete-machine";

pub(super) enum Step<'a> {
    /// Nothing is left to do.
    Done,
    /// Mark these, and then set the replicas.
    Shrink {
        victims: Vec<&'a Member>,
        replicas: usize,
    },
    /// The controllers should soon clear the way.
    Wait(String),
    Refuse(String),
}

/// `cancelled` is how many of the machines that were never made are given up.
pub(super) fn next_step<'a>(family: &'a Family, chosen: &[Name], cancelled: usize) -> Step<'a> {
    let (victims, staying): (Vec<_>, Vec<_>) =
        family.live().partition(|it| chosen.contains(&it.instance.id));
    let (live, replicas) = (victims.len() + staying.len(), family.group.replicas());
    let (surplus, shortfall) = (live.saturating_sub(replicas), replicas.saturating_sub(live));
    let cancelled = cancelled.min(shortfall);
    if victims.is_empty() && cancelled == 0 {
        return Step::Done;
    }
    if let Some(reason) = obstacle(family, &victims) {
        return Step::Refuse(reason);
    }
    if victims.is_empty() {
        return Step::Shrink { victims, replicas: replicas - cancelled };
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
        Step::Wait("its controller has not seen its latest change".to_owned())
    } else {
        Step::Shrink { victims, replicas: staying.len() }
    }
}

fn obstacle(family: &Family, victims: &[&Member]) -> Option<String> {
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
    } else if let Some(bare) = victims.iter().find(|it| it.machine.is_none()) {
        Some(format!("{} has no Machine, so the pool would pick which instance goes", bare.name()))
    } else if !obeys && !victims.is_empty() {
        Some(format!(
            "{infrastructure} is not known to delete marked Machines first; if it does, annotate \
             the pool with {OBEYS}=true"
        ))
    } else {
        let paused = victims.iter().find(|it| it.is_paused)?;
        Some(format!("Machine {} is paused", paused.name()))
    }
}

fn is_rolling_out(family: &Family) -> bool {
    let Some(current) = family.sets.iter().max_by_key(|set| (set.revision(), set.replicas()))
    else {
        return false;
    };
    family.sets.iter().any(|set| set.id != current.id && set.replicas() > 0)
        || family.live().any(|member| member.owner.as_ref() != Some(&current.id))
}
