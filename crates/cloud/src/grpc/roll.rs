//! What a group's instances and target size say, and what is remembered between readings.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use bellows_model::{Instance, InstanceState, Name};

use super::status::one_line;
use super::wire;

/// AWS lists a made-up instance for each one that is wanted and does not exist yet.
const PLACEHOLDER: &str = "/i-placeholder-";
const CREATING: i32 = 2;
const DELETING: i32 = 3;
/// How long a machine may still be listed as running after its deletion has lowered the target.
const LINGERS: Duration = Duration::from_secs(600);

/// One reading of a group.
pub(super) struct Roll {
    pub instances: Vec<Instance>,
    target: usize,
}

impl Roll {
    pub fn new(listed: Vec<wire::Instance>, target: usize) -> Self {
        let mut seen = HashSet::new();
        let instances = listed.into_iter().filter_map(instance);
        Self { instances: instances.filter(|it| seen.insert(it.id.clone())).collect(), target }
    }

    pub fn state(&self, id: &Name) -> Option<&InstanceState> {
        self.instances.iter().find(|it| it.id == *id).map(|it| &it.state)
    }

    pub fn shortfall(&self) -> usize {
        self.target.saturating_sub(self.instances.len())
    }

    fn live(&self) -> impl Iterator<Item = &Name> {
        let is_live =
            |it: &&Instance| matches!(it.state, InstanceState::Creating | InstanceState::Running);
        self.instances.iter().filter(is_live).map(|it| &it.id)
    }

    /// How many live machines the target no longer counts.
    fn surplus(&self) -> usize {
        self.live().count().saturating_sub(self.target)
    }
}

/// One without an id is left to the shortfall.
fn instance(listed: wire::Instance) -> Option<Instance> {
    let status = listed.status.unwrap_or_default();
    let is_placeholder = listed.id.contains(PLACEHOLDER);
    let state = match (status.state, status.error.filter(|error| !error.code.is_empty())) {
        (DELETING, _) => InstanceState::Deleting,
        (_, Some(wire::InstanceError { code, message })) => {
            let words = if message.is_empty() { code } else { format!("{code}: {message}") };
            InstanceState::Failed(one_line(&words).into())
        }
        (state, None) if state == CREATING || is_placeholder => InstanceState::Creating,
        _ => InstanceState::Running,
    };
    if is_placeholder {
        return Some(Instance::unnamed(&listed.id, state));
    }
    (!listed.id.is_empty()).then(|| Instance { id: listed.id.into(), state })
}

/// What is to be done about a machine that should go.
#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    Delete,
    /// It is gone, or going. Each DeleteNodes lowers the target, so another could cost a bystander.
    Done,
    Wait(&'static str),
}

pub(super) struct Memory {
    started: Instant,
    pub grown: Option<Instant>,
    /// The deletions that may have been carried out.
    pub asked: HashMap<Name, Instant>,
    /// The machines listed since the group last had no shortfall.
    seen: HashSet<Name>,
}

impl Memory {
    pub fn new(started: Instant) -> Self {
        Self { started, grown: None, asked: HashMap::new(), seen: HashSet::new() }
    }

    pub fn note(&mut self, roll: &Roll, now: Instant) {
        self.asked.retain(|_, at| now.duration_since(*at) < LINGERS);
        if roll.shortfall() == 0 {
            self.seen.clear();
        }
        for Instance { id, state } in &roll.instances {
            if *state == InstanceState::Deleting || self.asked.contains_key(id) {
                self.seen.remove(id);
            } else {
                self.seen.insert(id.clone());
            }
        }
    }

    /// The machines that a shortfall may be hiding, if the listing is wrong.
    pub fn vanished(&self, roll: &Roll) -> Vec<Name> {
        self.seen.iter().filter(|id| roll.state(id).is_none()).cloned().collect()
    }

    pub fn judge(&self, id: &Name, roll: &Roll, now: Instant) -> Verdict {
        match (roll.state(id), self.asked.get(id)) {
            (None, None) if roll.shortfall() > 0 && Instance::key_of(id).is_none() => {
                Verdict::Wait("it is not listed, and the listing is short of the target size")
            }
            (None | Some(InstanceState::Deleting), _) => Verdict::Done,
            (Some(_), Some(_)) if roll.surplus() > 0 => Verdict::Done,
            (Some(_), Some(at)) if self.grown > Some(*at) => {
                Verdict::Wait("the group has grown, which hides whether the last request worked")
            }
            (Some(_), None) if self.may_have_been_asked_before_the_start(roll, now) => {
                Verdict::Wait("the group is still losing a machine, which may be this one")
            }
            (Some(_), _) => Verdict::Delete,
        }
    }

    fn may_have_been_asked_before_the_start(&self, roll: &Roll, now: Instant) -> bool {
        let explained = roll.live().filter(|id| self.asked.contains_key(*id)).count();
        now.duration_since(self.started) < LINGERS && roll.surplus() > explained
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roll(ids: &[&str], target: usize) -> Roll {
        let listed = ids.iter().map(|id| wire::Instance { id: (*id).to_owned(), status: None });
        Roll::new(listed.collect(), target)
    }

    #[test]
    fn a_deletion_is_repeated_only_while_the_target_still_counts_the_machine() {
        let (now, a) = (Instant::now(), Name::from("a"));
        let mut memory = Memory::new(now);
        memory.asked.insert(a.clone(), now);
        assert_eq!(memory.judge(&a, &roll(&["a", "b"], 2), now), Verdict::Delete);
        assert_eq!(memory.judge(&a, &roll(&["a", "b"], 1), now), Verdict::Done);
        assert_eq!(memory.judge(&"b".into(), &roll(&["a", "b"], 1), now), Verdict::Delete);
        memory.grown = Some(now + Duration::from_secs(1));
        assert!(matches!(memory.judge(&a, &roll(&["a", "b"], 2), now), Verdict::Wait(_)));
    }

    #[test]
    fn after_a_restart_a_deletion_that_is_under_way_is_waited_for_but_not_for_ever() {
        let (now, a, shrinking) = (Instant::now(), Name::from("a"), roll(&["a", "b"], 1));
        let memory = Memory::new(now);
        assert!(matches!(memory.judge(&a, &shrinking, now), Verdict::Wait(_)));
        assert_eq!(memory.judge(&a, &shrinking, now + LINGERS), Verdict::Delete);
    }

    #[test]
    fn a_short_listing_proves_no_machine_gone() {
        let (now, b, short) = (Instant::now(), Name::from("b"), roll(&["a"], 2));
        let mut memory = Memory::new(now);
        memory.note(&roll(&["a", "b"], 2), now);
        memory.note(&short, now);
        assert!(matches!(memory.judge(&b, &short, now), Verdict::Wait(_)));
        assert_eq!(memory.judge(&b, &roll(&["a"], 1), now), Verdict::Done);
        assert_eq!(memory.vanished(&short), [b]);
    }

    #[test]
    fn a_placeholder_is_an_unnamed_machine_and_repeats_and_blanks_are_dropped() {
        let id = "aws:///eu-west-1a/i-placeholder-web-1";
        let listed = roll(&[id, "", id], 2);
        assert_eq!(listed.instances, [Instance::unnamed(id, InstanceState::Creating)]);
        assert_eq!(listed.shortfall(), 1);
    }
}
