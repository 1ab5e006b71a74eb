//! Spare room: each CapacityBuffer stands for some pods that never run.

use std::collections::BTreeMap;

use bellows_model::{Buffer, BufferSource, Key, Kind, Name, Pod, Resource, Resources, Role};

use super::expected::Families;
use super::stand_ins::{StandIns, stand_in};
use crate::{BufferStatus, Effect, Engine};

const ACTIVE_CAPACITY: &str = "buffer.x-k8s.io/active-capacity";

#[derive(Debug, Default)]
pub(crate) struct Buffers(BTreeMap<Key, Held>);

#[derive(Debug, Default)]
struct Held {
    stand_ins: StandIns,
    /// The buffer's UID and the status that it was given.
    reported: Option<(Name, BufferStatus)>,
}

/// A buffer's source, looked up.
struct Source<'a> {
    pod: &'a Pod,
    replicas: Option<u32>,
    template: Option<(Name, i64)>,
}

impl Buffers {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Engine {
    pub(super) fn update_buffers(&mut self) {
        let mut families = Families::default();
        let mut room = self.settings.scale_up.injection_limit;
        let mut wanted = BTreeMap::new();
        let mut asked = Vec::new();
        for buffer in self.cluster.buffers() {
            let source = self.source(buffer, &mut families);
            asked.push((buffer, source.and_then(|source| Ok((size(buffer, &source)?, source)))));
        }
        // The smallest go first, so that an enormous one leaves the others their room.
        asked.sort_by_key(|(_, sized)| sized.as_ref().map_or(0, |(count, _)| *count));
        for (buffer, sized) in asked {
            let sized = sized.map(|(count, source)| (count.min(room), source));
            let status = BufferStatus {
                generation: buffer.generation,
                replicas: sized.as_ref().map_or(0, |(count, _)| *count),
                template: sized.as_ref().ok().and_then(|(_, source)| source.template.clone()),
                problem: sized.as_ref().err().cloned(),
            };
            room -= status.replicas;
            let model = sized.ok().map(|(_, source)| stand_in(source.pod, Role::Spare, self.now));
            wanted.insert(buffer.key.clone(), (model, (buffer.uid.clone(), status)));
        }
        self.growth.buffers.0.retain(|key, held| {
            if !wanted.contains_key(key) {
                held.stand_ins.clear(&mut self.cluster);
            }
            wanted.contains_key(key)
        });
        for (key, (model, report)) in wanted {
            let held = self.growth.buffers.0.entry(key.clone()).or_default();
            let name = format!("spare room of CapacityBuffer {}", key.name);
            match model {
                Some(model) => {
                    held.stand_ins.hold(&mut self.cluster, &name, &model, 0..report.1.replicas)
                }
                None => held.stand_ins.clear(&mut self.cluster),
            }
            if held.reported.as_ref() != Some(&report) && !self.settings.dry_run {
                self.out.push(Effect::ReportBuffer(key, report.1.clone()));
                held.reported = Some(report);
            }
        }
    }

    fn source<'a>(
        &'a self,
        buffer: &Buffer,
        families: &mut Families<'a>,
    ) -> Result<Source<'a>, String> {
        if let Some(strategy) = buffer.strategy.as_deref().filter(|it| *it != ACTIVE_CAPACITY) {
            return Err(format!("the strategy {strategy} is not supported; use {ACTIVE_CAPACITY}"));
        }
        let key = |name: &Name| Key::new(buffer.key.namespace.clone(), name.clone());
        match &buffer.source {
            None => Err("set spec.podTemplateRef or spec.scalableRef".to_owned()),
            Some(BufferSource::Template(name)) => {
                let found = self.cluster.pod_template(&key(name));
                let found =
                    found.ok_or_else(|| format!("the PodTemplate {name} cannot be found"))?;
                let template = Some((name.clone(), found.generation));
                Ok(Source { pod: &found.pod, replicas: None, template })
            }
            Some(BufferSource::Workload { group, kind, name }) => {
                let is_built_in = ["", "apps", "batch"].contains(&&**group);
                let known = Kind::workload(kind).filter(|_| is_built_in).ok_or_else(|| {
                    format!("a {kind} of {group:?} is not supported; use spec.podTemplateRef")
                })?;
                let workload = self.cluster.workload(known, &key(name));
                let workload =
                    workload.ok_or_else(|| format!("the {kind} {name} cannot be found"))?;
                let pod = families.of(&self.cluster, workload).1.filter(|_| !workload.makes_claims);
                let pod = pod.or(workload.template.as_deref());
                let pod = pod.ok_or_else(|| format!("the {kind} {name} has no pod to go by"))?;
                Ok(Source { pod, replicas: Some(workload.replicas), template: None })
            }
        }
    }
}

/// The larger of the fixed number and the percentage, within the limits.
fn size(buffer: &Buffer, source: &Source<'_>) -> Result<u32, String> {
    let share = buffer.percentage.zip(source.replicas).map(|(percentage, replicas)| {
        u32::try_from((u64::from(percentage) * u64::from(replicas)).div_ceil(100))
            .unwrap_or(u32::MAX)
    });
    let most = buffer.limits.as_ref().and_then(|limits| most_within(limits, source.pod));
    let wanted = buffer.replicas.max(share);
    wanted.into_iter().chain(most).min().ok_or_else(|| {
        "set spec.replicas, spec.percentage with a scalableRef, or spec.limits on a resource that \
         the pod requests"
            .to_owned()
    })
}

fn most_within(limits: &Resources, pod: &Pod) -> Option<u32> {
    let each = |resource: &Resource| pod.shape.requests.get(resource);
    let limited = limits.iter().filter(|(resource, _)| each(resource) > 0);
    let counts = limited.map(|(resource, limit)| limit / each(&resource));
    counts.min().map(|count| u32::try_from(count).unwrap_or(u32::MAX))
}
