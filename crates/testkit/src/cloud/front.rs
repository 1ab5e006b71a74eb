//! The ways in which the emulated cloud can be spoken to.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::{Shared, cce_v2, legacy};
use crate::Cluster;

/// A provider's protocol. The machines, faults and records behind all of them are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Baidu CCE's legacy API.
    #[default]
    Legacy,
    /// Baidu CCE's v2 API, with temporary keys.
    CceV2,
    /// Cluster API, with the cluster as its own management cluster.
    ClusterApi,
    /// Cluster Autoscaler's external gRPC protocol, served by Python's `grpcio`.
    ExternalGrpc,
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
    /// Every dialect.
    pub const ALL: &[Self] = &[Self::Legacy, Self::CceV2, Self::ClusterApi, Self::ExternalGrpc];

    /// The groups' first machines exist by now.
    pub(super) async fn serve(self, cloud: &Arc<Shared>, cluster: &Cluster) -> Result<Front> {
        match self {
            Self::Legacy => legacy::serve(cloud, cluster).await,
            Self::CceV2 => cce_v2::serve(cloud, cluster).await,
            Self::ClusterApi => super::cluster_api::serve(cloud, cluster).await,
            Self::ExternalGrpc => super::grpc::serve(cloud, cluster).await,
        }
    }
}
