//! The rules that hold in every test. Each effect is checked as the engine asks for it.

use std::collections::{BTreeMap, BTreeSet};

use bellows_engine::{Effect, Event, Outcome, Pause, Sight, describe_stored};
use bellows_model::{Kind, Name, Pod};

use super::{Call, World};

/// What the engine has been told.
#[derive(Default)]
pub(super) struct Watchdog {
    sights: BTreeMap<Kind, Sight>,
    pauses: Option<Vec<Pause>>,
    unread_groups: BTreeSet<Name>,
    saving: Option<Option<String>>,
    /// The last state that it knows to be stored.
    saved: Option<String>,
    refused: BTreeSet<Name>,
    /// Machines that some engine may have had deleted.
    doubted: BTreeSet<Name>,
}

impl Watchdog {
    pub(super) fn forget_engine(&mut self) {
        *self = Self { doubted: std::mem::take(&mut self.doubted), ..Self::default() };
    }

    pub(super) fn note(&mut self, event: &Event) {
        match event {
            Event::Sight(kind, sight) => drop(self.sights.insert(*kind, sight.clone())),
            Event::Pauses(pauses) => self.pauses.clone_from(pauses),
            Event::Listed { group, result: Ok(_) } => drop(self.unread_groups.remove(group)),
            Event::Listed { group, .. } => drop(self.unread_groups.insert(group.clone())),
            Event::Saved(Ok(())) => self.saved = self.saving.take().flatten(),
            Event::Saved(Err(_)) => self.saving = None,
            Event::Released { instances, outcome } => match outcome {
                Outcome::Refused { .. } => self.refused.extend(instances.iter().cloned()),
                Outcome::NotSent(_) => {}
                Outcome::Done | Outcome::Doubtful(_) => {
                    self.doubted.extend(instances.iter().cloned());
                }
            },
            _ => {}
        }
    }

    fn sees(&self, kind: Kind) -> bool {
        self.sights.get(&kind) == Some(&Sight::Live)
    }
}

impl World {
    pub(super) fn check(&mut self, effect: &Effect) {
        if let Err(rule) = self.judge(effect) {
            panic!("{rule}: {effect:?} at {:?}\n{}", self.now, self.story());
        }
        if let Effect::Save(text) = effect {
            self.watchdog.saving = Some(text.clone());
        }
    }

    fn judge(&self, effect: &Effect) -> Result<(), &'static str> {
        let call = Call::of(effect);
        let only_reads =
            matches!(call, Call::List | Call::Describe | Call::Discover | Call::Notice);
        require(only_reads || !self.settings.dry_run, "a dry run changes nothing")?;
        match effect {
            Effect::Save(_) => require(self.watchdog.saving.is_none(), "one save at a time"),
            Effect::Order { group, count, .. } => self.judge_order(group, *count),
            Effect::Release { group, instances } => self.judge_release(group, instances),
            Effect::EditNode { node, .. } if call == Call::Restore => require(
                self.watchdog.refused.contains(node) && !self.watchdog.doubted.contains(node),
                "only a definite refusal takes back a commitment",
            ),
            Effect::EditNode { node, .. } if matches!(call, Call::Mark | Call::Commit) => {
                self.judge_removal(node)
            }
            Effect::Win { node, .. } => self.judge_removal(node),
            Effect::Evict { pod, .. } => {
                let pod = self.cluster.pod_named(pod).map(|(_, pod)| pod);
                require(!pod.is_some_and(|pod| self.is_claimable(pod)), "sandboxes are won first")?;
                let node = pod.and_then(|pod| pod.node.as_ref());
                node.map_or(Ok(()), |node| self.judge_removal(node))
            }
            _ => Ok(()),
        }
    }

    fn judge_order(&self, group: &Name, count: u32) -> Result<(), &'static str> {
        let saved = self.watchdog.saved.as_deref().map(describe_stored);
        let is_this_order = |line: &String| {
            let (stored, rest) = line.split_once(' ').unwrap_or_default();
            rest.contains(&format!(" of {group},")) && stored.parse().is_ok_and(|it| count <= it)
        };
        let is_saved = saved.into_iter().flatten().flatten().any(|line| is_this_order(&line));
        require(is_saved, "an order follows its stored intent")?;
        require(!self.is_paused(group, |it| !it.scale_down_only), "a pause stops buying")?;
        require(self.size(group) + count <= self.bounds(group).1, "a group keeps its maximum")
    }

    fn judge_release(&self, group: &Name, instances: &[Name]) -> Result<(), &'static str> {
        require(!self.is_paused(group, |_| true), "a pause stops deleting")?;
        require(self.watchdog.sees(Kind::Node), "no machine is deleted while nodes are unseen")?;
        for (_, node) in instances.iter().filter_map(|id| self.cluster.node_of_instance(id)) {
            let is_ordinary = |pod: &Pod| !pod.is_fixture() && !pod.is_long_terminating(self.now);
            require(node.committed, "a node is deleted only once it is committed")?;
            require(!self.pods_on(&node.name).iter().any(is_ordinary), "only empty nodes go")?;
            let are_won = !self.pods_on(&node.name).iter().any(|pod| self.is_claimable(pod));
            require(are_won, "no machine is deleted under a sandbox that was not won")?;
            self.judge_removal(&node.name)?;
        }
        let machines = instances.iter().filter_map(|id| self.groups[group].machines.get(id));
        let fewer = machines.filter(|machine| machine.counts()).count() as u32;
        let may_go_below = fewer == 0 || self.settings.upkeep.force_delete_unregistered;
        let keeps_min = self.size(group) - fewer >= self.bounds(group).0;
        require(may_go_below || keeps_min, "a group keeps its minimum")
    }

    fn judge_removal(&self, node: &str) -> Result<(), &'static str> {
        let (group, _) = node.rsplit_once('-').ok_or("only managed nodes are removed")?;
        let needed = [Kind::Pod, Kind::Node, Kind::PodDisruptionBudget];
        let is_sure = needed.iter().all(|kind| self.watchdog.sees(*kind))
            && !self.watchdog.unread_groups.contains(group);
        require(is_sure, "unsure means keep")?;
        require(!self.is_paused(group, |_| true), "a pause stops removals")
    }

    fn is_paused(&self, group: &str, counts: impl Fn(&Pause) -> bool) -> bool {
        let holds = |pause: &Pause| {
            pause.group.as_deref().is_none_or(|held| held == group)
                && pause.until.is_none_or(|until| until > self.now)
                && counts(pause)
        };
        self.watchdog.pauses.as_ref().is_none_or(|pauses| pauses.iter().any(holds))
    }

    fn bounds(&self, group: &Name) -> (u32, u32) {
        let spec = self.settings.groups.iter().find(|spec| spec.id == *group);
        spec.map_or((0, 0), |spec| (spec.min, spec.max))
    }
}

fn require(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(rule) }
}
