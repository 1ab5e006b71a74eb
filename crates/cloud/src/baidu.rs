//! Baidu Cloud's container engine (CCE), through its legacy API. [`v2`] has the newer one.

mod client;
mod config;
mod credentials;
mod failure;
mod replies;
mod signature;
#[cfg(test)]
mod tests;
mod v2;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use backon::{BackoffBuilder, ExponentialBuilder};
use bellows_model::{Blueprint, GroupSpec, Listing, Name};
use futures::{StreamExt, stream};
use serde_json::json;

use crate::{CloudError, Provider, Setup, SetupError, config_file};
use client::Client;
use config::Config;

pub(crate) const NAME: &str = "baiducloud";
const GPU_LABEL: &str = "baidu/nvidia_name";
const ID_SCHEME: &str = "cce://";
const EXPOSED: &str = "the cloud config's Endpoint is plain HTTP, so others on the network can \
                       read and replay its requests; start it with https://";

const DEADLINE: Duration = Duration::from_secs(20);
const FIRST_RELEASE_PAUSE: Duration = Duration::from_millis(300);
const RELEASE_RETRIES: usize = 2;
const CHECKS_AT_ONCE: usize = 16;
/// How long a group's check may hold up the start. Its listings will tell the rest.
const CHECK_PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Baidu {
    client: Client,
    cluster: String,
    is_exposed: bool,
    groups: Vec<GroupSpec>,
}

pub(crate) fn connect(setup: &Setup) -> Result<Arc<dyn Provider>, SetupError> {
    let path = setup.required_config(NAME)?;
    let in_config = |problem| SetupError::Config { path: path.to_owned(), problem };
    let json = config_file::read(path).map_err(in_config)?;
    let fields = config::object(&json).map_err(in_config)?;
    if config::is_v2(fields).map_err(in_config)? {
        return v2::connect(setup, path, fields);
    }
    let config = Config::from_json(&json).map_err(in_config)?;
    if setup.groups.is_empty() {
        let mend = "the legacy CCE API cannot discover groups; name each with --nodes=MIN:MAX:ID";
        return Err(SetupError::Flag(format!(
            "--cloud-provider={NAME} has no group to scale: {mend}"
        )));
    }
    if !setup.discovery.is_empty() {
        tracing::warn!(
            "--node-group-auto-discovery has no effect: only groups in --nodes are scaled"
        );
    }
    Ok(Arc::new(Baidu { groups: setup.groups.clone(), ..Baidu::new(config, DEADLINE)? }))
}

impl Baidu {
    fn new(config: Config, deadline: Duration) -> Result<Self, SetupError> {
        Ok(Self {
            cluster: config.cluster.clone(),
            is_exposed: config.is_plain_http() && !config.is_loopback(),
            client: Client::new(config, deadline)?,
            groups: Vec::new(),
        })
    }

    fn about<'a>(&'a self, group: &'a str) -> [(&'a str, &'a str); 2] {
        [("clusterUuid", &self.cluster), ("groupId", group)]
    }

    /// Repeats a release, which its token makes safe. One doubtful attempt taints all later
    /// failures: a refusal may then only mean that the machines are gone already.
    async fn release_with_retries(&self, body: &str) -> Result<(), CloudError> {
        let token = client_token()?;
        let query = [("clientToken", token.as_str()), ("scalingDown", "")];
        let mut pauses = ExponentialBuilder::new()
            .with_min_delay(FIRST_RELEASE_PAUSE)
            .with_max_times(RELEASE_RETRIES)
            .build();
        let mut doubt = None;
        loop {
            let Err(error) = self.client.post("/v1/cluster", &query, body).await else {
                return Ok(());
            };
            let pause = pauses.next().filter(|_| !matches!(error, CloudError::Refused { .. }));
            let Some(pause) = pause else {
                return Err(match doubt {
                    Some(doubt) => CloudError::Doubtful(format!("{doubt}; then: {error}")),
                    None => error,
                });
            };
            tracing::debug!(%error, "trying a release again");
            if matches!(error, CloudError::Doubtful(_)) {
                doubt = Some(error);
            }
            tokio::time::sleep(pause).await;
        }
    }
}

#[async_trait]
impl Provider for Baidu {
    fn gpu_label(&self) -> Option<Name> {
        Some(GPU_LABEL.into())
    }

    fn discovers(&self) -> bool {
        false
    }

    async fn groups(&self) -> Result<Vec<GroupSpec>, CloudError> {
        let ids: Vec<Name> = self.groups.iter().map(|group| group.id.clone()).collect();
        let check = |id: Name| async move { (self.describe(&id).await, id) };
        let mut checks = stream::iter(ids).map(check).buffer_unordered(CHECKS_AT_ONCE);
        while let Ok(Some((outcome, id))) =
            tokio::time::timeout(CHECK_PATIENCE, checks.next()).await
        {
            if let Err(CloudError::Refused { code, message }) = outcome {
                return Err(CloudError::Refused {
                    code,
                    message: format!("group {id}: {message}"),
                });
            }
        }
        Ok(self.groups.clone())
    }

    fn warnings(&self) -> Vec<String> {
        let releases = "removing a CCE node also releases its pay-as-you-go disks and public IP";
        [releases].into_iter().chain(self.is_exposed.then_some(EXPOSED)).map(String::from).collect()
    }

    async fn list(&self, group: &str) -> Result<Listing, CloudError> {
        let reply = self.client.get("/v1/cluster/group/instances", &self.about(group)).await?;
        replies::listing(&reply).map_err(|problem| unusable("listing", group, &problem))
    }

    async fn describe(&self, group: &str) -> Result<Blueprint, CloudError> {
        let reply = self.client.get("/v1/cluster/group", &self.about(group)).await?;
        replies::blueprint(&reply).map_err(|problem| unusable("description", group, &problem))
    }

    /// Sent exactly once: the call takes no token, so a second attempt could buy a second batch.
    async fn grow(&self, group: &str, count: u32) -> Result<(), CloudError> {
        if count == 0 {
            return Ok(());
        }
        let ([cluster, group], count) = (self.about(group), count.to_string());
        let query = [cluster, group, ("num", &count)];
        self.client.post("/v1/cluster/group/scaling_up", &query, "").await
    }

    async fn release(&self, _group: &str, instances: &[Name]) -> Result<(), CloudError> {
        if instances.is_empty() {
            return Ok(());
        }
        let entry = |id: &Name| Ok(json!({"instanceId": instance_id(id)?}));
        let entries = instances.iter().map(entry).collect::<Result<Vec<_>, CloudError>>()?;
        let body = json!({"clusterUuid": self.cluster, "authCode": "", "nodeInfo": entries});
        self.release_with_retries(&body.to_string()).await
    }
}

fn unusable(what: &str, group: &str, problem: &str) -> CloudError {
    CloudError::Doubtful(format!("the cloud's {what} of group {group} is unusable: {problem}"))
}

fn instance_id(provider_id: &str) -> Result<&str, CloudError> {
    let id = provider_id.strip_prefix(ID_SCHEME).filter(|id| !id.trim().is_empty());
    id.ok_or_else(|| CloudError::Refused {
        code: "InvalidProviderID".to_owned(),
        message: format!("{provider_id:?} is not {ID_SCHEME}<instance id>; nothing was released"),
    })
}

fn client_token() -> Result<String, CloudError> {
    let mut bytes = [0; 16];
    let random = client::cryptography().secure_random;
    random.fill(&mut bytes).map_err(|_| CloudError::NotSent("no source of randomness".into()))?;
    Ok(hex::encode(bytes))
}
