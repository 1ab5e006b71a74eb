//! The ways in which the emulated cloud can be spoken to.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::{Shared, legacy};
use crate::Cluster;

/// A provider's protocol. The machines, faults and records behind all of them are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Baidu CCE's legacy API.
    #[default]
    Legacy,
}

/// What serves one dialect.
pub(super) struct Front {
    /// The value of `--cloud-provider`.
    pub provider: &'static str,
    pub config: PathBuf,
    /// The flags that make `bellows` scale the groups.
    pub group_flags: Vec<String>,
    /// A group's id in that provider's terms.
    pub group_id: fn(&str) -> String,
    /// Whatever must stop with the cloud, such as a process.
    pub _guard: Box<dyn Any + Send + Sync>,
}

impl Dialect {
    /// The groups' first machines exist by now.
    pub(super) async fn serve(self, cloud: &Arc<Shared>, cluster: &Cluster) -> Result<Front> {
        match self {
            Self::Legacy => legacy::serve(cloud, cluster).await,
        }
    }
}
