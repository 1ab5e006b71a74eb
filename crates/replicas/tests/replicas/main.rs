//! Autoscalers on a virtual clock: [`world`] makes the passes, and each other file has one topic.

mod build;
mod random;
mod world;

mod behavior;
mod chaos;
mod conditions;
mod corrected;
mod extremes;
mod fallback;
mod forecasts;
mod metrics;
mod neighbours;
mod pauses;
mod properties;
mod restarts;
mod specs;
mod zero;
