//! Seeded storms of users, faults, crashes and drains, after which all must come to rest.

use std::ops::Range;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::world::*;

const BLOWS: usize = 300;
const KINDS: [Kind; 8] = [Template, Pool, Sandbox, Claim, Pod, Vm, Vmi, Service];

struct Storm {
    world: World,
    dice: StdRng,
}

fn seeds() -> Range<u64> {
    let range = std::env::var("BELLOWS_STORM_SEEDS").unwrap_or_else(|_| "0..6".into());
    let (first, end) = range.split_once("..").expect("BELLOWS_STORM_SEEDS is like 0..6");
    first.parse().expect("the first seed")..end.parse().expect("the end of the seeds")
}

impl Storm {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.dice.random_range(0..choices.len())].clone()
    }

    /// The name of some object of a kind, or one that no object has.
    fn any(&mut self, kind: Kind) -> String {
        let mut names = self.world.names(kind);
        names.push("none".into());
        self.pick(&names)
    }

    fn blow(&mut self, number: usize) {
        let delay = millis(self.pick(&[1, 30, 900, 7_000, 25_000]));
        match self.dice.random_range(0..22) {
            0..5 => self.claim(number),
            5..9 => {
                let claim = self.any(Claim);
                self.world.release(&claim);
            }
            9..13 => {
                let faults =
                    [Fault::LostReply, Fault::LostCall, Fault::Late(delay), Fault::Slow(delay)];
                let fault = (self.pick(&[Sandbox, Sandbox, Claim, Pod, Pool]), self.pick(&faults));
                self.world.faults.push(fault);
            }
            13..15 => {
                let kind = self.pick(&KINDS);
                self.world.lags.insert(kind, delay);
            }
            15 | 16 => self.world.restart(),
            17 => self.drain(),
            18 if self.dice.random_bool(0.3) => self.world.set_image(&format!("image:{number}")),
            18 | 19 => self.world.scale(self.dice.random_range(0..12)),
            20 => {
                let (kind, sandbox) = (self.pick(&[Sandbox, Pod, Vmi]), self.any(Sandbox));
                self.world.store.delete(kind, &sandbox);
            }
            _ => {
                let (claim, end) = (self.any(Claim), self.world.time_in(delay));
                self.world.change_spec(Claim, &claim, json!({"lifecycle": {"shutdownTime": end}}));
            }
        }
        let pause = self.pick(&[0, 1, 2, 4, 7, 300, 2_000, 9_000]);
        self.world.run(millis(pause));
    }

    fn claim(&mut self, number: usize) {
        let spec = self.pick(&[
            json!({}),
            json!({"warmpool": "warm"}),
            json!({"warmpool": "none"}),
            json!({"bindDeadline": 5}),
            json!({"ttlSecondsAfterCreated": 20}),
            json!({"lifecycle": {"shutdownPolicy": "Delete"}}),
        ]);
        // Names come back, so that only UIDs tell claims apart.
        let name = format!("claim-{}", number % 16);
        self.world.release(&name);
        self.world.claim_with(&name, spec);
    }

    fn drain(&mut self) {
        let node = self.pick(&NODES[1..]);
        if self.dice.random_bool(0.4) {
            return self.world.open_node(node);
        }
        self.world.close_node(node);
        for sandbox in self.world.sandboxes_on(node) {
            if self.world.win_for_drain(&sandbox) && self.dice.random_bool(0.7) {
                self.world.evict(&sandbox);
            }
        }
    }
}

#[test]
fn after_a_storm_every_claim_is_answered_and_nothing_is_leaked() {
    for seed in seeds() {
        println!("seed {seed}");
        let runtime = if seed % 3 == 0 { "kubevirt" } else { "gvisor" };
        let mut world = World::with(json!({"runtime": runtime}), json!({"replicas": 8}));
        world
            .add_pool("elastic", json!({"autoscaling": {"maxPoolSize": 4, "cooldownSeconds": 20}}));
        let mut storm = Storm { world, dice: StdRng::seed_from_u64(seed) };
        (0..BLOWS).for_each(|number| storm.blow(number));

        let mut world = storm.world;
        assert!(!world.served.is_empty(), "the storm bound nothing");
        world.faults.clear();
        NODES.iter().for_each(|node| world.open_node(node));
        world.scale(16);
        world.run(minutes(10));
        for claim in world.names(Claim) {
            let holder = &world.status(Sandbox, &world.sandbox_of(&claim))["claim"]["name"];
            assert!(world.phase(&claim) == "Failed" || *holder == claim, "{claim} {}", world.store);
        }
        let held = world.store.all(Sandbox).filter(|(_, it)| it["status"]["claim"].is_object());
        assert_eq!(held.count(), world.bound(), "{}", world.store);

        world.names(Claim).iter().for_each(|claim| world.release(claim));
        world.settle();
        assert_eq!(world.counts(), [16, 16, 0], "{}", world.store);
        world.assert_holds(16);
    }
}
