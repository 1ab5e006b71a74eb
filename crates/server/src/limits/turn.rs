//! Changes that could pass a tenant's limits take turns, across all replicas, by way of a Lease.

use std::collections::BTreeMap;
use std::time::Duration;

use http::{Method, StatusCode};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep, timeout_at};

use crate::cluster::{Bare, LEASES, collection};
use crate::fleet::Fleet;
use crate::names::{Name, TENANT_LABEL};
use crate::refusal::{Refusal, Result};

/// A turn's work is given up after this long.
const LENGTH: Duration = Duration::from_secs(15);
/// A turn that has been seen for this long is that of a replica that has died.
const ABANDONED_AFTER: Duration = Duration::from_secs(20);
pub const LONGEST_WAIT: Duration = Duration::from_secs(25);
const POLL_PAUSE: Duration = Duration::from_millis(25);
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

pub struct Turn<'a> {
    fleet: &'a Fleet,
    lease: Lease,
    version: String,
    ends: Instant,
    /// By replica. They are stored when the turn ends.
    pub reservations: BTreeMap<String, Reservation>,
    _first_here: OwnedMutexGuard<Option<Sighting>>,
}

/// Does `work` while no other such work is done for the tenant.
pub async fn in_turn<T>(
    fleet: &Fleet,
    tenant: &Name,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let turn = Turn::take(fleet, tenant).await?;
    let outcome = turn.run(work).await;
    turn.end(outcome.as_ref().err()).await;
    outcome
}

impl<'a> Turn<'a> {
    pub async fn take(fleet: &'a Fleet, tenant: &Name) -> Result<Self> {
        let give_up = Instant::now() + LONGEST_WAIT;
        let first_here = timeout_at(give_up, fleet.accounts.of(tenant).turn.clone().lock_owned());
        let mut sighting = first_here.await.map_err(|_| busy())?;
        let lease = Lease { all: collection(LEASES, &fleet.home), tenant: tenant.clone() };
        while Instant::now() < give_up {
            let seen: Value = fleet.cluster.find(&lease.path()).await?.unwrap_or_default();
            if is_free(&seen, &mut sighting) {
                let (ends, reservations) = (Instant::now() + LENGTH, reservations(&seen));
                let version = seen["metadata"]["resourceVersion"].as_str();
                let holder = Some(&fleet.accounts.replica);
                if let Some(version) = lease.write(fleet, version, holder, &reservations).await? {
                    return Ok(Self {
                        fleet,
                        lease,
                        version,
                        ends,
                        reservations,
                        _first_here: sighting,
                    });
                }
            }
            sleep(POLL_PAUSE).await;
        }
        Err(busy())
    }

    pub async fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        timeout_at(self.ends, work).await.unwrap_or_else(|_| Err(Refusal::timed_out()))
    }

    /// Says whether the reservations were stored. After a timeout a write may still be on its way,
    /// so the turn is left to run out.
    pub async fn end(self, failure: Option<&Refusal>) -> bool {
        if failure.is_some_and(|failure| failure.status == StatusCode::GATEWAY_TIMEOUT) {
            return false;
        }
        let written =
            self.lease.write(self.fleet, Some(&self.version), None, &self.reservations).await;
        matches!(written, Ok(Some(_)))
    }
}

pub fn busy() -> Refusal {
    Refusal::too_many("too many of this tenant's changes are waiting; try again")
}

fn is_free(lease: &Value, sighting: &mut Option<Sighting>) -> bool {
    if lease["spec"]["holderIdentity"].as_str().is_none_or(str::is_empty) {
        return true;
    }
    let version = &lease["metadata"]["resourceVersion"];
    sighting.take_if(|sighting| sighting.version != *version);
    let first =
        sighting.get_or_insert_with(|| Sighting { version: version.clone(), at: Instant::now() });
    first.at.elapsed() > ABANDONED_AFTER
}

fn reservations(lease: &Value) -> BTreeMap<String, Reservation> {
    let text = lease["metadata"]["annotations"][RESERVATIONS].as_str().unwrap_or_default();
    let mut all: BTreeMap<String, Reservation> = serde_json::from_str(text).unwrap_or_default();
    all.retain(|_, reservation| reservation.until > Timestamp::now());
    all
}

struct Lease {
    all: String,
    tenant: Name,
}

impl Lease {
    fn name(&self) -> String {
        format!("bellows-tenant-{}", self.tenant)
    }

    fn path(&self) -> String {
        format!("{}/{}", self.all, self.name())
    }

    /// Writes over a version, or over nothing. Gives the new version, unless another write came first.
    async fn write(
        &self,
        fleet: &Fleet,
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
        match fleet.cluster.write(method, &path, &lease).await {
            Err(refusal) if refusal.status == StatusCode::CONFLICT => Ok(None),
            reply => Ok(Some(reply?.parse::<Bare>()?.metadata.resource_version)),
        }
    }
}
