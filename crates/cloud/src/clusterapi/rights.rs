//! Asks at the start for the rights that would otherwise be missed only when a group must change.

use std::collections::BTreeSet;

use http::Method;
use serde_json::json;

use super::api::{Api, Resource};
use super::objects::{GroupId, MACHINE};
use crate::CloudError;
use crate::error::refused;

const REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

pub(super) async fn check(
    api: &Api,
    namespaces: &[Option<&str>],
    groups: &[&GroupId],
) -> Result<(), CloudError> {
    let machines = api.resource(MACHINE).await?;
    for namespace in namespaces {
        require(api, &machines, "list", "", namespace.unwrap_or_default()).await?;
    }
    let places: BTreeSet<_> = groups.iter().map(|id| (id.kind, id.namespace.as_str())).collect();
    for (kind, namespace) in places {
        let owner = api.resource(kind).await?;
        let needs = [
            (&owner, "get", ""),
            (&owner, "update", "/scale"),
            (&machines, "get", ""),
            (&machines, "update", ""),
        ];
        for (resource, verb, subresource) in needs {
            require(api, resource, verb, subresource, namespace).await?;
        }
    }
    Ok(())
}

async fn require(
    api: &Api,
    resource: &Resource,
    verb: &str,
    subresource: &str,
    namespace: &str,
) -> Result<(), CloudError> {
    let review = json!({"spec": {"resourceAttributes": {
        "group": resource.group,
        "resource": resource.plural,
        "subresource": subresource.trim_start_matches('/'),
        "verb": verb,
        "namespace": namespace,
    }}});
    if api.call(Method::POST, REVIEWS, Some(&review), "").await?["status"]["allowed"] == true {
        return Ok(());
    }
    let rule = resource.rule(verb, subresource);
    let place = if namespace.is_empty() { "all namespaces" } else { namespace };
    Err(refused("Forbidden", format!("in the management cluster, grant {rule} in {place}")))
}
