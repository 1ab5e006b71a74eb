//! The real `bellows` on a real control plane, with an emulated cloud and kubelets.

mod ahead;
mod apps;
mod autoscalers;
mod cce_v2;
mod choice;
mod clients;
mod cluster_api;
mod conformance;
mod consolidation;
mod cycle;
mod drain;
mod external_grpc;
mod fit;
mod fleet;
mod leadership;
mod many_groups;
mod operations;
mod orders;
mod outages;
mod pools;
mod sandboxes;
mod schema;
mod startup;
mod steering;
mod support;
