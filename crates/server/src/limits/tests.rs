use bellows_testkit::Dice;
use serde_json::{Value, from_value, json};

use super::usage::{Amounts, Inventory, Owner, sum};
use super::*;
use crate::Limits;
use crate::admission::Spec;
use crate::names::Name;

fn template(cores: u32, memory: &str, gpus: u32) -> Spec {
    let fields = json!({"containerDiskImage": "i", "cpuCores": cores, "memory": memory, "pod": {"gpus": gpus}});
    Spec::Template(from_value(fields).unwrap())
}

fn pool(template: &str, replicas: u32, autoscaling: Value) -> Spec {
    let fields = json!({"replicas": replicas, "sandboxTemplateRef": {"name": template}, "autoscaling": autoscaling});
    Spec::Pool(from_value(fields).unwrap())
}

fn claim(template: &str, pool: &str) -> Spec {
    Spec::Claim(
        from_value(json!({"sandboxTemplateRef": {"name": template}, "warmpool": pool})).unwrap(),
    )
}

/// Why the default limits refuse a pool of this template, if they do.
fn refusal(template: &Spec, pool: &Spec) -> Option<String> {
    let (namespace, mut holdings) = (Name::new("a").unwrap(), Holdings::default());
    holdings.0.entry(namespace.clone()).or_default().put("t", template);
    holdings.check(&Limits::default(), &namespace, "p", pool).err().map(|it| it.message)
}

#[test]
fn the_defaults_hold_ten_usual_pools_and_name_the_limit_that_is_passed() {
    let (usual, autoscaled) = (template(4, "4Gi", 0), pool("t", 1, json!({})));
    assert_eq!(refusal(&usual, &pool("t", 1, json!({"maxPoolSize": 500}))), None);
    for (template, pool, words) in [
        (&usual, &pool("t", 501, Value::Null), "501 sandboxes, over its limit of 500"),
        (&template(41, "1Gi", 0), &autoscaled, "2050 cores"),
        (&template(1, "81Gi", 0), &autoscaled, "4050 GiB of memory"),
        (&template(1, "1Gi", 1), &autoscaled, "50 GPUs"),
        (&template(1, "9e99", 0), &autoscaled, "--tenant-max-memory"),
        (&template(u32::MAX, "8Ei", u32::MAX), &pool("t", u32::MAX, Value::Null), "sandboxes"),
    ] {
        let message = refusal(template, pool).unwrap();
        assert!(message.contains(words), "{message}");
    }
}

fn random_spec(dice: &mut Dice, kind: u32) -> Spec {
    let name = dice.pick(&["a", "b", "missing"]);
    match kind {
        0 => template(dice.between(1, 3), dice.pick(&["1", "2", "3"]), dice.between(0, 1)),
        1 => {
            let autoscaling =
                dice.maybe(50, &[json!({"maxPoolSize": 1}), json!({"maxPoolSize": 4})]);
            pool(name, dice.between(0, 4), json!(autoscaling))
        }
        _ => claim(name, dice.pick(&["none", "default"])),
    }
}

fn random_inventory(dice: &mut Dice) -> Inventory {
    let mut inventory = Inventory::default();
    for name in ["a", "b"] {
        (0..3).for_each(|kind| inventory.put(name, &random_spec(dice, kind)));
    }
    for _ in 0..dice.between(0, 8) {
        let owner = dice.pick(&[Owner::Pool("a".into()), Owner::Claim("a".into()), Owner::Nobody]);
        let size = [1, dice.between(1, 3).into(), dice.between(1, 3).into(), 0];
        inventory.sandboxes.entry(owner).or_default().push(size);
    }
    inventory
}

fn is_within(amounts: Amounts, bounds: Amounts) -> bool {
    amounts.into_iter().zip(bounds).all(|(amount, bound)| amount <= bound)
}

#[test]
fn a_change_that_skips_the_turn_never_raises_the_usage() {
    let mut skipped = 0;
    for seed in 0..3000 {
        let mut dice = Dice::new(seed);
        let (mut inventory, kind) = (random_inventory(&mut dice), dice.between(0, 2));
        let (old, new) = (random_spec(&mut dice, kind), random_spec(&mut dice, kind));
        inventory.put("a", &old);
        let before = inventory.usage();
        inventory.put("a", &new);
        if !may_raise(Some(&old), &new) {
            assert!(is_within(inventory.usage(), before), "seed {seed}");
            skipped += 1;
        }
    }
    assert!(skipped > 500, "{skipped}");
}

#[test]
fn however_sandboxes_are_replaced_they_stay_within_what_was_counted() {
    for seed in 0..500 {
        let mut dice = Dice::new(seed);
        let mut inventory = random_inventory(&mut dice);
        let counted = inventory.usage();
        for _ in 0..40 {
            let owner = dice.pick(&inventory.demands.keys().cloned().collect::<Vec<_>>());
            let (count, template) = &inventory.demands[&owner];
            let sandboxes = inventory.sandboxes.entry(owner).or_default();
            if !sandboxes.is_empty() && dice.chance(30) {
                sandboxes.remove(dice.between(0, 99) as usize % sandboxes.len());
            } else if sandboxes.len() < *count as usize {
                sandboxes.extend(inventory.templates.get(template));
            }
            let real = sum(inventory.sandboxes.values().flatten().copied());
            assert!(is_within(real, counted), "seed {seed}");
        }
    }
}
