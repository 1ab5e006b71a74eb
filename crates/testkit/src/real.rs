//! Real containers, under a real kubelet and containerd. This needs Linux and root.
//!
//! ```text
//! test program --isolated--> the same program again, in namespaces and cgroups of its own:
//!                              control plane <-- Node: kubelet --> containerd --> runc
//!                                                        Image --import--^
//! ```
//!
//! [`isolated`] starts the program anew, so the test is a target with `harness = false`.

mod cgroups;
mod image;
mod isolation;
mod node;
pub(crate) mod packages;

pub use self::image::Image;
pub use self::isolation::{Isolation, LEFT_OUT, SWITCH, check_root, isolated};
pub use self::node::Node;
