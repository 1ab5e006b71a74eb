//! The undo log, the tallies and the indexes, each against a plain way of getting the same answer.

use bellows_model::Resources;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::Misfit;
use crate::fixtures::{Fixture, pod};
use crate::properties::{ensure, for_all, random_cluster};
use crate::sim::{Finders, Guest, Host, Sim};

fn simulate(cluster: &Fixture) -> Sim<'_> {
    let nodes = cluster.cluster.nodes();
    let hosts = nodes.map(|(id, node)| Host::existing(&cluster.cluster, id, node));
    Sim::new(&cluster.cluster, hosts.collect())
}

fn guests<'a>(sim: &mut Sim<'a>) -> Vec<Guest<'a>> {
    let pods = sim.cluster.pods().filter(|(_, pod)| !pod.is_fixture());
    pods.map(|(id, _)| sim.guest(id).unwrap()).collect()
}

fn all_verdicts(sim: &mut Sim<'_>) -> Vec<Option<Misfit>> {
    let hosts = 0..sim.host_count();
    let guests = guests(sim).into_iter();
    let pairs = guests.flat_map(|guest| hosts.clone().map(move |host| (guest.class, host)));
    pairs.map(|(class, host)| sim.misfit(class, host)).collect()
}

/// Adds, closes, places and lifts at random. It asks about no pod, and so builds no tally.
fn stir<'a>(sim: &mut Sim<'a>, cluster: &'a Fixture, seed: u64) {
    let mut dice = StdRng::seed_from_u64(seed);
    let pods: Vec<_> = cluster.cluster.pods().collect();
    for _ in 0..30 {
        let (id, pod) = pods[dice.random_range(0..pods.len())];
        let host = dice.random_range(0..=sim.host_count());
        if host == sim.host_count() {
            let template = cluster.scene().template(dice.random_range(0..cluster.groups.len()));
            sim.add_host(Host::planned(template.unwrap(), host));
        }
        match dice.random_range(0..12) {
            0 => sim.close(host),
            1..4 => sim.lift(id, pod),
            _ => sim.shift(id, pod, host),
        }
    }
}

#[test]
fn a_rollback_restores_every_verdict() {
    for_all(|seed| {
        let cluster = random_cluster(seed);
        let mut sim = simulate(&cluster);
        stir(&mut sim, &cluster, seed);
        // Tallies may be built before the mark, or in the midst of what is undone.
        if seed % 2 == 0 {
            guests(&mut sim);
        }
        sim.rehearse(|sim| {
            stir(sim, &cluster, seed + 1);
            all_verdicts(sim);
        });
        let mut untouched = simulate(&cluster);
        stir(&mut untouched, &cluster, seed);
        // New hosts take the numbers of those that were undone.
        stir(&mut sim, &cluster, seed + 2);
        stir(&mut untouched, &cluster, seed + 2);
        ensure(all_verdicts(&mut sim) == all_verdicts(&mut untouched), || "they differ".to_owned())
    });
}

#[test]
fn tallies_that_were_kept_current_equal_fresh_ones() {
    for_all(|seed| {
        let cluster = random_cluster(seed);
        let (mut early, mut late) = (simulate(&cluster), simulate(&cluster));
        all_verdicts(&mut early);
        stir(&mut early, &cluster, seed);
        stir(&mut late, &cluster, seed);
        ensure(all_verdicts(&mut early) == all_verdicts(&mut late), || "they differ".to_owned())
    });
}

#[test]
fn the_room_tree_finds_what_a_linear_scan_finds() {
    for_all(|seed| {
        let cluster = random_cluster(seed);
        let mut sim = simulate(&cluster);
        sim.rehearse(|sim| stir(sim, &cluster, seed + 1));
        stir(&mut sim, &cluster, seed);
        let shapes = [pod(), pod().cores(3), pod().gib(20), pod().cores(6).gib(9), pod().gpus(1)];
        for shape in shapes.map(|pod| pod.build().shape) {
            let wanted: &Resources = &shape.requests;
            let has_room = |host: &Host<'_>| !host.closed && wanted.short_in(&host.free).is_none();
            for start in 0..=sim.host_count() {
                let scanned = (start..sim.host_count()).find(|&host| has_room(sim.host(host)));
                let found = sim.room.first_from(start, wanted);
                ensure(found == scanned, || format!("{found:?} and not {scanned:?}"))?;
            }
        }
        Ok(())
    });
}

#[test]
fn a_finder_that_remembers_misses_no_seat() {
    for_all(|seed| {
        let cluster = random_cluster(seed);
        let (mut sim, mut finders) = (simulate(&cluster), Finders::default());
        let (guests, mut dice) = (guests(&mut sim), StdRng::seed_from_u64(seed));
        for _ in 0..60 {
            let guest = guests[dice.random_range(0..guests.len())];
            if let Some(host) = sim.location(guest.id) {
                sim.lift(guest.id, guest.pod);
                finders.reopen(host);
            }
            let has_seat = (0..sim.host_count()).any(|host| sim.fits(guest.class, host));
            let found = finders.reseat(&mut sim, guest);
            ensure(found.is_some() == has_seat, || format!("{found:?} for {}", guest.pod.name))?;
        }
        Ok(())
    });
}
