//! Everything that unfolds over time, as pure state machines.
