//! Reading, changing and deleting a pool with its template and its namespace.

mod create;
#[cfg(test)]
mod tests;

use bellows_api::Identity;
use bellows_api::osgym::{POOLS, TEMPLATES};
use serde_json::{Map, Value as Json, json};

pub use self::create::create;
use crate::client::{self, Client, Failure};
use crate::protocol::Diagnostic;
use crate::schema::{Mode, POOL};
use crate::value::Value;
use crate::{objects, plan};

/// Annotation of what the provider made: a random id, by which it knows its own after a lost reply.
const CREATION: &str = "terraform-provider-fleets/creation";
/// Annotation of a pool and template whose namespace was there before them, and so outlives them.
const KEEP_NAMESPACE: &str = "terraform-provider-fleets/keep-namespace";

/// The state to record, even after an error, and what to tell the user.
pub struct Outcome {
    pub state: Value,
    pub diagnostics: Vec<Diagnostic>,
}

impl Outcome {
    pub fn new(state: Value, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        Self { state, diagnostics: diagnostics.into_iter().collect() }
    }
}

pub async fn read(client: &Client, prior: &Value) -> Result<Outcome, Diagnostic> {
    let name = name(prior);
    let pool = client.find(client::object(POOLS, name, name)).await;
    let Some(pool) = pool.map_err(failed("Unable to read Fleet pool"))? else {
        return Ok(Outcome::new(Value::Null, None));
    };
    let template = client.find(client::object(TEMPLATES, name, template_of(&pool))).await;
    let template = template.map_err(failed("Unable to read Fleet sandbox template"))?;
    let missing = template.is_none().then(|| {
        let detail = format!("The next apply restores {} in {name}.", template_of(&pool));
        Diagnostic::warning("Fleet sandbox template is missing", detail)
    });
    Ok(Outcome::new(objects::state(&json!({"pool": pool, "template": template}), prior), missing))
}

/// After an error the state stays as it was, and the next refresh finds what has been done.
pub async fn update(client: &Client, prior: &Value, planned: &Value) -> Result<Value, Diagnostic> {
    let name = name(prior);
    let path = || client::object(POOLS, name, name);
    let pool_failed = failed("Unable to update Fleet pool");
    let mut pool = client.get(path()).await.map_err(&pool_failed)?;
    let (own, used) = (own_template(&pool, name), template_of(&pool));
    if own != used {
        let detail = format!(
            "The pool has been pointed at the template {used}, which this provider did not make. \
             Set its sandboxTemplateRef back to {own}."
        );
        return Err(Diagnostic::error("Unable to update Fleet pool", detail).at(&["template_name"]));
    }
    let live = objects::state(&json!({"pool": pool}), prior);
    let mut changes = changes("/pool/spec", Some(prior), &live, planned);
    // A pool that begins to scale by itself starts from the size that it has.
    changes.retain(|key, value| key != "replicas" || !value.is_null());
    if !changes.is_empty() {
        pool = client.patch(path(), &json!({"spec": changes})).await.map_err(&pool_failed)?;
    }

    let template_failed = failed("Unable to update Fleet sandbox template");
    let path = client::object(TEMPLATES, name, template_of(&pool));
    let written = match client.find(path).await.map_err(&template_failed)? {
        Some(template) => patch_template(client, &pool, &template, Some(prior), planned).await,
        None => post_template(client, &pool, planned).await,
    };
    written.map_err(template_failed)?;
    Ok(settled(planned, &pool))
}

pub async fn delete(client: &Client, prior: &Value) -> Result<Outcome, Diagnostic> {
    let name = name(prior);
    let path = || client::object(POOLS, name, name);
    let pool_failed = failed("Unable to delete Fleet pool");
    let pool = client.find(path()).await.map_err(&pool_failed)?;
    // Without the pool, only its template can tell whose the namespace is.
    let own = pool.as_ref().map(|pool| own_template(pool, name));
    let template_name = own.as_deref().or(prior.get("template_name").text());
    let template = || client::object(TEMPLATES, name, template_name.unwrap_or_default());
    let template_failed = failed("Unable to delete Fleet sandbox template");
    let witness = match &pool {
        Some(pool) => Some(pool.clone()),
        None => client.find(template()).await.map_err(&template_failed)?,
    };

    client.delete(template()).await.map_err(template_failed)?;
    client.delete(path()).await.map_err(pool_failed)?;
    if witness.is_none_or(|object| annotation(&object, KEEP_NAMESPACE).is_some()) {
        let detail =
            format!("The namespace {name} is not known to be this pool's own, so it stays.");
        let kept = Diagnostic::warning("Fleet namespace was kept", detail);
        return Ok(Outcome::new(Value::Null, [kept]));
    }
    let deleted = client.delete(client::namespace(name)).await;
    deleted.map_err(failed("Unable to delete Fleet namespace"))?;
    Ok(Outcome::new(Value::Null, None))
}

/// The patch of the object at `pointer`, for only those fields that differ from `prior`, if given.
fn changes(
    pointer: &str,
    prior: Option<&Value>,
    live: &Value,
    planned: &Value,
) -> Map<String, Json> {
    let part = |state| objects::wanted(state).pointer(pointer).cloned().unwrap_or_default();
    let planned = part(planned);
    let mut changes = objects::difference(&part(live), &planned);
    if let Some(prior) = prior.map(part) {
        changes.retain(|key, _| prior[key] != planned[key]);
    }
    changes
}

fn template_changes(template: &Json, prior: Option<&Value>, planned: &Value) -> Map<String, Json> {
    let live = objects::state(&json!({"template": template}), planned);
    changes("/template/spec/vmTemplate", prior, &live, planned)
}

/// The template that is the pool's to write and delete. A pool that the provider made has only
/// the one made with it, whatever it has been pointed at since.
fn own_template(pool: &Json, name: &str) -> String {
    match annotation(pool, CREATION) {
        Some(_) => plan::template_name(name),
        None => template_of(pool).to_owned(),
    }
}

async fn patch_template(
    client: &Client,
    pool: &Json,
    template: &Json,
    prior: Option<&Value>,
    planned: &Value,
) -> Result<(), Failure> {
    let changes = template_changes(template, prior, planned);
    if !changes.is_empty() {
        let path = client::object(TEMPLATES, name(planned), template_of(pool));
        client.patch(path, &json!({"spec": {"vmTemplate": changes}})).await?;
    }
    Ok(())
}

async fn post_template(client: &Client, pool: &Json, planned: &Value) -> Result<(), Failure> {
    let marks = [CREATION, KEEP_NAMESPACE].into_iter();
    let marks: Json = marks.filter_map(|key| Some((key, annotation(pool, key)?))).collect();
    let spec = &objects::wanted(planned)["template"]["spec"];
    post(client, TEMPLATES, name(planned), template_of(pool), &marks, spec).await.map(drop)
}

/// Creates an object. If the reply is lost, its annotations show whether it was made.
async fn post(
    client: &Client,
    kind: Identity,
    namespace: &str,
    name: &str,
    annotations: &Json,
    spec: &Json,
) -> Result<Json, Failure> {
    let object = json!({
        "apiVersion": kind.api_version(),
        "kind": kind.kind,
        "metadata": {"namespace": namespace, "name": name, "annotations": annotations},
        "spec": spec,
    });
    match client.post(client::collection(kind, namespace), &object).await {
        Err(failure) if failure.leaves_doubt() => {
            let found = client.get(client::object(kind, namespace, name)).await.ok();
            found
                .filter(|it| annotation(it, CREATION) == annotation(&object, CREATION))
                .ok_or(failure)
        }
        made => made,
    }
}

/// The plan, with what it left unknown taken from the pool.
fn settled(planned: &Value, pool: &Json) -> Value {
    let live = objects::state(&json!({"pool": pool}), planned);
    Value::object(&POOL, |field| match planned.get(field.name) {
        Value::Unknown(..) => live.get(field.name).clone(),
        known => known.clone(),
    })
}

/// Makes a failure an error, on the attribute whose field the API names, if it names one.
fn failed(summary: &str) -> impl Fn(Failure) -> Diagnostic {
    move |failure| {
        let error = Diagnostic::error(summary, failure);
        let named = POOL.iter().filter(|field| field.mode != Mode::ReadOnly).find(|field| {
            let path: Vec<&str> = field.pointer.split('/').skip(2).collect();
            error.detail.contains(&path.join("."))
        });
        match named {
            Some(field) => error.at(&[field.name]),
            None => error,
        }
    }
}

fn name(state: &Value) -> &str {
    state.get("name").text().unwrap_or_default()
}

fn template_of(pool: &Json) -> &str {
    pool["spec"]["sandboxTemplateRef"]["name"].as_str().unwrap_or_default()
}

fn annotation<'a>(object: &'a Json, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}
