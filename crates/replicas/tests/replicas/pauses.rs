//! Stopping all changes, or those of one direction.

use serde_json::json;

use crate::world::{NOTHING, queue};

#[test]
fn a_pause_stops_reads_and_writes_even_beyond_the_bounds() {
    let mut world = queue(120, 50).with(json!({"pause": {}}));
    assert_eq!(world.run(600), NOTHING);
    assert_eq!(world.condition("ScalingActive"), "False Paused");
    assert_eq!(world.queries, []);
    assert_eq!(world.edit(json!({"pause": null})).run(60), [100, 5]);
}

#[test]
fn a_pause_with_a_count_sets_it_and_holds_it() {
    let mut world = queue(4, 40).with(json!({"pause": {"replicas": 150}}));
    assert_eq!([world.pass(), world.resize(7).pass()], [150, 150]);
}

#[test]
fn a_target_that_a_pause_held_at_zero_comes_back_when_it_ends() {
    let mut world = queue(4, 40).with(json!({"pause": {"replicas": 0}}));
    assert_eq!(world.run(60), [0]);
    assert_eq!(world.edit(json!({"pause": null})).restart().run(60), [1, 4]);
    assert_eq!(world.resize(0).run(60), NOTHING);
}

#[test]
fn a_zero_set_by_hand_outlasts_a_plain_pause() {
    let mut world = queue(0, 40).with(json!({"pause": {}}));
    world.pass();
    assert_eq!(world.edit(json!({"pause": null})).run(60), NOTHING);
}

#[test]
fn a_pause_in_one_direction_leaves_the_other() {
    for (direction, stopped, allowed) in [("Up", 8, 2), ("Down", 2, 8)] {
        let mut world = queue(4, stopped * 10).with(json!({"pause": {"direction": direction}}));
        assert_eq!(world.run(60), NOTHING, "{direction}");
        assert_eq!(world.condition("ScalingLimited"), "True Paused");
        assert_eq!(i64::from(world.load(allowed * 10).pass()), allowed);
    }
}

#[test]
fn a_pause_in_one_direction_stops_sleeping_or_waking_too() {
    let spec = |direction| json!({"scaleToZero": {}, "pause": {"direction": direction}});
    assert_eq!(queue(1, 0).with(spec("Down")).run(900), NOTHING);
    assert_eq!(queue(0, 50).with(spec("Up")).run(900), NOTHING);
}
