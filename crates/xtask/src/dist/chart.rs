//! The packaged chart. `helm package` would stamp it with the time, and is not on every platform.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use bellows_testkit::{Archive, cargo};
use serde::Deserialize;

use super::read;

#[derive(Deserialize)]
struct Chart {
    name: String,
    version: String,
}

/// The package's file name and contents.
pub fn package() -> Result<(String, Vec<u8>)> {
    let folder = cargo::workspace().join("deploy/chart");
    let Chart { name, version } = serde_saphyr::from_slice(&read(&folder.join("Chart.yaml"))?)
        .context("cannot read deploy/chart/Chart.yaml")?;
    let mut archive = Archive::default();
    add_folder(&mut archive, &folder, Path::new(&name))?;
    Ok((format!("{name}-{version}.tgz"), archive.tar_gz()?))
}

fn add_folder(archive: &mut Archive, folder: &Path, place: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let (source, place) = (folder.join(&name), place.join(&name));
        if name.as_encoded_bytes().starts_with(b".") {
            // Such as an editor's or Finder's.
            continue;
        }
        if source.is_dir() {
            add_folder(archive, &source, &place)?;
        } else {
            archive.file(place, read(&source)?);
        }
    }
    Ok(())
}
