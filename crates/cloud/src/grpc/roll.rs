//! What a group's instances and target size say, and what is remembered between readings.

use std::collections::HashSet;
use std::time::Instant;

use bellows_model::{Instance, InstanceState, Name};

use super::requests::{Effect, LINGERS, Requests};
use super::status::LONGEST_MESSAGE;
use super::wire;
use crate::error::one_line;

/// AWS lists a made-up instance for each one that is wanted and does not exist yet.
const PLACEHOLDER: &str = "/i-placeholder-";
const CREATING: i32 = 2;
const DELETING: i32 = 3;

/// One reading of a group.
pub(super) struct Roll {
    pub instances: Vec<Instance>,
    pub target: usize,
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

    /// The machines that take up a place in the target, failed ones too.
    fn counted(&self) -> impl Iterator<Item = &Name> {
        self.instances.iter().filter(|it| it.state != InstanceState::Deleting).map(|it| &it.id)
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
            InstanceState::Failed(one_line(&words, LONGEST_MESSAGE).into())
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
    pub asked: Requests,
    /// The machines listed since the group last had no shortfall.
    seen: HashSet<Name>,
}

impl Memory {
    pub fn new(started: Instant) -> Self {
        Self { started, asked: Requests::default(), seen: HashSet::new() }
    }

    pub fn note(&mut self, roll: &Roll, now: Instant) {
        self.asked.expire(now);
        if roll.shortfall() == 0 {
            self.seen.clear();
        }
        for Instance { id, state } in &roll.instances {
            if *state == InstanceState::Deleting || self.asked.names(id) {
                self.seen.remove(id);
            } else {
                self.seen.insert(id.clone());
            }
        }
    }

    pub fn seen(&self) -> impl Iterator<Item = &Name> {
        self.seen.iter()
    }

    /// The machines that a shortfall may be hiding, if the listing is wrong.
    pub fn vanished(&self, roll: &Roll) -> Vec<Name> {
        self.seen.iter().filter(|id| roll.state(id).is_none()).cloned().collect()
    }

    pub fn judge(&self, id: &Name, roll: &Roll, now: Instant) -> Verdict {
        match (roll.state(id), self.asked.effect(id, roll.target)) {
            (None, None) if roll.shortfall() > 0 && Instance::key_of(id).is_none() => {
                Verdict::Wait("it is not listed, and the listing is short of the target size")
            }
            (None | Some(InstanceState::Deleting), _) => Verdict::Done,
            (Some(_), Some(Effect::CarriedOut)) => Verdict::Done,
            (Some(_), Some(Effect::Hidden)) => {
                Verdict::Wait("the target size does not tell whether the last request worked")
            }
            (Some(_), None) if self.may_have_been_asked_before_the_start(roll, now) => {
                Verdict::Wait("the group is still losing a machine, which may be this one")
            }
            (Some(_), _) => Verdict::Delete,
        }
    }

    fn may_have_been_asked_before_the_start(&self, roll: &Roll, now: Instant) -> bool {
        let is_leaving = |id: &Name| self.asked.effect(id, roll.target) == Some(Effect::CarriedOut);
        let staying = roll.counted().filter(|id| !is_leaving(id)).count();
        now.duration_since(self.started) < LINGERS && staying > roll.target
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CloudError;

    fn roll(ids: &[&str], target: usize) -> Roll {
        let listed = ids.iter().map(|id| wire::Instance { id: (*id).to_owned(), status: None });
        Roll::new(listed.collect(), target)
    }

    #[test]
    fn a_deletion_is_repeated_only_while_the_target_still_counts_the_machine() {
        let (now, a) = (Instant::now(), Name::from("a"));
        let mut memory = Memory::new(now);
        memory.asked.record(3, -1, &["a"], Err(CloudError::Doubtful("lost".to_owned())));
        assert_eq!(memory.judge(&a, &roll(&["a", "b"], 3), now), Verdict::Delete);
        assert_eq!(memory.judge(&a, &roll(&["a", "b"], 2), now), Verdict::Done);
        assert_eq!(memory.judge(&"b".into(), &roll(&["a", "b"], 2), now), Verdict::Delete);
    }

    #[test]
    fn a_machine_that_lingers_does_not_make_anothers_failed_deletion_look_done() {
        let (now, lingering) = (Instant::now(), roll(&["a", "b"], 1));
        let mut memory = Memory::new(now);
        memory.asked.record(2, -1, &["a"], Err(CloudError::Doubtful("lost".to_owned())));
        memory.asked.record(2, -1, &["b"], Ok(()));
        assert_eq!(memory.judge(&"a".into(), &lingering, now), Verdict::Delete);
        assert_eq!(memory.judge(&"b".into(), &lingering, now), Verdict::Done);
    }

    #[test]
    fn a_failed_placeholder_is_guarded_like_any_machine_until_its_id_is_used_again() {
        let (now, mut listed) = (Instant::now(), roll(&["aws:///z/i-placeholder-1", "b"], 1));
        listed.instances[0].state = InstanceState::Failed("sold out".into());
        let (id, mut memory) = (listed.instances[0].id.clone(), Memory::new(now));
        assert!(matches!(memory.judge(&id, &listed, now), Verdict::Wait(_)));
        memory.asked.record(2, -1, &[&id], Ok(()));
        assert_eq!(memory.judge(&id, &listed, now), Verdict::Done);
        memory.asked.record(1, 1, &[], Ok(()));
        listed.target = 2;
        assert_eq!(memory.judge(&id, &listed, now), Verdict::Delete);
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
