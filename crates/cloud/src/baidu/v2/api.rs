//! The calls of the v2 API. None is retried here.

use std::sync::OnceLock;

use bellows_model::{Blueprint, Name};
use serde_json::{Value, json};

use super::pages::Pages;
use super::replies::{self, Group, Member, Phase, Task, Tasks};
use super::template::{self, Surroundings};
use crate::CloudError;
use crate::baidu::client::Client;
use crate::baidu::config::object;
use crate::baidu::unusable;
use crate::error::refused;
use crate::json::Fields;

const INSTANCES_PER_PAGE: u32 = 1000;
const OTHERS_PER_PAGE: u32 = 100;

pub(super) struct Api {
    client: Client,
    cluster: String,
    /// The cluster's limit of pods on a node, or 0 if it states none.
    most_pods: OnceLock<u32>,
}

/// Whether the text can stand in a path or a host name as it is.
pub(super) fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '-' | '_'))
}

impl Api {
    pub fn new(cluster: String, client: Client) -> Self {
        Self { client, cluster, most_pods: OnceLock::new() }
    }

    fn path(&self, group: &str, call: &str) -> Result<String, CloudError> {
        if !is_identifier(group) {
            let message = format!("{group:?} is not the id of an instance group");
            return Err(refused("InvalidGroupID", message));
        }
        Ok(format!("/cluster/{}/instancegroup/{group}{call}", self.cluster))
    }

    fn pages<'a, T>(
        &'a self,
        path: &'a str,
        parse: fn(Fields<'_>) -> Result<T, String>,
    ) -> Pages<'a, T> {
        let client = &self.client;
        Pages { client, path, filter: None, size: OTHERS_PER_PAGE, entries: "list", parse }
    }

    pub async fn groups(&self) -> Result<Vec<Group>, CloudError> {
        let path = format!("/cluster/{}/instancegroups", self.cluster);
        self.pages(&path, Group::read).all(|group| &group.id).await
    }

    pub async fn group(&self, group: &str) -> Result<Group, CloudError> {
        self.read_group(group, Group::read).await
    }

    pub async fn blueprint(
        &self,
        group: &str,
        region: Option<&str>,
    ) -> Result<Blueprint, CloudError> {
        let surroundings = Surroundings { region, most_pods: self.most_pods().await? };
        self.read_group(group, |fields| template::blueprint(fields, surroundings)).await
    }

    async fn read_group<T>(
        &self,
        group: &str,
        parse: impl Fn(Fields<'_>) -> Result<T, String>,
    ) -> Result<T, CloudError> {
        let reply = self.client.get(&self.path(group, "")?, &[]).await?;
        let parsed = object(&reply).and_then(|reply| parse(reply.object("instanceGroup")?));
        parsed.map_err(|problem| unusable("description", group, &problem))
    }

    async fn most_pods(&self) -> Result<u32, CloudError> {
        if let Some(known) = self.most_pods.get() {
            return Ok(*known);
        }
        let stated = match self.client.get(&format!("/cluster/{}", self.cluster), &[]).await {
            Ok(reply) => replies::most_pods(&reply).map_err(|problem| {
                CloudError::Doubtful(format!("the cluster's description is unusable: {problem}"))
            })?,
            // Keys that may not read the cluster can still scale its groups.
            Err(error @ CloudError::Refused { .. }) => {
                tracing::debug!(%error, "the cluster's limit of pods on a node is unknown");
                return Ok(0);
            }
            Err(error) => return Err(error),
        };
        Ok(*self.most_pods.get_or_init(|| stated))
    }

    pub async fn members(&self, group: &str) -> Result<Vec<Member>, CloudError> {
        let path = self.path(group, "/instances")?;
        let pages = Pages { size: INSTANCES_PER_PAGE, ..self.pages(&path, Member::read) };
        let mut members = pages.all(|member| &member.cce_id).await?;
        members.retain(|member| member.phase != Phase::Deleted);
        Ok(members)
    }

    /// The order of tasks is not documented, so the newest are sought at both ends.
    pub async fn tasks(&self, group: &str) -> Result<Tasks, CloudError> {
        let pages = self.pages("/tasks/InstanceGroupReplicas", Task::read);
        let pages = Pages { filter: Some(("targetID", group)), entries: "items", ..pages };
        let (mut tasks, total) = pages.page(1).await?;
        if total > OTHERS_PER_PAGE {
            tasks.extend(pages.page(total.div_ceil(OTHERS_PER_PAGE)).await?.0);
        }
        Ok(Tasks::of(tasks))
    }

    /// `cce_id` was checked when it was listed.
    pub async fn instance_failure(&self, cce_id: &str) -> Result<Option<Name>, CloudError> {
        let reply = self.client.get(&format!("/event/instance/{cce_id}"), &[]).await?;
        replies::failed_step(&reply).map_err(CloudError::Doubtful)
    }

    pub async fn scale_up(&self, group: &str, target: u32) -> Result<(), CloudError> {
        let (path, target) = (self.path(group, "/scaleup")?, target.to_string());
        acknowledged(&self.client.put(&path, &[("upToReplicas", &target)], "").await?, "taskID")
    }

    pub async fn scale_down(
        &self,
        group: &str,
        cce_ids: &[&str],
        releases_disks: bool,
    ) -> Result<(), CloudError> {
        let body = json!({
            "instancesToBeRemoved": cce_ids,
            "cleanPolicy": "Delete",
            "deleteOption": delete_options(releases_disks),
        });
        let path = self.path(group, "/scaledown")?;
        acknowledged(&self.client.put(&path, &[], &body.to_string()).await?, "taskID")
    }

    /// Unlike a scale-down, this states the target, so a repeat cannot lower it further.
    pub async fn delete_down_to(
        &self,
        group: &str,
        target: u32,
        cce_ids: &[&str],
        releases_disks: bool,
    ) -> Result<(), CloudError> {
        let body = json!({
            "replicas": target,
            "instanceIDs": cce_ids,
            "deleteInstance": true,
            "deleteOption": delete_options(releases_disks),
        });
        let path = self.path(group, "/replicas")?;
        acknowledged(&self.client.put(&path, &[], &body.to_string()).await?, "requestID")
    }

    /// Should CCE find a machine too many after all, it may not destroy it.
    pub async fn set_target(&self, group: &str, target: u32) -> Result<(), CloudError> {
        let body = json!({"replicas": target, "deleteInstance": false}).to_string();
        let reply = self.client.put(&self.path(group, "/replicas")?, &[], &body).await?;
        acknowledged(&reply, "requestID")
    }
}

/// `moveOut` would take the machine out of the cluster and leave it billed.
fn delete_options(releases_disks: bool) -> Value {
    json!({"moveOut": false, "deleteResource": releases_disks, "deleteCDSSnapshot": false})
}

fn acknowledged(reply: &Value, key: &str) -> Result<(), CloudError> {
    match Fields::of(reply).map(|reply| reply.text(key)) {
        Some(Ok(id)) if !id.is_empty() => Ok(()),
        _ => Err(CloudError::Doubtful(format!("the cloud's reply has no {key}"))),
    }
}
