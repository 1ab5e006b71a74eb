//! Deletes chosen machines, and cancels those that never came.

use std::time::Instant;

use bellows_model::{Instance, InstanceState, Name, without_scheme};

use super::nodes::Directory;
use super::roll::{Roll, Verdict};
use super::status::refused;
use super::{Grpc, unsent, wire};
use crate::CloudError;

impl Grpc {
    /// Both calls lower the target, so each is judged by a fresh reading.
    pub(super) async fn remove(&self, group: &str, ids: &[Name]) -> Result<(), CloudError> {
        let roll = self.read(group, Instant::now()).await.map_err(unsent)?;
        let mut doomed = Vec::new();
        for id in ids {
            match self.recall(group, |memory| memory.judge(id, &roll, Instant::now())) {
                Verdict::Delete => doomed.push(id),
                Verdict::Done => {}
                Verdict::Wait(why) => {
                    return Err(CloudError::NotSent(format!("{id} waits: {why}")));
                }
            }
        }
        self.cancel(group, ids, &roll).await?;
        if doomed.is_empty() { Ok(()) } else { self.delete(group, &doomed).await }
    }

    async fn cancel(&self, group: &str, ids: &[Name], roll: &Roll) -> Result<(), CloudError> {
        let awaited = self.shortfalls.stand_ins(group, roll.shortfall(), &InstanceState::Creating);
        if !awaited.iter().any(|it| ids.contains(&it.id)) {
            return Ok(());
        }
        // If the shortfall is a flaw of the listing, a lower target makes the cloud pick victims.
        let vanished = self.recall(group, |memory| memory.vanished(roll));
        if !vanished.is_empty() {
            let nodes = self.nodes.current().await?;
            if let Some(node) = vanished.iter().find_map(|id| nodes.get(id)) {
                let why = format!("the target size stays while node {} is not listed", node.name);
                return Err(CloudError::NotSent(why));
            }
        }
        let count = i32::try_from(self.shortfalls.take(group, ids)).unwrap_or(i32::MAX);
        if count == 0 {
            return Ok(());
        }
        let request = wire::Resize { delta: -count, id: group.to_owned() };
        self.change("NodeGroupDecreaseTargetSize", &request).await
    }

    async fn delete(&self, group: &str, ids: &[&Name]) -> Result<(), CloudError> {
        let named: Vec<_> =
            ids.iter().copied().filter(|id| Instance::key_of(id).is_none()).collect();
        let directory = self.nodes.covering(&named).await?;
        let nodes = ids.iter().map(|id| node_of(id, &directory)).collect::<Result<_, _>>()?;
        // Noted first, since this future may be dropped while the request is on its way.
        let asked = named.iter().map(|id| ((*id).clone(), Instant::now()));
        self.recall(group, |memory| memory.asked.extend(asked));
        let request = wire::DeleteNodes { nodes, id: group.to_owned() };
        let result = self.change("NodeGroupDeleteNodes", &request).await;
        if matches!(result, Err(CloudError::Refused { .. } | CloudError::NotSent(_))) {
            self.recall(group, |memory| memory.asked.retain(|id, _| !named.contains(&id)));
        }
        result
    }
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
