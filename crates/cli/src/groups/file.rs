//! The `--groups` file: a list of groups, alone or under `groups:`.

use std::collections::BTreeSet;
use std::path::Path;

use bellows_ingest::groups::GroupEntry;
use bellows_model::MIB;
use serde_json::Value;

use crate::failure::Failure;
use crate::manifests::{Flaw, Manifest, Typed, read_plain, typed};
use crate::suggest::did_you_mean;

const FORM: &str = "write a list such as `- {name: workers, max: 20, cpu: 8, memory: 32Gi}`, \
                    alone or under `groups:`";
/// What describes a group in a groups file and in a scenario alike.
pub const GROUP_FIELDS: [&str; 11] = [
    "name",
    "min",
    "max",
    "price",
    "cpu",
    "memory",
    "gpus",
    "resources",
    "reserved",
    "labels",
    "taints",
];
/// No kubelet runs on less, so the unit was left out.
const LEAST_MEMORY: i64 = 16 * MIB;

/// The file's groups. Each gives a spec and a blueprint without error.
pub fn read_entries(path: &Path) -> Result<Vec<GroupEntry>, Failure> {
    let (mut entries, mut names) = (Vec::new(), BTreeSet::new());
    for Manifest { object, place } in read_plain(path)? {
        let blame = |flaw: Flaw| match flaw.field.as_str() {
            "" => Failure::usage(format!("{place}: {}", flaw.problem)),
            field => Failure::usage(format!("{}: {flaw}", place.of_field(field))),
        };
        let (list, items) = items_of(&object).map_err(blame)?;
        for (index, item) in items.iter().enumerate() {
            let field = format!("{list}[{index}]");
            let entry = entry(item, &field).map_err(blame)?;
            if !names.insert(entry.name.clone()) {
                let problem = format!("a group above is named {:?} too; rename one", entry.name);
                return Err(blame(Flaw::new(format!("{field}.name"), problem)));
            }
            entries.push(entry);
        }
    }
    if entries.is_empty() {
        return Err(Failure::usage(format!("{} holds no groups; {FORM}", path.display())));
    }
    Ok(entries)
}

/// The list's field, and its items.
fn items_of(document: &Value) -> Result<(&str, &[Value]), Flaw> {
    let fields = match document {
        Value::Array(items) => return Ok(("", items)),
        Value::Object(fields) => fields,
        _ => return Err(Flaw::new("", format!("this is no list of groups; {FORM}"))),
    };
    if let Some(stray) = fields.keys().find(|name| *name != "groups") {
        let hint = did_you_mean(stray, ["groups"], "").unwrap_or_else(|| FORM.to_owned());
        return Err(Flaw::new(stray, format!("there is no such field; {hint}")));
    }
    match fields.get("groups") {
        Some(Value::Array(items)) => Ok(("groups", items)),
        _ => Err(Flaw::new("groups", format!("it is no list; {FORM}"))),
    }
}

fn entry(item: &Value, field: &str) -> Result<GroupEntry, Flaw> {
    let inner = |(name, problem): (String, String)| Flaw::new(format!("{field}.{name}"), problem);
    if !item.is_object() {
        return Err(Flaw::new(field, format!("this is no group; {FORM}")));
    }
    let Typed { value: entry, unknown } = typed::<GroupEntry>(item, field)?;
    if let Some(stray) = unknown.first() {
        let name = stray.strip_prefix(field).unwrap_or(stray).trim_start_matches('.');
        let fields = [&GROUP_FIELDS[..], &["nodeSelector"]].concat();
        let hint = did_you_mean(name, fields.iter().copied(), "");
        let hint = hint.unwrap_or_else(|| format!("a group has {}", fields.join(", ")));
        return Err(Flaw::new(stray, format!("there is no such field; {hint}")));
    }
    entry.spec().map_err(inner)?;
    let capacity = entry.blueprint().map_err(inner)?.capacity;
    if entry.cpu.is_some() && capacity.cpu == 0 {
        return Err(inner(("cpu".into(), "it is 0; state a machine's cores".into())));
    }
    if entry.memory.is_some() && capacity.memory < LEAST_MEMORY {
        let problem = format!("this is {} bytes; add a unit, as in 32Gi", capacity.memory);
        return Err(inner(("memory".into(), problem)));
    }
    Ok(entry)
}
