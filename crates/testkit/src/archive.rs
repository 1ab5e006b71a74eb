//! Tar files whose bytes depend on nothing but their contents.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use ring::digest::{SHA256, digest};
use tar::{Builder, EntryType, Header};

/// Files, folders and links, all owned by root and dated 1970. Missing folders are added.
#[derive(Default)]
pub struct Archive {
    entries: BTreeMap<PathBuf, Entry>,
}

enum Entry {
    File { mode: u32, contents: Vec<u8> },
    Folder { mode: u32 },
    Link { target: String },
}

impl Archive {
    /// Adds a file that anybody may read.
    pub fn file(&mut self, path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) {
        self.add(path.as_ref(), Entry::File { mode: 0o644, contents: contents.into() });
    }

    /// Adds a file that anybody may read and run.
    pub fn program(&mut self, path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) {
        self.add(path.as_ref(), Entry::File { mode: 0o755, contents: contents.into() });
    }

    pub(crate) fn folder(&mut self, path: &str, mode: u32) {
        self.add(path.as_ref(), Entry::Folder { mode });
    }

    pub(crate) fn link(&mut self, path: &str, target: &str) {
        self.add(path.as_ref(), Entry::Link { target: target.to_owned() });
    }

    fn add(&mut self, path: &Path, entry: Entry) {
        let path = path.strip_prefix("/").unwrap_or(path);
        for parent in path.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty()) {
            self.entries.entry(parent.to_owned()).or_insert(Entry::Folder { mode: 0o755 });
        }
        self.entries.insert(path.to_owned(), entry);
    }

    /// The bytes of a `.tar` file.
    pub fn tar(&self) -> io::Result<Vec<u8>> {
        let mut tar = Builder::new(Vec::new());
        for (path, entry) in &self.entries {
            match entry {
                Entry::File { mode, contents } => {
                    let mut header = header(EntryType::Regular, *mode, contents.len());
                    tar.append_data(&mut header, path, contents.as_slice())?;
                }
                Entry::Folder { mode } => {
                    let mut header = header(EntryType::Directory, *mode, 0);
                    tar.append_data(&mut header, path, io::empty())?;
                }
                Entry::Link { target } => {
                    tar.append_link(&mut header(EntryType::Symlink, 0o777, 0), path, target)?;
                }
            }
        }
        tar.into_inner()
    }

    /// The bytes of a `.tar.gz` file.
    pub fn tar_gz(&self) -> io::Result<Vec<u8>> {
        gzip(&self.tar()?)
    }

    /// Writes everything beneath `folder`, with its modes.
    pub fn unpack(&self, folder: &Path) -> io::Result<()> {
        let bytes = self.tar()?;
        let mut tar = tar::Archive::new(bytes.as_slice());
        tar.set_preserve_permissions(true);
        tar.unpack(folder)
    }
}

fn header(kind: EntryType, mode: u32, size: usize) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size as u64);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}

pub(crate) fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}

/// The SHA-256 in hexadecimal. Ring's assembly is quick even in a debug build.
pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}
