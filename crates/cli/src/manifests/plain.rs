//! Files that are saved like manifests, and hold something other than Kubernetes objects.

use std::path::Path;
use std::rc::Rc;

use super::place::{File, Place};
use super::{Manifest, documents};
use crate::failure::Failure;
use crate::text;

const LARGEST_MIB: u64 = 16;

/// Each YAML or JSON document of a file as it stands, with its place.
pub fn read_plain(path: &Path) -> Result<Vec<Manifest>, Failure> {
    let name = path.display().to_string();
    let too_large = || format!("{name} is larger than the limit of {LARGEST_MIB} MiB");
    let bytes = std::fs::File::open(path)
        .and_then(|file| text::read_at_most(file, LARGEST_MIB))
        .map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))?
        .ok_or_else(|| Failure::usage(too_large()))?;
    let text = text::decode(&bytes)
        .map_err(|line| Failure::usage(format!("{name}:{line}: {}", text::NOT_TEXT)))?;
    let found =
        documents::split(&text).map_err(|error| Failure::usage(format!("{name}:{error}")))?;
    let file = Rc::new(File { name, text });
    let placed = found.into_iter().map(|document| Manifest {
        object: document.value,
        place: Place { file: Rc::clone(&file), line: document.line, items: String::new() },
    });
    Ok(placed.collect())
}
