//! A real control plane with an emulated cloud and kubelets.

pub mod binaries;
