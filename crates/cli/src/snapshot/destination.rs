//! Where a snapshot goes. It arrives whole or not at all.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::failure::Failure;

pub enum Destination {
    Stdout,
    /// A device or a pipe, which must not be replaced.
    Stream(PathBuf),
    File(PathBuf),
}

impl Destination {
    pub fn of(path: Option<&Path>) -> Result<Self, Failure> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            return Ok(Self::Stdout);
        };
        match path.metadata() {
            Ok(found) if found.is_dir() => {
                let (folder, file) = (path.display(), path.join("cluster.json"));
                let mend = format!("name a file, such as {}", file.display());
                Err(Failure::usage(format!("{folder} is a folder; {mend}")))
            }
            Ok(found) if !found.is_file() => Ok(Self::Stream(path.to_owned())),
            // A link stays, and what it points to is replaced.
            _ => Ok(Self::File(path.canonicalize().unwrap_or_else(|_| path.to_owned()))),
        }
    }

    /// A file with no name, which nothing can leave behind. It shows early that there is room.
    pub fn scratch(&self) -> Result<File, Failure> {
        let (folder, mend) = match self {
            Self::File(path) => {
                (folder_of(path).to_owned(), "choose a folder that exists and is yours")
            }
            _ => (std::env::temp_dir(), "set TMPDIR to a folder that is yours"),
        };
        tempfile::tempfile_in(&folder).map_err(|error| {
            let (folder, cause) = (folder.display(), error.kind());
            Failure::usage(format!("cannot write in {folder}: {cause}; {mend}"))
        })
    }

    pub fn deliver(&self, mut content: impl Read) -> io::Result<()> {
        let mut pour = |output: &mut dyn Write| match io::copy(&mut content, output)
            .and_then(|_| output.flush())
        {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome,
        };
        match self {
            Self::Stdout => pour(&mut io::stdout().lock()),
            Self::Stream(path) => pour(&mut File::options().write(true).open(path)?),
            Self::File(path) => {
                let mut file = NamedTempFile::new_in(folder_of(path))?;
                pour(&mut file)?;
                file.as_file().sync_all()?;
                file.persist(path).map(drop).map_err(|failure| failure.error)
            }
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_halfway_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cluster.json");
        let destination = Destination::of(Some(&path)).unwrap();
        destination.deliver(&b"old"[..]).unwrap();

        let unreadable = File::open(folder.path()).unwrap();
        assert!(destination.deliver(b"half".chain(unreadable)).is_err());

        assert_eq!(std::fs::read(&path).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
