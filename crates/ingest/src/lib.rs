//! Turns Kubernetes objects into the model.
