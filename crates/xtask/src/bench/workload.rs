//! The pods and machines of `pack`, which depend only on a seed and perhaps a trace.

use std::iter;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

// Bellows's default hourly prices, stated again so that the measure does not follow the product.
const PER_CORE: f64 = 0.033;
const PER_GIB: f64 = 0.0045;
const PER_GPU: f64 = 0.7;

const POD_SHAPES: usize = 60;
/// The GPUs of each kind of machine, and the GiB that it has for each core.
const MACHINE_KINDS: [(u32, u32); 10] =
    [(0, 2), (0, 4), (0, 8), (1, 4), (2, 2), (2, 8), (4, 4), (4, 8), (8, 2), (8, 4)];

/// What one pod asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub millicores: u32,
    pub mib: u32,
    pub gpus: u32,
}

impl Request {
    pub fn price(&self) -> f64 {
        PER_CORE * f64::from(self.millicores) / 1000.0
            + PER_GIB * f64::from(self.mib) / 1024.0
            + PER_GPU * f64::from(self.gpus)
    }
}

/// A kind of machine that the cloud sells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Machine {
    pub cores: u32,
    pub gib: u32,
    pub gpus: u32,
}

impl Machine {
    pub fn name(&self) -> String {
        format!("c{}-m{}-g{}", self.cores, self.gib, self.gpus)
    }

    pub fn capacity(&self) -> Request {
        Request { millicores: self.cores * 1000, mib: self.gib * 1024, gpus: self.gpus }
    }
}

#[derive(Debug, PartialEq)]
pub struct Workload {
    pub requests: Vec<Request>,
    pub machines: Vec<Machine>,
}

impl Workload {
    /// Pods like those of a cluster for machine learning: a few common shapes and many rare ones.
    pub fn generated(seed: u64, pods: usize) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let copies = |rank| iter::repeat_n(shape(&mut random), 10 * POD_SHAPES / (rank + 4));
        let population: Vec<_> = (0..POD_SHAPES).flat_map(copies).collect();
        Self::drawn_from(&population, seed, pods)
    }

    /// Pods in random order. None of `population` is taken twice before all have been taken.
    pub fn drawn_from(population: &[Request], seed: u64, pods: usize) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let mut machines: Vec<_> = MACHINE_KINDS.map(|kind| machine(kind, &mut random)).into();
        let mut shuffled = population.to_vec();
        shuffled.shuffle(&mut random);
        let requests: Vec<_> = shuffled.into_iter().cycle().take(pods).collect();
        machines.push(machine_for_any_of(&requests));
        Self { requests, machines }
    }
}

fn pick<const N: usize>(choices: [u32; N], random: &mut StdRng) -> u32 {
    choices[random.random_range(0..N)]
}

fn shape(random: &mut StdRng) -> Request {
    let gpus = pick([0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 4], random);
    let tenths_of_cores = match gpus {
        0 => random.random_range(5..=240),
        _ => random.random_range(30..=160) * gpus,
    };
    let mib_per_tenth = random.random_range(150..=700);
    Request { millicores: tenths_of_cores * 100, mib: tenths_of_cores * mib_per_tenth, gpus }
}

fn machine((gpus, gib_per_core): (u32, u32), random: &mut StdRng) -> Machine {
    let cores = match gpus {
        0 => pick([32, 48, 64, 96], random),
        _ => pick([8, 12, 16], random) * gpus,
    };
    Machine { cores, gib: cores * gib_per_core, gpus }
}

/// The largest machine, enlarged further if a pod would not fit.
fn machine_for_any_of(requests: &[Request]) -> Machine {
    let usual = Machine { cores: 128, gib: 768, gpus: 8 };
    requests.iter().fold(usual, |machine, request| Machine {
        cores: machine.cores.max(request.millicores.div_ceil(1000)),
        gib: machine.gib.max(request.mib.div_ceil(1024)),
        gpus: machine.gpus.max(request.gpus),
    })
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_seed_alone_decides_the_pods_and_the_machines() {
        let (first, other) = (Workload::generated(1, 500), Workload::generated(2, 500));
        assert_eq!(first, Workload::generated(1, 500));
        assert_eq!(first.requests.len(), 500);
        assert_ne!(first.requests, other.requests);
        assert_ne!(first.machines, other.machines);
    }

    #[test]
    fn no_two_machines_share_a_name() {
        for seed in 0..50 {
            let machines = Workload::generated(seed, 100).machines;
            let names: HashSet<_> = machines.iter().map(Machine::name).collect();
            assert_eq!(names.len(), machines.len(), "seed {seed}");
        }
    }

    #[test]
    fn a_pod_larger_than_the_usual_machines_gets_one_that_holds_it() {
        let giant = Request { millicores: 200_500, mib: 1_000_000, gpus: 16 };
        let machines = Workload::drawn_from(&[giant], 1, 1).machines;
        assert!(machines.contains(&Machine { cores: 201, gib: 977, gpus: 16 }));
    }

    #[test]
    fn a_short_trace_is_repeated_evenly() {
        let trace = [1, 2, 3].map(|millicores| Request { millicores, mib: 1, gpus: 0 });
        let requests = Workload::drawn_from(&trace, 1, 6).requests;
        let mut drawn: Vec<_> = requests.iter().map(|it| it.millicores).collect();
        drawn.sort_unstable();
        assert_eq!(drawn, [1, 1, 2, 2, 3, 3]);
    }

    #[test]
    fn cores_memory_and_gpus_add_up_to_the_price() {
        let price = Machine { cores: 8, gib: 32, gpus: 2 }.capacity().price();
        assert!((price - 1.808).abs() < 1e-9, "{price}");
    }
}
