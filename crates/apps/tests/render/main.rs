//! Apps and plain workloads, from their manifests to their objects.

mod checks;
mod credentials;
mod exports;
mod instances;
mod mutations;
mod objects;
mod plain;
mod site;
mod sizes;
mod templates;
