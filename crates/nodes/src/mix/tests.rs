use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{Bin, Item, Packed, cheapest};

const PLENTY: u32 = u32::MAX;

fn bin(room: &[i64], price: f64, stock: u32) -> Bin {
    Bin { room: room.to_vec(), price, stock }
}

fn item(size: &[i64], count: u32, most_per_bin: &[u32]) -> Item {
    Item { size: size.to_vec(), count, most_per_bin: most_per_bin.to_vec() }
}

/// Whole prices, so that sums compare exactly.
fn generate(seed: u64, items: usize, most_count: u32, stocks: &[u32]) -> (Vec<Bin>, Vec<Item>) {
    let random = &mut StdRng::seed_from_u64(seed);
    let pick = |random: &mut StdRng, from: &[u32]| from[random.random_range(0..from.len())];
    let unit = 1 << pick(random, &[0, 20, 50]);
    let bins: Vec<Bin> = (0..random.random_range(1..=4))
        .map(|_| Bin {
            room: [4..32, 4..32, -1..4].map(|range| random.random_range(range) * unit).to_vec(),
            price: random.random_range(0..12).into(),
            stock: pick(random, stocks),
        })
        .collect();
    let items = (0..items)
        .map(|_| Item {
            size: [0..12, 0..12, 0..2].map(|range| random.random_range(range) * unit).to_vec(),
            count: random.random_range(1..=most_count),
            most_per_bin: bins.iter().map(|_| pick(random, &[0, 1, 2, 99, 99, 99, 99])).collect(),
        })
        .collect();
    (bins, items)
}

fn holds(bins: &[Bin], items: &[Item], bin: usize, pods: &[usize]) -> bool {
    let has_room = bins[bin].room.iter().enumerate().all(|(at, &room)| {
        pods.iter().map(|&pod| i128::from(items[pod].size[at])).sum::<i128>() <= room.max(0).into()
    });
    let copies = |pod: usize| pods.iter().filter(|&&other| other == pod).count() as u32;
    has_room && pods.iter().all(|&pod| copies(pod) <= items[pod].most_per_bin[bin])
}

fn pods_of(counts: impl Iterator<Item = (usize, u32)>) -> Vec<usize> {
    counts.flat_map(|(item, count)| std::iter::repeat_n(item, count as usize)).collect()
}

fn all_pods(items: &[Item]) -> Vec<usize> {
    pods_of(items.iter().map(|item| item.count).enumerate())
}

/// Pods left out, price, machines: less is better.
type Outcome = (usize, u64, usize);
type Machines = Vec<(usize, Vec<usize>)>;

fn outcome(bins: &[Bin], items: &[Item], machines: &Machines) -> Outcome {
    let packed: usize = machines.iter().map(|(_, pods)| pods.len()).sum();
    let price = machines.iter().map(|&(bin, _)| bins[bin].price as u64).sum();
    (all_pods(items).len() - packed, price, machines.len())
}

fn bought(machines: &Machines, bin: usize) -> u32 {
    machines.iter().filter(|machine| machine.0 == bin).count() as u32
}

/// Solves, and checks room, caps, stock and counts.
fn solve(bins: &[Bin], items: &[Item]) -> Outcome {
    let machines: Machines = (cheapest(bins, items).into_iter())
        .map(|machine| (machine.bin, pods_of(machine.items.into_iter())))
        .collect();
    for (bin, pods) in &machines {
        assert!(!pods.is_empty() && holds(bins, items, *bin, pods), "{bin} holds {pods:?}");
        assert!(bought(&machines, *bin) <= bins[*bin].stock);
    }
    for (index, item) in items.iter().enumerate() {
        let packed = machines.iter().flat_map(|(_, pods)| pods).filter(|&&pod| pod == index);
        assert!(packed.count() <= item.count as usize);
    }
    outcome(bins, items, &machines)
}

fn brute_force(bins: &[Bin], items: &[Item], pods: &[usize], machines: &mut Machines) -> Outcome {
    let Some((&pod, pods)) = pods.split_first() else { return outcome(bins, items, machines) };
    let mut best = brute_force(bins, items, pods, machines);
    for at in 0..machines.len() {
        machines[at].1.push(pod);
        if holds(bins, items, machines[at].0, &machines[at].1) {
            best = best.min(brute_force(bins, items, pods, machines));
        }
        machines[at].1.pop();
    }
    for bin in 0..bins.len() {
        if bought(machines, bin) < bins[bin].stock && holds(bins, items, bin, &[pod]) {
            machines.push((bin, vec![pod]));
            best = best.min(brute_force(bins, items, pods, machines));
            machines.pop();
        }
    }
    best
}

fn first_fit_decreasing(bins: &[Bin], items: &[Item], bin: usize) -> Outcome {
    let share = |pod: usize| {
        let shares = items[pod].size.iter().zip(&bins[bin].room);
        shares.map(|(&size, &room)| size as f64 / room.max(1) as f64).fold(0.0, f64::max)
    };
    let mut pods = all_pods(items);
    pods.sort_by(|&a, &b| share(b).total_cmp(&share(a)));
    let mut machines = Machines::new();
    for pod in pods {
        let takes = |held: &[usize]| holds(bins, items, bin, &[held, &[pod]].concat());
        if let Some((_, held)) = machines.iter_mut().find(|(_, held)| takes(held)) {
            held.push(pod);
        } else if takes(&[]) && bought(&machines, bin) < bins[bin].stock {
            machines.push((bin, vec![pod]));
        }
    }
    outcome(bins, items, &machines)
}

#[test]
fn tiny_inputs_get_the_best_plan_there_is() {
    for seed in 0..200 {
        let (bins, items) = generate(seed, 3, 2, &[0, 1, 2, PLENTY]);
        let best = brute_force(&bins, &items, &all_pods(&items), &mut Machines::new());
        assert_eq!(solve(&bins, &items), best, "seed {seed}");
    }
}

#[test]
fn no_plan_is_worse_than_first_fit_decreasing_on_one_kind() {
    for seed in 0..40 {
        let (bins, items) = generate(seed, 6, 8, &[1, 3, 8, PLENTY]);
        let found = solve(&bins, &items);
        for bin in 0..bins.len() {
            assert!(found <= first_fit_decreasing(&bins, &items, bin), "seed {seed}");
        }
    }
}

#[test]
fn with_stock_to_spare_everything_that_fits_somewhere_is_packed() {
    for (seed, sizes) in (0..20).map(|seed| (seed, 7)).chain([(20, 150), (21, 150)]) {
        let (bins, items) = generate(seed, sizes, 6, &[PLENTY]);
        let is_homeless =
            |&pod: &usize| !(0..bins.len()).any(|bin| holds(&bins, &items, bin, &[pod]));
        let homeless = all_pods(&items).into_iter().filter(is_homeless).count();
        assert_eq!(solve(&bins, &items).0, homeless, "seed {seed}");
    }
}

#[test]
fn the_same_input_gives_the_same_plan() {
    let (bins, items) = generate(7, 10, 8, &[5, PLENTY]);
    assert_eq!(cheapest(&bins, &items), cheapest(&bins, &items));
}

#[test]
fn a_scarce_kind_is_kept_for_the_items_that_have_no_other() {
    for sizes in [1, 75] {
        let bins = [bin(&[8], 1.0, 2 * sizes), bin(&[8], 9.0, PLENTY)];
        let flexible = (0..sizes).map(|_| item(&[4], 16, &[99, 99]));
        let picky = (0..sizes).map(|_| item(&[3], 4, &[99, 0]));
        assert_eq!(solve(&bins, &flexible.chain(picky).collect::<Vec<_>>()).0, 0, "{sizes}");
    }
}

#[test]
fn short_stock_goes_to_the_most_pods() {
    let items = [item(&[10], 30, &[99]), item(&[2], 30, &[99])];
    assert_eq!(solve(&[bin(&[10], 1.0, 7)], &items), (29, 7, 7));
}

#[test]
fn items_of_opposite_shapes_share_machines() {
    let bins = [bin(&[8, 2], 7.0, PLENTY), bin(&[2, 8], 7.0, PLENTY), bin(&[9, 9], 10.0, PLENTY)];
    let items = [item(&[7, 2], 100, &[99; 3]), item(&[2, 7], 100, &[99; 3])];
    assert_eq!(solve(&bins, &items), (0, 1000, 100));
}

#[test]
fn a_perfect_packing_that_first_fit_misses_is_found() {
    let items = [(51, 60), (27, 60), (26, 60), (23, 120)].map(|(s, n)| item(&[s], n, &[99]));
    assert_eq!(solve(&[bin(&[100], 1.0, PLENTY)], &items), (0, 90, 90));
}

#[test]
fn items_capped_at_one_share_machines_with_each_other() {
    let items = vec![item(&[1, 2], 200, &[1]); 15];
    assert_eq!(solve(&[bin(&[16, 64], 3.0, 1000)], &items), (0, 600, 200));
}

#[test]
fn equal_kinds_are_used_in_order_and_free_ones_sparingly() {
    let bins = [bin(&[2], 0.0, PLENTY), bin(&[4], 0.0, 3), bin(&[4], 0.0, PLENTY)];
    let plan = cheapest(&bins, &[item(&[1], 20, &[99; 3])]);
    assert_eq!(plan.iter().map(|machine| machine.bin).collect::<Vec<_>>(), [1, 1, 1, 2, 2]);
}

#[test]
fn a_size_of_zero_fits_a_negative_room() {
    let plan = cheapest(&[bin(&[-5, 0], 1.0, 9)], &[item(&[0, 0], PLENTY, &[PLENTY])]);
    assert_eq!(plan, [Packed { bin: 0, items: vec![(0, PLENTY)] }]);
}

#[test]
fn odd_numbers_and_ragged_lists_still_give_a_plan() {
    assert_eq!(cheapest(&[], &[item(&[1], 1, &[])]), []);
    assert_eq!(cheapest(&[bin(&[1], 1.0, 1)], &[]), []);
    for price in [f64::NAN, f64::INFINITY, -1.0, 1e-320, f64::MAX] {
        let bins = [bin(&[i64::MAX, i64::MIN], price, 99), bin(&[], 1.0, 99)];
        let items =
            [item(&[i64::MAX], 12, &[99]), item(&[-3, 0, 0], 5, &[1, 1, 1]), item(&[1], 3, &[9])];
        let plan = cheapest(&bins, &items);
        let packed: u32 = plan.iter().flat_map(|machine| &machine.items).map(|held| held.1).sum();
        assert_eq!(packed, 20, "{price}");
    }
}
