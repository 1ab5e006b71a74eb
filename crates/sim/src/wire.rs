//! The seam between the world and Bellows.
//!
//! In a simulation Bellows hears of each change at once. With a tap on the wire, the world only
//! collects what it would have said, and whoever holds the tap runs Bellows.

use bellows_engine::Event;
use bellows_model::{Host, Key, Name, Time};
use bellows_pools::{Kind, Pools, Seen};

use crate::world::World;

/// What has not been passed on yet.
pub(crate) type Tap = Vec<Message>;

#[derive(Clone, Debug)]
pub(crate) enum Message {
    Engine(Event),
    Pools(Sighting),
}

/// A change that the watches of pools show.
#[derive(Clone, Debug)]
pub(crate) enum Sighting {
    /// An object of this namespace.
    Applied(Name, Seen),
    Removed(Kind, Key),
    Host(Name, Option<Host>),
}

impl Sighting {
    pub fn show_to(self, pools: &mut Pools, now: Time) {
        match self {
            Self::Applied(namespace, seen) => pools.apply(&namespace, seen, now),
            Self::Removed(kind, key) => pools.remove(kind, &key),
            Self::Host(name, host) => pools.set_host(&name, host),
        }
    }
}

impl World {
    pub fn tell(&mut self, event: Event) {
        self.send(Message::Engine(event));
    }

    pub fn show(&mut self, sighting: Sighting) {
        self.send(Message::Pools(sighting));
    }

    /// Whether the world itself runs the engine, the Autoscalers and the pools.
    pub fn runs_bellows(&self) -> bool {
        self.tap.is_none()
    }

    fn send(&mut self, message: Message) {
        match (&mut self.tap, message) {
            (Some(tap), message) => tap.push(message),
            (None, Message::Engine(event)) => self.step_engine(event),
            (None, Message::Pools(sighting)) => {
                sighting.show_to(&mut self.sandboxes.pools, self.now);
            }
        }
    }
}
