//! Makes the calls of a job.

use bellows_api::Metadata;
use bellows_model::{Key, Name};
use bellows_pools::{Failure, Job, Kind, Step, Version};
use http::Method;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::checks::Checks;
use super::{identity, involved, resource};
use crate::api::{Api, ApiError, INSTALL_CRDS, Stored};
use crate::report::{Entry, Journal};

/// A sandbox's pod is only ever deleted to be thrown away.
const POD_GRACE_SECONDS: u32 = 1;

/// Returns the step that failed, and how.
pub async fn perform(
    api: &Api,
    job: &Job,
    checks: &Checks,
    planned_at: Instant,
) -> Result<(), (usize, Failure)> {
    let calls = Calls { api, namespace: &job.namespace, checks, planned_at };
    for (index, step) in job.steps.iter().enumerate() {
        calls.make(step).await.map_err(|failure| (index, failure))?;
    }
    Ok(())
}

/// Tells of a write that keeps an object's own status from saying what is wrong.
pub fn complain(journal: &Journal, job: &Job, step: usize, failure: &Failure) {
    let (Failure::Refused(message) | Failure::Doubtful(message)) = failure else { return };
    match job.steps.get(step) {
        Some(Step::Create(..) | Step::Sweep(..)) | None => {
            tracing::debug!("in namespace {}: {message}", job.namespace);
        }
        Some(
            Step::SetStatus(object, _)
            | Step::Patch(object, _)
            | Step::Delete(object)
            | Step::CheckGone(object)
            | Step::CheckCurrent(object),
        ) => {
            let entry =
                Entry { reason: "FailedCall".into(), is_warning: true, message: message.clone() };
            journal.finding(&involved(job, object), entry);
        }
    }
}

struct Calls<'a> {
    api: &'a Api,
    namespace: &'a Name,
    checks: &'a Checks,
    planned_at: Instant,
}

impl Calls<'_> {
    async fn make(&self, step: &Step) -> Result<(), Failure> {
        match step {
            Step::Create(kind, object) => self.create(*kind, object).await,
            Step::SetStatus(at, status) => self.set_status(at, status).await,
            Step::Patch(at, patch) => {
                let mut patch = patch.clone();
                patch["metadata"]["uid"] = json!(at.uid);
                if let Some(version) = &at.resource_version {
                    patch["metadata"]["resourceVersion"] = json!(version);
                }
                self.api
                    .write(Method::PATCH, &self.path(at.kind, &at.name), &patch)
                    .await
                    .map_err(failure_of)
            }
            Step::Delete(at) => {
                let preconditions = json!({"uid": at.uid, "resourceVersion": at.resource_version});
                self.delete(at.kind, &at.name, preconditions).await
            }
            Step::Sweep(kind, name) => self.delete(*kind, name, Value::Null).await,
            Step::CheckGone(at) => {
                let found = self.find(at.kind, &at.name).await.map_err(failure_of)?;
                require(found.is_none_or(|it| it.uid != *at.uid || it.deletion_timestamp.is_some()))
            }
            Step::CheckCurrent(at) => {
                let read =
                    async { Ok(self.find(at.kind, &at.name).await?.map(|it| it.resource_version)) };
                let key = (at.kind, Key::new(self.namespace.clone(), at.name.clone()));
                let version =
                    self.checks.version(key, self.planned_at, read).await.map_err(failure_of)?;
                require(version == at.resource_version)
            }
        }
    }

    fn path(&self, kind: Kind, name: &str) -> String {
        resource(kind).object(&Key::new(self.namespace.clone(), name))
    }

    async fn find(&self, kind: Kind, name: &str) -> Result<Option<Metadata>, ApiError> {
        self.api.metadata(resource(kind), &Key::new(self.namespace.clone(), name)).await
    }

    async fn create(&self, kind: Kind, object: &Value) -> Result<(), Failure> {
        let path = resource(kind).collection(self.namespace);
        let Err(error) = self.api.write(Method::POST, &path, object).await else { return Ok(()) };
        if error.may_have_acted() {
            return Err(Failure::Doubtful(error.to_string()));
        }
        if !error.is_conflict() {
            return Err(Failure::Refused(error.to_string()));
        }
        let metadata = &object["metadata"];
        let found = self.find(kind, metadata["name"].as_str().unwrap_or_default()).await;
        let Some(found) = found.map_err(failure_of)? else { return Err(Failure::Conflict) };
        let owner = found.owner_references.iter().find(|owner| owner.controller);
        let is_labelled =
            |labels: &serde_json::Map<_, _>| labels.keys().all(|it| found.labels.contains_key(it));
        let is_ours = owner.map(|it| it.uid.as_str())
            == metadata["ownerReferences"][0]["uid"].as_str()
            && metadata["labels"].as_object().is_none_or(is_labelled);
        if is_ours {
            Ok(())
        } else {
            Err(Failure::Refused(format!("{error}, and is not Bellows's; delete it")))
        }
    }

    async fn set_status(&self, at: &Version, status: &Value) -> Result<(), Failure> {
        let identity = identity(at.kind);
        let object = json!({
            "apiVersion": identity.api_version(),
            "kind": identity.kind,
            "metadata": {"name": at.name, "uid": at.uid, "resourceVersion": at.resource_version},
            "status": status,
        });
        let path = format!("{}/status", self.path(at.kind, &at.name));
        let stored: Stored =
            self.api.exchange(Method::PUT, &path, &object).await.map_err(failure_of)?;
        // Another's CRD of the same name would drop the record of who holds a sandbox.
        if stored.status == *status {
            return Ok(());
        }
        Err(Failure::Refused(format!(
            "the API server dropped a part of the status; {INSTALL_CRDS}"
        )))
    }

    async fn delete(&self, kind: Kind, name: &str, preconditions: Value) -> Result<(), Failure> {
        let options = json!({
            "preconditions": preconditions,
            "propagationPolicy": "Background",
            "gracePeriodSeconds": (kind == Kind::Pod).then_some(POD_GRACE_SECONDS),
        });
        match self.api.write(Method::DELETE, &self.path(kind, name), &options).await {
            Err(error) if !error.says_missing(name) => Err(failure_of(error)),
            _ => Ok(()),
        }
    }
}

fn require(holds: bool) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(Failure::Conflict) }
}

fn failure_of(error: ApiError) -> Failure {
    if error.is_conflict() || error.is_not_found() {
        Failure::Conflict
    } else if error.may_have_acted() {
        Failure::Doubtful(error.to_string())
    } else {
        Failure::Refused(error.to_string())
    }
}
