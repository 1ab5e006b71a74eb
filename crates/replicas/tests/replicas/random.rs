//! Seeded specs and loads.

use bellows_model::Time;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::build::policy;
use crate::world::World;

pub fn seeds(count: u64) -> impl Iterator<Item = (u64, StdRng)> {
    (0..count).map(|seed| (seed, StdRng::seed_from_u64(seed)))
}

pub fn pick<T: Clone>(dice: &mut StdRng, choices: &[T]) -> T {
    choices[dice.random_range(0..choices.len())].clone()
}

/// Rules whose longest period is the one given. With no tolerance, a load names its count.
fn direction(dice: &mut StdRng, longest: u32) -> Value {
    let any_policy = |dice: &mut StdRng, period| match dice.random_bool(0.5) {
        true => policy("Pods", dice.random_range(1..8), period),
        false => policy("Percent", dice.random_range(10..100), period),
    };
    let shorter = dice.random_range(1..=longest);
    json!({
        "stabilizationWindowSeconds": pick(dice, &[0, 0, 20, 60, 120]),
        "selectPolicy": pick(dice, &["Max", "Min"]),
        "policies": [any_policy(dice, longest), any_policy(dice, shorter)],
        "tolerance": 0,
    })
}

pub fn behavior(dice: &mut StdRng, has_equal_periods: bool) -> Value {
    let up = pick(dice, &[15, 40, 120]);
    let down = if has_equal_periods { up } else { pick(dice, &[15, 40, 120]) };
    json!({"scaleUp": direction(dice, up), "scaleDown": direction(dice, down)})
}

/// The count that is wanted at each of 100 passes. It stays for a while, and then jumps.
pub fn demands(dice: &mut StdRng) -> Vec<u32> {
    let mut wanted = 20;
    let next = |_| {
        if dice.random_bool(0.2) {
            wanted = dice.random_range(1..=100);
        }
        wanted
    };
    (0..100).map(next).collect()
}

/// Makes a pass for each demand, after whatever `disturb` does, and gives each with its time.
pub fn play(
    world: &mut World,
    demands: &[u32],
    mut disturb: impl FnMut(&mut World, usize),
) -> Vec<(Time, u32)> {
    let pass = |(index, wanted): (usize, &u32)| {
        disturb(world, index);
        let now = world.now;
        world.load(i64::from(*wanted) * 10).pass();
        (now, *wanted)
    };
    demands.iter().enumerate().map(pass).collect()
}
