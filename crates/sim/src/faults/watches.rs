//! Watches. Each keeps its own order, and none keeps step with another.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_engine::{Event, Sight};
use bellows_model::{Key, Kind, Name, Time};
use bellows_pools::{Kind as PoolKind, Seen};

use super::storm::Storm;
use super::weather::Fault;
use crate::wire::{Message, Sighting};

const USUAL_LAG: Duration = Duration::from_millis(2);
const LONGEST_LAG: Duration = Duration::from_secs(40);
const LONGEST_OUTAGE: Duration = Duration::from_secs(60);
/// How long a list takes for each object, so that plans are due in the middle of one.
const PER_OBJECT: Duration = Duration::from_millis(20);

/// What one watch follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feed {
    Engine(Kind),
    Pools(PoolKind),
    Hosts,
}

/// Those that stories put objects in. The busiest are named twice, to be upset more often.
const FEEDS: [Feed; 17] = [
    Feed::Engine(Kind::Pod),
    Feed::Engine(Kind::Pod),
    Feed::Engine(Kind::Node),
    Feed::Engine(Kind::Node),
    Feed::Engine(Kind::PodDisruptionBudget),
    Feed::Engine(Kind::Deployment),
    Feed::Engine(Kind::ReplicaSet),
    Feed::Engine(Kind::DaemonSet),
    Feed::Pools(PoolKind::Template),
    Feed::Pools(PoolKind::Pool),
    Feed::Pools(PoolKind::Sandbox),
    Feed::Pools(PoolKind::Sandbox),
    Feed::Pools(PoolKind::Claim),
    Feed::Pools(PoolKind::Pod),
    Feed::Pools(PoolKind::Vm),
    Feed::Pools(PoolKind::Vmi),
    Feed::Hosts,
];

#[derive(Default)]
pub struct Watch {
    lag: Duration,
    lags_until: Time,
    /// When the last of what is on its way arrives.
    busy_until: Time,
    /// Whether it waits for a new list, and so misses all changes.
    is_expired: bool,
    /// The objects that it has shown and not deleted.
    shown: BTreeSet<Key>,
}

/// The last change of every object that exists, with its version.
#[derive(Default)]
pub struct Mirror {
    objects: BTreeMap<Feed, BTreeMap<Key, (Message, u64)>>,
    changes: u64,
}

impl Mirror {
    pub fn node_version(&self, node: &Name) -> String {
        let found = self.find(Feed::Engine(Kind::Node), &Key::global(node.clone()));
        found.map(|(_, version)| version.to_string()).unwrap_or_default()
    }

    pub fn seen(&self, kind: PoolKind, key: &Key) -> Option<&Seen> {
        seen_in(&self.find(Feed::Pools(kind), key)?.0)
    }

    pub fn all_seen(&self, kind: PoolKind) -> impl Iterator<Item = (&Key, &Seen)> {
        let all = self.objects.get(&Feed::Pools(kind)).into_iter().flatten();
        all.filter_map(|(key, (message, _))| Some((key, seen_in(message)?)))
    }

    fn find(&self, feed: Feed, key: &Key) -> Option<&(Message, u64)> {
        self.objects.get(&feed)?.get(key)
    }
}

fn seen_in(message: &Message) -> Option<&Seen> {
    match message {
        Message::Pools(Sighting::Applied(_, seen)) => Some(seen),
        _ => None,
    }
}

/// The watch and the object that a change belongs to, and whether that still exists.
fn subject(message: &Message) -> Option<(Feed, Key, bool)> {
    Some(match message {
        Message::Engine(Event::Applied(object)) => {
            let (kind, key) = object.identity();
            (Feed::Engine(kind), key, true)
        }
        Message::Engine(Event::Deleted(kind, key)) => (Feed::Engine(*kind), key.clone(), false),
        Message::Engine(_) => return None,
        Message::Pools(Sighting::Applied(namespace, seen)) => {
            let (kind, name, _) = seen.identity();
            (Feed::Pools(kind), Key::new(namespace.clone(), name), true)
        }
        Message::Pools(Sighting::Removed(kind, key)) => (Feed::Pools(*kind), key.clone(), false),
        Message::Pools(Sighting::Host(name, host)) => {
            (Feed::Hosts, Key::global(name.clone()), host.is_some())
        }
    })
}

impl Storm {
    /// Stores a change, and sends it to the leader.
    pub fn broadcast(&mut self, change: Message) {
        let Some((feed, key, exists)) = subject(&change) else { return };
        self.is_eventful = true;
        self.mirror.changes += 1;
        let objects = self.mirror.objects.entry(feed).or_default();
        if exists {
            objects.insert(key.clone(), (change.clone(), self.mirror.changes));
        } else {
            objects.remove(&key);
        }
        if self.leader.is_none() || self.watch(feed).is_expired {
            return;
        }
        if self.weather.strikes(Fault::RepeatedEvent, 0.01) {
            self.suffer(Fault::RepeatedEvent, format_args!("{feed:?} {key}"));
            self.send(feed, change.clone());
        }
        let shown = &mut self.watch(feed).shown;
        _ = if exists { shown.insert(key) } else { shown.remove(&key) };
        self.send(feed, change);
    }

    pub fn start_watches(&mut self) {
        let feeds = FEEDS.into_iter().chain(Kind::ALL.map(Feed::Engine));
        for feed in feeds.collect::<BTreeSet<_>>() {
            self.see(feed, Sight::Listing);
            let is_slow = self.weather.strikes(Fault::Relist, 0.02);
            let wait = if is_slow { self.weather.dice.delay(LONGEST_OUTAGE) } else { USUAL_LAG };
            self.relist(feed, wait);
        }
    }

    pub fn upset_a_watch(&mut self, fault: Fault) {
        let (now, feed) = (self.now(), self.weather.dice.pick(&FEEDS));
        if self.leader.is_none() || self.watch(feed).is_expired {
            return;
        }
        let (outage, lag) =
            (self.weather.dice.delay(LONGEST_OUTAGE), self.weather.dice.delay(LONGEST_LAG));
        let stale = Sight::Stale("the connection broke".into());
        if fault == Fault::LaggingWatch {
            self.suffer(fault, format_args!("{feed:?} by {lag:?}"));
            return self.lag_watch(feed, lag);
        }
        self.suffer(fault, format_args!("{feed:?} for {outage:?}"));
        if fault == Fault::StaleWatch {
            self.through(feed, move |storm| storm.see(feed, stale));
            let watch = self.watch(feed);
            watch.busy_until = watch.busy_until.max(now + outage);
            self.in_this_life(outage, move |storm| {
                if !storm.watch(feed).is_expired {
                    storm.through(feed, move |storm| storm.see(feed, Sight::Live));
                }
            });
        } else {
            let sight = self.weather.dice.pick(&[stale, Sight::Listing]);
            self.through(feed, move |storm| storm.see(feed, sight));
            self.relist(feed, outage);
        }
    }

    /// For a while, each change comes this late.
    pub fn lag_watch(&mut self, feed: Feed, lag: Duration) {
        if let Some(leader) = &mut self.leader {
            let watch = leader.watches.entry(feed).or_default();
            (watch.lag, watch.lags_until) = (lag, self.world.now + 2 * LONGEST_OUTAGE);
        }
    }

    fn relist(&mut self, feed: Feed, wait: Duration) {
        self.watch(feed).is_expired = true;
        self.in_this_life(wait, move |storm| {
            let objects = storm.mirror.objects.get(&feed).cloned().unwrap_or_default();
            storm.watch(feed).is_expired = false;
            storm.through(feed, move |storm| storm.see(feed, Sight::Listing));
            let listed = objects.keys().cloned().collect();
            let shown = std::mem::replace(&mut storm.watch(feed).shown, listed);
            let gone: Vec<Key> = shown.into_iter().filter(|it| !objects.contains_key(it)).collect();
            for (object, _) in objects.into_values() {
                storm.send(feed, object);
                let watch = storm.watch(feed);
                watch.busy_until = watch.busy_until + PER_OBJECT;
            }
            for key in gone {
                match feed {
                    // The engine finds out for itself.
                    Feed::Engine(_) => {}
                    Feed::Pools(kind) => {
                        storm.send(feed, Message::Pools(Sighting::Removed(kind, key)))
                    }
                    Feed::Hosts => storm.send(feed, Message::Pools(Sighting::Host(key.name, None))),
                }
            }
            storm.through(feed, move |storm| storm.see(feed, Sight::Live));
        });
    }

    fn watch(&mut self, feed: Feed) -> &mut Watch {
        self.leader().watches.entry(feed).or_default()
    }

    fn through(&mut self, feed: Feed, arrive: impl FnOnce(&mut Self) + 'static) {
        let now = self.now();
        let watch = self.watch(feed);
        let lag = if now < watch.lags_until { watch.lag } else { USUAL_LAG };
        watch.busy_until = watch.busy_until.max(now + lag);
        let delay = watch.busy_until.since(now);
        self.in_this_life(delay, arrive);
    }

    fn send(&mut self, feed: Feed, message: Message) {
        self.through(feed, move |storm| match message {
            Message::Engine(event) => storm.tell(event),
            Message::Pools(sighting) => {
                let now = storm.leaders_time();
                sighting.show_to(&mut storm.leader().pools, now);
                storm.leader().are_pools_stirred = true;
            }
        });
    }

    fn see(&mut self, feed: Feed, sight: Sight) {
        if let Feed::Engine(kind) = feed {
            return self.tell(Event::Sight(kind, sight));
        }
        let leader = self.leader();
        _ = if sight == Sight::Live {
            leader.blind_to.remove(&feed)
        } else {
            leader.blind_to.insert(feed)
        };
        leader.are_pools_stirred = true;
    }
}
