//! Errors of a v1alpha1 BkApp, told in its own fields and not in those that it is converted to.

use bellows_api::osgym::PullPolicy;
use bellows_apps::{Problem, Subject, keys};
use serde_json::Value;

use crate::manifests::{Flaw, typed};

fn processes(app: &Value) -> impl Iterator<Item = (usize, &Value)> {
    app["spec"]["processes"].as_array().into_iter().flatten().enumerate()
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value != ""
}

/// Checks the old fields, before they move into annotations.
pub fn check(app: &Value) -> Result<(), Flaw> {
    for (index, process) in processes(app) {
        let old = ["image", "imagePullPolicy", "cpu", "memory"].map(|it| (it, &process[it]));
        for (name, value) in old.into_iter().filter(|(_, value)| is_set(value)) {
            let field = format!("spec.processes[{index}].{name}");
            match name {
                "image" => typed::<String>(value, &field).map(drop)?,
                "imagePullPolicy" => typed::<PullPolicy>(value, &field).map(drop)?,
                _ if value.is_string() || value.is_number() => {}
                _ => return Err(Flaw::new(field, "it must be a quantity, such as 2 or 512Mi")),
            }
        }
    }
    Ok(())
}

pub fn in_old_terms(app: &Value, problem: Problem) -> Problem {
    let old = (problem.subject == Subject::App).then(|| old_field(app, &problem)).flatten();
    match old {
        Some((field, message)) => Problem { field, message, ..problem },
        None => problem,
    }
}

fn old_field(app: &Value, problem: &Problem) -> Option<(String, String)> {
    if problem.field.contains(keys::LEGACY_SIZES) {
        let (place, message) = problem.message.split_once(": ")?;
        let (name, resource) = place.split_once('.')?;
        let (index, _) =
            processes(app).find(|(_, it)| it["name"] == name && is_set(&it[resource]))?;
        return Some((format!("spec.processes[{index}].{resource}"), message.to_owned()));
    }
    if problem.field == "spec.build.image" && !is_set(&app["spec"]["build"]["image"]) {
        let (index, _) = processes(app).find(|(_, process)| !is_set(&process["image"]))?;
        return Some((format!("spec.processes[{index}].image"), "it is missing; add it".into()));
    }
    None
}
