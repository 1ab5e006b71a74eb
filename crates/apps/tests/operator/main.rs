//! The operator on a virtual clock, against an API server in memory.

mod hooks;
mod instances;
mod objects;
mod rollouts;
mod storm;
mod world;
mod writes;
