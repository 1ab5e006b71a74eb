//! Turns watches into events and effects into calls.
