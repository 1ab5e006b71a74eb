//! Deletes chosen machines, and cancels those that never came.

use std::time::Instant;

use bellows_model::{Instance, InstanceState, Name, without_scheme};

use super::nodes::Directory;
use super::requests::Change;
use super::roll::{Memory, Roll, Verdict};
use super::{Grpc, wire};
use crate::error::refused;
use crate::{CloudError, lock};

impl Grpc {
    /// Both calls lower the target, so each is judged by a fresh reading.
    pub(super) async fn remove(&self, group: &str, ids: &[Name]) -> Result<(), CloudError> {
        let roll = self.read(group, Instant::now()).await.map_err(CloudError::before_change)?;
        let mut doomed = Vec::new();
        for id in ids {
            match self.recall(group, |memory| memory.judge(id, &roll, Instant::now())) {
                Verdict::Delete => doomed.push(id.clone()),
                Verdict::Done => {}
                Verdict::Wait(why) => {
                    let why = format!("{id} waits: {why}");
                    let was_asked = self.recall(group, |memory| memory.asked.names(id));
                    return Err(if was_asked {
                        CloudError::Doubtful(why)
                    } else {
                        CloudError::NotSent(why)
                    });
                }
            }
        }
        let target = roll.target.saturating_sub(self.cancel(group, ids, &roll).await?);
        if doomed.is_empty() { Ok(()) } else { self.delete(group, &doomed, target).await }
    }

    /// Returns by how much the target fell.
    async fn cancel(&self, group: &str, ids: &[Name], roll: &Roll) -> Result<usize, CloudError> {
        let awaited = self.shortfalls.stand_ins(group, roll.shortfall(), &InstanceState::Creating);
        if !awaited.iter().any(|it| ids.contains(&it.id)) {
            return Ok(0);
        }
        // If the shortfall is a flaw of the listing, a lower target makes the cloud pick victims.
        let unlisted = self.unlisted_node(group, roll).await;
        if let Some(node) = unlisted.map_err(CloudError::before_change)? {
            let why = format!("the target size stays while node {node} is not listed");
            return Err(CloudError::NotSent(why));
        }
        let count = self.shortfalls.take(group, ids);
        if count == 0 {
            return Ok(0);
        }
        let request = wire::Resize { delta: fall(count), id: group.to_owned() };
        let change = Change { from: roll.target, delta: request.delta, doomed: &[] };
        let result = self.change(group, change, "NodeGroupDecreaseTargetSize", &request).await;
        if result.as_ref().is_err_and(CloudError::is_certain) {
            self.shortfalls.put_back(group, ids);
        }
        result.map(|()| count)
    }

    /// The name of a Node that belongs to the group and is missing from its listing.
    async fn unlisted_node(&self, group: &str, roll: &Roll) -> Result<Option<String>, CloudError> {
        let nodes = self.nodes.current().await?;
        let vanished = self.recall(group, |memory| memory.vanished(roll));
        if let Some(node) = vanished.iter().find_map(|id| nodes.get(id)) {
            return Ok(Some(node.name.clone()));
        }
        // The listing may have been short since before the start.
        let mut listed = self.seen_in_any_group();
        listed.extend(roll.instances.iter().map(|it| it.id.clone()));
        for node in nodes.strays(&listed) {
            let request = wire::GroupForNode { node: Some(node.clone()) };
            match self.channel.call("NodeGroupForNode", &request).await {
                Ok(wire::Owner { group: Some(owner) }) if owner.id == group => {
                    return Ok(Some(node.name.clone()));
                }
                Ok(_) | Err(CloudError::Refused { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    fn seen_in_any_group(&self) -> Vec<Name> {
        let memories = lock(&self.memories);
        memories.values().flat_map(Memory::seen).cloned().collect()
    }

    async fn delete(&self, group: &str, ids: &[Name], target: usize) -> Result<(), CloudError> {
        let named: Vec<_> = ids.iter().filter(|id| Instance::key_of(id).is_none()).collect();
        let directory = self.nodes.covering(&named).await?;
        let nodes = ids.iter().map(|id| node_of(id, &directory)).collect::<Result<_, _>>()?;
        let request = wire::DeleteNodes { nodes, id: group.to_owned() };
        let change = Change { from: target, delta: fall(ids.len()), doomed: ids };
        self.change(group, change, "NodeGroupDeleteNodes", &request).await
    }
}

fn fall(count: usize) -> i32 {
    -i32::try_from(count).unwrap_or(i32::MAX)
}

/// A machine without a Node goes under its id, which is what servers expect.
fn node_of(id: &str, directory: &Directory) -> Result<wire::NodeRef, CloudError> {
    let id = Instance::key_of(id).unwrap_or(id);
    match directory.get(id) {
        Some(node) if node.provider_id == id => Ok(node.clone()),
        // It seemed to have no Node, so nothing was drained.
        Some(wire::NodeRef { name, provider_id, .. }) => {
            let (theirs, ours) = (without_scheme(id), without_scheme(provider_id));
            let mend = "make the server list ids in the case that Nodes have";
            Err(refused("ProviderIdCase", format!("{theirs} is node {name}, as {ours}; {mend}")))
        }
        None => Ok(wire::NodeRef { provider_id: id.into(), name: id.into(), ..Default::default() }),
    }
}
