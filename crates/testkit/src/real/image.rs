//! Container images that need no registry and no builder.

use std::fs;
use std::io;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tar::{Builder, EntryType, Header};

use super::packages::BUSYBOX;
use crate::wait::OrFail;

/// An image of one layer.
#[must_use]
pub struct Image {
    name: String,
    entrypoint: Vec<String>,
    layer: Builder<Vec<u8>>,
}

impl Image {
    /// An empty image. Its name is in full, as in `example.test/app:1`.
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), entrypoint: Vec::new(), layer: Builder::new(Vec::new()) }
    }

    /// An image with BusyBox, whose `/bin/sh` has all the other commands built in.
    pub fn busybox(name: &str) -> Self {
        Self::new(name).file("/bin/sh", &fs::read(BUSYBOX).or_fail())
    }

    /// Adds a file that anybody may read and run. A program must be statically linked.
    pub fn file(mut self, path: &str, contents: &[u8]) -> Self {
        append(&mut self.layer, path.trim_start_matches('/'), contents).or_fail();
        self
    }

    /// Sets what a container runs.
    pub fn entrypoint(mut self, command: &[&str]) -> Self {
        self.entrypoint = command.iter().map(ToString::to_string).collect();
        self
    }

    /// The image as a tar file in the OCI layout.
    pub fn archive(self) -> io::Result<Vec<u8>> {
        let mut archive = Builder::new(Vec::new());
        let layer = add_blob(&mut archive, "layer.v1.tar", &self.layer.into_inner()?)?;
        let config = json!({
            "os": "linux",
            "architecture": if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" },
            "config": {"Entrypoint": self.entrypoint},
            "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
        });
        let config = add_blob(&mut archive, "config.v1+json", config.to_string().as_bytes())?;
        let manifest = json!({"schemaVersion": 2, "config": config, "layers": [layer]}).to_string();
        let mut manifest = add_blob(&mut archive, "manifest.v1+json", manifest.as_bytes())?;
        manifest["annotations"] = json!({"io.containerd.image.name": self.name});
        let index = json!({"schemaVersion": 2, "manifests": [manifest]});
        append(&mut archive, "index.json", index.to_string().as_bytes())?;
        append(&mut archive, "oci-layout", br#"{"imageLayoutVersion": "1.0.0"}"#)?;
        archive.into_inner()
    }
}

/// Stores `contents` under its digest, and gives its descriptor.
fn add_blob(archive: &mut Builder<Vec<u8>>, kind: &str, contents: &[u8]) -> io::Result<Value> {
    let digest = hex::encode(Sha256::digest(contents));
    append(archive, &format!("blobs/sha256/{digest}"), contents)?;
    Ok(json!({
        "mediaType": format!("application/vnd.oci.image.{kind}"),
        "digest": format!("sha256:{digest}"),
        "size": contents.len(),
    }))
}

fn append(archive: &mut Builder<Vec<u8>>, path: &str, contents: &[u8]) -> io::Result<()> {
    let mut header = Header::new_gnu();
    header.set_entry_type(EntryType::Regular);
    header.set_mode(0o755);
    header.set_size(contents.len() as u64);
    archive.append_data(&mut header, path, contents)
}
