//! The watches that feed the engine's picture of the cluster.

use std::collections::BTreeSet;

use bellows_engine::{Event, Settings, Sight};
use bellows_ingest::{read, read_cautiously, read_metadata};
use bellows_model::{Key, Kind};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::{Follower, follow, one_line};
use crate::api::{Api, ApiError, Query, Resource, UNFINISHED};
use crate::calls::Hintable;
use crate::inbox::{Inbox, Input};

/// Every kind, with what is lost without it.
pub const KINDS: [(Kind, &str); 17] = [
    (Kind::Pod, "nothing is scaled"),
    (Kind::Node, "nothing is scaled"),
    (Kind::Namespace, "no node is removed"),
    (Kind::PodDisruptionBudget, "no node is removed"),
    (Kind::PersistentVolumeClaim, "pods with volume claims cannot be placed"),
    (Kind::PersistentVolume, "pods with volume claims cannot be placed"),
    (Kind::StorageClass, "pods with unbound volume claims cannot be placed"),
    (Kind::CsiNode, "limits on attached volumes are unknown"),
    (Kind::Deployment, "proactive scale-up and CapacityBuffers do not see Deployments"),
    (Kind::ReplicaSet, "ReplicaSets are taken to exist, and proactive scale-up is off"),
    (Kind::ReplicationController, "ReplicationControllers that own pods are taken to exist"),
    (Kind::StatefulSet, "StatefulSets that own pods are taken to exist"),
    (Kind::DaemonSet, "DaemonSets are inferred from their pods"),
    (Kind::Job, "Jobs that own pods are taken to exist"),
    (Kind::ResourceQuota, "proactive scale-up is off"),
    (Kind::PodTemplate, "CapacityBuffers that name a PodTemplate hold no room"),
    (Kind::CapacityBuffer, "CapacityBuffers hold no room"),
];

/// Follows every kind that the settings need, for ever.
pub async fn follow_kinds(api: Api, settings: Settings, inbox: Inbox, hintable: Hintable) {
    let is_for_buffers = |kind| {
        kind == Kind::PodTemplate || (kind == Kind::Deployment && !settings.scale_up.proactive)
    };
    let (buffers_seen, _) = watch::channel(false);
    let mut feeds = Vec::new();
    for (kind, loss) in KINDS {
        if !settings.needs(kind) || is_for_buffers(kind) {
            inbox.tell(Event::Sight(kind, Sight::Absent)).await;
        }
        if settings.needs(kind) {
            feeds.push(Feed::new(kind, loss, inbox.clone()));
        }
    }
    let dependents: Vec<Kind> =
        feeds.iter().map(|feed| feed.kind).filter(|&kind| is_for_buffers(kind)).collect();

    let mut tasks = JoinSet::new();
    for mut feed in feeds {
        match feed.kind {
            Kind::Pod => feed.hintable = Some(hintable.clone()),
            Kind::CapacityBuffer => {
                feed.dependents = Some((dependents.clone(), buffers_seen.clone()));
            }
            _ => {}
        }
        let (api, waits) = (api.clone(), is_for_buffers(feed.kind));
        let mut gate = buffers_seen.subscribe();
        tasks.spawn(async move {
            if !waits || gate.wait_for(|seen| *seen).await.is_ok() {
                follow(api, feed).await;
            }
        });
    }
    // Only a panic ends a watch, and then the caller must know.
    tasks.join_next().await;
}

struct Feed {
    kind: Kind,
    loss: &'static str,
    inbox: Inbox,
    /// The state of the watch itself, whatever its objects are like.
    sight: Sight,
    /// The objects that cannot be read, and could bear on any node.
    unreadable: BTreeSet<Key>,
    /// Those for which the engine was given a cautious reading.
    assumed: BTreeSet<Key>,
    hintable: Option<Hintable>,
    /// Kinds that are watched from this one's first list on.
    dependents: Option<(Vec<Kind>, watch::Sender<bool>)>,
}

impl Feed {
    fn new(kind: Kind, loss: &'static str, inbox: Inbox) -> Self {
        let (sight, unreadable, assumed) = (Sight::Listing, BTreeSet::new(), BTreeSet::new());
        Self { kind, loss, inbox, sight, unreadable, assumed, hintable: None, dependents: None }
    }

    fn shown_sight(&self) -> Sight {
        match self.unreadable.first() {
            Some(key) if self.sight == Sight::Live => {
                Sight::Stale(format!("{:?} {key} cannot be read", self.kind))
            }
            _ => self.sight.clone(),
        }
    }

    async fn show_change(&self) {
        if self.sight == Sight::Live {
            self.inbox.tell(Event::Sight(self.kind, self.shown_sight())).await;
        }
    }

    async fn deliver(&mut self, key: &Key, event: Event) {
        self.inbox.tell(event).await;
        if self.unreadable.remove(key) {
            self.show_change().await;
        }
    }

    /// Returns the object's version. One that has not even a name is unreadable until a relist.
    async fn distrust(&mut self, json: &str, problem: String) -> Option<String> {
        let (key, version) = read_metadata(json).ok().unzip();
        let key = key.unwrap_or_else(|| Key::global("(unnamed)"));
        if self.unreadable.insert(key.clone()) {
            let (kind, problem) = (self.kind, one_line(&problem));
            tracing::warn!(
                "no node is removed until {kind:?} {key} is mended or deleted: {problem}"
            );
            self.show_change().await;
        }
        version
    }

    async fn start_dependents(&mut self) {
        let Some((kinds, gate)) = self.dependents.take() else { return };
        // Said here, so that the engine never sees a buffer while its template seems absent.
        for kind in kinds {
            self.inbox.tell(Event::Sight(kind, Sight::Listing)).await;
        }
        gate.send_replace(true);
    }
}

impl Follower for Feed {
    fn resource(&self) -> Resource {
        Resource::of(self.kind)
    }

    fn loss(&self) -> &'static str {
        self.loss
    }

    fn query(&self, api: &Api) -> impl Future<Output = Result<Query, ApiError>> + Send {
        let kind = self.kind;
        let fields = if kind == Kind::Pod { UNFINISHED } else { "" };
        async move { Ok(Resource::of(kind).served(api).await?.select("", fields)) }
    }

    async fn sight(&mut self, sight: Sight) {
        if sight == Sight::Listing {
            self.unreadable.clear();
            self.assumed.clear();
            self.hintable.iter().for_each(Hintable::clear);
            self.start_dependents().await;
        }
        self.sight = sight;
        let mut events = vec![Event::Sight(self.kind, self.sight.clone())];
        if self.shown_sight() != self.sight {
            // The engine must learn that the list has ended, but not act on it.
            events.push(Event::Sight(self.kind, self.shown_sight()));
        }
        self.inbox.send(Input::Together(events)).await;
    }

    async fn applied(&mut self, json: &str) -> Option<String> {
        let reading = match read(self.kind, json) {
            Ok(reading) => {
                self.assumed.remove(&reading.key);
                reading
            }
            Err(error) => {
                let Some((reading, effect)) = read_cautiously(self.kind, json) else {
                    return self.distrust(json, error.to_string()).await;
                };
                if self.assumed.insert(reading.key.clone()) {
                    let problem = one_line(&error.to_string());
                    tracing::warn!("{problem}; until it is mended, {effect}");
                }
                reading
            }
        };
        if let Some(hintable) = &self.hintable {
            hintable.observe(&reading);
        }
        let key = || reading.key.clone();
        let event = match reading.object {
            stand_in if self.assumed.contains(&reading.key) => {
                Event::Unreadable(self.kind, key(), stand_in)
            }
            Some(object) => Event::Applied(object),
            None => Event::Deleted(self.kind, key()),
        };
        self.deliver(&reading.key, event).await;
        Some(reading.version)
    }

    async fn deleted(&mut self, json: &str) -> Option<String> {
        let (key, version) = match read_metadata(json) {
            Ok(identity) => identity,
            Err(error) => return self.distrust(json, error.to_string()).await,
        };
        if let Some(hintable) = &self.hintable {
            hintable.forget(&key);
        }
        self.assumed.remove(&key);
        self.deliver(&key, Event::Deleted(self.kind, key.clone())).await;
        Some(version)
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::mpsc::Receiver;

    use super::*;

    const GOOD: &str = r#"{"metadata": {"name": "n", "uid": "u", "resourceVersion": "8"}}"#;
    const BAD: &str = r#"{"metadata": {"name": "n", "uid": "u", "resourceVersion": "7"},
        "status": {"allocatable": {"cpu": "plenty"}}}"#;

    /// The sight that holds after each input that changes it.
    fn sights(inputs: &mut Receiver<Input>) -> Vec<Sight> {
        let last_event = |input| match input {
            Input::Seen(event) => Some(event),
            Input::Together(mut events) => events.pop(),
            _ => None,
        };
        let events = std::iter::from_fn(|| inputs.try_recv().ok()).filter_map(last_event);
        events.filter_map(|it| if let Event::Sight(_, s) = it { Some(s) } else { None }).collect()
    }

    #[tokio::test]
    async fn an_unreadable_node_keeps_its_kind_stale_until_it_is_mended_or_deleted() {
        let (inbox, mut inputs) = Inbox::new();
        let mut feed = Feed::new(Kind::Node, "", inbox);
        let stale = || Sight::Stale("Node n cannot be read".into());

        assert_eq!(feed.applied(BAD).await.as_deref(), Some("7"));
        feed.sight(Sight::Live).await;
        assert_eq!(sights(&mut inputs), [stale()]);

        feed.applied(GOOD).await;
        feed.applied(BAD).await;
        feed.deleted(BAD).await;
        assert_eq!(sights(&mut inputs), [Sight::Live, stale(), Sight::Live]);
    }

    #[tokio::test]
    async fn an_unreadable_buffer_is_not_passed_on_as_deleted() {
        let (inbox, mut inputs) = Inbox::new();
        let mut feed = Feed::new(Kind::CapacityBuffer, "", inbox);

        feed.applied(r#"{"metadata": {"name": "n"}, "spec": {"replicas": "many"}}"#).await;
        assert!(matches!(inputs.try_recv(), Ok(Input::Seen(Event::Unreadable(_, _, None)))));

        feed.applied(GOOD).await;
        assert!(matches!(inputs.try_recv(), Ok(Input::Seen(Event::Applied(_)))));
    }
}
