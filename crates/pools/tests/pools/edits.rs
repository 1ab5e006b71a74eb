//! Edits of a template.

use crate::world::*;

fn running(world: &World, image: &str) -> usize {
    let mut names = world.names(Sandbox);
    names.retain(|it| world.image_of(it) == image && world.status(Sandbox, it)["ready"] == true);
    names.len()
}

#[test]
fn idle_sandboxes_are_replaced_a_quarter_at_a_time_and_claimed_ones_stay() {
    let mut world = World::warm(8);
    let claimed = world.take_sandbox("a", json!({}));

    world.set_image("image:2");
    world.run_until(|world| {
        assert!(running(world, "image:1") + running(world, "image:2") >= 6, "{}", world.store);
        running(world, "image:2") == 7
    });
    assert_eq!(world.image_of(&claimed), "image:1");

    world.release("a");
    world.settle();
    assert_eq!(running(&world, "image:2"), 8);
    world.assert_holds(8);
}

#[test]
fn a_claim_gets_the_new_template_even_before_the_watch_shows_it() {
    let mut world = World::warm(2);
    world.lags.insert(Template, seconds(20));
    world.set_image("image:2");

    let sandbox = world.take_sandbox("a", json!({}));

    assert_eq!(world.image_of(&sandbox), "image:2");
}

#[test]
fn waiting_claims_hurry_the_replacement() {
    let mut world = World::warm(8);
    world.set_image("image:2");
    world.claim_many(8);
    world.run(seconds(7));
    assert_eq!(world.bound(), 8);
}

#[test]
fn an_edit_that_cannot_start_stops_early_and_can_be_taken_back() {
    let mut world = World::warm(8);
    world.set_image(MISSING_IMAGE);
    world.run(minutes(10));
    assert_eq!((running(&world, "image:1"), world.reason(Pool, "warm")), (6, "ErrImagePull"));

    world.set_image("image:1");
    world.settle();
    assert_eq!((world.counts(), world.store.created(Sandbox)), ([8, 8, 0], 12));
}

#[test]
fn an_invalid_edit_destroys_nothing() {
    let mut world = World::warm(2);
    let before = world.names(Sandbox);
    world.change_spec(Template, "small", json!({"vmTemplate": {"memory": "much"}}));
    world.settle();
    assert_eq!((world.names(Sandbox), world.reason(Pool, "warm")), (before, "InvalidTemplate"));
    assert!(world.message(Pool, "warm").starts_with("spec.vmTemplate.memory"));
}
