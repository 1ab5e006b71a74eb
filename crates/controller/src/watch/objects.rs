//! The watch of a whole resource, for those who keep its objects themselves.

use std::collections::HashSet;
use std::time::Duration;

use bellows_engine::Sight;
use bellows_ingest::read_metadata;
use bellows_model::{Key, Operator, Requirement, Selector};
use futures::future::select_all;
use tokio::sync::{Notify, watch};
use tokio::time::sleep;

use super::{Follower, follow, one_line};
use crate::api::{Api, ApiError, Query, Resource};
use crate::guarded;

/// Keeps the objects of one resource.
pub trait Keeper: Send {
    /// What goes missing if the role forbids the watch.
    const LOSS: &'static str;

    /// Takes an object that is new or has changed, and gives its key and version.
    fn apply(&mut self, json: &str) -> Result<(Key, String), String>;

    fn remove(&mut self, key: &Key);
}

/// How well a resource can be seen, for anybody to ask or wait on.
#[derive(Clone)]
pub struct View {
    resource: Resource,
    /// Leaves out the objects that lack a label.
    labels: Selector,
    sight: watch::Sender<Sight>,
}

impl View {
    pub fn new(resource: Resource) -> Self {
        Self { resource, labels: Selector::default(), sight: watch::Sender::new(Sight::Listing) }
    }

    /// Narrows it to the objects that have a label.
    pub fn with_label(self, key: &str) -> Self {
        let exists =
            Requirement { key: key.into(), operator: Operator::Exists, values: Vec::new() };
        Self { labels: [exists].into_iter().collect(), ..self }
    }

    pub fn sight(&self) -> Sight {
        self.sight.borrow().clone()
    }

    pub fn subscribe(&self) -> watch::Receiver<Sight> {
        self.sight.subscribe()
    }

    /// Waits for a list in progress, and says what is wrong if the objects are not current then.
    pub async fn settled(&self) -> Result<(), String> {
        let _ = self.subscribe().wait_for(|sight| *sight != Sight::Listing).await;
        self.check()
    }

    /// Says what is wrong if the objects are not current.
    pub fn check(&self) -> Result<(), String> {
        let (resource, plural) = (self.resource, self.resource.plural());
        match &*self.sight.borrow() {
            Sight::Live | Sight::Absent => Ok(()),
            Sight::Listing => Err(format!("{plural} are being listed again")),
            Sight::Stale(error) => Err(format!("{plural} cannot be watched: {error}")),
            Sight::Forbidden => Err(format!(
                "{plural} may not be watched; add the rule {{{resource}, verbs: [list, watch]}}"
            )),
        }
    }
}

/// Waits until a planning loop is stirred, one of its sights changes, or its rest is over.
pub async fn await_news(stirred: &Notify, sights: &mut [watch::Receiver<Sight>], rest: Duration) {
    let sighted = select_all(sights.iter_mut().map(|sight| Box::pin(sight.changed())));
    tokio::select! {
        () = stirred.notified() => {}
        () = sleep(rest) => {}
        _ = sighted => {}
    }
}

/// Keeps the keeper and the view up to date, for ever.
pub async fn follow_objects(api: Api, view: View, keeper: impl Keeper) {
    let (known, unconfirmed) = Default::default();
    follow(api, Objects { view, keeper, known, unconfirmed }).await;
}

/// Like [`follow_objects`], from the moment that a gate is first open.
pub async fn follow_once_open(
    api: Api,
    view: View,
    keeper: impl Keeper,
    mut gate: watch::Receiver<bool>,
) {
    let _ = gate.wait_for(|is_open| *is_open).await;
    follow_objects(api, view, keeper).await;
}

/// Like [`follow_objects`], from the moment that another resource is first seen whole.
pub async fn follow_once_live(api: Api, view: View, keeper: impl Keeper, other: View) {
    let _ = other.subscribe().wait_for(|sight| *sight == Sight::Live).await;
    follow_objects(api, view, keeper).await;
}

/// Opens a gate for good.
pub fn open_gate(gate: &watch::Sender<bool>) {
    gate.send_if_modified(|is_open| !std::mem::replace(is_open, true));
}

struct Objects<K> {
    view: View,
    keeper: K,
    known: HashSet<Key>,
    /// Those that the list in progress has not repeated yet.
    unconfirmed: HashSet<Key>,
}

impl<K: Keeper> Follower for Objects<K> {
    fn resource(&self) -> Resource {
        self.view.resource
    }

    fn loss(&self) -> &'static str {
        K::LOSS
    }

    fn query(&self, api: &Api) -> impl Future<Output = Result<Query, ApiError>> + Send {
        let (resource, labels) = (self.view.resource, self.view.labels.clone());
        async move { Ok(resource.served(api).await?.select("", "").labelled(&labels)) }
    }

    async fn sight(&mut self, sight: Sight) {
        if matches!(sight, Sight::Listing | Sight::Absent) {
            self.unconfirmed.extend(self.known.drain());
        }
        if matches!(sight, Sight::Live | Sight::Absent) {
            std::mem::take(&mut self.unconfirmed).iter().for_each(|key| self.keeper.remove(key));
        }
        self.view.sight.send_replace(sight);
    }

    async fn applied(&mut self, json: &str) -> Option<String> {
        let taken = guarded("taking in an object", || self.keeper.apply(json));
        let (key, version) = match taken.unwrap_or_else(|| Err("Bellows crashed on it".into())) {
            Ok(identity) => identity,
            Err(error) => {
                let (key, version) = read_metadata(json).ok()?;
                let (plural, error) = (self.view.resource.plural(), one_line(&error));
                tracing::warn!("cannot read {key} of {plural}: {error}");
                (key, version)
            }
        };
        self.unconfirmed.remove(&key);
        self.known.insert(key);
        Some(version)
    }

    async fn deleted(&mut self, json: &str) -> Option<String> {
        let (key, version) = read_metadata(json).ok()?;
        self.known.remove(&key);
        self.keeper.remove(&key);
        Some(version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Fragile(Vec<String>);

    impl Keeper for Fragile {
        const LOSS: &'static str = "";

        fn apply(&mut self, json: &str) -> Result<(Key, String), String> {
            let (key, version) = read_metadata(json).unwrap();
            assert_ne!(&*key.name, "bad");
            self.0.push(key.name.to_string());
            Ok((key, version))
        }

        fn remove(&mut self, key: &Key) {
            self.0.retain(|name| **name != *key.name);
        }
    }

    #[tokio::test]
    async fn a_panic_over_one_object_does_not_end_the_watch() {
        let (view, keeper) = (View::new(Resource::PODS), Fragile(Vec::new()));
        let (known, unconfirmed) = Default::default();
        let mut objects = Objects { view, keeper, known, unconfirmed };
        for name in ["bad", "good"] {
            let json = format!(r#"{{"metadata": {{"name": "{name}", "resourceVersion": "7"}}}}"#);
            assert_eq!(objects.applied(&json).await.as_deref(), Some("7"));
        }
        assert_eq!(objects.keeper.0, ["good"]);
    }
}
