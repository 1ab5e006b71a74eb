//! The `Scenario` document, as it is written.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_api::Quantity;
use bellows_ingest::groups::GroupEntry;
use bellows_model::{Time, parse_duration};
use bellows_sim::Machines;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::trace::{self, Calendar, DateOrder, DecimalMark, LONGEST};
use crate::groups::GROUP_FIELDS;
use crate::manifests::strict::no_such_field;
use crate::manifests::{Flaw, Manifest, typed};

pub const KIND: &str = "Scenario";
pub const API_VERSION: &str = "bellows.dev/v1alpha1";

const BOOT_TIME: Duration = Duration::from_secs(90);
const MOST_INITIAL_NODES: u32 = 10_000;

const TOP: [&str; 4] = ["apiVersion", "kind", "metadata", "spec"];
const SPEC: [&str; 9] =
    ["start", "length", "podStartTime", "flags", "groups", "pods", "claims", "loads", "variants"];
const SOURCE: [&str; 5] = ["file", "columns", "units", "dateOrder", "decimalMark"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    pub start: Option<Instant>,
    pub length: Option<Span>,
    pub pod_start_time: Option<Span>,
    #[serde(default)]
    pub flags: Vec<String>,
    #[serde(skip)]
    pub groups: Vec<Machines>,
    #[serde(default)]
    pub pods: Vec<Source>,
    #[serde(default)]
    pub claims: Vec<Source>,
    #[serde(default)]
    pub loads: Vec<Source>,
    #[serde(default)]
    pub variants: Vec<Variant>,
}

/// A trace's file, and how to read it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub file: String,
    #[serde(default)]
    pub columns: BTreeMap<String, String>,
    #[serde(default)]
    pub units: BTreeMap<String, String>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// Of pods.
    pub template: Option<Value>,
    /// Of claims.
    pub pool: Option<String>,
    /// Of a load, like `metric`.
    pub autoscaler: Option<String>,
    pub metric: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Variant {
    pub name: String,
    #[serde(default)]
    pub flags: Vec<String>,
    /// Files whose objects replace those of the same kind and name, or join them.
    #[serde(default)]
    pub manifests: Vec<String>,
}

/// What a group has here beyond a [`GroupEntry`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Supply {
    boot_time: Option<Span>,
    nodes: Option<u32>,
    #[serde(default)]
    stock_outs: Vec<StockOut>,
}

#[derive(Deserialize)]
struct StockOut {
    from: Span,
    to: Span,
}

#[derive(Clone, Copy)]
pub struct Span(pub Duration);

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let span = parse_duration(&Quantity::deserialize(deserializer)?.text());
        match span.map_err(D::Error::custom)? {
            span if span > LONGEST => Err(D::Error::custom("the limit is two years; shorten it")),
            span => Ok(Self(span)),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Instant(pub Time);

impl<'de> Deserialize<'de> for Instant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let instant = Calendar::default().read(&String::deserialize(deserializer)?);
        let mend = |_| D::Error::custom("it must be a time such as 2026-03-04T17:30:00Z");
        instant.map(|instant| Self(instant.into())).map_err(mend)
    }
}

impl Spec {
    pub fn read(manifest: &Manifest) -> Result<Self, Flaw> {
        if manifest.api_version() != API_VERSION {
            return Err(Flaw::new("apiVersion", format!("it must be {API_VERSION}")));
        }
        refuse_strays(&manifest.object, "", &TOP)?;
        let written = &manifest.object["spec"];
        refuse_strays(written, "spec.", &SPEC)?;
        let source = |own: &[&'static str]| [&SOURCE[..], own].concat();
        for (list, known) in [
            ("groups", [&GROUP_FIELDS[..], &["bootTime", "nodes", "stockOuts"]].concat()),
            ("pods", source(&["template"])),
            ("claims", source(&["pool"])),
            ("loads", source(&["autoscaler", "metric"])),
            ("variants", vec!["name", "flags", "manifests"]),
        ] {
            for (field, item) in items(written, "spec", list) {
                refuse_strays(item, &format!("{field}."), &known)?;
            }
        }
        let mut spec: Self = read(written, "spec")?;
        let groups = items(written, "spec", "groups").map(|(field, group)| machines(group, &field));
        spec.groups = groups.collect::<Result<_, _>>()?;
        spec.check()?;
        Ok(spec)
    }

    fn check(&self) -> Result<(), Flaw> {
        if self.groups.is_empty() {
            let mend = "list at least one, such as `- {name: workers, cpu: 8, memory: 32Gi}`";
            return Err(Flaw::new("spec.groups", mend));
        }
        if self.length.is_some_and(|length| length.0 < Duration::from_secs(1)) {
            return Err(Flaw::new("spec.length", "it must be a second or more"));
        }
        refuse_twins("spec.groups", self.groups.iter().map(|group| &*group.spec.id))?;
        refuse_twins("spec.variants", self.variants.iter().map(|variant| &*variant.name))?;
        for (list, sources, roles) in [
            ("pods", &self.pods, trace::PODS),
            ("claims", &self.claims, trace::CLAIMS),
            ("loads", &self.loads, trace::LOAD),
        ] {
            for (index, source) in sources.iter().enumerate() {
                trace::check(source, roles, &format!("spec.{list}[{index}]"))?;
            }
        }
        Ok(())
    }
}

fn machines(written: &Value, field: &str) -> Result<Machines, Flaw> {
    let flaw = |(name, problem): (String, String)| Flaw::new(format!("{field}.{name}"), problem);
    let refuse = |name: &str, problem: &str| Err(flaw((name.to_owned(), problem.to_owned())));
    for (field, stock_out) in items(written, field, "stockOuts") {
        refuse_strays(stock_out, &format!("{field}."), &["from", "to"])?;
    }
    let (entry, supply): (GroupEntry, Supply) = (read(written, field)?, read(written, field)?);
    let (spec, blueprint) = (entry.spec().map_err(flaw)?, entry.blueprint().map_err(flaw)?);
    if entry.cpu.is_none() {
        return refuse("cpu", "it is missing; state a machine's cpu and memory");
    }
    let initial = supply.nodes.unwrap_or(spec.min);
    if initial > spec.max.min(MOST_INITIAL_NODES) {
        return refuse("nodes", &format!("it may be at most max, and {MOST_INITIAL_NODES}"));
    }
    let stock_outs: Vec<_> = supply.stock_outs.iter().map(|it| it.from.0..it.to.0).collect();
    if let Some(index) = stock_outs.iter().position(std::ops::Range::is_empty) {
        return refuse(&format!("stockOuts[{index}].to"), "it must be later than from");
    }
    let boot_time = supply.boot_time.map_or(BOOT_TIME, |span| span.0);
    Ok(Machines { spec, blueprint, initial, boot_time, stock_outs })
}

fn read<T: DeserializeOwned>(value: &Value, field: &str) -> Result<T, Flaw> {
    typed(value, field).map(|typed| typed.value)
}

/// The items of a list, each with its path.
fn items<'a>(
    parent: &'a Value,
    field: &'a str,
    list: &'a str,
) -> impl Iterator<Item = (String, &'a Value)> {
    let items = parent[list].as_array().into_iter().flatten().enumerate();
    items.map(move |(index, item)| (format!("{field}.{list}[{index}]"), item))
}

pub fn refuse_strays(value: &Value, prefix: &str, known: &[&str]) -> Result<(), Flaw> {
    let mut names = value.as_object().into_iter().flat_map(|fields| fields.keys());
    match names.find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(no_such_field(format!("{prefix}{name}"), name, known)),
        None => Ok(()),
    }
}

fn refuse_twins<'a>(list: &str, mut names: impl Iterator<Item = &'a str>) -> Result<(), Flaw> {
    let mut seen = BTreeSet::new();
    match names.position(|name| !seen.insert(name)) {
        Some(index) => Err(Flaw::new(format!("{list}[{index}].name"), "it is taken; give another")),
        None => Ok(()),
    }
}
