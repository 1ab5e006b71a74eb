//! Taints, cordons and annotations on nodes, written with `update` alone.

use bellows_engine::NodeEdit;
use bellows_model::keys::{COMMITTED, DELETION_CANDIDATE, TO_BE_DELETED, WAS_CORDONED};
use bellows_model::{Key, Time};
use http::Method;
use serde::{Deserialize, Serialize};

use crate::api::{Api, CONFLICT_TRIES, Fields, Meta, Resource};

/// A whole Node, of which only the parts that Bellows changes are typed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeDocument {
    pub metadata: Meta,
    #[serde(default)]
    spec: Spec,
    #[serde(flatten)]
    rest: Fields,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Spec {
    taints: Vec<Taint>,
    unschedulable: bool,
    #[serde(flatten)]
    rest: Fields,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Taint {
    key: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    value: String,
    effect: String,
    #[serde(flatten)]
    rest: Fields,
}

impl NodeDocument {
    /// `cordons` is whether marking a node cordons it, so that unmarking should uncordon it.
    pub fn apply(&mut self, edit: &NodeEdit, cordons: bool) -> Result<(), String> {
        match edit {
            NodeEdit::Candidate(since) => {
                self.taint(DELETION_CANDIDATE, "PreferNoSchedule", *since)
            }
            NodeEdit::NotCandidate => self.untaint(DELETION_CANDIDATE),
            NodeEdit::Mark { at, cordon } => {
                if !self.is_marked() {
                    self.annotate(WAS_CORDONED, self.spec.unschedulable);
                }
                self.taint(TO_BE_DELETED, "NoSchedule", *at);
                self.spec.unschedulable |= cordon;
            }
            NodeEdit::Unmark if self.is_committed() => {
                return Err("its removal is already committed".into());
            }
            NodeEdit::Unmark | NodeEdit::Restore => {
                if cordons && self.is_marked() && !self.has_annotation(WAS_CORDONED) {
                    self.spec.unschedulable = false;
                }
                self.untaint(TO_BE_DELETED);
                self.annotate(WAS_CORDONED, false);
                self.annotate(COMMITTED, false);
            }
            NodeEdit::Commit { version } if *version != self.metadata.resource_version => {
                return Err("it has changed since it was inspected".into());
            }
            NodeEdit::Commit { .. } => self.annotate(COMMITTED, true),
        }
        Ok(())
    }

    pub fn is_committed(&self) -> bool {
        self.has_annotation(COMMITTED)
    }

    /// A commitment counts too, in case somebody has lifted the taint by hand.
    fn is_marked(&self) -> bool {
        self.is_committed() || self.spec.taints.iter().any(|taint| taint.key == TO_BE_DELETED)
    }

    fn has_annotation(&self, key: &str) -> bool {
        self.metadata.annotations.contains_key(key)
    }

    fn annotate(&mut self, key: &str, is_wanted: bool) {
        if is_wanted {
            self.metadata.annotations.insert(key.into(), "true".into());
        } else {
            self.metadata.annotations.remove(key);
        }
    }

    fn taint(&mut self, key: &str, effect: &str, time: Time) {
        let (key, effect, value) = (key.to_owned(), effect.to_owned(), time.seconds().to_string());
        match self.spec.taints.iter_mut().find(|it| it.key == key && it.effect == effect) {
            Some(taint) => taint.value = value,
            None => self.spec.taints.push(Taint { key, value, effect, rest: Fields::new() }),
        }
    }

    fn untaint(&mut self, key: &str) {
        self.spec.taints.retain(|taint| taint.key != key);
    }
}

/// Reads a node, changes it and writes it back, starting over on a conflict. A commit is never
/// written twice that way, because a conflict means that the version it asks for is gone.
pub async fn update_node(
    api: &Api,
    name: &str,
    uid: &str,
    change: impl Fn(&mut NodeDocument) -> Result<(), String>,
) -> Result<(), String> {
    let path = Resource::NODES.object(&Key::global(name));
    let mut tries = 1..CONFLICT_TRIES;
    loop {
        let before: NodeDocument = api.get(&path).await.map_err(|error| error.to_string())?;
        if before.metadata.uid != uid {
            return Err("another node has taken its name".into());
        }
        let mut after = before.clone();
        change(&mut after)?;
        if after == before {
            return Ok(());
        }
        match api.write(Method::PUT, &path, &after).await {
            Err(error) if error.is_conflict() && tries.next().is_some() => {}
            result => return result.map_err(|error| error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use bellows_model::{Kind, Object};
    use serde_json::{Value, json};

    use super::*;

    const MARK: NodeEdit = NodeEdit::Mark { at: Time::from_seconds(42), cordon: true };

    fn node(cordoned: bool) -> NodeDocument {
        let node = json!({
            "metadata": {"name": "n", "uid": "u", "resourceVersion": "7", "novel": 1},
            "spec": {"unschedulable": cordoned, "novel": 2,
                "taints": [{"key": "theirs", "effect": "NoExecute", "novel": 3}]},
            "status": {"novel": 4},
        });
        serde_json::from_value(node).unwrap()
    }

    fn after(mut node: NodeDocument, edits: &[NodeEdit]) -> NodeDocument {
        edits.iter().for_each(|edit| node.apply(edit, true).unwrap());
        node
    }

    fn commit(version: &str) -> NodeEdit {
        NodeEdit::Commit { version: version.into() }
    }

    #[test]
    fn taints_carry_unix_seconds_and_unknown_fields_survive() {
        let edited = after(node(false), &[NodeEdit::Candidate(Time::from_millis(9_500)), MARK]);
        let written: Value = serde_json::to_value(edited).unwrap();
        let taints = json!([
            {"key": "theirs", "effect": "NoExecute", "novel": 3},
            {"key": DELETION_CANDIDATE, "value": "9", "effect": "PreferNoSchedule"},
            {"key": TO_BE_DELETED, "value": "42", "effect": "NoSchedule"},
        ]);
        assert_eq!(written["spec"], json!({"unschedulable": true, "novel": 2, "taints": taints}));
        assert_eq!([&written["metadata"]["novel"], &written["status"]["novel"]], [1, 4]);
    }

    #[test]
    fn undoing_a_removal_leaves_the_node_as_it_was_cordoned_or_not() {
        for cordoned in [false, true] {
            let unmarked = after(node(cordoned), &[MARK, MARK, NodeEdit::Unmark]);
            let restored = after(node(cordoned), &[MARK, commit("7"), NodeEdit::Restore]);
            assert_eq!([unmarked, restored], [node(cordoned), node(cordoned)]);
        }
    }

    #[test]
    fn a_cordon_that_cannot_be_ours_stays() {
        assert_eq!(after(node(true), &[NodeEdit::Unmark, NodeEdit::NotCandidate]), node(true));

        let mut marked =
            after(node(false), &[NodeEdit::Mark { at: Time::default(), cordon: false }]);
        assert!(!marked.spec.unschedulable);
        marked.spec.unschedulable = true;
        marked.apply(&NodeEdit::Unmark, false).unwrap();
        assert_eq!(marked, node(true));
    }

    #[test]
    fn a_node_that_changed_since_its_inspection_is_not_committed() {
        assert!(after(node(false), &[MARK]).apply(&commit("6"), true).is_err());
    }

    #[test]
    fn a_committed_node_is_not_unmarked() {
        assert!(after(node(false), &[MARK, commit("7")]).apply(&NodeEdit::Unmark, true).is_err());
    }

    #[test]
    fn the_marks_of_an_earlier_release_are_read_lifted_and_written_alike() {
        let stored = include_str!("../../../../fixtures/0.1/marks.json");
        let [node, pod]: [Value; 2] = serde_json::from_str(stored).unwrap();
        let read =
            |kind, object: &Value| bellows_ingest::read(kind, &object.to_string()).unwrap().object;
        assert!(matches!(read(Kind::Node, &node), Some(Object::Node(it)) if it.committed));
        assert!(matches!(read(Kind::Pod, &pod), Some(Object::Pod(it)) if it.is_hinted()));

        let mut document: NodeDocument = serde_json::from_value(node.clone()).unwrap();
        document.apply(&NodeEdit::Restore, true).unwrap();
        document.apply(&NodeEdit::NotCandidate, true).unwrap();
        assert_eq!(json!(document)["spec"], json!({"taints": [], "unschedulable": true}));

        for edit in [
            NodeEdit::Candidate(Time::from_seconds(1_798_199_400)),
            NodeEdit::Mark { at: Time::from_seconds(1_798_200_000), cordon: true },
            NodeEdit::Commit { version: "7".into() },
        ] {
            document.apply(&edit, true).unwrap();
        }
        assert_eq!(json!(document), node);
    }
}
