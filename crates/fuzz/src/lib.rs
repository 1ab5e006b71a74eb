//! Runs a parser's test on many inputs.
//!
//! ```text
//! corpus/NAME.txt --+--mutator, seeded-----------------> check    in `cargo test`
//!                   +--libFuzzer, guided by coverage---> check    in `cargo xtask fuzz`
//! ```

#![allow(unexpected_cfgs, reason = "`cargo xtask fuzz` sets `fuzzing_libfuzzer`")]

mod corpus;
#[cfg(fuzzing_libfuzzer)]
mod guided;
mod mutator;

use std::panic::{self, RefUnwindSafe};

use self::mutator::Mutator;

/// A parser under test, with the inputs to start from.
pub struct Target {
    name: &'static str,
    seeds: Vec<Vec<u8>>,
    cases: usize,
}

impl Target {
    /// The target whose corpus is `crates/fuzz/corpus/NAME.txt`.
    pub fn named(name: &'static str) -> Self {
        Self { name, seeds: corpus::read(name), cases: 5000 }
    }

    /// Adds inputs that only the program can make, such as a signed token.
    pub fn seeds(mut self, seeds: impl IntoIterator<Item = String>) -> Self {
        self.seeds.extend(seeds.into_iter().map(String::into_bytes));
        self
    }

    /// How many mutated inputs `cargo test` tries.
    pub fn cases(self, cases: usize) -> Self {
        Self { cases, ..self }
    }

    /// Like [`Self::bytes`], for a parser that only ever gets text.
    pub fn text(self, check: impl Fn(&str) -> bool + RefUnwindSafe) {
        self.bytes(|bytes| check(&String::from_utf8_lossy(bytes)));
    }

    /// `check` panics at a wrong answer, and otherwise says whether the parser took the input.
    pub fn bytes(self, check: impl Fn(&[u8]) -> bool + RefUnwindSafe) {
        #[cfg(fuzzing_libfuzzer)]
        if let Ok(chosen) = std::env::var("BELLOWS_FUZZ_TARGET") {
            if chosen == self.name {
                guided::run(&self, check);
            }
            return;
        }
        let is_taken = |input: &Vec<u8>| self.check_one(&check, input);
        for seed in &self.seeds {
            is_taken(seed);
        }
        let taken = Mutator::new(&self.seeds).take(self.cases).filter(is_taken).count();
        assert!(
            0 < taken && taken < self.cases,
            "{taken} of {} inputs were taken, so half of the check never ran; add seeds",
            self.cases
        );
    }

    fn check_one(&self, check: &(impl Fn(&[u8]) -> bool + RefUnwindSafe), input: &[u8]) -> bool {
        panic::catch_unwind(|| check(input)).unwrap_or_else(|panic| {
            self.blame(input);
            panic::resume_unwind(panic)
        })
    }

    fn blame(&self, input: &[u8]) {
        let (name, line) = (self.name, corpus::escape(input));
        eprintln!("To replay the input, add this line to crates/fuzz/corpus/{name}.txt:\n{line}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(seeds: &[&str]) -> Target {
        Target { name: "example", seeds: Vec::new(), cases: 5000 }
            .seeds(seeds.iter().map(|seed| (*seed).to_owned()))
    }

    #[test]
    #[should_panic(expected = "char boundary")]
    fn a_bug_that_no_seed_shows_is_found() {
        target(&["10s", "5m"]).text(|text| text.split_at(text.len().saturating_sub(1)).1 == "s");
    }

    #[test]
    #[should_panic(expected = "0 of 5000 inputs were taken")]
    fn a_check_that_never_gets_past_the_parser_fails() {
        target(&["a"]).text(|text| text == "out of reach");
    }
}
