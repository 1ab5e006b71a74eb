//! The status ConfigMap, which also holds the engine's stored state and the publication.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use bellows_model::{Key, Time};
use http::Method;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;

use crate::api::{Api, ApiError, CONFLICT_TRIES, Resource};
use crate::report::{Publication, REPORT_KEY, SharedUid, StatusText};

pub const STATE_KEY: &str = "bellows-state";
const STATUS_KEY: &str = "status";
const LAST_UPDATED: &str = "cluster-autoscaler.kubernetes.io/last-updated";
/// What the API server lets the values of a ConfigMap add up to.
const MOST_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot write ConfigMap {0}: {1}")]
    Api(Key, ApiError),
    #[error(
        "something else has changed {STATE_KEY} in ConfigMap {0}, so Bellows must start again \
         from what is stored; run only one replica, or turn on --leader-elect"
    )]
    Overtaken(Key),
}

/// The only writer of the ConfigMap. Every write is a compare-and-swap.
pub struct Store {
    api: Api,
    key: Key,
    uid: SharedUid,
    /// The ConfigMap as last seen, empty if there is none; `None` if it must be read again.
    cached: Option<ConfigMap>,
    /// The state that was last read or certainly written.
    state: Option<String>,
    /// Hashes of states whose writes failed since, and may have been made all the same.
    doubtful: HashSet<u64>,
    hasher: RandomState,
}

impl Store {
    /// Reads the ConfigMap from the API server's store.
    pub async fn open(api: Api, key: Key, uid: SharedUid) -> Result<Self, ApiError> {
        let map = fetch(&api, &key).await?;
        uid.set(map.metadata.uid.clone());
        let state = state_in(&map).map(String::from);
        let (doubtful, hasher) = Default::default();
        Ok(Self { api, key, uid, cached: Some(map), state, doubtful, hasher })
    }

    pub fn state(&self) -> Option<&str> {
        self.state.as_deref()
    }

    /// The publication as last seen, if there was one.
    pub fn publication(&self) -> Option<Result<Publication, String>> {
        Publication::in_map(self.cached.as_ref()?)
    }

    pub async fn save(&mut self, state: Option<String>) -> Result<(), StoreError> {
        let result = self.write(state.as_deref(), |_| {}).await;
        match &result {
            Ok(()) => self.state = state,
            Err(_) => _ = self.doubtful.insert(self.hasher.hash_one(state.as_deref())),
        }
        result
    }

    pub async fn write_status(
        &mut self,
        status: &StatusText,
        report: Option<&[u8]>,
    ) -> Result<(), StoreError> {
        let state = self.state.clone();
        let edit = |map: &mut ConfigMap| {
            set_status(map, status);
            set_report(map, report);
        };
        self.write(state.as_deref(), edit).await
    }

    /// Replaces the packed publication, or removes it.
    pub async fn write_report(&mut self, report: Option<&[u8]>) -> Result<(), StoreError> {
        let state = self.state.clone();
        self.write(state.as_deref(), |map| set_report(map, report)).await
    }

    /// Deletes the ConfigMap, unless it holds a state, or a status that is not ours.
    pub async fn close(&mut self, status_is_ours: bool) -> Result<(), StoreError> {
        let failed = |error| StoreError::Api(self.key.clone(), error);
        let map = fetch(&self.api, &self.key).await.map_err(failed)?;
        let has_status = map.data.as_ref().is_some_and(|data| data.contains_key(STATUS_KEY));
        let is_wanted = state_in(&map).is_some() || (has_status && !status_is_ours);
        let version = map.metadata.resource_version.as_deref();
        if is_wanted || version.is_none() {
            return Ok(());
        }
        self.api.delete(&Resource::CONFIG_MAPS.object(&self.key), version).await.map_err(failed)
    }

    async fn write(
        &mut self,
        state: Option<&str>,
        edit: impl Fn(&mut ConfigMap),
    ) -> Result<(), StoreError> {
        let mut tries = 1..CONFLICT_TRIES;
        loop {
            let mut map = self.take_current().await?;
            let exists = map.metadata.resource_version.is_some();
            edit(&mut map);
            set_state(&mut map, state);
            if bytes_in(&map) > MOST_BYTES {
                // Nothing is bought unless the state fits.
                set_report(&mut map, None);
            }
            if !exists && bytes_in(&map) == 0 {
                self.cached = Some(map);
                return Ok(());
            }
            match put_config_map(&self.api, &self.key, map).await {
                Ok(written) => {
                    self.uid.set(written.metadata.uid.clone());
                    self.cached = Some(written);
                    self.doubtful.clear();
                    return Ok(());
                }
                Err(error) => {
                    let was_outdated = error.is_conflict() || (exists && error.is_not_found());
                    if !was_outdated || tries.next().is_none() {
                        return Err(StoreError::Api(self.key.clone(), error));
                    }
                }
            }
        }
    }

    /// A state that has vanished is written again, but somebody else's is never overwritten.
    async fn take_current(&mut self) -> Result<ConfigMap, StoreError> {
        if let Some(map) = self.cached.take() {
            return Ok(map);
        }
        let fetched = fetch(&self.api, &self.key).await;
        let map = fetched.map_err(|error| StoreError::Api(self.key.clone(), error))?;
        let found = state_in(&map);
        let is_ours = found == self.state() || self.doubtful.contains(&self.hasher.hash_one(found));
        if found.is_some() && !is_ours {
            return Err(StoreError::Overtaken(self.key.clone()));
        }
        Ok(map)
    }
}

async fn fetch(api: &Api, key: &Key) -> Result<ConfigMap, ApiError> {
    Ok(api.find(&Resource::CONFIG_MAPS.object(key)).await?.unwrap_or_default())
}

fn state_in(map: &ConfigMap) -> Option<&str> {
    map.data.as_ref()?.get(STATE_KEY).map(String::as_str)
}

fn set_state(map: &mut ConfigMap, state: Option<&str>) {
    let data = map.data.get_or_insert_default();
    match state {
        Some(state) => data.insert(STATE_KEY.into(), state.into()),
        None => data.remove(STATE_KEY),
    };
}

fn set_status(map: &mut ConfigMap, status: &StatusText) {
    map.data.get_or_insert_default().insert(STATUS_KEY.into(), status.yaml.clone());
    let annotations = map.metadata.annotations.get_or_insert_default();
    annotations.insert(LAST_UPDATED.into(), status.time.clone());
}

fn set_report(map: &mut ConfigMap, report: Option<&[u8]>) {
    let data = map.binary_data.get_or_insert_default();
    match report {
        Some(report) => data.insert(REPORT_KEY.into(), ByteString(report.to_vec())),
        None => data.remove(REPORT_KEY),
    };
}

fn bytes_in(map: &ConfigMap) -> usize {
    let texts = map.data.iter().flatten().map(|(_, text)| text.len());
    texts.chain(map.binary_data.iter().flatten().map(|(_, bytes)| bytes.0.len())).sum()
}

/// When the status was last written.
pub fn last_updated(map: &ConfigMap) -> Option<Time> {
    let text = map.metadata.annotations.as_ref()?.get(LAST_UPDATED)?;
    let text = text.replace(" +0000 UTC", "Z");
    text.parse::<jiff::Timestamp>().ok().map(Time::from)
}

/// Replaces the version of a ConfigMap that was read, or creates one that has none.
pub async fn put_config_map(
    api: &Api,
    key: &Key,
    mut map: ConfigMap,
) -> Result<ConfigMap, ApiError> {
    if map.metadata.resource_version.is_some() {
        return api.exchange(Method::PUT, &Resource::CONFIG_MAPS.object(key), &map).await;
    }
    map.metadata.name = Some(key.name.to_string());
    api.exchange(Method::POST, &Resource::CONFIG_MAPS.collection(&key.namespace), &map).await
}
