//! The scaled cluster: which one it is, and whether a Machine's Node is still at work there.

use std::collections::BTreeSet;
use std::sync::OnceLock;
use std::time::Duration;

use bellows_model::keys;
use k8s_openapi::api::core::v1::Node;
use tokio::time::timeout;

use super::objects::{Member, Scalable};
use crate::error::refused;
use crate::{CloudError, ClusterClient};

const DEADLINE: Duration = Duration::from_secs(20);
const MEND: &str = "choose the scaled one with \
                    --node-group-auto-discovery=clusterapi:namespace=NAMESPACE,clusterName=NAME";

/// The first Cluster whose groups were found. Another's Machines have no Node here, and would be
/// deleted for that.
#[derive(Default)]
pub(super) struct Home(OnceLock<String>);

impl Home {
    pub fn settle<'a>(&self, groups: impl Iterator<Item = &'a Scalable>) -> Result<(), CloudError> {
        let clusters: BTreeSet<_> = groups.map(cluster_of).collect();
        if self.0.get().is_none() && clusters.len() > 1 {
            let names = Vec::from_iter(clusters).join(", ");
            let problem = format!("the groups belong to several clusters ({names}); {MEND}");
            return Err(refused("SeveralClusters", problem));
        }
        if let Some(only) = clusters.into_iter().next() {
            self.0.get_or_init(|| only);
        }
        Ok(())
    }

    pub fn check(&self, group: &Scalable) -> Result<(), String> {
        let cluster = cluster_of(group);
        match self.0.get().filter(|home| **home != cluster) {
            Some(home) => Err(format!("its cluster is {cluster} and not {home}; {MEND}")),
            None => Ok(()),
        }
    }
}

fn cluster_of(group: &Scalable) -> String {
    format!("{}/{}", group.id.namespace, group.cluster)
}

pub(super) struct Nodes(kube::Api<Node>);

impl Nodes {
    pub fn new(workload: ClusterClient) -> Self {
        Self(kube::Api::all(workload.0))
    }

    /// A Machine seems to have no Node if the two spell the provider id differently.
    pub async fn check_given_up(&self, member: &Member) -> Result<(), CloudError> {
        let Some(name) = &member.node else { return Ok(()) };
        let unread = |why: &str| CloudError::NotSent(format!("cannot read Node {name}: {why}"));
        if !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-' || it == '.') {
            return Err(unread("that is no Node's name"));
        }
        let node = match timeout(DEADLINE, self.0.get_opt(name)).await {
            Ok(Ok(node)) => node,
            Ok(Err(kube::Error::Api(status))) => return Err(unread(&status.message)),
            Ok(Err(_)) | Err(_) => return Err(unread("the cluster does not answer")),
        };
        if node.is_none_or(|node| is_given_up(&node)) {
            return Ok(());
        }
        let (machine, id) = (member.name(), &member.instance.id);
        let problem = format!(
            "Machine {machine} runs Node {name}, which is not drained; check that the kubelet or \
             cloud controller gives the Node the Machine's providerID, {id}"
        );
        Err(refused("NodeInUse", problem))
    }
}

fn is_given_up(node: &Node) -> bool {
    let metadata = &node.metadata;
    metadata.deletion_timestamp.is_some()
        || metadata.annotations.as_ref().is_some_and(|it| it.contains_key(keys::COMMITTED))
}
