//! CapacityBuffers, and the PodTemplates that they refer to.

use bellows_model::{Buffer, BufferSource, Key, Kind, Object, PodTemplate};

use crate::Wire;
use crate::metadata::Metadata;
use crate::pod::Template;
use crate::wire::{Amounts, Count, Nullable, Text, wire_structs};

wire_structs! {
    pub(crate) struct WireBuffer<'a> {
        metadata: Nullable<Metadata<'a>>,
        spec: Nullable<Spec<'a>>,
    }

    struct Spec<'a> {
        pod_template_ref: Option<Reference<'a>>,
        scalable_ref: Option<Reference<'a>>,
        provisioning_strategy: Text<'a>,
        replicas: Option<Count>,
        percentage: Option<Count>,
        limits: Amounts<'a>,
    }

    struct Reference<'a> {
        api_group: Text<'a>,
        kind: Text<'a>,
        name: Text<'a>,
    }

    pub(crate) struct WirePodTemplate<'a> {
        metadata: Nullable<Metadata<'a>>,
        template: Nullable<Template<'a>>,
    }
}

impl Spec<'_> {
    fn source(&self) -> Option<BufferSource> {
        if let Some(template) = &self.pod_template_ref {
            return Some(BufferSource::Template(template.name.name()));
        }
        self.scalable_ref.as_ref().map(|workload| BufferSource::Workload {
            group: workload.api_group.name(),
            kind: workload.kind.name(),
            name: workload.name.name(),
        })
    }
}

impl<'a> Wire<'a> for WireBuffer<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        let Self { metadata, spec } = self;
        Some(Object::Buffer(Buffer {
            key,
            uid: metadata.uid.name(),
            generation: *metadata.generation,
            source: spec.source(),
            strategy: spec.provisioning_strategy.non_empty(),
            replicas: spec.replicas.map(|count| count.0),
            percentage: spec.percentage.map(|count| count.0),
            limits: (!spec.limits.is_empty()).then(|| spec.limits.resources()),
        }))
    }
}

impl<'a> Wire<'a> for WirePodTemplate<'a> {
    fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    fn into_object(self, _: Kind, key: Key) -> Option<Object> {
        let pod = self.template.pod(key.clone(), None);
        Some(Object::PodTemplate(PodTemplate { key, generation: *self.metadata.generation, pod }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::read_one;

    #[test]
    fn a_buffer_may_follow_a_workload() {
        let buffer = read_one!(CapacityBuffer, Buffer, {"spec": {
            "scalableRef": {"apiGroup": "apps", "kind": "Deployment", "name": "api"},
            "percentage": 20, "limits": {"cpu": "8"},
        }});
        let (group, kind, name) = ("apps".into(), "Deployment".into(), "api".into());
        assert_eq!(buffer.source, Some(BufferSource::Workload { group, kind, name }));
        assert_eq!((buffer.replicas, buffer.percentage), (None, Some(20)));
        assert_eq!(buffer.limits.unwrap().cpu, 8000);
    }

    #[test]
    fn a_buffer_may_name_a_template() {
        let buffer =
            read_one!(CapacityBuffer, Buffer, {"spec": {"podTemplateRef": {"name": "web"}}});
        let template = read_one!(PodTemplate, PodTemplate, {
            "template": {"spec": {"containers": [{"resources": {"limits": {"cpu": 1}}}]}},
        });
        assert_eq!(buffer.source, Some(BufferSource::Template(template.key.name)));
        assert_eq!((buffer.limits, template.pod.shape.requests.cpu), (None, 1000));
    }
}
