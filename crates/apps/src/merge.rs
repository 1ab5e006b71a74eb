//! Templates merged into a pod, in the order of their names.

use std::collections::BTreeMap;

use bellows_api::apps::{ADD_ONS_ANNOTATION, Link, Source, SourceKind, TemplateType};
use serde_json::{Map, Value};

use crate::digest::short;
use crate::origin::Trail;
use crate::problem::{annotation_field, choices};
use crate::{Problem, Reason, part};

const PROBE_DEFAULTS: [(&str, u32); 4] = [
    ("periodSeconds", 10),
    ("timeoutSeconds", 1),
    ("successThreshold", 1),
    ("failureThreshold", 3),
];

/// What a pod has a name or a place for only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Slot {
    Container,
    Volume,
    MountPath,
}

/// Who has put what into a pod.
#[derive(Clone, Default)]
pub(crate) struct Claims(BTreeMap<(Slot, String), String>);

/// What templates add to a pod.
#[derive(Default)]
pub(crate) struct Additions {
    pub sidecars: Vec<Value>,
    pub volumes: Vec<Value>,
    /// For the main container.
    pub mounts: Vec<Value>,
    pub probe: Option<Value>,
}

impl Claims {
    /// Takes a name for `owner`. `field` is where a clash is reported.
    pub fn take(
        &mut self,
        slot: Slot,
        name: &str,
        owner: &str,
        field: &str,
    ) -> Result<(), Problem> {
        let name = if slot == Slot::MountPath { name.trim_end_matches('/') } else { name };
        let Some(first) = self.0.insert((slot, name.to_owned()), owner.to_owned()) else {
            return Ok(());
        };
        let what = match slot {
            Slot::Container => "a container named",
            Slot::Volume => "a volume named",
            Slot::MountPath => "a mount at",
        };
        let message = format!("{first} and {owner} both add {what} {name}; change or remove one");
        Err(Problem::new(Reason::NameClash, field, message))
    }

    fn volumes(&self) -> impl Iterator<Item = &String> {
        self.0.keys().filter(|(slot, _)| *slot == Slot::Volume).map(|(_, name)| name)
    }
}

/// The templates that add something now.
pub(crate) fn active(sources: &[Source]) -> impl Iterator<Item = &Source> {
    sources.iter().filter(|it| it.kind == SourceKind::AddOnTemplate && it.active)
}

/// A template's content as a pod gets it.
pub(crate) fn item(template: &Source) -> Value {
    let mut content = template.content.0.clone();
    match template.r#type {
        // That makes it a native sidecar, which ends when the main container does.
        Some(TemplateType::Sidecar) => _ = content.insert("restartPolicy".into(), "Always".into()),
        Some(TemplateType::ReadinessProbe) => {
            for (field, value) in PROBE_DEFAULTS {
                content.entry(field).or_insert(value.into());
            }
        }
        _ => {}
    }
    content.into()
}

impl Additions {
    /// `claims` holds what the pod has of its own.
    pub fn gather<'a>(
        templates: impl Iterator<Item = &'a Source> + Clone,
        mut claims: Claims,
        takes_probe: bool,
        trail: &mut Trail,
    ) -> Result<Self, Problem> {
        let mut added = Self::default();
        let mut prober: Option<String> = None;
        for template in templates.clone() {
            part::check(template)?;
            let (owner, field, item) = (owner(template), link_field(template), item(template));
            let text = |name: &str| item[name].as_str().unwrap_or_default();
            let from = provenance(template);
            match template.r#type {
                Some(TemplateType::Sidecar) => {
                    claims.take(Slot::Container, text("name"), &owner, &field)?;
                    trail.note(format_args!("sidecar {}", text("name")), text("image"), from);
                    added.sidecars.push(item);
                }
                Some(TemplateType::Volume) => {
                    claims.take(Slot::Volume, text("name"), &owner, &field)?;
                    let source = template.content.0.keys().filter(|key| *key != "name");
                    trail.note(format_args!("volume {}", text("name")), choices(source), from);
                    added.volumes.push(item);
                }
                Some(TemplateType::VolumeMount) => {
                    claims.take(Slot::MountPath, text("mountPath"), &owner, &field)?;
                    trail.note(format_args!("mount {}", text("mountPath")), text("name"), from);
                    added.mounts.push(item);
                }
                Some(TemplateType::ReadinessProbe) | None => {
                    if let Some(first) = prober.replace(owner.clone()) {
                        let message =
                            format!("{first} and {owner} both add a readiness probe; unlink one");
                        return Err(Problem::new(Reason::NameClash, field, message));
                    }
                    if takes_probe {
                        trail.note("readiness probe", &item, from);
                        added.probe = Some(item);
                    }
                }
            }
        }
        templates.into_iter().try_for_each(|template| check_mounts(template, &claims, trail))?;
        Ok(added)
    }

    /// Adds those for the main container to it, and returns the rest by their fields in a pod.
    pub fn into_container(self, main: &mut Map<String, Value>) -> [(&'static str, Vec<Value>); 2] {
        append(main, "volumeMounts", self.mounts);
        if let Some(probe) = self.probe {
            main.insert("readinessProbe".into(), probe);
        }
        [("initContainers", self.sidecars), ("volumes", self.volumes)]
    }
}

/// Appends to a list, which is made only if there is something to put in it.
pub(crate) fn append(fields: &mut Map<String, Value>, list: &str, items: Vec<Value>) {
    match fields.get_mut(list) {
        Some(Value::Array(present)) => present.extend(items),
        _ if items.is_empty() => {}
        _ => _ = fields.insert(list.to_owned(), items.into()),
    }
}

fn check_mounts(template: &Source, claims: &Claims, trail: &Trail) -> Result<(), Problem> {
    let content = &template.content.0;
    let names: Vec<&Value> = match (template.r#type, content.get("volumeMounts")) {
        (Some(TemplateType::VolumeMount), _) => content.get("name").into_iter().collect(),
        (Some(TemplateType::Sidecar), Some(Value::Array(mounts))) => {
            mounts.iter().map(|mount| &mount["name"]).collect()
        }
        _ => Vec::new(),
    };
    let mut names = names.into_iter().filter_map(Value::as_str);
    let Some(name) = names.find(|name| claims.volumes().all(|known| known != name)) else {
        return Ok(());
    };
    let message = format!(
        "{} mounts the volume {name}, which {} does not have (it has: {}); link a Volume template \
         that adds it",
        owner(template),
        trail.object,
        choices(claims.volumes())
    );
    Err(Problem::new(Reason::MountWithoutVolume, link_field(template), message))
}

fn owner(template: &Source) -> String {
    format!("AddOnTemplate {}", template.name)
}

fn link_field(template: &Source) -> String {
    match template.link {
        Link::Name | Link::Pin => annotation_field(ADD_ONS_ANNOTATION),
        Link::Selector => "metadata.labels".to_owned(),
    }
}

pub(crate) fn provenance(template: &Source) -> String {
    let link = match template.link {
        Link::Name => "named",
        Link::Pin => "pinned",
        Link::Selector => "by its selector",
    };
    format!("{}@{}, {link}", owner(template), short(&template.digest))
}
