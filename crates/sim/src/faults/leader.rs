//! The process of Bellows: it starts from what the API server holds, works, and is killed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use bellows_engine::{Engine, Event, Settings};
use bellows_model::{Node, Time, earliest};
use bellows_pools::{PlanSight, Pools};

use super::clock::Clock;
use super::record::Deed;
use super::storm::Storm;
use super::watches::{Feed, Watch};
use super::weather::Fault;

const LONGEST_FAILOVER: Duration = Duration::from_secs(30);

pub struct Leader {
    pub clock: Clock,
    pub engine: Engine,
    pub pools: Pools,
    /// Whether pools have heard something since their last plan.
    pub are_pools_stirred: bool,
    pub watches: BTreeMap<Feed, Watch>,
    /// The watches of pools that are not current.
    pub blind_to: BTreeSet<Feed>,
    /// Whether it knows an intent to be stored, whose order the cloud has not got yet.
    pub is_about_to_order: bool,
}

impl Leader {
    /// When it next has something to do. Like the controller, it sleeps for as long as its own
    /// clock says, and then looks again.
    pub fn next_work(&self, now: Time) -> Option<Time> {
        let own = self.clock.read(now);
        let task = self.engine.next_task(own).map(|(due, _)| due);
        Some(now + earliest(task, self.pools_due(own))?.since(own))
    }
}

impl Storm {
    /// For what is done only while there is one.
    pub fn leader(&mut self) -> &mut Leader {
        self.leader.as_mut().expect("a leader runs")
    }

    pub fn leaders_time(&mut self) -> Time {
        let now = self.now();
        self.leader().clock.read(now)
    }

    pub fn start_leader(&mut self) {
        let (clock, seed) = (Clock::new(self.weather.wall_skew, self.now()), self.life);
        let (settings, stored) = (Settings { seed, ..self.settings.clone() }, self.store.open());
        self.log(format_args!("a leader starts from {stored:?}"));
        let engine = Engine::new(settings, stored.as_deref(), clock.read(self.now()));
        let mut pools = Pools::new(bellows_pools::Settings { seed, ..Default::default() });
        pools.set_plan_sight(PlanSight::Seen);
        self.leader = Some(Leader {
            clock,
            engine: engine.expect("the stored state is readable"),
            pools,
            are_pools_stirred: false,
            watches: BTreeMap::new(),
            blind_to: BTreeSet::new(),
            is_about_to_order: false,
        });
        self.tell(Event::Priorities(None));
        self.tell(Event::Pauses(Some(Vec::new())));
        self.start_watches();
        self.start_autoscalers();
    }

    pub fn tell(&mut self, event: Event) {
        let now = self.leaders_time();
        for effect in self.leader().engine.step(event, now) {
            self.dispatch(effect);
        }
    }

    pub fn work(&mut self) {
        let now = self.leaders_time();
        if self.leader().pools_due(now).is_some_and(|due| due <= now) {
            self.plan_pools();
        } else if let Some((_, task)) = self.leader().engine.next_task(now).filter(|it| it.0 <= now)
        {
            self.tell(Event::Run(task));
        }
    }

    /// Whether a crash would now fall between the two halves of an order, a bind or a deletion.
    pub fn is_in_a_narrow_gap(&self) -> bool {
        self.leader.as_ref().is_some_and(|it| it.is_about_to_order)
            || self.is_a_bind_half_made()
            || self.is_removing(|node| node.committed)
    }

    /// Whether such a node is tainted for its removal, and its machine has not been given back.
    fn is_removing(&self, is_such: fn(&Node) -> bool) -> bool {
        self.world.cluster.nodes().any(|(_, node)| {
            node.is_being_removed() && is_such(node) && !self.provider.is_deleting(&node.name)
        })
    }

    pub fn crash_at_random(&mut self) {
        let dice = &mut self.weather.dice;
        let (calls_land, failover) = (dice.chance(0.7), dice.delay(LONGEST_FAILOVER));
        self.crash(calls_land, failover);
        // A new leader has nothing to hold a wrong listing against, so that is tried more often.
        if self.weather.strikes(Fault::EmptyListing, 0.3) {
            self.after(failover, |storm| storm.upset_listings(Fault::EmptyListing));
        }
    }

    pub fn crash(&mut self, calls_land: bool, failover: Duration) {
        let Some(leader) = self.leader.take() else { return };
        self.suffer(
            Fault::Crash,
            if calls_land { "and calls still land" } else { "and no call lands" },
        );
        if !calls_land {
            self.cut_off.insert(self.life);
        }
        self.life += 1;
        self.after(failover, Self::start_leader);

        let is_draining = self.is_removing(|node| !node.committed);
        let is_committed = self.is_removing(|node| node.committed);
        self.count_if(leader.is_about_to_order, Deed::CrashBetweenSaveAndOrder);
        self.count_if(is_draining, Deed::CrashInDrain);
        self.count_if(is_committed, Deed::CrashBetweenCommitAndRelease);
        self.count_if(self.is_a_bind_half_made(), Deed::CrashInBind);
    }
}
