//! Scenarios whose outcomes can be worked out by hand.

mod autoscalers;
mod build;
mod limits;
mod machines;
mod pools;
mod random;
