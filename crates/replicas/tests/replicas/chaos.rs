//! Restarts and faults at random passes. A failure names its seed.

use bellows_api::autoscaler::{Behavior, PolicyType, ScalingRules, SelectPolicy};
use bellows_model::Time;
use bellows_replicas::Write;
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::{Value, json};

use crate::build::{START, seconds};
use crate::random::{behavior, demands, pick, play, seeds};
use crate::world::{Fault, World, queue};

/// Judges a write by all that really happened before it, of which nothing is forgotten.
fn keeps_to(
    rules: &ScalingRules,
    (now, write): (Time, Write),
    earlier: &[(Time, Write)],
    wanted: &[(Time, u32)],
) -> bool {
    let goes_beyond = |limit: f64| match write.to > write.from {
        true => f64::from(write.to) > limit,
        false => f64::from(write.to) < limit,
    };
    let window = seconds(rules.stabilization_window_seconds.unwrap_or(0));
    let mut in_window =
        wanted.iter().filter(|(at, _)| *at == now || (*at < now && now.since(*at) < window));
    let breaks_window = in_window.any(|(_, wanted)| goes_beyond(f64::from(*wanted)));

    let mut broken = rules.policies.iter().flatten().map(|policy| {
        let first = earlier.iter().find(|(at, _)| now.since(*at) < seconds(policy.period_seconds));
        let start = f64::from(first.map_or(write.from, |(_, first)| first.from));
        let value = f64::from(policy.value);
        goes_beyond(match (policy.r#type, write.to > write.from) {
            (PolicyType::Pods, true) => start + value,
            (PolicyType::Pods, false) => start - value,
            (PolicyType::Percent, true) => (start * (1.0 + value / 100.0)).ceil(),
            (PolicyType::Percent, false) => (start * (1.0 - value / 100.0)).floor(),
        })
    });
    let breaks_policies = match rules.select_policy {
        Some(SelectPolicy::Min) => broken.any(|it| it),
        _ => broken.all(|it| it),
    };
    !breaks_window && !breaks_policies
}

#[test]
fn no_crash_or_lost_message_breaks_a_policy_or_a_window() {
    use Fault::*;
    for (seed, mut dice) in seeds(100) {
        let (behavior, demands) = (behavior(&mut dice, false), demands(&mut dice));
        let period = pick(&mut dice, &[5, 15]);
        let mut world =
            queue(20, 0).with(json!({"behavior": behavior, "syncPeriodSeconds": period}));
        let wanted = play(&mut world, &demands, |world, _| {
            if dice.random_bool(0.2) {
                world.skip(pick(&mut dice, &[0, 0, 7, 200])).restart();
            }
            let faults = [Refused, LostRequest, LostReply, CrashBeforeWrite, CrashAfterWrite];
            world.fault = dice.random_bool(0.3).then(|| pick(&mut dice, &faults));
        });

        let Behavior { scale_up, scale_down } = serde_json::from_value(behavior).unwrap();
        assert!(!world.writes.is_empty(), "seed {seed}");
        for (index, &(at, write)) in world.writes.iter().enumerate() {
            let rules = if write.to > write.from { &scale_up } else { &scale_down };
            let earlier = &world.writes[..index];
            let is_kept = keeps_to(rules.as_ref().unwrap(), (at, write), earlier, &wanted);
            assert!(is_kept, "seed {seed}: {write:?} after {:?}", at.since(START));
        }
    }
}

/// The periods are equal here. Otherwise Kubernetes forgets some writes early, by their place in
/// its list, and a restart may change which; the test above shows that no policy breaks for it.
#[test]
fn restarts_while_the_recommendation_stays_change_no_write() {
    for (seed, mut dice) in seeds(60) {
        let (behavior, demands) = (behavior(&mut dice, true), demands(&mut dice));
        let spec = json!({"behavior": dice.random_bool(0.8).then_some(behavior)});
        let (mut calm, mut shaken) = (queue(20, 0).with(spec.clone()), queue(20, 0).with(spec));
        let mut standing = Vec::new();
        play(&mut calm, &demands, |world, _| standing.push(newest_recommendation(world)));
        standing.push(newest_recommendation(&calm));
        play(&mut shaken, &demands, |world, index| {
            let stays = standing[index] == standing[index + 1];
            if stays && dice.random_bool(0.4) {
                world.restart();
            }
        });
        assert_eq!(shaken.writes, calm.writes, "seed {seed}");
    }
}

fn newest_recommendation(world: &World) -> Option<Value> {
    world.json()["history"]["recommendations"].as_array()?.last().cloned()
}

/// The status does not say when a standing recommendation was last made, so that it need not be
/// written at every pass. This is all that a restart adds.
#[test]
fn a_restart_acts_as_if_the_last_recommendation_had_just_been_repeated() {
    for (seed, mut dice) in seeds(60) {
        let window = |dice: &mut StdRng| json!({"stabilizationWindowSeconds": pick(dice, &[0, 20, 60]), "tolerance": 0});
        let behavior = json!({"scaleUp": window(&mut dice), "scaleDown": window(&mut dice)});
        let (spec, demands) = (json!({"behavior": behavior}), demands(&mut dice));
        let restarts: Vec<bool> = (0..100).map(|it| it > 0 && dice.random_bool(0.3)).collect();
        let (mut repeated, mut restarted) =
            (queue(20, 0).with(spec.clone()), queue(20, 0).with(spec));
        play(&mut restarted, &demands, |world, index| {
            if restarts[index] {
                world.restart();
            }
        });
        play(&mut repeated, &demands, |world, index| {
            if restarts[index] {
                let now = world.now;
                (world.now, world.fault) =
                    (Time::from_millis(now.millis() - 1), Some(Fault::Refused));
                world.pass();
                (world.now, world.fault) = (now, None);
            }
        });
        assert_eq!(restarted.writes, repeated.writes, "seed {seed}");
    }
}
