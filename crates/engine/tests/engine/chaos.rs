//! Seeded storms of workloads, faults, delays, pauses and crashes, each followed by calm.
//!
//! `BELLOWS_CHAOS_SEEDS=100..200` tries other ones.

use std::time::Duration;

use bellows_engine::{Consolidation, Effect, Pause, Sight};
use bellows_model::{Budget, Key, Kind, Object, Time};
use bellows_nodes::fixtures::of_app;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::buffers::{buffer, template};
use crate::world::*;

const SEEDS: &str = "0..16";
const STEPS: usize = 120;
const GROUPS: [&str; 3] = ["small", "large", SOLO];
const WATCHES: [Kind; 3] = [Kind::Pod, Kind::Node, Kind::PodDisruptionBudget];
/// Each pod of this app fills one machine of this group, so a second purchase for it is plain.
const SOLO: &str = "solo";
/// How old the picture may be that an order rests on, given the delays in a storm.
const HINDSIGHT: Duration = minutes(3);

struct Storm {
    world: World,
    dice: StdRng,
    /// How many solo pods were wanted, until when.
    solo_was: Vec<(u32, Time)>,
    solo_is: u32,
}

impl Storm {
    fn new(seed: u64) -> Self {
        let mut dice = StdRng::seed_from_u64(seed);
        let mut world = world().group("small", cores(4)).sized(1, 6).nodes(1);
        world = world.group("large", cores(16)).priced(0.7).nodes(dice.random_range(0..3));
        world = world.group(SOLO, cores(4).taint(SOLO));
        let settings = &mut world.settings;
        settings.seed = seed;
        settings.upkeep.scan_interval = minutes(1);
        settings.scale_down.unneeded_time = seconds(dice.random_range(0..120));
        settings.scale_down.delay_after_add = seconds(dice.random_range(0..120));
        settings.scale_down.drain_parallelism = dice.random_range(1..4);
        settings.scale_up.steer = dice.random_bool(0.7);
        settings.scale_up.proactive = dice.random_bool(0.3);
        settings.consolidation = dice.random_bool(0.5).then(Consolidation::default);
        Self { world: world.start(), dice, solo_was: Vec::new(), solo_is: 0 }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.dice.random_range(0..choices.len())].clone()
    }

    fn strike(&mut self) {
        match self.dice.random_range(0..24) {
            0..=6 => self.scale_an_app(),
            7..=9 => self.upset_the_cloud(),
            10 | 11 => self.upset_the_api_server(),
            12 => self.pause(),
            13 | 14 => self.world.restart(),
            15 => {
                self.world.shut_down();
                self.world.restart();
            }
            16 => self.blank_a_listing(),
            17 => self.upset_a_node(),
            18 => self.protect_or_reserve(),
            _ => self.mend(),
        }
    }

    fn scale_an_app(&mut self) {
        let replicas = self.dice.random_range(0..7);
        let (app, pod) = self.pick(&[
            ("tiny", pod().millicores(500)),
            ("wide", pod().cores(3).gib(2)),
            ("deep", pod().cores(1).gib(20)),
            ("shy", pod().cores(1).apart_from("shy", "kubernetes.io/hostname")),
            (SOLO, pod().cores(3).selecting("group", SOLO).tolerating(SOLO)),
            (SOLO, pod().cores(3).selecting("group", SOLO).tolerating(SOLO)),
        ]);
        if app == SOLO {
            self.solo_was.push((std::mem::replace(&mut self.solo_is, replicas), self.world.now));
        }
        self.world.deploy(app, replicas, pod);
    }

    fn upset_the_cloud(&mut self) {
        use Fate::{NeverReady, NeverRegisters, OutOfStock, TakenBack, Vanishes};
        let reply = self.pick(&[Reply::Refused, Reply::Throttled, Reply::Lost, Reply::Dropped]);
        let fate = self.pick(&[OutOfStock, TakenBack, Vanishes, NeverRegisters, NeverReady]);
        let (group, kind) = (self.pick(&GROUPS), self.dice.random_range(0..8));
        let cloud = self.world.cloud(group);
        match kind {
            0 | 1 => cloud.order_replies.push_back(reply),
            2 | 3 => cloud.release_replies.push_back(reply),
            4 => cloud.fate = fate,
            5 => cloud.listing_lag = seconds(50),
            6 => cloud.listings = Listings::Fail,
            _ => cloud.deletion = Deletion::Hangs,
        }
    }

    fn upset_the_api_server(&mut self) {
        use Call::{
            Commit, Evict, Hint, Inspect, List, Mark, Order, Release, Restore, Save, Unmark,
        };
        let call = self.pick(&[Save, Mark, Unmark, Commit, Restore, Inspect, Evict, Hint]);
        let slow = self.pick(&[call, call, List, Order, Release]);
        let (kind, sight) =
            (self.pick(&WATCHES), self.pick(&[Sight::Listing, Sight::Stale("x".into())]));
        let delay = millis(self.dice.random_range(0..8000));
        match self.dice.random_range(0..5) {
            0 => drop(self.world.failing.insert(call)),
            1 => drop(self.world.lost_answers.insert(call)),
            2 => drop(self.world.delays.insert(slow, delay)),
            3 => self.world.watch_lag = delay / 4,
            _ => self.world.break_watch(kind, sight),
        }
    }

    fn blank_a_listing(&mut self) {
        let group = self.pick(&GROUPS);
        self.pass(seconds(10));
        if self.world.cloud(group).listings == Listings::Work {
            self.world.cloud(group).listings = Listings::AreEmpty;
            if self.dice.random_bool(0.5) {
                self.world.restart();
            }
            self.pass(seconds(30));
            self.world.cloud(group).listings = Listings::Work;
        }
    }

    fn upset_a_node(&mut self) {
        let mut machines = self.world.sound_machines("large");
        machines.retain(|name| self.world.has_node(name));
        if !machines.is_empty() {
            let name = self.pick(&machines);
            match self.dice.random_range(0..3) {
                0 => self.world.destroy("large", &name),
                1 => self.world.set_ready(&name, false),
                _ => self.world.heartbeat(&name),
            }
        }
    }

    fn protect_or_reserve(&mut self) {
        let count = self.dice.random_range(0..3);
        let budget =
            Budget { key: Key::new(NAMESPACE, "wide"), selector: of_app("wide"), allowed: count };
        let object = self.pick(&[Object::Budget(budget), Object::Buffer(buffer(count))]);
        self.world.put(template(2));
        self.world.put(object);
    }

    fn pause(&mut self) {
        let pause = Pause {
            group: self.pick(&[None, Some("large".into()), Some(SOLO.into())]),
            scale_down_only: self.dice.random_bool(0.5),
            until: Some(self.world.now + seconds(self.dice.random_range(1..200))),
        };
        let pauses = self.dice.random_bool(0.8).then(|| vec![pause]);
        self.world.set_pauses(pauses);
    }

    /// Ends all lasting faults. Replies that are queued up still come.
    fn mend(&mut self) {
        let world = &mut self.world;
        for group in GROUPS {
            let cloud = world.cloud(group);
            (cloud.fate, cloud.listings, cloud.deletion) = Default::default();
            cloud.listing_lag = Duration::ZERO;
        }
        (world.failing, world.lost_answers, world.delays, world.watch_lag) = Default::default();
        WATCHES.into_iter().for_each(|kind| world.mend_watch(kind));
        world.resume();
    }

    /// Lets time pass, and checks each order as it is made.
    fn pass(&mut self, duration: Duration) {
        let end = self.world.now + duration;
        while let Some(effects) = self.world.step_before(end) {
            self.check(&effects);
        }
    }

    fn check(&self, effects: &[Effect]) {
        for effect in effects {
            if let Effect::Order { group, count, .. } = effect
                && **group == *SOLO
            {
                self.assert_no_second_purchase(*count);
            }
        }
    }

    fn assert_no_second_purchase(&self, count: u32) {
        let world = &self.world;
        let is_recent = |at: &Time| world.now.since(*at) < HINDSIGHT;
        let lately = self.solo_was.iter().filter(|(_, until)| is_recent(until));
        let wanted = lately.map(|(replicas, _)| *replicas).fold(self.solo_is, u32::max);
        let is_replaced = |name: &str| {
            world.calls(Call::Notice).filter(|(at, _)| is_recent(at)).any(|(_, effect)| {
                matches!(effect, Effect::Notice(it)
                    if it.reason() == "Consolidating" && it.to_string().contains(name))
            })
        };
        let is_leaving = |name: &str| {
            let edits = [Call::Mark, Call::Unmark, Call::Restore].map(|call| world.calls(call));
            let was_edited = edits.into_iter().flatten().any(|(at, effect)| {
                is_recent(at) && matches!(effect, Effect::EditNode { node, .. } if **node == *name)
            });
            was_edited || is_replaced(name) || (world.has_node(name) && !world.is_kept(name))
        };
        let there = world.sound_machines(SOLO).iter().filter(|name| !is_leaving(name)).count();
        assert!(there as u32 + count <= wanted, "{there} + {count} > {wanted}:\n{}", world.story());
    }

    fn blow_over(&mut self) {
        for _ in 0..STEPS {
            self.strike();
            let pause = self.pick(&[millis(3), millis(12), seconds(1), seconds(20), seconds(90)]);
            self.pass(pause);
            if self.dice.random_bool(0.3) {
                self.pass_to_next_call();
            }
        }
        self.mend();
        for group in GROUPS {
            self.world.cloud(group).order_replies.clear();
            self.world.cloud(group).release_replies.clear();
        }
        self.pass(minutes(20));
        self.lift_the_health_stop();
        self.pass(minutes(100));
    }

    /// A few unready nodes are the engine's to remove. Too many stop it until somebody mends them.
    fn lift_the_health_stop(&mut self) {
        let status = self.world.status();
        if !status.cluster.healthy || status.groups.iter().any(|it| !it.activity.healthy) {
            let unready = self.world.cluster.nodes().filter(|(_, node)| !node.ready);
            for name in unready.map(|(_, node)| node.name.clone()).collect::<Vec<_>>() {
                self.world.set_ready(&name, true);
            }
        }
    }

    /// Stopping at a call lands the next strike in the narrowest gaps of the protocols.
    fn pass_to_next_call(&mut self) {
        use Call::{Commit, Evict, Inspect, Mark, Release, Save};
        let (call, end) = (
            self.pick(&[Save, Mark, Inspect, Evict, Commit, Release]),
            self.world.now + minutes(2),
        );
        while let Some(effects) = self.world.step_before(end) {
            self.check(&effects);
            if effects.iter().any(|effect| Call::of(effect) == call) {
                return;
            }
        }
    }
}

/// Names the seed of a storm that fails.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the seed is {}", self.0);
        }
    }
}

#[test]
fn after_any_storm_every_pod_runs_and_the_cluster_comes_to_rest() {
    let seeds = std::env::var("BELLOWS_CHAOS_SEEDS").unwrap_or(SEEDS.into());
    let (first, end) = seeds.split_once("..").expect("seeds are given as FIRST..END");
    let mut seen = std::collections::BTreeSet::new();
    for seed in (first.parse().unwrap()..end.parse().unwrap()).map(Seed) {
        let mut storm = Storm::new(seed.0);
        storm.blow_over();
        let world = &mut storm.world;
        assert_eq!((world.waiting(), &world.stored), (0, &None), "{}", world.story());
        assert_eq!(world.size(SOLO), storm.solo_is, "{}", world.story());
        for name in GROUPS.iter().flat_map(|group| world.sound_machines(group)) {
            assert!(
                world.is_kept(&name) && !world.is_candidate(&name),
                "{name}\n{}",
                world.story()
            );
        }
        world.assert_at_rest();
        seen.extend(world.effects.iter().map(|(_, effect)| Call::of(effect)));
    }
    for call in [Call::Order, Call::Hint, Call::Evict, Call::Unmark, Call::Restore, Call::Release] {
        assert!(seen.contains(&call), "no storm led to {call:?}");
    }
}
