//! Container images that need no registry and no builder.

mod bellows;
mod libraries;

use std::fs;
use std::io;

use serde_json::{Value, json};

use super::packages::BUSYBOX;
use crate::archive::{Archive, gzip, sha256};
use crate::mirror::processor;
use crate::wait::OrFail;

const MEDIA_TYPE: &str = "application/vnd.oci.image";

/// An image of one layer. The same files and settings always give the same bytes.
#[must_use]
pub struct Image {
    name: String,
    /// What a container starts with, in the words of the OCI's image configuration.
    settings: Value,
    files: Archive,
    is_compressed: bool,
}

impl Image {
    /// An empty image. Its name is in full, as in `example.test/app:1`.
    pub fn new(name: &str) -> Self {
        let name = name.to_owned();
        Self { name, settings: json!({}), files: Archive::default(), is_compressed: true }
    }

    /// An image with BusyBox, whose `/bin/sh` has all the other commands built in.
    pub fn busybox(name: &str) -> Self {
        Self::new(name).program("/bin/sh", &fs::read(BUSYBOX).or_fail())
    }

    /// Adds a script, or a program that is statically linked.
    pub fn program(mut self, path: &str, contents: &[u8]) -> Self {
        self.files.program(path, contents);
        self
    }

    /// Sets what a container runs.
    pub fn entrypoint(mut self, command: &[&str]) -> Self {
        self.settings["Entrypoint"] = command.into();
        self
    }

    /// Leaves out gzip, which takes a debug build a minute for a large program.
    pub fn uncompressed(self) -> Self {
        Self { is_compressed: false, ..self }
    }

    /// A container's file system.
    pub fn files(&self) -> &Archive {
        &self.files
    }

    /// The image as a tar file in the OCI layout, with the list that `docker load` reads.
    pub fn archive(&self) -> io::Result<Vec<u8>> {
        let mut archive = Archive::default();
        let files = self.files.tar()?;
        let config = json!({
            "os": "linux",
            "architecture": processor(),
            "config": self.settings,
            "rootfs": {"type": "layers", "diff_ids": [format!("sha256:{}", sha256(&files))]},
        });
        let config = add_blob(&mut archive, "config.v1+json", config.to_string().into());
        let layer = if self.is_compressed {
            add_blob(&mut archive, "layer.v1.tar+gzip", gzip(&files)?)
        } else {
            add_blob(&mut archive, "layer.v1.tar", files)
        };
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": format!("{MEDIA_TYPE}.manifest.v1+json"),
            "config": config,
            "layers": [layer],
        });
        let mut manifest = add_blob(&mut archive, "manifest.v1+json", manifest.to_string().into());
        manifest["platform"] = json!({"os": "linux", "architecture": processor()});
        manifest["annotations"] = json!({
            "io.containerd.image.name": self.name,
            "org.opencontainers.image.ref.name": self.name.rsplit(':').next(),
        });
        let index = json!({"schemaVersion": 2, "manifests": [manifest]});
        archive.file("index.json", index.to_string());
        archive.file("oci-layout", r#"{"imageLayoutVersion": "1.0.0"}"#);

        let (config, layer) = (blob_path(&config), blob_path(&layer));
        let for_docker = json!([{"Config": config, "RepoTags": [self.name], "Layers": [layer]}]);
        archive.file("manifest.json", for_docker.to_string());
        archive.tar()
    }
}

/// Stores `contents` under its digest, and gives its descriptor.
fn add_blob(archive: &mut Archive, kind: &str, contents: Vec<u8>) -> Value {
    let descriptor = json!({
        "mediaType": format!("{MEDIA_TYPE}.{kind}"),
        "digest": format!("sha256:{}", sha256(&contents)),
        "size": contents.len(),
    });
    archive.file(blob_path(&descriptor), contents);
    descriptor
}

fn blob_path(descriptor: &Value) -> String {
    format!("blobs/{}", crate::objects::text(&descriptor["digest"]).replace(':', "/"))
}
