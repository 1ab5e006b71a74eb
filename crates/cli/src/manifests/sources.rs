//! Which files `-f` means.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::failure::Failure;
use crate::text::read_at_most;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
const LARGEST_MIB: u64 = 256;

#[derive(Debug, Args)]
pub struct Inputs {
    /// A YAML or JSON file, a folder of them, or - for standard input; repeatable
    #[arg(short = 'f', long = "filename", value_name = "PATH", required = true, num_args = 1..)]
    paths: Vec<PathBuf>,
    /// Read the folders inside folders too
    #[arg(short = 'R', long)]
    recursive: bool,
}

// The same for a command that can do without files.
#[derive(Debug, Args)]
#[command(mut_arg("paths", |paths| paths.required(false)))]
pub struct OptionalInputs {
    #[command(flatten)]
    inputs: Inputs,
}

impl Deref for OptionalInputs {
    type Target = Inputs;

    fn deref(&self) -> &Inputs {
        &self.inputs
    }
}

pub(super) enum Source {
    StandardInput,
    File(PathBuf),
}

impl Inputs {
    pub fn of(path: PathBuf) -> Self {
        Self { paths: vec![path], recursive: false }
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub(super) fn sources(&self) -> Result<Vec<Source>, Failure> {
        let mut sources = Vec::new();
        for path in &self.paths {
            if path.as_os_str() == "-" {
                sources.push(Source::StandardInput);
            } else if path.is_dir() {
                let files = self.files_in(path)?;
                if files.is_empty() {
                    let mend =
                        if self.recursive { "" } else { ", or add -R for the folders in it" };
                    return Err(Failure::usage(format!(
                        "{} holds no .yaml, .yml or .json file; name a file{mend}",
                        path.display()
                    )));
                }
                sources.extend(files.into_iter().map(Source::File));
            } else {
                sources.push(Source::File(path.clone()));
            }
        }
        Ok(sources)
    }

    /// By name. Hidden entries belong to editors and to git, and links to folders could loop.
    fn files_in(&self, folder: &Path) -> Result<Vec<PathBuf>, Failure> {
        let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(|error| unreadable(&folder.display(), &error))?;
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_key(std::fs::DirEntry::file_name);
        let mut files = Vec::new();
        for path in entries.iter().map(std::fs::DirEntry::path) {
            if !path.is_dir() {
                files.extend(is_manifest(&path).then_some(path));
            } else if self.recursive && !path.is_symlink() {
                files.extend(self.files_in(&path)?);
            }
        }
        Ok(files)
    }
}

fn is_manifest(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn unreadable(name: &dyn fmt::Display, error: &io::Error) -> Failure {
    Failure::usage(format!("cannot read {name}: {error}; -f takes a file, a folder or -"))
}

impl Source {
    pub fn open(&self) -> Result<Box<dyn Read>, Failure> {
        Ok(match self {
            Self::File(path) => Box::new(File::open(path).map_err(|it| unreadable(self, &it))?),
            Self::StandardInput => Box::new(io::stdin()),
        })
    }

    pub fn read(&self) -> Result<Vec<u8>, Failure> {
        let read = read_at_most(self.open()?, LARGEST_MIB);
        read.map_err(|error| unreadable(self, &error))?.ok_or_else(|| {
            Failure::usage(format!(
                "{self} is larger than the limit of {LARGEST_MIB} MiB; split it into several files"
            ))
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StandardInput => f.write_str("<stdin>"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}
