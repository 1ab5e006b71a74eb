//! Creating a pool: all of it, or nothing, or else a report of what is left.

use std::time::Duration;

use bellows_api::osgym::{POOLS, TEMPLATES};
use reqwest::StatusCode;
use ring::rand::{SecureRandom, SystemRandom};
use serde_json::{Value as Json, json};

use super::{
    CREATION, KEEP_NAMESPACE, Outcome, annotation, failed, name, patch_template, post,
    post_template, settled, template_changes,
};
use crate::client::{self, Client, Failure};
use crate::protocol::Diagnostic;
use crate::value::Value;
use crate::{objects, plan};

const UNABLE: &str = "Unable to create Fleet pool";
const LEFT_BEHIND: &str = "Fleet pool was left behind";
/// How often to ask for a namespace whose forerunner is being deleted. Each try waits 20 s.
const NAMESPACE_TRIES: u32 = 9;

#[derive(Clone, Copy, PartialEq)]
enum Namespace {
    Made,
    Found,
}

pub async fn create(client: &Client, planned: &Value) -> Result<Outcome, Diagnostic> {
    let name = name(planned);
    let mut annotations = json!({CREATION: random_id()?});
    let namespace = ensure_namespace(client, name).await?;
    let mut leftover = None;
    if namespace == Namespace::Found {
        leftover = leftover_template(client, planned).await?;
        let made_namespace = |template: &Json| {
            annotation(template, CREATION).is_some()
                && annotation(template, KEEP_NAMESPACE).is_none()
        };
        if !leftover.as_ref().is_some_and(made_namespace) {
            annotations[KEEP_NAMESPACE] = "true".into();
        }
    }

    let spec = first_spec(planned);
    let pool = match post(client, POOLS, name, name, &annotations, &spec).await {
        Ok(pool) => pool,
        // Someone else was quicker, and needs the namespace now.
        Err(failure) if failure.is(StatusCode::CONFLICT) => return Err(exists(name)),
        Err(failure) => {
            let may_exist = failure.leaves_doubt();
            let undone = undo_namespace(client, name, namespace).await;
            let in_doubt =
                (may_exist && (namespace == Namespace::Found || undone.is_some())).then(|| {
                    let detail = format!("The pool {name} may exist. If so, import or delete it.");
                    Diagnostic::warning(LEFT_BEHIND, detail)
                });
            let told = [Some(failed(UNABLE)(failure)), undone, in_doubt];
            return Ok(Outcome::new(Value::Null, told.into_iter().flatten()));
        }
    };

    let written = match &leftover {
        Some(template) => patch_template(client, &pool, template, None, planned).await,
        None => post_template(client, &pool, planned).await,
    };
    let Err(failure) = written else { return Ok(Outcome::new(settled(planned, &pool), None)) };
    let error = failed("Unable to create Fleet sandbox template")(failure);
    if let Err(failure) = client.delete(client::object(POOLS, name, name)).await {
        let detail = format!(
            "The pool {name} could not be deleted again: {failure}. \
             It is in the state as tainted, so the next apply replaces it."
        );
        let told = [error, Diagnostic::warning(LEFT_BEHIND, detail)];
        return Ok(Outcome::new(settled(planned, &pool), told));
    }
    let undone = undo_namespace(client, name, namespace).await;
    Ok(Outcome::new(Value::Null, std::iter::once(error).chain(undone)))
}

fn first_spec(planned: &Value) -> Json {
    let mut spec = objects::wanted(planned)["pool"]["spec"].clone();
    spec["sandboxTemplateRef"] = json!({"name": plan::template_name(name(planned))});
    if let Some(autoscaling) = spec.get("autoscaling") {
        let size = |key: &str| autoscaling[key].as_u64().unwrap_or_default();
        spec["replicas"] = size("initialPoolSize").min(size("maxPoolSize")).into();
    }
    spec
}

async fn ensure_namespace(client: &Client, name: &str) -> Result<Namespace, Diagnostic> {
    let on_name = |detail: String| Diagnostic::error(UNABLE, detail).at(&["name"]);
    for _ in 0..NAMESPACE_TRIES {
        // Looking first is what tells, after a lost reply, that the namespace is this call's.
        let is_anothers = match client.find(client::namespace(name)).await {
            Ok(Some(found)) if found["status"] != "Terminating" => return Ok(Namespace::Found),
            Ok(_) => false,
            Err(failure) if failure.is(StatusCode::FORBIDDEN) => true,
            Err(failure) => return Err(failed(UNABLE)(failure)),
        };
        let Err(failure) = client.post(client::namespaces(), &json!({"name": name})).await else {
            return Ok(Namespace::Made);
        };
        if failure.leaves_doubt() {
            return client.get(client::namespace(name)).await.map(|_| Namespace::Made).map_err(
                |_| {
                    let detail =
                        format!("{failure}. The namespace {name} may have been made, empty.");
                    Diagnostic::error(UNABLE, detail)
                },
            );
        }
        if !matches!(failure, Failure::Refused { .. }) {
            return Err(failed(UNABLE)(failure));
        }
        if is_anothers || !failure.is(StatusCode::CONFLICT) || client.is_stopping() {
            return Err(on_name(format!("The namespace {name} cannot be made: {failure}")));
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    Err(on_name(format!("The namespace {name} is still being deleted. Try again later.")))
}

/// The template that stayed when its pool was deleted by other means: one that this provider made,
/// or one that is as planned, as after an import. A pool, or any other template, is an error.
async fn leftover_template(client: &Client, planned: &Value) -> Result<Option<Json>, Diagnostic> {
    let name = name(planned);
    let differs = |template: &Json| !template_changes(template, None, planned).is_empty();
    if client.find(client::object(POOLS, name, name)).await.map_err(failed(UNABLE))?.is_some() {
        return Err(exists(name));
    }
    let template_name = plan::template_name(name);
    let template = client.find(client::object(TEMPLATES, name, &template_name)).await;
    match template.map_err(failed(UNABLE))? {
        Some(template) if annotation(&template, CREATION).is_none() && differs(&template) => {
            let detail = format!(
                "The template {template_name} already exists in {name}, and this provider did not \
                 make it. Delete it, or choose another name."
            );
            Err(Diagnostic::error(UNABLE, detail).at(&["name"]))
        }
        leftover => Ok(leftover),
    }
}

/// Deletes the namespace if this call made it, and warns if that fails.
async fn undo_namespace(client: &Client, name: &str, namespace: Namespace) -> Option<Diagnostic> {
    if namespace == Namespace::Found {
        return None;
    }
    let failure = client.delete(client::namespace(name)).await.err()?;
    let detail = format!("The namespace {name} could not be deleted again: {failure}");
    Some(Diagnostic::warning("Fleet namespace was left behind", detail))
}

fn exists(name: &str) -> Diagnostic {
    let detail = format!("The pool {name} already exists. Import it, or choose another name.");
    Diagnostic::error(UNABLE, detail).at(&["name"])
}

fn random_id() -> Result<String, Diagnostic> {
    let mut id = [0; 16];
    let filled = SystemRandom::new().fill(&mut id);
    filled.map_err(|_| Diagnostic::error(UNABLE, "The system gave no random numbers."))?;
    Ok(hex::encode(id))
}
