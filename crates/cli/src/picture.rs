//! What is known of a cluster, from files or from a live read.
//!
//! ```text
//! -f --stream--+                 +--> cluster: records of live objects, shrunk by ingest
//!              +--> JSON --take--+--> manifests: what is yet to be applied, whole
//! a live read -+                 +--> others: what only some commands read, whole
//! ```

mod applying;
mod envelope;
mod slips;
mod sort;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use bellows_api::normalized;
use bellows_model::{Cluster, Kind, Object, Time, Workload};
use serde_json::Value;

pub use self::applying::Applying;
use self::envelope::{Envelope, Identity};
use self::sort::Sort;
pub use self::sort::modelled_kind;
use crate::failure::Failure;
use crate::manifests::{Inputs, stream_objects};

/// The newest format of snapshots that this program reads.
pub const SNAPSHOT_FORMAT: u64 = 1;
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Default)]
pub struct Picture {
    /// Nodes, and the other objects of the model's kinds that have a uid or a status.
    pub cluster: Cluster,
    /// Pods, workloads and what bears on them, with neither. They are not in `cluster`.
    pub manifests: Vec<Value>,
    /// Custom resources, HPAs, metrics, Bellows's ConfigMaps, a snapshot's header, and live
    /// PriorityClasses, RuntimeClasses and LimitRanges.
    pub others: Vec<Value>,
    /// What a live read was forbidden.
    pub unseen: Vec<Kind>,
    pub warnings: Vec<String>,
    manifest_positions: HashMap<Identity, usize>,
    other_positions: HashMap<Identity, usize>,
    snapshot_time: Option<Time>,
    newest_time: Option<Time>,
}

impl Picture {
    /// Adds one object, in place of an earlier one of its kind, namespace and name. A manifest
    /// and the record of a live object do not replace each other.
    pub fn take(&mut self, json: &str) -> Result<(), String> {
        let envelope = Envelope::read(json)?;
        match sort::of(&envelope)? {
            Sort::Modelled(kind) => self.take_modelled(kind, &envelope, json)?,
            Sort::Admission if !envelope.is_live() => {
                self.keep_manifest(&envelope, whole(json)?)?
            }
            Sort::Admission | Sort::Other => self.keep_other(&envelope, whole(json)?),
            Sort::Snapshot => self.take_header(&envelope, whole(json)?)?,
            Sort::Foreign => self.warn(format!(
                "{} objects of {} are left out: Bellows does not model that kind",
                envelope.kind.escape_debug(),
                envelope.api_version.escape_debug()
            )),
            Sort::Irrelevant => {}
        }
        Ok(())
    }

    pub fn add_files(&mut self, inputs: &Inputs, applying: Applying<'_>) -> Result<(), Failure> {
        for source in stream_objects(inputs, &mut |json| self.take(&applying.adapt(json)))? {
            self.warn(format!("{source} holds no object; did the command that wrote it fail?"));
        }
        Ok(())
    }

    /// When the snapshot was taken, or else the newest time that a live object tells of.
    pub fn taken_at(&self) -> Option<Time> {
        self.snapshot_time.or(self.newest_time)
    }

    fn take_modelled(&mut self, kind: Kind, envelope: &Envelope, json: &str) -> Result<(), String> {
        // A manifest is read as well, while an error can still be given its file and line.
        let reading = match bellows_ingest::read(kind, json) {
            // Some tools write a count as 3.0, which kubectl accepts.
            Err(error) if error.to_string().contains("floating point") => {
                let json = normalized(&whole(json)?).to_string();
                let reading = bellows_ingest::read(kind, &json).map_err(without_position);
                return reading.and_then(|_| self.take(&json));
            }
            reading => reading.map_err(without_position)?,
        };
        if kind != Kind::Node && !envelope.is_live() {
            return self.keep_manifest(envelope, whole(json)?);
        }
        if let Some(Object::Workload(workload)) = &reading.object {
            self.warn_if_edited(workload);
        }
        self.newest_time = self.newest_time.max(envelope.newest_time());
        match reading.object {
            Some(object) => self.cluster.apply(object),
            None => self.cluster.remove(kind, &reading.key),
        };
        Ok(())
    }

    /// A record makes no pods, so a new template in one changes nothing.
    fn warn_if_edited(&mut self, later: &Workload) {
        let Workload { kind, key, .. } = later;
        let needs = |workload: &Workload| {
            workload.template.as_ref().map(|pod| (pod.shape.clone(), pod.labels.clone()))
        };
        if self.cluster.workload(*kind, key).is_some_and(|it| needs(it) != needs(later)) {
            self.warn(format!(
                "{kind:?} {key} is recorded twice with different templates, and its present pods \
                 stay as they are. To try an edited copy, remove its uid and status."
            ));
        }
    }

    fn take_header(&mut self, envelope: &Envelope, header: Value) -> Result<(), String> {
        match header["formatVersion"].as_u64() {
            Some(1..=SNAPSHOT_FORMAT) => {}
            None | Some(0) => {
                return Err("this snapshot has no formatVersion; take it again".to_owned());
            }
            Some(newer) => {
                return Err(format!(
                    "this snapshot has format {newer}, and this program reads up to \
                     {SNAPSHOT_FORMAT}; upgrade bellows"
                ));
            }
        }
        let taken_at = header["takenAt"].as_str().and_then(envelope::time);
        self.snapshot_time =
            Some(taken_at.ok_or("this snapshot's takenAt is no RFC 3339 time; take it again")?);
        let names = header["unseen"].as_array().into_iter().flatten().filter_map(Value::as_str);
        for kind in names.filter_map(modelled_kind) {
            if !self.unseen.contains(&kind) {
                self.unseen.push(kind);
            }
        }
        self.keep_other(envelope, header);
        Ok(())
    }

    fn keep_manifest(&mut self, envelope: &Envelope, object: Value) -> Result<(), String> {
        slips::check(&object).map_err(|slip| {
            format!("{} {}: {slip}", envelope.kind, envelope.name().escape_debug())
        })?;
        keep(&mut self.manifests, &mut self.manifest_positions, envelope.identity(), object);
        Ok(())
    }

    fn keep_other(&mut self, envelope: &Envelope, object: Value) {
        keep(&mut self.others, &mut self.other_positions, envelope.identity(), object);
    }

    fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

fn keep(
    objects: &mut Vec<Value>,
    positions: &mut HashMap<Identity, usize>,
    identity: Option<Identity>,
    object: Value,
) {
    let next = objects.len();
    let position = identity.map_or(next, |identity| *positions.entry(identity).or_insert(next));
    match objects.get_mut(position) {
        Some(earlier) => *earlier = object,
        None => objects.push(object),
    }
}

/// The object without the two fields that repeat the rest of it.
fn whole(json: &str) -> Result<Value, String> {
    let mut object: Value = serde_json::from_str(json).map_err(without_position)?;
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.remove("managedFields");
        if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
            annotations.remove(LAST_APPLIED);
        }
    }
    Ok(object)
}

/// A position in the JSON of one object is none in the user's file.
pub fn without_position(error: impl ToString) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(message.as_str(), |(before, _)| before).to_owned()
}
