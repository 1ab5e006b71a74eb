//! What `plan`, `explain` and `snapshot` can learn only from the controller.
//!
//! It rides along with the status, since Cluster Autoscaler's role may write no other ConfigMap.
//! It is gzipped, because groups and node names repeat themselves and every stored order carries it.

use std::io::Read;
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use k8s_openapi::api::core::v1::ConfigMap;
use serde::{Deserialize, Serialize};

use super::{Board, Decision, GroupRecord};

/// Its key in the status ConfigMap's `binaryData`.
pub const REPORT_KEY: &str = "bellows-report.json.gz";
const FORMAT_VERSION: u32 = 1;
const MOST_BYTES: usize = 256 << 10;
const MOST_UNPACKED_BYTES: u64 = 32 << 20;

/// The controller's groups, flags and journal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Publication {
    /// The groups that it scales.
    pub groups: Vec<GroupRecord>,
    /// Those of its flags that bear on decisions.
    pub flags: Vec<String>,
    /// Its latest decisions, the oldest first.
    pub journal: Vec<Decision>,
}

#[derive(Serialize)]
struct Versioned<'a> {
    version: u32,
    #[serde(flatten)]
    content: &'a Publication,
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

impl Publication {
    /// The one that a ConfigMap holds, if it holds one.
    pub(crate) fn in_map(map: &ConfigMap) -> Option<Result<Self, String>> {
        Some(Self::unpack(&map.binary_data.as_ref()?.get(REPORT_KEY)?.0))
    }

    fn unpack(packed: &[u8]) -> Result<Self, String> {
        let mut json = Vec::new();
        let unpacked = GzDecoder::new(packed).take(MOST_UNPACKED_BYTES).read_to_end(&mut json);
        let damaged = |error: &dyn std::error::Error| format!("{REPORT_KEY} is damaged ({error})");
        unpacked.map_err(|error| damaged(&error))?;
        let Version { version } = serde_json::from_slice(&json).map_err(|error| damaged(&error))?;
        if version != FORMAT_VERSION {
            return Err(format!(
                "{REPORT_KEY} has version {version}, and this Bellows reads {FORMAT_VERSION}"
            ));
        }
        serde_json::from_slice(&json).map_err(|error| damaged(&error))
    }

    fn pack(&self) -> std::io::Result<Vec<u8>> {
        let json = serde_json::to_vec(&Versioned { version: FORMAT_VERSION, content: self })?;
        let mut packer = GzEncoder::new(Vec::new(), Compression::default());
        std::io::Write::write_all(&mut packer, &json)?;
        packer.finish()
    }

    /// Some groups without the rest would mislead, so they are left out together.
    fn pack_within(&self, most_bytes: usize) -> Option<Vec<u8>> {
        let fitting = |it: &Self| it.pack().ok().filter(|packed| packed.len() <= most_bytes);
        fitting(self).or_else(|| fitting(&Self { groups: Vec::new(), ..self.clone() }))
    }
}

/// Keeps the packed publication up with the board.
pub struct Publisher {
    board: Arc<Board>,
    latest: Arc<Publication>,
    packed: Option<Vec<u8>>,
    flags: Vec<String>,
}

impl Publisher {
    /// Goes on from what an earlier leader left.
    pub fn new(
        board: Arc<Board>,
        flags: Vec<String>,
        earlier: Option<Result<Publication, String>>,
    ) -> Self {
        let earlier = earlier.transpose().unwrap_or_else(|problem| {
            tracing::warn!("the journal of decisions starts anew: {problem}");
            None
        });
        let earlier = earlier.unwrap_or_default();
        board.restore_decisions(earlier.journal.clone());
        Self { board, latest: Arc::new(earlier), packed: None, flags }
    }

    /// Packs it anew only after a change, and away from the threads that make calls.
    pub async fn packed(&mut self) -> Option<Vec<u8>> {
        let groups = match self.board.groups() {
            Some(groups) => groups.iter().map(GroupRecord::of).collect(),
            None => self.latest.groups.clone(),
        };
        let (flags, journal) = (self.flags.clone(), self.board.decisions());
        let current = Arc::new(Publication { groups, flags, journal });
        if self.packed.is_none() || current != self.latest {
            let content = current.clone();
            let packing = tokio::task::spawn_blocking(move || content.pack_within(MOST_BYTES));
            self.packed = packing.await.ok().flatten();
            self.latest = current;
        }
        self.packed.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::hash::{DefaultHasher, Hash, Hasher};

    use serde_json::{Map, Value, json};

    use super::*;

    fn random(seed: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        seed.hash(&mut hasher);
        hasher.finish()
    }

    /// 500 groups of 10 nodes, with names and labels as long and as random as a cloud's.
    fn large() -> Publication {
        let group = |group: u32| {
            let name = format!("eks-workers-{:016x}", random(group));
            let label = |label| {
                let value = if label < 3 { random((group, label)) } else { u64::from(group % 7) };
                (format!("node.example.com/label-{label}"), json!(format!("value-{value:x}")))
            };
            let labels: Map<String, Value> = (0..25).map(label).collect();
            let member =
                |node| format!("i-{:016x}.eu-west-1.compute.internal", random((node, &name)));
            let members: Vec<_> = (0..10).map(member).collect();
            json!({"name": name, "cpu": 8, "memory": "32Gi", "labels": labels, "members": members})
        };
        let removal = |node: u32| {
            let node = format!("i-{:016x}.eu-west-1.compute.internal", random(node));
            let message = format!("Scale-down: removing empty node {node}: unneeded for 10m");
            Decision { message, nodes: vec![node], ..Decision::default() }
        };
        let groups = serde_json::from_value((0..500).map(group).collect()).unwrap();
        Publication { groups, flags: Vec::new(), journal: (0..600).map(removal).collect() }
    }

    #[test]
    fn five_thousand_nodes_in_five_hundred_groups_take_an_eighth_of_a_config_map() {
        let packed = large().pack_within(MOST_BYTES).unwrap();
        assert!(packed.len() < 128 << 10, "{} bytes", packed.len());
        assert_eq!(Publication::unpack(&packed), Ok(large()));
    }

    #[test]
    fn groups_that_do_not_fit_leave_the_journal_standing() {
        let read = Publication::unpack(&large().pack_within(32 << 10).unwrap()).unwrap();
        assert_eq!((read.groups.len(), read.journal.len()), (0, 600));
    }

    #[test]
    fn a_newer_or_damaged_one_is_refused() {
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        std::io::Write::write_all(&mut packer, br#"{"version": 2, "groups": 7}"#).unwrap();
        let packed = packer.finish().unwrap();
        assert!(Publication::unpack(&packed).unwrap_err().contains("has version 2"));
        assert!(Publication::unpack(&packed[..20]).unwrap_err().contains("damaged"));
    }

    #[test]
    fn format_1_reads_and_writes_unchanged() {
        let stored = include_bytes!("../../../../fixtures/0.1/report.json");
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        std::io::Write::write_all(&mut packer, stored).unwrap();

        let mut read = Publication::unpack(&packer.finish().unwrap()).unwrap();
        let group = read.groups[0].known().unwrap();
        assert_eq!((group.blueprint.allocatable.cpu, group.on_order), (3900, 2));
        assert_eq!(read.journal[2].nodes, ["workers-2"]);

        read.groups = vec![GroupRecord::of(&group)];
        let written: Value =
            serde_json::from_reader(GzDecoder::new(&*read.pack().unwrap())).unwrap();
        assert_eq!(written, serde_json::from_slice::<Value>(stored).unwrap());
    }
}
