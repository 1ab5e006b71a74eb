//! What the controller knows beyond the cluster's objects.

use bellows_controller::{Decision, GroupRecord, Kept, Publication};
use bellows_engine::Pause;
use bellows_model::KnownGroup;
use bellows_nodes::Priorities;
use serde_json::Value;

use crate::failure::Failure;
use crate::flags;
use crate::picture::Picture;

/// Each part is empty where nothing tells of it.
#[derive(Debug, Default)]
pub struct Report {
    pub groups: Vec<KnownGroup>,
    /// The controller's flags that bear on decisions, as `--name=value`.
    pub flags: Vec<String>,
    /// The oldest decision comes first.
    pub journal: Vec<Decision>,
    pub priorities: Option<Priorities>,
    /// Those that have run out are among them.
    pub pauses: Vec<Pause>,
    /// The ConfigMaps that cannot be read, and what is assumed in their place.
    pub warnings: Vec<String>,
}

/// From a snapshot's header or the controller's ConfigMaps. Where there are both, the later counts.
pub fn of(picture: &Picture) -> Result<Report, Failure> {
    let mut report = Report::default();
    for object in &picture.others {
        if object["kind"] == "Snapshot" {
            report.take_header(object).map_err(|problem| {
                Failure::usage(format!("the snapshot's header is wrong at {problem}"))
            })?;
        } else if let Some(kept) = Kept::read(object) {
            report.take_kept(kept);
        }
    }
    Ok(report)
}

impl Report {
    fn take_header(&mut self, header: &Value) -> Result<(), String> {
        self.take(serde_path_to_error::deserialize(header).map_err(|error| error.to_string())?)
    }

    /// What cannot be read counts as it does in the controller.
    pub fn take_kept(&mut self, kept: Kept) {
        let warning = match kept {
            Kept::Publication(read) => match read.and_then(|read| self.take(read)) {
                Ok(()) => return,
                Err(problem) => format!("the controller's groups are unknown: {problem}"),
            },
            Kept::Pauses(Ok(pauses)) => return self.pauses = pauses,
            Kept::Pauses(Err(problem)) => {
                self.pauses = vec![Pause::default()];
                format!("all node scaling is stopped: {problem}")
            }
            Kept::Priorities(Ok(priorities)) => return self.priorities = Some(priorities),
            Kept::Priorities(Err(problem)) => {
                self.priorities = None;
                format!("all groups rank alike: {problem}")
            }
        };
        self.warnings.push(warning);
    }

    fn take(&mut self, publication: Publication) -> Result<(), String> {
        self.groups =
            publication.groups.iter().map(GroupRecord::known).collect::<Result<_, _>>()?;
        self.flags = flags::public(&publication.flags);
        self.journal = publication.journal;
        Ok(())
    }
}
