//! What fits where, and which machines to add, remove or replace.
