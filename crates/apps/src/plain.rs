//! Plans and templates for Deployments, StatefulSets and Jobs.

use bellows_api::Metadata;
use bellows_api::apps::{ADD_ONS_ANNOTATION, PLAN_ANNOTATION, Source, TemplateType};
use serde_json::{Map, Value};

use crate::merge::{Additions, Claims, Slot, active, append, item};
use crate::origin::Trail;
use crate::problem::annotation_field;
use crate::{Catalog, Origin, Problem, Settings, Size, annotations};

/// The annotation by which kubectl picks a pod's container.
const DEFAULT_CONTAINER: &str = "kubectl.kubernetes.io/default-container";
const POD: &str = "spec.template.spec";

/// Whether an object has either annotation.
pub fn names_plan_or_add_ons(object: &Value) -> bool {
    let annotations = &object["metadata"]["annotations"];
    [PLAN_ANNOTATION, ADD_ONS_ANNOTATION].iter().any(|key| !annotations[key].is_null())
}

/// Sizes and extends a workload whose metadata this is. A second time changes nothing.
pub fn extend(
    workload: &mut Value,
    metadata: &Metadata,
    catalog: &Catalog,
    settings: &Settings,
) -> Result<Vec<Origin>, Problem> {
    let mut origins = Vec::new();
    let kind = workload["kind"].as_str().unwrap_or_default();
    let mut trail = Trail { object: format!("{kind} {}", metadata.name), origins: &mut origins };
    let pod = &workload["spec"]["template"]["spec"];
    let (index, main) = main_container(workload)?;
    check_lists(pod, index, main)?;

    let plan = annotations::text(metadata, PLAN_ANNOTATION);
    let size = plan.map(|plan| catalog.size(plan, &annotation_field(PLAN_ANNOTATION), settings));
    let size = size.transpose()?;
    if let (Some(plan), Some(size)) = (plan, &size) {
        trail.note("resources", size, format_args!("plan {plan}, named in {PLAN_ANNOTATION}"));
    }
    let mut templates = catalog.links(metadata, &[])?;
    templates.retain(|template| !is_present(template, pod, main));
    let takes_probe = kind != "Job" && main["readinessProbe"].is_null();
    let templates: Vec<&Source> = active(&templates).collect();
    let claims = own_claims(workload, index, main, &trail.object);
    let additions = Additions::gather(templates.into_iter(), claims, takes_probe, &mut trail)?;

    let main = workload.pointer_mut(&format!("/spec/template/spec/containers/{index}"));
    let Some(Value::Object(main)) = main else { return Err(no_container()) };
    size.iter().for_each(|size| resize(main, size));
    let lists = additions.into_container(main);
    if let Some(Value::Object(pod)) = workload.pointer_mut("/spec/template/spec") {
        lists.into_iter().for_each(|(list, items)| append(pod, list, items));
    }
    Ok(origins)
}

fn no_container() -> Problem {
    Problem::in_spec(format_args!("{POD}.containers"), "there is no container; add one")
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

fn main_container(workload: &Value) -> Result<(usize, &Value), Problem> {
    let template = &workload["spec"]["template"];
    let mut containers = items(&template["spec"]["containers"]);
    let Some(name) = template["metadata"]["annotations"][DEFAULT_CONTAINER].as_str() else {
        return containers.next().ok_or_else(no_container);
    };
    containers.find(|(_, container)| container["name"] == name).ok_or_else(|| {
        let field = format!("spec.template.{}", annotation_field(DEFAULT_CONTAINER));
        Problem::in_spec(field, format!("there is no container {name:?}; name one of the pod's"))
    })
}

/// What is no list could not be added to without losing it.
fn check_lists(pod: &Value, index: usize, main: &Value) -> Result<(), Problem> {
    let lists = [
        ("initContainers".to_owned(), &pod["initContainers"]),
        ("volumes".to_owned(), &pod["volumes"]),
        (format!("containers[{index}].volumeMounts"), &main["volumeMounts"]),
    ];
    match lists.iter().find(|(_, list)| !list.is_array() && !list.is_null()) {
        Some((field, _)) => Err(Problem::in_spec(
            format_args!("{POD}.{field}"),
            "it must be a list; begin each item with a dash",
        )),
        None => Ok(()),
    }
}

/// Whether an earlier run has added this very content.
fn is_present(template: &Source, pod: &Value, main: &Value) -> bool {
    let list = match template.r#type {
        Some(TemplateType::Sidecar) => &pod["initContainers"],
        Some(TemplateType::Volume) => &pod["volumes"],
        Some(TemplateType::VolumeMount) => &main["volumeMounts"],
        Some(TemplateType::ReadinessProbe) | None => return false,
    };
    list.as_array().is_some_and(|items| items.contains(&item(template)))
}

fn own_claims(workload: &Value, index: usize, main: &Value, object: &str) -> Claims {
    let (spec, mut claims) = (&workload["spec"], Claims::default());
    let pod = &spec["template"]["spec"];
    let mounts = format!("{POD}.containers[{index}].volumeMounts");
    for (slot, list, field, name) in [
        (Slot::Container, &pod["containers"], format!("{POD}.containers"), "/name"),
        (Slot::Container, &pod["initContainers"], format!("{POD}.initContainers"), "/name"),
        (Slot::Volume, &pod["volumes"], format!("{POD}.volumes"), "/name"),
        (
            Slot::Volume,
            &spec["volumeClaimTemplates"],
            "spec.volumeClaimTemplates".into(),
            "/metadata/name",
        ),
        (Slot::MountPath, &main["volumeMounts"], mounts, "/mountPath"),
    ] {
        for (at, item) in items(list) {
            let name = item.pointer(name).and_then(Value::as_str).unwrap_or_default();
            // What clashes within the workload itself is for the API server to judge.
            let _ = claims.take(slot, name, &format!("{field}[{at}] of {object}"), "");
        }
    }
    claims
}

/// Replaces CPU and memory, and keeps the container's other resources, such as GPUs.
fn resize(container: &mut Map<String, Value>, size: &Size) {
    let mut resources = size.resources();
    if let Some(Value::Object(present)) = container.remove("resources") {
        for (field, value) in present {
            match (resources.get_mut(&field), value) {
                (Some(Value::Object(sized)), Value::Object(amounts)) => {
                    amounts.into_iter().for_each(|(name, it)| _ = sized.entry(name).or_insert(it));
                }
                (Some(_), _) => {}
                (None, value) => resources[field] = value,
            }
        }
    }
    container.insert("resources".into(), resources);
}
