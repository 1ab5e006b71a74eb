//! Leader election on a Lease, by client-go's rules, so that either excludes the other.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use bellows_model::{Human, Key, Time};
use http::Method;
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use crate::api::{Api, ApiError, Complaint, Deadline, Fence, Resource};
use crate::{Election, Error};

/// The part of an identity that tells Bellows from Cluster Autoscaler.
const SIGNATURE: &str = "_bellows-";

/// The wait after a failed renewal. With a whole retry period, the last try would come that long
/// before the deadline, and a leader would end whose API server was back in time.
const QUICK_RETRY: Duration = Duration::from_millis(250);

/// Who holds a Lease, if anyone does.
pub fn holder(spec: &LeaseSpec) -> Option<&str> {
    spec.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}

pub fn is_bellows(holder: &str) -> bool {
    holder.contains(SIGNATURE)
}

/// By this machine's clock, which may be ahead of the holder's.
pub fn looks_expired(spec: &LeaseSpec, now: Time) -> bool {
    let renewed = spec.renew_time.as_ref().map(|time| Time::from_millis(time.0.as_millisecond()));
    renewed.is_none_or(|renewed| renewed + duration(spec) <= now)
}

/// How long the holder asks others to wait.
pub fn duration(spec: &LeaseSpec) -> Duration {
    Duration::from_secs(spec.lease_duration_seconds.unwrap_or(0).try_into().unwrap_or(0))
}

/// Since when a record has stood unchanged, by our own clock: the holder's may differ from it.
#[derive(Default)]
struct Observation(Option<(LeaseSpec, Instant)>);

impl Observation {
    fn is_free_for(&mut self, identity: &str, spec: &LeaseSpec, now: Instant) -> bool {
        self.0.take_if(|(seen, _)| seen != spec);
        let (_, since) = self.0.get_or_insert_with(|| (spec.clone(), now));
        holder(spec).is_none_or(|holder| holder == identity) || now - *since >= duration(spec)
    }
}

/// The record that takes or renews a Lease.
fn claim(old: Option<&LeaseSpec>, identity: &str, length: Duration, now: Timestamp) -> LeaseSpec {
    let ours = old.filter(|old| holder(old) == Some(identity));
    let handovers = i32::from(old.is_some() && ours.is_none());
    let earlier = old.and_then(|old| old.lease_transitions).unwrap_or(0);
    LeaseSpec {
        holder_identity: Some(identity.into()),
        lease_duration_seconds: Some(length.as_secs_f64().ceil() as i32),
        acquire_time: ours.and_then(|old| old.acquire_time.clone()).or(Some(MicroTime(now))),
        renew_time: Some(MicroTime(now)),
        lease_transitions: Some(earlier.saturating_add(handovers)),
        ..old.cloned().unwrap_or_default()
    }
}

fn check(election: &Election) -> Result<(), Error> {
    let Election { lease_duration, renew_deadline, retry_period, .. } = *election;
    if lease_duration > renew_deadline && renew_deadline > retry_period && !retry_period.is_zero() {
        return Ok(());
    }
    Err(Error::bad_input(
        "--leader-elect-lease-duration must be longer than --leader-elect-renew-deadline, that \
         longer than --leader-elect-retry-period, and that above 0; the defaults are 15s, 10s, 2s",
    ))
}

/// One replica's part in the election. It keeps the fence open while it leads.
pub struct Elector {
    api: Api,
    election: Election,
    key: Key,
    identity: String,
    fence: Fence,
    /// What we last wrote, which makes a renewal one call.
    written: Option<Lease>,
    /// The renew deadline, from when the last successful write was sent; `None` until there was one.
    held_until: Option<Instant>,
}

impl Elector {
    pub fn new(api: &Api, election: Election, fence: Fence) -> Result<Self, Error> {
        check(&election)?;
        let host = hostname::get().unwrap_or_default();
        let suffix = RandomState::new().hash_one(std::process::id()) >> 32;
        Ok(Self {
            // One call that hangs must leave time for another.
            api: api.unlimited(election.renew_deadline / 2),
            key: Key::new(election.namespace.as_str(), election.name.as_str()),
            identity: format!("{}{SIGNATURE}{suffix:08x}", host.to_string_lossy()),
            election,
            fence,
            written: None,
            held_until: None,
        })
    }

    /// Returns once this replica leads. Until then `waiting` is told after each try who leads,
    /// or what the trouble is.
    pub async fn acquire(&mut self, waiting: impl Fn(Result<String, String>)) {
        let (mut observation, complaint) = (Observation::default(), Complaint::default());
        let mut leader = None;
        loop {
            match self.try_acquire(&mut observation).await {
                Ok(None) => break,
                Ok(Some(other)) => {
                    complaint.settle();
                    waiting(Ok(other.clone()));
                    if leader.as_ref() != Some(&other) {
                        tracing::info!("standing by: {other} holds Lease {}", self.key);
                        leader = Some(other);
                    }
                }
                Err(error) if error.is_conflict() => {}
                Err(error) => {
                    let trouble = self.describe(&error);
                    complaint.raise(&trouble);
                    waiting(Err(trouble));
                }
            }
            sleep(self.election.retry_period).await;
        }
        tracing::info!("leading: {} holds Lease {}", self.identity, self.key);
    }

    /// Renews the Lease, and returns only when it is lost.
    pub async fn hold(&mut self) -> Error {
        let mut cause = String::from("the process was held up");
        let (mut wait, complaint) = (self.election.retry_period, Complaint::default());
        while let Some(deadline) = self.held_until {
            sleep_until(deadline.min(Instant::now() + wait)).await;
            if Instant::now() >= deadline {
                let limit = Human(self.election.renew_deadline);
                cause = format!("it was not renewed within {limit}: {cause}");
                break;
            }
            match timeout_at(deadline, self.renew()).await {
                Ok(Ok(true)) => {
                    complaint.settle();
                    cause = "the process was held up".into();
                    wait = self.election.retry_period;
                }
                Ok(Ok(false)) => {
                    cause = "another replica has taken it".into();
                    break;
                }
                Ok(Err(error)) => {
                    complaint.raise(self.describe(&error));
                    cause = error.to_string();
                    wait = wait.min(QUICK_RETRY);
                }
                Err(_) => cause = "the API server did not answer".into(),
            }
        }
        self.fence.close();
        self.held_until = None;
        Error::failed(format!("lost Lease {}: {cause}", self.key))
    }

    /// Lets a standby take over at once, if this replica leads.
    pub async fn release(&mut self) {
        self.fence.close();
        if self.held_until.take().is_some()
            && let Err(error) = self.vacate().await
        {
            tracing::warn!("Lease {} is left to expire: {error}", self.key);
        }
    }

    /// Returns the holder, if that is another.
    async fn try_acquire(&mut self, seen: &mut Observation) -> Result<Option<String>, ApiError> {
        let lease = self.read().await?;
        if let Some(spec) = &lease.spec
            && !seen.is_free_for(&self.identity, spec, Instant::now())
        {
            return Ok(Some(holder(spec).unwrap_or_default().to_owned()));
        }
        self.write_claim(lease).await.map(|()| None)
    }

    /// Returns whether the Lease is still ours.
    async fn renew(&mut self) -> Result<bool, ApiError> {
        if let Some(lease) = self.written.take() {
            match self.write_claim(lease).await {
                Err(error) if error.is_conflict() || error.is_not_found() => {}
                result => return result.map(|()| true),
            }
        }
        let lease = self.read().await?;
        if lease.spec.as_ref().is_some_and(|spec| holder(spec) != Some(&self.identity)) {
            return Ok(false);
        }
        self.write_claim(lease).await.map(|()| true)
    }

    async fn vacate(&self) -> Result<(), ApiError> {
        let mut lease = self.read().await?;
        let ours = lease.spec.as_mut().filter(|spec| holder(spec) == Some(&self.identity));
        let Some(spec) = ours else { return Ok(()) };
        spec.holder_identity = Some(String::new());
        spec.lease_duration_seconds = Some(1);
        self.api.write(Method::PUT, &Resource::LEASES.object(&self.key), &lease).await
    }

    /// An empty Lease stands for one that does not exist.
    async fn read(&self) -> Result<Lease, ApiError> {
        Ok(self.api.find(&Resource::LEASES.object(&self.key)).await?.unwrap_or_default())
    }

    async fn write_claim(&mut self, mut lease: Lease) -> Result<(), ApiError> {
        let deadline = Deadline::after(self.election.renew_deadline);
        let length = self.election.lease_duration;
        lease.spec = Some(claim(lease.spec.as_ref(), &self.identity, length, Timestamp::now()));
        lease.metadata.name = Some(self.election.name.clone());
        let (method, path) = match lease.metadata.resource_version {
            Some(_) => (Method::PUT, Resource::LEASES.object(&self.key)),
            None => (Method::POST, Resource::LEASES.collection(&self.key.namespace)),
        };
        self.written = Some(self.api.exchange(method, &path, &lease).await?);
        self.held_until = Some(deadline.steady);
        self.fence.open_until(deadline);
        Ok(())
    }

    fn describe(&self, error: &ApiError) -> String {
        let trouble = format!("cannot hold Lease {}: {error}", self.key);
        if !error.is_forbidden() {
            return trouble;
        }
        format!("{trouble}; leader election needs the verbs create, get and update")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    fn claimed(old: Option<&LeaseSpec>, identity: &str, at: i64) -> LeaseSpec {
        claim(old, identity, seconds(15), Timestamp::from_second(at).unwrap())
    }

    #[test]
    fn a_lease_expires_by_our_clock_however_old_its_timestamps_are() {
        let (mut seen, start) = (Observation::default(), Instant::now());
        let first = claimed(None, "other", 0);
        let renewed = claimed(Some(&first), "other", 2);
        assert!(!seen.is_free_for("me", &first, start));
        assert!(!seen.is_free_for("me", &renewed, start + seconds(14)));
        assert!(!seen.is_free_for("me", &renewed, start + seconds(28)));
        assert!(seen.is_free_for("me", &renewed, start + seconds(29)));
    }

    #[test]
    fn a_released_lease_and_our_own_are_free_at_once() {
        for holder in ["", "me"] {
            let spec = claimed(None, holder, 0);
            assert!(Observation::default().is_free_for("me", &spec, Instant::now()));
        }
    }

    #[test]
    fn only_a_change_of_holder_is_a_transition() {
        let first = claimed(None, "a", 10);
        let renewed = claimed(Some(&first), "a", 20);
        let taken = claimed(Some(&renewed), "b", 30);
        assert_eq!([renewed.lease_transitions, taken.lease_transitions], [Some(0), Some(1)]);
        assert_eq!(renewed.acquire_time, first.renew_time);
        assert_eq!(taken.acquire_time, taken.renew_time);
    }

    #[test]
    fn a_leader_may_not_outlast_its_lease() {
        let election = |renew_deadline| Election {
            name: "lease".into(),
            namespace: "ns".into(),
            lease_duration: seconds(15),
            renew_deadline,
            retry_period: seconds(2),
        };
        assert!(check(&election(seconds(10))).is_ok());
        assert!(check(&election(seconds(15))).unwrap_err().is_bad_input());
    }
}
