//! The pod that a template would become.

use bellows_model::{Key, Name, Owner, Pod, Resources};

use super::{Bounded, Status, Subject, declared, requests, tolerations, verdict, volumes};
use crate::wire::{Nullable, Strings, wire_structs};

wire_structs! {
    pub(crate) struct Template<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<Bounded<'a>>,
    }

    /// The rest bears on no pod, and may hold times that cannot be read.
    struct Metadata<'a> {
        labels: Strings<'a>,
        annotations: Strings<'a>,
    }
}

impl Template<'_> {
    /// Claims that do not exist until the pod does are left out.
    pub fn pod(&self, key: Key, owner: Option<Owner>) -> Pod {
        let (spec, status) = (&*self.spec, Status::default());
        let (namespace, labels) = (&key.namespace, &self.metadata.labels);
        let mut shape = spec.shape(Subject { namespace, labels, is_stored: false }, &status);
        if owner.as_ref().is_some_and(|owner| &*owner.kind == "DaemonSet") {
            tolerations::add_for_daemon(&mut shape.tolerations, *spec.host_network);
        }
        tolerations::add_defaults(&mut shape.tolerations);
        Pod {
            claims: volumes::claims(&spec.volumes, &key.name).filter(|it| !it.ephemeral).collect(),
            verdict: verdict(spec, &status),
            ..declared(key, labels, &self.metadata.annotations, spec, shape, owner)
        }
    }

    pub fn limits(&self) -> Resources {
        requests::limits(&self.spec)
    }

    pub fn priority_class(&self) -> Option<Name> {
        self.spec.priority_class_name.non_empty()
    }

    pub fn has_ephemeral_volumes(&self) -> bool {
        self.spec.volumes.iter().any(volumes::Volume::is_ephemeral)
    }

    pub fn remove_volume(&mut self, name: &str) {
        self.spec.0.0.volumes.0.retain(|volume| volume.name.as_str() != name);
    }
}
