//! `bellows snapshot`: the cluster and its groups in one file, with no secret in it.
//!
//! ```text
//! pages of objects --fields--> a scratch file --+
//! the controller's ConfigMaps --> the header ---+--> destination
//! ```
//!
//! The header comes first and tells what could not be read, so the objects wait for it on disk.

mod destination;
mod fields;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use bellows_controller::{Decision, Error, GroupRecord, Kept, Publication, Survey, kind_name};
use bellows_model::{Kind, Time, counted, discreet};
use clap::Args;
use serde::Serialize;
use serde_json::Value;

use self::destination::Destination;
use self::fields::Fields;
use crate::failure::Failure;
use crate::live::{Extras, Reach};
use crate::picture::{Picture, SNAPSHOT_FORMAT};
use crate::report::Report;
use crate::{groups, print};

const EXAMPLES: &str = "\
Examples:
  bellows snapshot -o cluster.json
  bellows snapshot --context prod > prod.json
  bellows snapshot --groups groups.yaml -o cluster.json    # where no controller runs
  bellows plan -f cluster.json";

/// What `-o` means to kubectl. Nobody wants a file of such a name.
const OTHER_FORMATS: [&str; 5] = ["yaml", "yml", "text", "wide", "name"];

#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Snapshot {
    /// The file to write; `json` and `-` mean standard output, which is the default
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The file to write, whatever its name is
    #[arg(long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// The groups to record, in place of the controller's
    #[arg(long, value_name = "FILE")]
    groups: Option<PathBuf>,
    #[command(flatten)]
    reach: Reach,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    api_version: &'static str,
    kind: &'static str,
    format_version: u64,
    taken_at: jiff::Timestamp,
    unseen: Vec<String>,
    #[serde(flatten)]
    publication: Publication,
}

impl Snapshot {
    pub async fn run(self, now: Time) -> Result<(), Failure> {
        let destination = Destination::of(self.path()?)?;
        let entries = self.groups.as_deref().map(groups::read_entries).transpose()?;
        let mut body = Body::new(destination.scratch()?)?;

        let mut survey = Survey::connect(&self.reach.connection()).await?;
        let extras = Extras { metrics: true, custom: true };
        survey.objects(extras, &mut |json| body.add_json(json)).await?;
        let namespace = self.reach.controller_namespace().await?;
        let mut report = Report::default();
        for map in survey.config_maps(&namespace, &self.reach.status_config_map_name).await {
            match Kept::read(&map) {
                Some(kept @ Kept::Publication(_)) => report.take_kept(kept),
                Some(_) => body.add(map)?,
                None => {}
            }
        }
        if let Some((entries, path)) = entries.zip(self.groups.as_deref()) {
            let enlisted = groups::enlist(&entries, &body.nodes.cluster, &report.groups);
            let blame = |problem| Failure::usage(format!("{}: {problem}", path.display()));
            report.groups = enlisted.map_err(blame)?;
        }

        let gaps = survey.gaps();
        let header = Header::new(&report, &gaps.unseen, now);
        let summary = summary(body.objects, report.groups.len());
        body.after(&header).and_then(|whole| destination.deliver(whole)).map_err(unwritten)?;
        for warning in gaps.warnings.iter().chain(&report.warnings) {
            print::remark(&format!("warning: {warning}"));
        }
        if let Destination::File(path) = &destination {
            print::remark(&format!("Saved {} with {summary}.", path.display()));
        }
        Ok(())
    }

    fn path(&self) -> Result<Option<&Path>, Failure> {
        let named = self.output.as_deref().filter(|output| *output != Path::new("json"));
        if let Some(format) = OTHER_FORMATS.iter().find(|it| named == Some(Path::new(it))) {
            return Err(Failure::usage(format!(
                "-o {format}: a snapshot is always JSON; write -o json, or name a file"
            )));
        }
        if named.is_some() && self.output_file.is_some() {
            return Err(Failure::usage("-o and --output-file both name a file; give one".into()));
        }
        Ok(named.or(self.output_file.as_deref()))
    }
}

fn summary(objects: usize, groups: usize) -> String {
    let objects = counted(objects, "object");
    match groups {
        0 => {
            format!("{objects} and no group; `bellows plan` will infer groups from labels")
        }
        _ => format!("{objects} and {}", counted(groups, "group")),
    }
}

fn unwritten(error: impl Display) -> Error {
    Error::failed(format!("cannot write the snapshot: {error}"))
}

impl Header {
    fn new(report: &Report, unseen: &[Kind], now: Time) -> Self {
        let decision = |it: &Decision| Decision { message: discreet(&it.message), ..it.clone() };
        Self {
            api_version: "bellows.dev/v1alpha1",
            kind: "Snapshot",
            format_version: SNAPSHOT_FORMAT,
            taken_at: now.timestamp(),
            unseen: unseen.iter().copied().map(kind_name).collect(),
            publication: Publication {
                groups: report.groups.iter().map(GroupRecord::of).collect(),
                flags: report.flags.clone(),
                journal: report.journal.iter().map(decision).collect(),
            },
        }
    }
}

/// The items after the header, one a line.
struct Body {
    fields: Fields,
    file: BufWriter<File>,
    objects: usize,
    /// The nodes alone, by which the members of `--groups` are found.
    nodes: Picture,
}

impl Body {
    fn new(scratch: File) -> Result<Self, Error> {
        let (fields, file) = (Fields::new().map_err(unwritten)?, BufWriter::new(scratch));
        Ok(Self { fields, file, objects: 0, nodes: Picture::default() })
    }

    fn add_json(&mut self, json: &str) -> Result<(), Error> {
        self.add(bellows_ingest::read_shallow(json).map_err(unwritten)?)
    }

    fn add(&mut self, mut object: Value) -> Result<(), Error> {
        self.fields.trim(&mut object);
        let json = object.to_string();
        if object["kind"] == "Node" {
            self.nodes.take(&json).map_err(unwritten)?;
        }
        self.objects += 1;
        write!(self.file, ",\n{json}").map_err(unwritten)
    }

    /// The whole snapshot.
    fn after(mut self, header: &Header) -> io::Result<impl Read + use<>> {
        self.file.write_all(b"\n]}\n")?;
        let mut file = self.file.into_inner()?;
        file.rewind()?;
        let header = serde_json::to_string(header)?;
        let start = format!("{{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n{header}");
        Ok(io::Cursor::new(start).chain(file))
    }
}
