//! Where in a cluster Bellows runs, for commands that are not told.

use std::collections::BTreeSet;
use std::time::Duration;

use bellows_model::Key;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::ConfigMap;

use crate::api::{Api, ApiError, Resource, parse};
use crate::clock::wall_time;
use crate::report::{Publication, REPORT_KEY};
use crate::store::STATE_KEY;
use crate::{Connection, Error, lease};

/// Each node has a Lease too.
const NOT_OF_NODES: &str = "metadata.namespace!=kube-node-lease";
/// An uninstall can leave a Lease behind. A pod that keeps crashing is restarted sooner than this.
const ABANDONED_AFTER: Duration = Duration::from_mins(10);

type Namespaces = BTreeSet<String>;

/// The namespaces where a Bellows holds a Lease, or has left a status ConfigMap of this name.
/// What may not be listed in all namespaces adds none.
pub async fn homes(
    connection: &Connection,
    status_name: Option<&str>,
) -> Result<Namespaces, Error> {
    let api = Api::connect(connection).await?;
    let seen = |found: Result<Namespaces, ApiError>| match found {
        Err(error) if error.is_forbidden() => Ok(Namespaces::new()),
        other => other.map_err(|error| Error::failed(format!("cannot look for Bellows: {error}"))),
    };
    let mut found = seen(by_leases(&api, "").await)?;
    if let Some(name) = status_name {
        found.extend(seen(by_status(&api, "", name).await)?);
    }
    Ok(found)
}

/// Whether a Lease or the status ConfigMap can be read, and shows a Bellows in this namespace.
pub async fn is_home(connection: &Connection, namespace: &str, status_name: &str) -> bool {
    let Ok(api) = Api::connect(connection).await else { return false };
    let shows = |found: Result<Namespaces, ApiError>| found.is_ok_and(|it| !it.is_empty());
    shows(by_leases(&api, namespace).await) || shows(by_status(&api, namespace, status_name).await)
}

/// The ids of the groups that the Bellows in this namespace has published, if those can be read.
pub async fn published_groups(
    connection: &Connection,
    namespace: &str,
    status_name: &str,
) -> Option<Vec<String>> {
    let api = Api::connect(connection).await.ok()?;
    let path = Resource::CONFIG_MAPS.object(&Key::new(namespace, status_name));
    let publication = Publication::in_map(&api.get(&path).await.ok()?)?.ok()?;
    Some(publication.groups.iter().map(|group| group.id().to_owned()).collect())
}

/// A Lease that a killed Bellows has left counts only if none is being renewed.
async fn by_leases(api: &Api, within: &str) -> Result<Namespaces, ApiError> {
    let (mut live, mut expired) = (Namespaces::new(), Namespaces::new());
    let visit = |json: &str| {
        // Bellows writes none that it cannot read.
        let Ok(Lease { metadata, spec }) = parse(json.as_bytes()) else { return Ok(()) };
        let spec = spec.unwrap_or_default();
        let is_abandoned = lease::looks_expired(&spec, wall_time() - ABANDONED_AFTER);
        if lease::holder(&spec).is_some_and(lease::is_bellows) && !is_abandoned {
            let is_expired = lease::looks_expired(&spec, wall_time());
            let namespaces = if is_expired { &mut expired } else { &mut live };
            namespaces.extend(metadata.namespace);
        }
        Ok(())
    };
    api.for_each(&Resource::LEASES.select(within, NOT_OF_NODES), visit).await?;
    Ok(if live.is_empty() { expired } else { live })
}

/// Cluster Autoscaler's ConfigMap has the same name, but neither of these keys.
async fn by_status(api: &Api, within: &str, name: &str) -> Result<Namespaces, ApiError> {
    let mut found = Namespaces::new();
    let visit = |json: &str| {
        let Ok(map) = parse::<ConfigMap>(json.as_bytes()) else { return Ok(()) };
        if map.data.is_some_and(|data| data.contains_key(STATE_KEY))
            || map.binary_data.is_some_and(|data| data.contains_key(REPORT_KEY))
        {
            found.extend(map.metadata.namespace);
        }
        Ok(())
    };
    api.for_each(&Resource::CONFIG_MAPS.only(&Key::new(within, name)), visit).await?;
    Ok(found)
}
