//! Random edits, deletions, faults, lagging watches and crashes.

use bellows_apps::keys;
use bellows_apps::operator::{Failure, Kind};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::objects::*;
use crate::world::{Fault, SECOND, World};

const APPS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];
const WRITTEN: [Kind; 4] = [Kind::App, Kind::Secret, Kind::Deployment, Kind::Template];
const INSTANCES: usize = 3;

fn disturb(world: &mut World, random: &mut StdRng) {
    let (name, kind) = (*APPS.choose(random).unwrap(), *WRITTEN.choose(random).unwrap());
    match random.random_range(0..12) {
        0..=2 => world.put(Kind::App, with(app(name), needs_mysql())),
        3 => world.put(Kind::App, app(name)),
        4 => world.delete(Kind::App, &format!("{name}/{name}")),
        5 => world.collect_garbage(),
        6 => world
            .put(Kind::Template, sidecar(["log:1", "log:2", "log:broken"].choose(random).unwrap())),
        7 => world.faults.entry(kind).or_default().push_back(Fault::LostReply),
        8 => world.faults.entry(kind).or_default().push_back(Fault::Answer(Failure::Conflict)),
        9 => world.restart(),
        10 => world.lagging = [kind].into(),
        _ => world.lagging.clear(),
    }
}

#[test]
fn no_instance_is_shared_or_leaked_and_every_app_ends_up_with_the_last_edit() {
    for seed in 0..10 {
        let (mut world, mut random) = (World::new(), StdRng::seed_from_u64(seed));
        world.put(Kind::AddOnService, mysql());
        (0..INSTANCES).for_each(|index| world.put(Kind::Secret, instance(&format!("db-{index}"))));
        for _ in 0..120 {
            disturb(&mut world, &mut random);
            (0..random.random_range(0..4)).for_each(|_| _ = world.step());
            world.store.now = world.store.now + random.random_range(0..20) * SECOND;
        }
        world.lagging.clear();
        world.collect_garbage();
        world.put(Kind::Template, sidecar("log:last"));
        world.run(3600 * SECOND);

        let apps = world.all(Kind::App);
        let askers = apps.iter().filter(|app| !app["spec"]["addons"].is_null()).count();
        let is_bound =
            |it: &&serde_json::Value| it["metadata"]["annotations"][keys::BOUND_TO].is_string();
        let bound = world.all(Kind::Secret).iter().filter(is_bound).count();
        assert_eq!(bound, askers.min(INSTANCES), "seed {seed}");
        let is_done = |name: &&str| {
            let pod = &world.deployment(name)["spec"]["template"]["spec"];
            world.standing(name) == "Running Deployed"
                && pod["initContainers"][0]["image"] == json!("log:last")
        };
        let done = APPS.into_iter().filter(is_done).count();
        assert_eq!(
            done,
            apps.len() - (askers - bound),
            "seed {seed}: {:?}",
            APPS.map(|it| world.standing(it))
        );
    }
}
