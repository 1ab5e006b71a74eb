//! Why a pod waits and a node stays, and what a rehearsal comes to.

use bellows_engine::{Consolidation, Engine, Proposal};
use bellows_model::{Key, SafeToEvict};

use crate::world::*;

fn offline(world: &World) -> Engine {
    let groups = world.engine().known_groups(world.now);
    Engine::offline(world.settings.clone(), world.copy_of_cluster(), &groups, &[], world.now)
}

/// In a dry run, so that the cluster stays as it was built.
fn rehearsed(mut world: World) -> Proposal {
    world.settings.dry_run = true;
    let world = world.start();
    offline(&world).rehearse()
}

#[test]
fn a_refused_pod_gets_each_groups_obstacle_and_what_would_help_live_and_offline() {
    let mut world = workers().group("large", cores(16)).sized(0, 0);
    let name = world.create(pod().cores(12));
    let world = world.start();
    let key = Key::new(NAMESPACE, name.clone());
    let live = world.engine().explain_pod(&key, world.now).unwrap();
    assert_eq!(live.summary, format!("{name} is waiting: no group can take it."));
    assert_eq!(live.details[0].1, "has only 4 cpu free (needs 12)");
    assert_eq!(live.remedies[0], "raise the maximum of large above 0");
    assert_eq!(offline(&world).explain_pod(&key, world.now), Some(live));
}

#[test]
fn a_pod_whose_machine_is_on_its_way_is_told_so() {
    let mut world = workers();
    world.create(pod().cores(3));
    let world = world.start();
    for engine in [world.engine(), &offline(&world)] {
        let overview = engine.overview(world.now);
        assert_eq!(
            overview.waiting[0].reason,
            "it has room on a machine of workers, which is on its way"
        );
        assert_eq!((overview.groups[0].size, overview.groups[0].on_order), (1, 1));
    }
}

#[test]
fn each_node_says_why_it_is_there() {
    let mut world = workers().nodes(3).running("workers-1", "busy", pod().cores(3));
    let pinned = world.create(pod().cores(1));
    world.edit_pod(&pinned, |pod| {
        (pod.node, pod.safe_to_evict) = (Some("workers-2".into()), SafeToEvict::No)
    });
    let mut world = world.start();
    world.run(minutes(4) - seconds(1));
    let explain = |name| world.engine().explain_node(name, world.now).unwrap();
    assert!(
        explain("workers-1").remedies[0].ends_with("--scale-down-utilization-threshold to 0.75")
    );
    assert!(explain("workers-2").summary.ends_with("is annotated safe-to-evict=false."));
    assert_eq!(
        explain("workers-3").summary,
        "workers-3 is not needed, and goes in 6m if that lasts."
    );
}

#[test]
fn a_rehearsal_ends_at_the_price_that_the_controller_reaches() {
    let build = || {
        let world =
            world().group("small", cores(2)).priced(1.0).group("large", cores(16)).priced(7.0);
        let mut world = world.nodes(3).with(|it| it.consolidation = Some(Consolidation::default()));
        world.deploy("web", 2, pod().cores(1));
        world.create(pod().cores(40));
        world
    };
    let proposal = rehearsed(build());
    let mut real = build().start();
    real.run(minutes(120));
    assert_eq!((proposal.cost.before, proposal.cost.after), (21.0, real.status().hourly_cost));
    assert_eq!(
        (proposal.remove.len(), proposal.replace.len(), proposal.unplaceable.len()),
        (2, 1, 1)
    );
}

#[test]
fn a_rehearsal_buys_for_waiting_pods_and_keeps_what_it_buys() {
    let mut world = workers().priced(2.0).nodes(1);
    world.deploy("web", 5, pod().cores(3));
    let proposal = rehearsed(world);
    assert_eq!((proposal.add[0].count, proposal.cost.after, proposal.remove.len()), (4, 10.0, 0));
}

#[test]
fn a_rehearsal_goes_on_past_the_limit_of_one_scale_up() {
    let mut world = workers().with(|it| it.limits.nodes_per_scale_up = 2);
    world.deploy("web", 5, pod().cores(3));
    let Proposal { add, unplaceable, .. } = rehearsed(world);
    assert_eq!((add.len(), add[0].count, unplaceable.len()), (1, 5, 0));
}

#[test]
fn without_consolidation_its_saving_is_only_mentioned() {
    let world = world().group("small", cores(2)).priced(1.0).group("large", cores(16)).priced(7.0);
    let mut world = world.nodes(1);
    world.deploy("web", 2, pod().cores(1));
    let Proposal { replace, cost, .. } = rehearsed(world);
    assert_eq!((replace.len(), cost.after, cost.if_consolidated), (0, 7.0, Some(1.0)));
}

#[test]
fn a_price_from_the_settings_is_reported_as_a_fallback() {
    let world = workers().priced(2.0).start();
    let group = &world.engine().known_groups(world.now)[0];
    assert_eq!((group.blueprint.price, group.has_fallback_price), (Some(2.0), true));
}
