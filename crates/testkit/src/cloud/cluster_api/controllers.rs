//! Stands in for Cluster API's controllers: each group is a MachineDeployment with one MachineSet,
//! and each of the cloud's machines is a Machine.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::sleep;

use super::objects::{machine, owned, scalable, template};
use crate::cloud::{Group, Machine, Shared, Status};
use crate::objects::{items, name, text};
use crate::{ApiError, Kind};

const PACE: Duration = Duration::from_millis(50);
const CAPACITY: &str = "capacity.cluster-autoscaler.kubernetes.io";

pub(super) struct Controllers {
    cloud: Arc<Shared>,
    groups: HashMap<String, Mutex<Published>>,
}

/// What the API server has been told about one group.
struct Published {
    set: Value,
    machines: BTreeMap<String, Status>,
    /// The replicas in the spec, and in the status.
    counts: (usize, usize),
}

impl Controllers {
    pub async fn start(cloud: &Arc<Shared>) -> Result<Arc<Self>, ApiError> {
        let groups = try_join_all(cloud.groups.iter().map(|group| found(cloud, group))).await?;
        let this = Arc::new(Self { cloud: cloud.clone(), groups: groups.into_iter().collect() });
        this.publish_all().await?;
        let running = this.clone();
        cloud.spawn(async move {
            loop {
                sleep(PACE).await;
                // What fails is still unpublished in the next round.
                drop(running.publish_all().await);
            }
        });
        Ok(this)
    }

    pub fn live(&self, group: &str) -> Vec<Machine> {
        let ledger = self.cloud.ledger();
        ledger.members(group).filter(|it| it.status != Status::Deleting).cloned().collect()
    }

    /// Lets a write to a group's scale through, and acts on it at once.
    pub async fn resize(
        &self,
        id: &str,
        wanted: usize,
        write: impl Future<Output = Result<Value, ApiError>>,
    ) -> Result<Value, ApiError> {
        let Some((group, published)) = self.cloud.group(id).zip(self.groups.get(id)) else {
            return write.await;
        };
        let mut published = published.lock().await;
        let (reply, mut live) = (write.await?, self.live(id));
        if wanted > live.len() {
            self.cloud.order(group, (wanted - live.len()) as u32);
        } else {
            let mut marked = self.cloud.api.list(Kind::MACHINE).await?;
            let mark = "cluster.x-k8s.io/delete-machine";
            marked.retain(|it| it["metadata"]["annotations"][mark].is_string());
            // Those that have no Machine yet, the marked, the unhealthy, and then the oldest.
            live.sort_by_key(|it| {
                let is_marked = marked.iter().any(|machine| name(machine) == it.id);
                (published.machines.contains_key(&it.id), !is_marked, it.status == Status::Running)
            });
            live[..live.len() - wanted].iter().for_each(|it| self.cloud.release(&it.id));
        }
        self.publish(id, &mut published).await?;
        Ok(reply)
    }

    async fn publish_all(&self) -> Result<(), ApiError> {
        let mut listed: HashMap<String, BTreeMap<String, Status>> = HashMap::new();
        for it in self.cloud.ledger().machines.values() {
            listed.entry(it.group.clone()).or_default().insert(it.id.clone(), it.status);
        }
        let rounds = self.groups.iter().map(|(id, published)| {
            let machines = listed.remove(id).unwrap_or_default();
            async move {
                let mut published = published.lock().await;
                if published.machines == machines && published.counts.1 == machines.len() {
                    return Ok(());
                }
                self.publish(id, &mut published).await
            }
        });
        futures::future::join_all(rounds).await.into_iter().collect()
    }

    async fn publish(&self, group: &str, published: &mut Published) -> Result<(), ApiError> {
        let (api, listed) = (&self.cloud.api, self.cloud.listed(group, None));
        let counts = (self.live(group).len(), listed.len());
        for Machine { id, status, .. } in &listed {
            let before = published.machines.get(id).copied();
            if before.is_none() {
                let mut object = machine(id, &published.set);
                object["metadata"]["finalizers"] = json!(["machine.cluster.x-k8s.io"]);
                (object["spec"], object["status"]) = (spec(id, *status), state(*status));
                api.create(&object).await?;
            }
            if before != Some(*status) && *status == Status::Deleting {
                api.delete_now(Kind::MACHINE, id).await?;
            } else if before.is_some_and(|before| before != *status) {
                let patch = json!({"spec": spec(id, *status), "status": state(*status)});
                api.patch(Kind::MACHINE, id, &patch).await?;
            }
            published.machines.insert(id.clone(), *status);
        }
        if published.counts != counts {
            let patch = json!({"spec": {"replicas": counts.0}, "status": {"replicas": counts.1}});
            api.patch(Kind::MACHINE_DEPLOYMENT, group, &patch).await?;
            api.patch(Kind::MACHINE_SET, group, &patch).await?;
            published.counts = counts;
        }
        let is_gone = |id: &&String| !listed.iter().any(|it| it.id == **id);
        let gone: Vec<String> = published.machines.keys().filter(is_gone).cloned().collect();
        for id in gone {
            api.delete_now(Kind::MACHINE, &id).await?;
            api.patch(Kind::MACHINE, &id, &json!({"metadata": {"finalizers": null}})).await?;
            published.machines.remove(&id);
        }
        Ok(())
    }
}

async fn found(cloud: &Shared, group: &Group) -> Result<(String, Mutex<Published>), ApiError> {
    let (id, limits) = (&group.id, (group.min, group.max));
    let node = group.settled_node(id, id);
    let labels = node["metadata"]["labels"].as_object().into_iter().flatten();
    let labels = labels.filter(|(key, _)| *key != "kubernetes.io/hostname");
    let labels: Vec<_> = labels.map(|(key, value)| format!("{key}={}", text(value))).collect();
    let taint =
        |it: &Value| format!("{}={}:{}", text(&it["key"]), text(&it["value"]), text(&it["effect"]));
    let taints: Vec<_> = items(&node["spec"]["taints"]).iter().map(taint).collect();

    let mut deployment = scalable(Kind::MACHINE_DEPLOYMENT, id, group.initial, limits);
    let annotations = &mut deployment["metadata"]["annotations"];
    annotations[format!("{CAPACITY}/labels")] = labels.join(",").into();
    annotations[format!("{CAPACITY}/taints")] = taints.join(",").into();
    cloud.api.create(&template(id, json!({"capacity": node["status"]["capacity"]}))).await?;
    let deployment = cloud.api.create(&deployment).await?;
    let set = owned(scalable(Kind::MACHINE_SET, id, group.initial, limits), &deployment);
    let set = cloud.api.create(&set).await?;
    let counts = (group.initial as usize, 0);
    Ok((id.clone(), Mutex::new(Published { set, machines: BTreeMap::new(), counts })))
}

/// A Machine gets its provider id only once it runs.
fn spec(id: &str, status: Status) -> Value {
    match status {
        Status::Running => json!({"providerID": format!("cce://{id}")}),
        _ => json!({}),
    }
}

fn state(status: Status) -> Value {
    match status {
        Status::Creating => json!({"phase": "Provisioning"}),
        Status::Running => json!({"phase": "Running"}),
        Status::Deleting => json!({"phase": "Deleting"}),
        Status::CreateFailed => {
            let failure = json!({"failureMessage": status.on_the_wire()});
            json!({"phase": "Failed", "deprecated": {"v1beta1": failure}})
        }
    }
}
