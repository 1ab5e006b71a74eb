//! Makes the call of a job.

use bellows_api::Metadata;
use bellows_apps::keys;
use bellows_apps::operator::{Call, FIELD_MANAGER, Failure, Job, Kind, Target};
use bellows_model::Key;
use http::Method;
use serde_json::{Value, json};

use crate::api::{Api, ApiError, INSTALL_CRDS, Resource, Stored};

fn path(kind: Kind, key: &Key) -> String {
    Resource::custom(kind.identity()).object(key)
}

/// Returns the object's new version, unless it was deleted.
pub async fn perform(api: &Api, job: &Job) -> Result<Option<String>, Failure> {
    let Target { kind, key } = &job.target;
    let at = path(*kind, key);
    let reply: Result<Stored, ApiError> = match &job.call {
        Call::Apply(object) => {
            if job.version.is_none() {
                check_absent(api, &job.target, object).await?;
            }
            api.apply(&at, FIELD_MANAGER, object).await
        }
        Call::Create(object) => {
            check_absent(api, &job.target, object).await?;
            let collection = Resource::custom(kind.identity()).collection(&key.namespace);
            api.exchange(Method::POST, &collection, object).await
        }
        Call::Delete(uid) => {
            let options = json!({"preconditions": {"uid": uid}, "propagationPolicy": "Background"});
            return match api.write(Method::DELETE, &at, &options).await {
                Err(error) if !error.says_missing(&key.name) => Err(failure_of(error)),
                _ => Ok(None),
            };
        }
        Call::SetStatus(object) => return set_status(api, &at, object).await,
        Call::Patch(patch) => api.exchange(Method::PATCH, &at, patch).await,
        Call::Release(patch, app, version) => {
            if find(api, Kind::App, app).await?.map(|it| it.resource_version) != *version {
                return Err(Failure::Conflict);
            }
            api.exchange(Method::PATCH, &at, patch).await
        }
    };
    reply.map(|reply| Some(reply.metadata.resource_version)).map_err(failure_of)
}

async fn set_status(api: &Api, at: &str, object: &Value) -> Result<Option<String>, Failure> {
    let stored: Stored =
        api.exchange(Method::PUT, &format!("{at}/status"), object).await.map_err(failure_of)?;
    // BlueKing's CRD has the same name, and would drop the app's copies of plans and templates.
    let mut fields = object["status"].as_object().into_iter().flatten();
    if fields.all(|(name, _)| stored.status.get(name).is_some()) {
        return Ok(Some(stored.metadata.resource_version));
    }
    Err(Failure::Refused(format!("the API server dropped a part of the status; {INSTALL_CRDS}")))
}

/// The watches show only objects with an app's label, and an apply would take any other over.
async fn check_absent(
    api: &Api,
    Target { kind, key }: &Target,
    object: &Value,
) -> Result<(), Failure> {
    let app = &object["metadata"]["ownerReferences"][0]["uid"];
    match find(api, *kind, key).await? {
        None => Ok(()),
        Some(found) if found.labels.contains_key(keys::APP) => Err(Failure::Conflict),
        // It is the app's, and has only lost its label.
        Some(found) if found.owner_references.iter().any(|it| it.controller && it.uid == *app) => {
            Ok(())
        }
        Some(_) => Err(Failure::Refused(format!(
            "{} {} exists, and is not this app's; delete it, or rename the app",
            kind.identity().kind,
            key.name
        ))),
    }
}

async fn find(api: &Api, kind: Kind, key: &Key) -> Result<Option<Metadata>, Failure> {
    api.metadata(Resource::custom(kind.identity()), key).await.map_err(failure_of)
}

fn failure_of(error: ApiError) -> Failure {
    // An apply whose fields do not fit the schema gets a 500, though nothing was written.
    let is_misshapen = error.to_string().contains("failed to create typed patch object");
    if error.is_conflict() || error.is_not_found() {
        Failure::Conflict
    } else if (error.may_have_acted() && !is_misshapen) || matches!(error.code(), None | Some(429))
    {
        Failure::Doubtful(error.to_string())
    } else {
        Failure::Refused(error.to_string())
    }
}
