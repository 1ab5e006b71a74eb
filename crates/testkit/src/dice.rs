//! Seeded choices.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

/// The source of every choice in a random test.
pub struct Dice(StdRng);

impl Dice {
    /// The same seed gives the same choices.
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    /// True so many times in a hundred.
    pub fn chance(&mut self, percent: u32) -> bool {
        self.between(1, 100) <= percent
    }

    /// Both ends are included.
    pub fn between(&mut self, least: u32, most: u32) -> u32 {
        self.0.random_range(least..=most)
    }

    /// From one to `most`, but mostly few: among many rules, the strictest hides the rest.
    fn few(&mut self, most: u32) -> u32 {
        self.between(1, most).min(self.between(1, most))
    }

    /// One of the choices.
    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())].clone()
    }

    /// One of the choices, or else nothing. As JSON that is null, which reads as an absent field.
    pub fn maybe<T: Clone>(&mut self, percent: u32, choices: &[T]) -> Option<T> {
        self.chance(percent).then(|| self.pick(choices))
    }

    /// From one to `most` different choices.
    pub fn some<T: Clone>(&mut self, most: u32, choices: &[T]) -> Vec<T> {
        let mut chosen = choices.to_vec();
        chosen.shuffle(&mut self.0);
        chosen.truncate(self.few(most) as usize);
        chosen
    }

    /// From one to `most` things.
    pub fn several<T>(&mut self, most: u32, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.few(most)).map(|_| make(self)).collect()
    }

    /// Labels, each present by its own chance.
    pub fn labels(&mut self, table: &[(&str, u32, &[&str])]) -> Value {
        let label = |&(key, percent, values): &(&str, u32, &[&str])| {
            Some((key.to_owned(), self.maybe(percent, values)?.to_owned()))
        };
        table.iter().filter_map(label).collect()
    }
}
