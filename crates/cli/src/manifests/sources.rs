//! Which files `-f` means.

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;

use crate::failure::Failure;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

#[derive(Debug, Args)]
pub struct Inputs {
    /// A YAML or JSON file, a folder of them, or - for standard input; repeatable
    #[arg(short = 'f', long = "filename", value_name = "PATH", required = true, num_args = 1..)]
    paths: Vec<PathBuf>,
    /// Read the folders inside folders too
    #[arg(short = 'R', long)]
    recursive: bool,
}

pub(super) enum Source {
    StandardInput,
    File(PathBuf),
}

impl Inputs {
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
    pub fn read(&self) -> Result<Vec<u8>, Failure> {
        let bytes = match self {
            Self::File(path) => std::fs::read(path),
            Self::StandardInput => {
                let mut bytes = Vec::new();
                io::stdin().read_to_end(&mut bytes).map(|_| bytes)
            }
        };
        bytes.map_err(|error| unreadable(self, &error))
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
