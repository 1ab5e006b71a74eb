//! Keeps a Kubernetes cluster exactly as large as its work.

fn main() {}
