//! The latest decisions, bounded in number and in bytes.

use std::collections::VecDeque;

use bellows_engine::{Notice, Subject};
use bellows_model::Time;
use serde::{Deserialize, Serialize};

use super::events::Record;

const LONGEST_MESSAGE: usize = 1024;
const MOST_NODES: usize = 100;

/// The reasons that say that machines came or went.
const ABOUT_MACHINES: [&str; 7] = [
    "ScaledUpGroup",
    "ScaleDown",
    "ScaleDownEmpty",
    "Consolidating",
    "ConsolidationDropped",
    "DeleteUnregistered",
    "DryRun",
];

/// Something that Bellows did or found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    /// When.
    #[serde(with = "as_timestamp")]
    pub time: Time,
    /// The reason of its event, such as `ScaleDown`.
    pub reason: String,
    /// Whether it tells of trouble.
    #[serde(default)]
    pub is_warning: bool,
    /// The kind of object that it is about, or `Cluster` for node scaling as a whole.
    pub kind: String,
    /// That object's namespace, if it has one.
    #[serde(default)]
    pub namespace: String,
    /// That object's name; empty for `Cluster`.
    #[serde(default)]
    pub name: String,
    /// The nodes that it is about, whatever its kind is.
    #[serde(default)]
    pub nodes: Vec<String>,
    /// What happened, and why.
    pub message: String,
}

impl Decision {
    pub(super) fn of_notice(notice: &Notice, time: Time) -> Self {
        let (kind, namespace, name) = match &notice.subject {
            Subject::Pod(key, _) => ("Pod", &*key.namespace, &*key.name),
            Subject::Node(name, _) => ("Node", "", &**name),
            Subject::Autoscaler | Subject::Priorities => ("Cluster", "", ""),
        };
        Self {
            time,
            reason: notice.reason().to_owned(),
            is_warning: notice.is_warning(),
            kind: kind.to_owned(),
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            nodes: notice.nodes().iter().take(MOST_NODES).map(ToString::to_string).collect(),
            message: notice.to_string().chars().take(LONGEST_MESSAGE).collect(),
        }
    }

    pub(super) fn of_record(record: &Record) -> Self {
        Self {
            time: record.time,
            reason: record.reason.to_string(),
            is_warning: record.is_warning,
            kind: record.about.kind.to_owned(),
            namespace: record.about.key.namespace.to_string(),
            name: record.about.key.name.to_string(),
            nodes: Vec::new(),
            // A warning may quote a kubelet, which quotes the command that it could not start.
            message: if record.is_warning {
                bellows_model::discreet(&record.message)
            } else {
                record.message.clone()
            },
        }
    }

    /// Whether it may soon be all that is left of a node.
    pub(super) fn removes_nodes(&self) -> bool {
        self.moves_machines() && !self.nodes.is_empty()
    }

    fn moves_machines(&self) -> bool {
        matches!(&*self.kind, "Node" | "Cluster") && ABOUT_MACHINES.contains(&&*self.reason)
    }

    /// Two orders may read alike, and are still two.
    fn repeats(&self, earlier: &Self) -> bool {
        let is_same_subject = match self.moves_machines() {
            true => self.removes_nodes() && self.nodes == earlier.nodes,
            false => self.name == earlier.name && self.namespace == earlier.namespace,
        };
        is_same_subject && self.reason == earlier.reason && self.message == earlier.message
    }

    fn bytes(&self) -> usize {
        let texts = [&self.reason, &self.kind, &self.namespace, &self.name, &self.message];
        texts.into_iter().chain(&self.nodes).map(String::len).sum()
    }
}

/// Machines, pods and all else have a shelf each, so that no flood of one pushes out another.
pub struct Decisions {
    machines: Shelf,
    others: Shelf,
    pods: Shelf,
}

impl Default for Decisions {
    fn default() -> Self {
        Self {
            machines: Shelf::new(400, 96 << 10),
            others: Shelf::new(150, 32 << 10),
            pods: Shelf::new(50, 16 << 10),
        }
    }
}

impl Decisions {
    /// Returns whether it is news. A repetition takes the place of what it repeats.
    pub fn add(&mut self, decision: Decision) -> bool {
        let shelf = match &*decision.kind {
            _ if decision.moves_machines() => &mut self.machines,
            "Pod" => &mut self.pods,
            _ => &mut self.others,
        };
        shelf.add(decision)
    }

    /// Puts an earlier leader's decisions before those of this one.
    pub fn restore(&mut self, earlier: Vec<Decision>) {
        let own = std::mem::take(self).all();
        for decision in earlier.into_iter().chain(own) {
            self.add(decision);
        }
    }

    /// The oldest come first.
    pub fn all(&self) -> Vec<Decision> {
        let shelves = [&self.pods, &self.others, &self.machines];
        let mut all: Vec<_> = shelves.iter().flat_map(|shelf| &shelf.held).cloned().collect();
        all.sort_by_key(|decision| decision.time);
        all
    }
}

struct Shelf {
    held: VecDeque<Decision>,
    bytes: usize,
    most: usize,
    most_bytes: usize,
}

impl Shelf {
    fn new(most: usize, most_bytes: usize) -> Self {
        Self { held: VecDeque::new(), bytes: 0, most, most_bytes }
    }

    fn add(&mut self, decision: Decision) -> bool {
        let repeated = self.held.iter().position(|earlier| decision.repeats(earlier));
        if let Some(index) = repeated {
            self.remove(index);
        }
        self.bytes += decision.bytes();
        self.held.push_back(decision);
        while self.held.len() > self.most || self.bytes > self.most_bytes {
            self.remove(0);
        }
        repeated.is_none()
    }

    fn remove(&mut self, index: usize) {
        self.bytes -= self.held.remove(index).map_or(0, |gone| gone.bytes());
    }
}

mod as_timestamp {
    use bellows_model::Time;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(time: &Time, output: S) -> Result<S::Ok, S::Error> {
        time.timestamp().serialize(output)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Time, D::Error> {
        jiff::Timestamp::deserialize(input).map(Time::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{Involved, SharedUid};

    fn decision(second: i64, kind: &str, reason: &str, name: &str) -> Decision {
        let nodes = if kind == "Node" { vec![name.to_owned()] } else { Vec::new() };
        let (kind, reason, name) = (kind.into(), reason.into(), name.into());
        let time = Time::from_seconds(second);
        Decision { time, kind, reason, name, nodes, ..Decision::default() }
    }

    #[test]
    fn a_command_that_a_warning_quotes_is_not_kept() {
        let (api_version, key) = ("v1".to_owned(), bellows_model::Key::new("a", "b"));
        let record = Record {
            about: Involved { api_version, kind: "Pod", key, uid: SharedUid::known("1") },
            source: "bellows",
            reason: "Failed".into(),
            is_warning: true,
            message: r#"exec: "run -p s3cret": not found"#.to_owned(),
            time: Time::default(),
        };
        assert_eq!(Decision::of_record(&record).message, r#"exec: "...": not found"#);
    }

    #[test]
    fn no_flood_of_chatter_pushes_out_a_removal() {
        let (mut decisions, removal) =
            (Decisions::default(), decision(0, "Node", "ScaleDown", "n"));
        decisions.add(removal.clone());
        for second in 1..1000 {
            for kind in ["Pod", "Autoscaler"] {
                decisions.add(decision(second, kind, "ScaleDown", &second.to_string()));
            }
        }
        let all = decisions.all();
        assert_eq!((all.len(), &all[0], &*all[200].name), (201, &removal, "999"));
    }

    #[test]
    fn long_messages_are_bounded_in_bytes() {
        let mut decisions = Decisions::default();
        for second in 0..1000 {
            let removal = decision(second, "Node", "ScaleDown", &second.to_string());
            decisions.add(Decision { message: "é".repeat(LONGEST_MESSAGE), ..removal });
        }
        let bytes: usize = decisions.all().iter().map(Decision::bytes).sum();
        assert!((90 << 10..=96 << 10).contains(&bytes), "{bytes}");
    }

    #[test]
    fn a_repeated_finding_is_kept_once_and_a_repeated_order_twice() {
        let mut decisions = Decisions::default();
        let mut add = |second, reason| decisions.add(decision(second, "Cluster", reason, ""));
        assert!(add(1, "ClusterUnhealthy") && !add(2, "ClusterUnhealthy"));
        assert!(add(3, "ScaledUpGroup") && add(4, "ScaledUpGroup"));
        let times: Vec<_> = decisions.all().iter().map(|it| it.time.millis() / 1000).collect();
        assert_eq!(times, [2, 3, 4]);
    }

    #[test]
    fn an_earlier_leaders_decisions_give_way_to_newer_ones() {
        let (mut decisions, own) = (Decisions::default(), decision(900, "Pod", "Any", "own"));
        decisions.add(own.clone());
        decisions.restore((0..60).map(|at| decision(at, "Pod", "Any", &at.to_string())).collect());
        assert_eq!((decisions.all().len(), decisions.all().pop()), (50, Some(own)));
    }
}
