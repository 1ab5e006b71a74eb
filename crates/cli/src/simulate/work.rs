//! The pods, claims and loads that a scenario's traces stand for.

use std::collections::HashMap;
use std::time::Duration;

use bellows_api::normalized;
use bellows_model::{Key, Kind, Object, Pod, Time, keys};
use bellows_sim::{Claim, Load, Scenario, Task};
use serde_json::{Value, json};

use super::document::{Source, Spec, refuse_strays};
use super::files::Files;
use super::objects::{self, Priorities};
use super::scenario::blame;
use super::trace::{self, Record, Trace};
use crate::failure::Failure;
use crate::manifests::{Flaw, Manifest};

/// A trace, and what the scenario says of it.
struct Listed<'a> {
    field: String,
    source: &'a Source,
    trace: Trace,
}

pub struct Work<'a> {
    document: &'a Manifest,
    pods: Vec<Listed<'a>>,
    claims: Vec<Listed<'a>>,
    loads: Vec<Listed<'a>>,
}

impl<'a> Work<'a> {
    pub fn read(files: &Files, document: &'a Manifest, spec: &'a Spec) -> Result<Self, Failure> {
        let read_all = |list: &str, sources: &'a [Source], roles| {
            let read = |(index, source): (usize, &'a Source)| {
                let field = format!("spec.{list}[{index}]");
                let path = Files::beside(document, &source.file);
                let bytes = (files.read(&path))
                    .map_err(|it| blame(document, &Flaw::new(format!("{field}.file"), it)))?;
                let trace = Trace::read(&path.display().to_string(), &bytes, source, roles)?;
                Ok(Listed { field, source, trace })
            };
            sources.iter().enumerate().map(read).collect::<Result<Vec<_>, Failure>>()
        };
        Ok(Self {
            document,
            pods: read_all("pods", &spec.pods, trace::PODS)?,
            claims: read_all("claims", &spec.claims, trace::CLAIMS)?,
            loads: read_all("loads", &spec.loads, trace::LOAD)?,
        })
    }

    fn traces(&self) -> impl Iterator<Item = &Trace> {
        self.pods.iter().chain(&self.claims).chain(&self.loads).map(|listed| &listed.trace)
    }

    pub fn first_date(&self) -> Option<Time> {
        self.traces().filter_map(Trace::first_date).min()
    }

    /// A note for each trace that goes on after the scenario has ended.
    pub fn overruns(&self, start: Time, length: Duration) -> Result<Vec<String>, Failure> {
        let mut notes = Vec::new();
        for trace in self.traces() {
            let (records, file) = (trace.since(start)?, &trace.file);
            let (late, all) =
                (records.iter().filter(|(at, _)| *at > length).count(), records.len());
            if late > 0 {
                notes.push(format!("{file}: {late} of {all} rows come after spec.length is over"));
            }
        }
        Ok(notes)
    }

    /// The scenario must have its start, its pools and its Autoscalers.
    pub fn add(&self, scenario: &mut Scenario, priorities: &Priorities) -> Result<(), Failure> {
        for (index, listed) in self.pods.iter().enumerate() {
            let records = listed.trace.since(scenario.start)?;
            let tasks = listed.tasks(index + 1, &records, priorities);
            scenario.tasks.extend(tasks.map_err(|flaw| blame(self.document, &flaw))?);
        }
        let pools: Vec<Key> = scenario.pools.iter().map(|it| objects::key(&it.metadata)).collect();
        for listed in &self.claims {
            let pool = self.find(listed, "pool", listed.source.pool.as_deref(), &pools)?;
            let claim = |(arrives, record): (Duration, &Record)| Claim {
                arrives,
                held_for: record.length,
                pool: pool.clone(),
            };
            scenario.claims.extend(listed.trace.since(scenario.start)?.into_iter().map(claim));
        }
        let scalers = scenario.autoscalers.iter().map(|it| objects::key(&it.metadata));
        let scalers: Vec<Key> = scalers.collect();
        for listed in &self.loads {
            let Source { autoscaler, metric, .. } = listed.source;
            let records = listed.trace.since(scenario.start)?;
            scenario.loads.push(Load {
                autoscaler: self.find(listed, "autoscaler", autoscaler.as_deref(), &scalers)?,
                metric: metric.clone(),
                points: records.into_iter().map(|(at, record)| (at, record.value)).collect(),
            });
        }
        Ok(())
    }

    fn find(
        &self,
        listed: &Listed,
        kind: &str,
        name: Option<&str>,
        keys: &[Key],
    ) -> Result<Key, Failure> {
        let flaw = |problem| Flaw::new(format!("{}.{kind}", listed.field), problem);
        objects::find(name, keys, kind).map_err(|problem| blame(self.document, &flaw(problem)))
    }
}

impl Listed<'_> {
    fn tasks(
        &self,
        number: usize,
        records: &[(Duration, &Record)],
        priorities: &Priorities,
    ) -> Result<Vec<Task>, Flaw> {
        let prefix = format!("{}.template.", self.field);
        let mut template = normalized(self.source.template.as_ref().unwrap_or(&json!({})));
        refuse_strays(&template, &prefix, &["metadata", "spec"])?;
        priorities.admit(&mut template);
        // Pods of one size share their shape.
        let mut by_size = HashMap::new();
        let mut tasks = Vec::new();
        for (index, &(arrives, record)) in records.iter().enumerate() {
            let size = (record.millicores, record.bytes, record.gpus);
            let pod = by_size.entry(size).or_insert_with(|| sized(&template, record, &prefix));
            let pod = pod.as_ref().map_err(|flaw| Flaw::new(&flaw.field, &flaw.problem))?;
            self.check_requests(pod, record)?;
            let name = format!("trace{number}-{}", index + 1).into();
            tasks.push(Task { arrives, runs_for: record.length, pod: Pod { name, ..pod.clone() } });
        }
        Ok(tasks)
    }

    /// With a template these columns are optional, so one of another title could go unnoticed.
    fn check_requests(&self, pod: &Pod, record: &Record) -> Result<(), Flaw> {
        let requests = &pod.shape.requests;
        for (role, cell, request) in
            [("cpu", record.millicores, requests.cpu), ("memory", record.bytes, requests.memory)]
        {
            if cell.is_none() && request == 0 && !self.source.columns.contains_key(role) {
                let problem = format!(
                    "it requests no {role}, and {} has no such column; request some here, name \
                     the column in columns.{role}, or set that to \"\" to go without",
                    self.trace.file
                );
                return Err(Flaw::new(format!("{}.template", self.field), problem));
            }
        }
        Ok(())
    }
}

/// The template's pod, whose first container requests what the record does.
fn sized(template: &Value, record: &Record, prefix: &str) -> Result<Pod, Flaw> {
    let no_pod = || Flaw::new(prefix.trim_end_matches('.'), "it must be a pod's metadata and spec");
    let mut pod = template.clone();
    *field(&mut pod, &["metadata", "name"]).ok_or_else(no_pod)? = json!("trace");
    let containers = field(&mut pod, &["spec", "containers"]).ok_or_else(no_pod)?;
    if containers.is_null() {
        *containers = json!([{"name": "main"}]);
    }
    let first = containers.get_mut(0).ok_or_else(no_pod)?;
    for (resource, amount, unit) in [
        ("cpu", record.millicores, "m"),
        ("memory", record.bytes, ""),
        (keys::NVIDIA_GPU, record.gpus, ""),
    ] {
        let Some(amount) = amount else { continue };
        let request = field(first, &["resources", "requests", resource]).ok_or_else(no_pod)?;
        *request = json!(format!("{amount}{unit}"));
    }
    match objects::ingest(Kind::Pod, &pod, prefix)? {
        Some(Object::Pod(pod)) => Ok(pod),
        _ => Err(no_pod()),
    }
}

/// Makes the way to a field, unless something other than a map is in it.
fn field<'a>(value: &'a mut Value, path: &[&str]) -> Option<&'a mut Value> {
    path.iter().try_fold(value, |value, name| {
        (value.is_object() || value.is_null()).then(move || &mut value[*name])
    })
}
