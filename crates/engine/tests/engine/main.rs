//! The engine through its public API, in a [`world`] whose watchdog checks every effect.

mod buffers;
mod chaos;
mod commitment;
mod consolidation;
mod demand;
mod draining;
mod dry_run;
mod failures;
mod first_listings;
mod groups;
mod hints;
mod insight;
mod landing;
mod look_ahead;
mod new_nodes;
mod ordering;
mod pauses;
mod pools;
mod proactive;
mod sandboxes;
mod scale_down;
mod status;
mod unreadable;
mod world;
