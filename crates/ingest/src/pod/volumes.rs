//! What a pod's volumes mean for placing and evicting it.

use std::fmt;

use bellows_model::{ClaimUse, Name};
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::wire::{Text, wire_structs};

/// Sources that attach a disk to the node, which limits where else the pod can run.
const DISKS: [&str; 8] = [
    "awsElasticBlockStore",
    "azureDisk",
    "cinder",
    "gcePersistentDisk",
    "iscsi",
    "portworxVolume",
    "rbd",
    "vsphereVolume",
];

#[derive(Default)]
pub(super) struct Volume<'a> {
    pub name: Text<'a>,
    source: Source<'a>,
}

#[derive(Default)]
enum Source<'a> {
    /// On the node's disk. A volume that names no source is such an emptyDir.
    #[default]
    Local,
    Claim(Text<'a>),
    Ephemeral,
    InlineDisk,
    Other,
}

wire_structs! {
    struct SourceFields<'a> {
        claim_name: Text<'a>,
        medium: Text<'a>,
    }
}

impl Volume<'_> {
    pub fn is_inline_disk(&self) -> bool {
        matches!(self.source, Source::InlineDisk)
    }

    pub fn is_ephemeral(&self) -> bool {
        matches!(self.source, Source::Ephemeral)
    }
}

pub(super) fn claims(volumes: &[Volume<'_>], pod: &str) -> impl Iterator<Item = ClaimUse> {
    volumes.iter().filter_map(move |volume| {
        let name = match &volume.source {
            Source::Claim(name) => name.name(),
            Source::Ephemeral => format!("{pod}-{}", volume.name.as_str()).into(),
            _ => return None,
        };
        Some(ClaimUse { name, ephemeral: volume.is_ephemeral() })
    })
}

/// The list is not trimmed: a pod that Cluster Autoscaler keeps because of a space stays kept.
pub(super) fn first_local(volumes: &[Volume<'_>], safe_to_lose: Option<&str>) -> Option<Name> {
    let is_safe = |name: &str| safe_to_lose.is_some_and(|all| all.split(',').any(|it| it == name));
    let mut local = volumes.iter().filter(|volume| matches!(volume.source, Source::Local));
    local.find(|volume| !is_safe(&volume.name)).map(|volume| volume.name.name())
}

impl<'de: 'a, 'a> Deserialize<'de> for Volume<'a> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(VolumeVisitor)
    }
}

/// A volume's source is whichever key it has beside `name`.
struct VolumeVisitor;

impl<'de> Visitor<'de> for VolumeVisitor {
    type Value = Volume<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a volume with a name and a source")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut volume = Volume::default();
        while let Some(key) = map.next_key::<Text<'de>>()? {
            let source = match key.as_str() {
                "name" => {
                    volume.name = map.next_value()?;
                    None
                }
                "persistentVolumeClaim" => {
                    let fields: Option<SourceFields<'de>> = map.next_value()?;
                    fields.map(|fields| Source::Claim(fields.claim_name))
                }
                "emptyDir" => {
                    let fields: Option<SourceFields<'de>> = map.next_value()?;
                    fields.filter(|it| it.medium.as_str() == "Memory").map(|_| Source::Other)
                }
                other => map.next_value::<Option<IgnoredAny>>()?.map(|_| match other {
                    "hostPath" => Source::Local,
                    "ephemeral" => Source::Ephemeral,
                    disk if DISKS.contains(&disk) => Source::InlineDisk,
                    _ => Source::Other,
                }),
            };
            if let Some(source) = source {
                volume.source = source;
            }
        }
        Ok(volume)
    }
}
