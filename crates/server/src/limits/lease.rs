//! The Lease that says which replica has a tenant's turn, and which claims each has reserved.

use std::collections::BTreeMap;
use std::time::Duration;

use http::{Method, StatusCode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::cluster::{Bare, Cluster, LEASES, collection};
use crate::fleet::Fleet;
use crate::names::{Name, TENANT_LABEL};
use crate::refusal::Result;

/// A turn that has been seen for this long is that of a replica that has died.
const ABANDONED_AFTER: Duration = Duration::from_secs(20);
const RESERVATIONS: &str = "bellows.dev/reserved-claims-v1";

/// When a version of the Lease was first seen to be held. No other replica's clock comes into it.
pub struct Sighting {
    version: Value,
    at: Instant,
}

/// Claims that a replica may create without asking.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Reservation {
    pub claims: u32,
    pub until: Timestamp,
}

pub fn is_free(lease: &Value, sighting: &mut Option<Sighting>) -> bool {
    if lease["spec"]["holderIdentity"].as_str().is_none_or(str::is_empty) {
        return true;
    }
    let version = &lease["metadata"]["resourceVersion"];
    sighting.take_if(|sighting| sighting.version != *version);
    let first =
        sighting.get_or_insert_with(|| Sighting { version: version.clone(), at: Instant::now() });
    first.at.elapsed() > ABANDONED_AFTER
}

pub fn reservations(lease: &Value) -> BTreeMap<String, Reservation> {
    let text = lease["metadata"]["annotations"][RESERVATIONS].as_str().unwrap_or_default();
    let mut all: BTreeMap<String, Reservation> = serde_json::from_str(text).unwrap_or_default();
    all.retain(|_, reservation| reservation.until > Timestamp::now());
    all
}

pub struct Lease {
    cluster: Cluster,
    all: String,
    tenant: Name,
}

impl Lease {
    pub fn of(fleet: &Fleet, tenant: &Name) -> Self {
        let all = collection(LEASES, &fleet.home);
        Self { cluster: fleet.cluster.clone(), all, tenant: tenant.clone() }
    }

    /// Null if there is none yet.
    pub async fn read(&self) -> Result<Value> {
        Ok(self.cluster.find(&self.path()).await?.unwrap_or_default())
    }

    fn name(&self) -> String {
        format!("bellows-tenant-{}", self.tenant)
    }

    fn path(&self) -> String {
        format!("{}/{}", self.all, self.name())
    }

    /// Writes over a version, or over nothing. Gives the new version, unless another write came first.
    pub async fn write(
        &self,
        over: Option<&str>,
        holder: Option<&Name>,
        reservations: &BTreeMap<String, Reservation>,
    ) -> Result<Option<String>> {
        // A write that changed nothing would keep its version, and a new turn would look abandoned.
        let now = format!("{:.6}", Timestamp::now());
        let lease = json!({
            "apiVersion": LEASES.api_version(),
            "kind": LEASES.kind,
            "metadata": {
                "name": self.name(),
                "resourceVersion": over,
                "labels": {TENANT_LABEL: self.tenant},
                "annotations": {RESERVATIONS: json!(reservations).to_string()},
            },
            "spec": {"holderIdentity": holder, "renewTime": now},
        });
        let (method, path) = match over {
            Some(_) => (Method::PUT, self.path()),
            None => (Method::POST, self.all.clone()),
        };
        match self.cluster.write(method, &path, &lease).await {
            Err(refusal) if refusal.status == StatusCode::CONFLICT => Ok(None),
            reply => Ok(Some(reply?.parse::<Bare>()?.metadata.resource_version)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reservations_of_an_earlier_release_are_read_whole() {
        let lease = crate::frozen::metadata("bellows-tenant-ann-000000000000");
        let stored = &lease.annotations[RESERVATIONS];
        let read: BTreeMap<String, Reservation> = serde_json::from_str(stored).unwrap();
        assert_eq!(read.values().map(|it| it.claims).sum::<u32>(), 64);
        assert_eq!(json!(read).to_string(), *stored);
    }
}
