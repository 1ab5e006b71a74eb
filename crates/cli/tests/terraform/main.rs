//! The Terraform provider under a real `tofu`, against a real Bellows and control plane.
//!
//! `$BELLOWS_TERRAFORM` names another program to run, such as `terraform`.

mod life;
mod moving;
mod project;
mod refusals;
mod site;
