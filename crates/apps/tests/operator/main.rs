//! The operator on a virtual clock, against an API server in memory.

#![allow(clippy::unwrap_used, reason = "a helper of a test fails that test")]

mod hooks;
mod instances;
mod objects;
mod rollouts;
mod storm;
mod world;
mod writes;
