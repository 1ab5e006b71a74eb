//! `bellows plan` on a large dump, from the start of the process to its end.

mod objects;

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bellows_testkit::Usage;
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::Options;
use super::report::{Figure, Outcome, Unit};

const GOAL_MIB: f64 = 300.0;
const PODS_PER_NODE: usize = 30;
const PODS_PER_APP: usize = 10;
/// The kernel keeps the peak, so only growth after the last look can be missed.
const LOOK_EVERY: Duration = Duration::from_millis(2);

/// How kubectl prints a list.
struct Spelling {
    name: &'static str,
    start: &'static str,
    separator: &'static str,
    end: &'static str,
    item: fn(&Value) -> Result<String>,
}

const SPELLINGS: [Spelling; 2] = [
    Spelling {
        name: "yaml",
        start: "apiVersion: v1\nitems:\n",
        separator: "",
        end: "kind: List\nmetadata:\n  resourceVersion: \"\"\n",
        item: |object| Ok(serde_saphyr::to_string(&[object])?),
    },
    Spelling {
        name: "json",
        start: "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n",
        separator: ",\n",
        end: "\n    ],\n    \"kind\": \"List\"\n}\n",
        item: json_item,
    },
];

fn json_item(object: &Value) -> Result<String> {
    let mut text = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(b"    "));
    object.serialize(&mut text)?;
    Ok(format!("        {}", String::from_utf8(text.into_inner())?.replace('\n', "\n        ")))
}

pub fn measure(options: &Options, outcome: &mut Outcome) -> Result<()> {
    outcome.begin(format!(
        "one List of {} MB in each format, with managedFields, environments and statuses; \
         {PODS_PER_NODE} pods on each node, {PODS_PER_APP} in each ReplicaSet",
        options.megabytes
    ));
    let program = options.program.as_deref().context("there is no program to measure")?;
    let folder = tempfile::tempdir()?;
    let dump = folder.path().join("dump");
    for spelling in SPELLINGS {
        let nodes = write(&dump, &spelling, options.megabytes as usize * 1_000_000)?;
        let (seconds, peak_mib, plan) = plan(program, &dump, &options.flags)?;
        let name = |what| format!("{}: {what}", spelling.name);
        outcome.add(Figure::new(&name("pods"), (nodes * PODS_PER_NODE) as f64, Unit::Count));
        outcome.add(Figure::new(&name("time"), seconds, Unit::Seconds));
        outcome.add(Figure::new(&name("peak memory"), peak_mib, Unit::Mib).at_most(GOAL_MIB));
        check(&plan, nodes)?;
    }
    Ok(())
}

/// Writes nodes with their pods up to a size, then a pod that fits nowhere. Returns the nodes.
fn write(path: &Path, spelling: &Spelling, bytes: usize) -> Result<usize> {
    let [node, pod, replica_set] = [objects::node(), objects::pod(), objects::replica_set()]
        .map(|object| (spelling.item)(&object));
    let (node, pod, replica_set) = (node?, pod?, replica_set?);
    let mut file = BufWriter::new(File::create(path)?);
    file.write_all(spelling.start.as_bytes())?;
    let (mut written, mut nodes) = (0, 0);
    while written < bytes {
        let mut items = vec![objects::numbered(&node, nodes, 0, 0)];
        for number in nodes * PODS_PER_NODE..(nodes + 1) * PODS_PER_NODE {
            // An app's pods are on neighbouring nodes, one on each.
            let app = nodes / PODS_PER_APP * PODS_PER_NODE + number % PODS_PER_NODE;
            if nodes.is_multiple_of(PODS_PER_APP) {
                items.push(objects::numbered(&replica_set, nodes, app, number));
            }
            items.push(objects::numbered(&pod, nodes, app, number));
        }
        let text = items.join(spelling.separator) + spelling.separator;
        file.write_all(text.as_bytes())?;
        (written, nodes) = (written + text.len(), nodes + 1);
    }
    write!(file, "{}{}", (spelling.item)(&objects::giant())?, spelling.end)?;
    file.flush()?;
    Ok(nodes)
}

fn plan(program: &Path, dump: &Path, flags: &[String]) -> Result<(f64, f64, Value)> {
    let words = ["plan", "-o", "json", "-f"].map(OsStr::new).into_iter();
    let arguments = words.chain([dump.as_os_str()]).chain(flags.iter().map(OsStr::new));
    watch(program, &arguments.collect::<Vec<_>>(), dump)
}

/// A command's seconds, peak memory in MiB and JSON. Its output is kept beside `stem`.
pub fn watch(program: &Path, arguments: &[&OsStr], stem: &Path) -> Result<(f64, f64, Value)> {
    let (output, errors) = (stem.with_extension("out"), stem.with_extension("err"));
    let start = Instant::now();
    let mut child = Command::new(program)
        .args(arguments)
        .stdout(File::create(&output)?)
        .stderr(File::create(&errors)?)
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    let mut peak_mib = None;
    let status = loop {
        peak_mib = Usage::of_process(child.id()).ok().map(|it| it.peak_mib).or(peak_mib);
        match child.try_wait()? {
            Some(status) => break status,
            None => std::thread::sleep(LOOK_EVERY),
        }
    };
    let seconds = start.elapsed().as_secs_f64();
    ensure!(status.success(), "the command failed: {}", fs::read_to_string(errors)?);
    let peak_mib = peak_mib.context("the program's memory could not be read")?;
    Ok((seconds, peak_mib, serde_json::from_slice(&fs::read(output)?)?))
}

/// Every node must have been read, and the last item too.
fn check(plan: &Value, nodes: usize) -> Result<()> {
    let priced = plan["cost"]["before"].as_f64().unwrap_or_default() / objects::NODE_PRICE;
    ensure!((priced - nodes as f64).abs() < 0.5, "the plan prices {priced} nodes, not {nodes}");
    let unplaceable = plan["unplaceable"].as_array().into_iter().flatten();
    let names: Vec<_> = unplaceable.filter_map(|pod| pod["name"].as_str()).collect();
    ensure!(names == [objects::GIANT], "the pods that fit nowhere are {names:?}");
    Ok(())
}
