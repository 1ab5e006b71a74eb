//! Where a scenario's files are: on disk, or in the program.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::failure::Failure;
use crate::manifests::{self, Inputs, Manifest};
use crate::text::read_at_most;

const LARGEST_MIB: u64 = 128;

macro_rules! embedded {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../../examples/simulate/", $name)))),*]
    };
}

const EXAMPLE: [(&str, &str); 6] = embedded![
    "scenario.yaml",
    "cluster.yaml",
    "more-spares.yaml",
    "batch.csv",
    "claims.csv",
    "web-cpu.csv"
];

pub enum Files {
    Example,
    /// A file or a folder.
    At(PathBuf),
}

impl Files {
    /// Those of the file, or of the files in the folder.
    pub fn manifests(&self) -> Result<Vec<Manifest>, Failure> {
        let Self::At(path) = self else {
            let files = EXAMPLE.iter().filter(|(name, _)| name.ends_with(".yaml"));
            let parsed = files.map(|(name, text)| manifests::parse(name, text.as_bytes()));
            let parsed = parsed.collect::<Result<Vec<_>, _>>().map_err(Failure::usage)?;
            return Ok(parsed.into_iter().flatten().collect());
        };
        let blame = |problem: String| Err(Failure::usage(format!("{}: {problem}", path.display())));
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
            return blame("name the scenario that lists this trace; --example writes one".into());
        }
        if let Some(error) = path.metadata().err().filter(|_| path.as_os_str() != "-") {
            return blame(format!("{error}; name a scenario's file or folder"));
        }
        manifests::read(&Inputs::of(path.clone()))
    }

    /// The path of a file that a scenario names.
    pub fn beside(scenario: &Manifest, name: &str) -> PathBuf {
        Path::new(&scenario.place.file.name).parent().unwrap_or(Path::new("")).join(name)
    }

    pub fn read(&self, path: &Path) -> Result<Vec<u8>, String> {
        let name = path.display();
        if let Self::Example = self {
            let found = EXAMPLE.iter().find(|(name, _)| path == Path::new(name));
            return found.map(|(_, text)| Vec::from(*text)).ok_or(format!("there is no {name}"));
        }
        match File::open(path).and_then(|file| read_at_most(file, LARGEST_MIB)) {
            Ok(Some(bytes)) => Ok(bytes),
            Ok(None) => {
                Err(format!("{name} is larger than the limit of {LARGEST_MIB} MiB; split it"))
            }
            Err(error) => {
                Err(format!("cannot read {name}: {error}; paths start at the Scenario's folder"))
            }
        }
    }

    pub fn holds(path: &Path, manifest: &Manifest) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        real(path) == real(Path::new(&manifest.place.file.name))
    }
}

/// Overwrites nothing.
pub fn write_example(folder: &Path) -> Result<(), Failure> {
    let files = EXAMPLE.map(|(name, text)| (folder.join(name), text));
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Failure::usage(format!("{} exists; name another folder", path.display())));
    }
    fs::create_dir_all(folder)
        .and_then(|()| files.iter().try_for_each(|(path, text)| fs::write(path, text)))
        .map_err(|error| Failure::failed(format!("cannot write to {}: {error}", folder.display())))
}
