//! What has happened, in the terms that tests ask about.

use std::time::Duration;

use bellows_engine::{Counter, Effect, NodeEdit, Status, Task};
use bellows_model::{Key, Name, Node, Pod, Time, keys};
use bellows_nodes::fixtures::NOW;

use super::{Fate, NAMESPACE, World, minutes};

/// A kind of effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    List,
    Describe,
    Discover,
    Save,
    Order,
    Release,
    Candidate,
    NotCandidate,
    Mark,
    Unmark,
    Commit,
    Restore,
    Inspect,
    Win,
    Evict,
    Hint,
    ReportBuffer,
    Notice,
}

impl Call {
    pub fn of(effect: &Effect) -> Self {
        match effect {
            Effect::Discover => Self::Discover,
            Effect::List { .. } => Self::List,
            Effect::Describe { .. } => Self::Describe,
            Effect::Save(_) => Self::Save,
            Effect::Order { .. } => Self::Order,
            Effect::Release { .. } => Self::Release,
            Effect::EditNode { edit: NodeEdit::Candidate(_), .. } => Self::Candidate,
            Effect::EditNode { edit: NodeEdit::NotCandidate, .. } => Self::NotCandidate,
            Effect::EditNode { edit: NodeEdit::Mark { .. }, .. } => Self::Mark,
            Effect::EditNode { edit: NodeEdit::Unmark, .. } => Self::Unmark,
            Effect::EditNode { edit: NodeEdit::Commit { .. }, .. } => Self::Commit,
            Effect::EditNode { edit: NodeEdit::Restore, .. } => Self::Restore,
            Effect::Inspect { .. } => Self::Inspect,
            Effect::Win { .. } => Self::Win,
            Effect::Evict { .. } => Self::Evict,
            Effect::Hint { .. } => Self::Hint,
            Effect::ReportBuffer(..) => Self::ReportBuffer,
            Effect::Notice(_) => Self::Notice,
        }
    }
}

/// What the engine has asked for.
impl World {
    pub fn calls(&self, call: Call) -> impl Iterator<Item = &(Time, Effect)> {
        self.effects.iter().filter(move |(_, effect)| Call::of(effect) == call)
    }

    pub fn count(&self, call: Call) -> usize {
        self.calls(call).count()
    }

    pub fn times(&self, call: Call) -> Vec<Time> {
        self.calls(call).map(|(at, _)| *at).collect()
    }

    /// The whole seconds between one such call and the next.
    pub fn gaps(&self, call: Call) -> Vec<u64> {
        self.times(call).windows(2).map(|pair| pair[1].since(pair[0]).as_secs()).collect()
    }

    /// How long it takes until the engine next asks for such a call.
    #[track_caller]
    pub fn time_to(&mut self, call: Call) -> Duration {
        let began = self.now;
        self.run_to(call);
        self.now.since(began)
    }

    pub fn orders(&self) -> Vec<(&str, u32)> {
        let orders = self.effects.iter().filter_map(|(_, effect)| match effect {
            Effect::Order { group, count, .. } => Some((&**group, *count)),
            _ => None,
        });
        orders.collect()
    }

    /// How many machines were ordered in all.
    pub fn bought(&self) -> u32 {
        self.orders().iter().map(|(_, count)| count).sum()
    }

    pub fn released(&self) -> Vec<&str> {
        let instances = self.effects.iter().flat_map(|(_, effect)| match effect {
            Effect::Release { instances, .. } => &instances[..],
            _ => &[],
        });
        instances.map(|id| &**id).collect()
    }

    /// Each evicted pod with its grace period.
    pub fn evictions(&self) -> Vec<(&str, u32)> {
        let evictions = self.effects.iter().filter_map(|(_, effect)| match effect {
            Effect::Evict { pod, grace_seconds, .. } => Some((&*pod.name, *grace_seconds)),
            _ => None,
        });
        evictions.collect()
    }

    /// The messages of all notices with this reason.
    pub fn said(&self, reason: &str) -> Vec<String> {
        let notices = self.effects.iter().filter_map(|(_, effect)| match effect {
            Effect::Notice(notice) if notice.reason() == reason => Some(notice.to_string()),
            _ => None,
        });
        notices.collect()
    }

    #[track_caller]
    pub fn assert_said(&self, reason: &str, words: &str) {
        let is_said = self.said(reason).iter().any(|message| message.contains(words));
        assert!(is_said, "no {reason} says {words:?}:\n{}", self.story());
    }

    /// Runs for an hour, in which the engine must do nothing but poll the cloud.
    #[track_caller]
    pub fn assert_at_rest(&mut self) {
        let (effects, tasks) = (self.effects.len(), self.tasks.len());
        self.run(minutes(60));
        let polls = |(_, it): &(Time, Effect)| matches!(Call::of(it), Call::List | Call::Describe);
        assert!(self.effects[effects..].iter().all(polls), "it acts:\n{}", self.story());
        let planned = self.tasks[tasks..].iter().find(|(_, task)| *task != Task::Refresh);
        assert_eq!(planned, None, "it plans:\n{}", self.story());
        let (polls, refreshes) = (self.effects.len() - effects, self.tasks.len() - tasks);
        assert!(refreshes <= 2 * polls, "{refreshes} refreshes for {polls} polls");
    }

    pub fn status(&self) -> Status {
        self.engine.as_ref().expect("the engine was started").status(self.now)
    }

    pub fn counter(&self, counter: &Counter) -> u64 {
        self.status().counters.get(counter).copied().unwrap_or(0)
    }

    /// The last effects other than polls, for the message of a failed test.
    pub fn story(&self) -> String {
        let lines = self.effects.iter().filter_map(|(at, effect)| {
            let at = at.since(NOW).as_secs_f64();
            match effect {
                Effect::List { .. } | Effect::Describe { .. } | Effect::Discover => None,
                Effect::Notice(notice) => Some(format!("{at:9.3} {}: {notice}", notice.reason())),
                other => Some(format!("{at:9.3} {other:?}")),
            }
        });
        let lines: Vec<String> = lines.collect();
        lines[lines.len().saturating_sub(40)..].join("\n")
    }
}

/// What is there.
impl World {
    /// How many machines of a group run or boot.
    pub fn size(&self, group: &str) -> u32 {
        self.groups[group].machines.values().filter(|machine| machine.counts()).count() as u32
    }

    /// Those of them that have a good node, or will.
    pub fn sound_machines(&self, group: &str) -> Vec<Name> {
        let machines = self.groups[group].machines.iter();
        let sound = machines.filter(|(_, it)| it.counts() && it.fate == Fate::Boots);
        sound.map(|(name, _)| name.clone()).collect()
    }

    pub fn has_node(&self, name: &str) -> bool {
        self.cluster.node_named(name).is_some()
    }

    #[track_caller]
    pub fn node(&self, name: &str) -> &Node {
        self.cluster.node_named(name).expect("the node exists").1
    }

    /// Whether a node is there, with no trace of a removal.
    pub fn is_kept(&self, name: &str) -> bool {
        let node = self.cluster.node_named(name);
        node.is_some_and(|(_, node)| !node.is_being_removed() && !node.cordoned)
    }

    pub fn is_candidate(&self, name: &str) -> bool {
        self.node(name).taint(keys::DELETION_CANDIDATE).is_some()
    }

    #[track_caller]
    pub fn pod(&self, name: &str) -> &Pod {
        self.cluster.pod_named(&Key::new(NAMESPACE, name)).expect("the pod exists").1
    }

    pub fn pods_on(&self, node: &str) -> Vec<Pod> {
        let pods = self.cluster.pods().filter(|(_, pod)| pod.node.as_deref() == Some(node));
        pods.map(|(_, pod)| pod.clone()).collect()
    }

    /// How many pods have no node.
    pub fn waiting(&self) -> usize {
        self.cluster.unbound_pods().count()
    }

    pub fn ready_pods(&self, app: &str) -> usize {
        self.cluster.pods_owned_by(app).filter(|(_, pod)| pod.ready).count()
    }
}
