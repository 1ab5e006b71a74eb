//! The real `Pools` against an API server in memory, on a virtual clock.

mod claims;
mod doubts;
mod drains;
mod edits;
mod lifetimes;
mod machines;
mod odd_objects;
mod plans;
mod races;
mod release;
mod sizes;
mod storm;
mod troubles;
mod watchdog;
mod world;
