//! The real `bellows` on a real control plane, with an emulated cloud and kubelets.

mod ahead;
mod apps;
mod autoscalers;
mod choice;
mod clients;
mod consolidation;
mod cycle;
mod drain;
mod fit;
mod fleet;
mod leadership;
mod operations;
mod orders;
mod outages;
mod pools;
mod sandboxes;
mod schema;
mod startup;
mod steering;
mod support;
