//! Whether a template's content is what its type says.

use bellows_api::apps::{Source, TemplateType};
use serde_json::{Map, Value};

use crate::Problem;
use crate::check::{dns_label, mount_path};

const PROBE_ACTIONS: [&str; 4] = ["exec", "httpGet", "tcpSocket", "grpc"];

type Content = Map<String, Value>;
/// The path below the content, and what is wrong there.
type Fault = (&'static str, String);

/// Checks what merging relies on. The API server checks the rest.
pub(crate) fn check(source: &Source) -> Result<(), Problem> {
    let content = &source.content.0;
    let outcome = match source.r#type {
        Some(TemplateType::Sidecar) => sidecar(content),
        Some(TemplateType::ReadinessProbe) => probe(content).map_err(|message| ("", message)),
        Some(TemplateType::Volume) => volume(content),
        Some(TemplateType::VolumeMount) => mount(content),
        None => Err(("", "it has no type; give the template one".to_owned())),
    };
    outcome.map_err(|(path, message)| {
        Problem::in_source(source.kind, &source.name, &format!("spec.content{path}"), message)
    })
}

pub(crate) fn probe(content: &Content) -> Result<(), String> {
    let has = |action: &&&str| content.get(**action).is_some_and(|it| !it.is_null());
    match PROBE_ACTIONS.iter().filter(has).count() {
        1 => Ok(()),
        _ => Err(format!("a probe needs exactly one of {}", PROBE_ACTIONS.join(", "))),
    }
}

fn sidecar(content: &Content) -> Result<(), Fault> {
    name(content)?;
    text(content, ".image")?;
    if content.get("restartPolicy").is_some_and(|policy| policy != "Always") {
        return Err((".restartPolicy", "a sidecar is always restarted; remove this".to_owned()));
    }
    let Some(mounts) = content.get("volumeMounts") else { return Ok(()) };
    let fault = |message: &str| (".volumeMounts", message.to_owned());
    for item in mounts.as_array().ok_or_else(|| fault("it must be a list"))? {
        let item = item.as_object().ok_or_else(|| fault("each needs a name and a mountPath"))?;
        mount(item).map_err(|(path, message)| {
            fault(&format!("{}: {message}", path.trim_start_matches('.')))
        })?;
    }
    Ok(())
}

fn volume(content: &Content) -> Result<(), Fault> {
    name(content)?;
    match content.len() {
        2 => Ok(()),
        _ => Err(("", "a volume needs a name and one source, such as emptyDir: {}".to_owned())),
    }
}

fn mount(content: &Content) -> Result<(), Fault> {
    name(content)?;
    mount_path(text(content, ".mountPath")?).map_err(|message| (".mountPath", message))
}

fn name(content: &Content) -> Result<(), Fault> {
    dns_label(text(content, ".name")?).map_err(|message| (".name", message))
}

fn text<'a>(content: &'a Content, path: &'static str) -> Result<&'a str, Fault> {
    let value = content.get(path.trim_start_matches('.')).and_then(Value::as_str);
    value.filter(|it| !it.is_empty()).ok_or((path, "it is missing, or no text; add it".to_owned()))
}
