//! Files that are saved like manifests, and hold something other than Kubernetes objects.

use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use super::place::{File, Place};
use super::{Manifest, documents};
use crate::failure::Failure;
use crate::text;

const LARGEST_MIB: u64 = 16;

/// Each YAML or JSON document of a file as it stands, with its place.
pub fn read_plain(path: &Path) -> Result<Vec<Manifest>, Failure> {
    let (name, most, mut bytes) = (path.display().to_string(), LARGEST_MIB << 20, Vec::new());
    let size = std::fs::File::open(path).and_then(|it| it.take(most + 1).read_to_end(&mut bytes));
    if size.map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))? as u64 > most {
        return Err(Failure::usage(format!(
            "{name} is larger than the limit of {LARGEST_MIB} MiB"
        )));
    }
    let text = text::decode(&bytes).map_err(|line| {
        Failure::usage(format!("{name}:{line}: this is not UTF-8 text; save the file as UTF-8"))
    })?;
    let found =
        documents::split(&text).map_err(|error| Failure::usage(format!("{name}:{error}")))?;
    let file = Rc::new(File { name, text });
    let placed = found.into_iter().map(|document| Manifest {
        object: document.value,
        place: Place { file: Rc::clone(&file), line: document.line, items: String::new() },
    });
    Ok(placed.collect())
}
