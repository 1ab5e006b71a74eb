//! The compact picture of a cluster that every decision reads.
