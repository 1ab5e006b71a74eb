//! Inputs that are a few edits away from a seed, the same on every run.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::corpus;

const MOST_EDITS: usize = 3;
const LONGEST_EDIT: usize = 24;

pub struct Mutator<'a> {
    seeds: &'a [Vec<u8>],
    words: Vec<Vec<u8>>,
    random: StdRng,
}

impl<'a> Mutator<'a> {
    pub fn new(seeds: &'a [Vec<u8>]) -> Self {
        Self { seeds, words: corpus::words(seeds), random: StdRng::seed_from_u64(1) }
    }

    fn edit(&mut self, input: &mut Vec<u8>) -> Option<()> {
        let random = &mut self.random;
        let start = random.random_range(0..=input.len());
        let span = start..input.len().min(start + random.random_range(1..=LONGEST_EDIT));
        let one = start..input.len().min(start + 1);
        let (replaced, with) = match random.random_range(0..8) {
            0 => (one, Vec::new()),
            1 => (span, Vec::new()),
            2 => (one, vec![random.random()]),
            3 => (one, self.words.choose(random)?.clone()),
            4 | 5 => (start..start, self.words.choose(random)?.clone()),
            6 => (start..start, input[span].repeat(random.random_range(1..4))),
            _ => {
                let other = self.seeds.choose(random)?;
                (start..input.len(), other[random.random_range(0..=other.len())..].to_vec())
            }
        };
        input.splice(replaced, with);
        Some(())
    }
}

impl Iterator for Mutator<'_> {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        let mut input = self.seeds.choose(&mut self.random)?.clone();
        for _ in 0..self.random.random_range(1..=MOST_EDITS) {
            self.edit(&mut input)?;
        }
        Some(input)
    }
}
