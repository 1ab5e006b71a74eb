//! The watch of a single ConfigMap.

use bellows_engine::{Event, Sight};
use bellows_model::Key;
use k8s_openapi::api::core::v1::ConfigMap;

use super::{Follower, follow};
use crate::api::{Api, ApiError, Query, Resource};
use crate::inbox::Inbox;

/// What is known of a ConfigMap.
#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// It exists.
    Present(Box<ConfigMap>),
    /// It does not exist, or the role has never allowed seeing it.
    Absent,
    /// The watch is failing.
    Unknown,
}

/// Turns a ConfigMap into events.
pub trait Reader: Send {
    /// What goes missing if the role forbids the watch.
    const LOSS: &'static str;

    /// Called whenever the content changes.
    fn read(&mut self, key: &Key, content: &Content) -> Option<Event>;
}

/// Follows one ConfigMap, for ever.
pub async fn follow_config_map(api: Api, key: Key, reader: impl Reader, inbox: Inbox) {
    let (latest, sight) = (Content::Absent, Sight::Listing);
    follow(api, Single { key, reader, inbox, sight, latest, told: None, existed: false }).await;
}

struct Single<R> {
    key: Key,
    reader: R,
    inbox: Inbox,
    sight: Sight,
    latest: Content,
    told: Option<Content>,
    /// Whether it was there when that was last known.
    existed: bool,
}

impl<R: Reader> Single<R> {
    async fn tell(&mut self) {
        let content = match self.sight {
            Sight::Listing => return,
            Sight::Live => self.latest.clone(),
            Sight::Stale(_) => Content::Unknown,
            // Losing the right to read a pause must not lift it.
            Sight::Forbidden if self.existed => Content::Unknown,
            Sight::Forbidden | Sight::Absent => Content::Absent,
        };
        if content != Content::Unknown {
            self.existed = content != Content::Absent;
        }
        if self.told.as_ref() == Some(&content) {
            return;
        }
        if let Some(event) = self.reader.read(&self.key, &content) {
            self.inbox.tell(event).await;
        }
        self.told = Some(content);
    }
}

impl<R: Reader> Follower for Single<R> {
    fn resource(&self) -> Resource {
        Resource::CONFIG_MAPS
    }

    fn loss(&self) -> &'static str {
        R::LOSS
    }

    fn query(&self, _: &Api) -> impl Future<Output = Result<Query, ApiError>> + Send {
        std::future::ready(Ok(Resource::CONFIG_MAPS.only(&self.key)))
    }

    async fn sight(&mut self, sight: Sight) {
        if sight == Sight::Listing {
            self.latest = Content::Absent;
        }
        self.sight = sight;
        self.tell().await;
    }

    async fn applied(&mut self, json: &str) -> Option<String> {
        let map = serde_json::from_str::<Box<ConfigMap>>(json).ok();
        let version = map.as_ref().and_then(|map| map.metadata.resource_version.clone());
        self.latest = map.map_or(Content::Unknown, Content::Present);
        self.tell().await;
        version
    }

    async fn deleted(&mut self, json: &str) -> Option<String> {
        self.latest = Content::Absent;
        self.tell().await;
        serde_json::from_str::<ConfigMap>(json).ok()?.metadata.resource_version
    }
}
