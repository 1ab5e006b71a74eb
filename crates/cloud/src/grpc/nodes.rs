//! The cluster's Nodes as a server wants them: many find a machine by its Node's name or labels.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bellows_model::{Instance, Name};
use kube::api::ListParams;
use kube::core::Request;
use serde::Deserialize;
use tokio::sync::Mutex;

use super::wire::NodeRef;
use crate::CloudError;

const PAGE: u32 = 500;
const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
const LASTS: Duration = Duration::from_secs(300);

/// By provider id in lower case.
#[derive(Default)]
pub(super) struct Directory(HashMap<String, NodeRef>);

impl Directory {
    pub fn get(&self, id: &str) -> Option<&NodeRef> {
        self.0.get(&id.to_lowercase())
    }

    /// The workers that are none of the `listed` machines, yet have the scheme of one.
    /// If nothing is listed, any scheme will do.
    pub fn strays(&self, listed: &[Name]) -> Vec<&NodeRef> {
        let named = listed.iter().filter(|id| Instance::key_of(id).is_none());
        let listed: HashSet<_> = named.map(|id| id.to_lowercase()).collect();
        let schemes: HashSet<_> = listed.iter().map(|id| scheme(id)).collect();
        let is_stray = |id: &str| {
            !id.is_empty()
                && !listed.contains(id)
                && (schemes.is_empty() || schemes.contains(&scheme(id)))
        };
        let workers = self.0.iter().filter(|(_, node)| !node.labels.contains_key(CONTROL_PLANE));
        workers.filter(|(id, _)| is_stray(id)).map(|(_, node)| node).collect()
    }
}

fn scheme(id: &str) -> Option<&str> {
    id.split_once("://").map(|(scheme, _)| scheme)
}

pub(super) struct Nodes {
    client: kube::Client,
    last: Mutex<Option<(Instant, Arc<Directory>)>>,
}

impl Nodes {
    pub fn new(client: kube::Client) -> Self {
        Self { client, last: Mutex::default() }
    }

    /// One reading serves many releases, as long as it has their Nodes.
    pub async fn covering(&self, ids: &[&Name]) -> Result<Arc<Directory>, CloudError> {
        let covers = |known: &Directory| ids.iter().all(|id| known.get(id).is_some());
        self.read_unless(|at, known| at.elapsed() < LASTS && covers(known)).await
    }

    pub async fn current(&self) -> Result<Arc<Directory>, CloudError> {
        self.read_unless(|_, _| false).await
    }

    async fn read_unless(
        &self,
        will_do: impl Fn(Instant, &Directory) -> bool,
    ) -> Result<Arc<Directory>, CloudError> {
        let asked = Instant::now();
        let mut last = self.last.lock().await;
        if let Some((at, known)) = &*last
            && (*at >= asked || will_do(*at, known))
        {
            return Ok(known.clone());
        }
        let started = Instant::now();
        let unread = |error| CloudError::NotSent(format!("the Nodes cannot be listed: {error}"));
        let directory = Arc::new(self.read().await.map_err(unread)?);
        *last = Some((started, directory.clone()));
        Ok(directory)
    }

    async fn read(&self) -> Result<Directory, kube::Error> {
        let (mut directory, mut place) = (Directory::default(), ListParams::default().limit(PAGE));
        loop {
            let request = Request::new("/api/v1/nodes").list(&place);
            let page: Page =
                self.client.request(request.map_err(kube::Error::BuildRequest)?).await?;
            for Node { metadata, spec: Spec { provider_id } } in page.items {
                let Metadata { name, labels, annotations, .. } = metadata;
                let key = provider_id.to_lowercase();
                directory.0.insert(key, NodeRef { provider_id, name, labels, annotations });
            }
            if page.metadata.r#continue.is_empty() {
                return Ok(directory);
            }
            place.continue_token = Some(page.metadata.r#continue);
        }
    }
}

#[derive(Deserialize)]
struct Page {
    metadata: Metadata,
    items: Vec<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
    labels: BTreeMap<String, String>,
    annotations: BTreeMap<String, String>,
    r#continue: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    #[serde(rename = "providerID")]
    provider_id: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_is_an_unlisted_worker_with_the_scheme_of_the_listed_machines() {
        let mut directory = Directory::default();
        for id in ["aws:///listed", "aws:///stray", "aws:///master", "kind://other", ""] {
            let role = id.ends_with("master").then(|| (CONTROL_PLANE.to_owned(), String::new()));
            let labels = role.into_iter().collect();
            directory
                .0
                .insert(id.into(), NodeRef { name: id.into(), labels, ..NodeRef::default() });
        }
        let strays = directory.strays(&["aws:///Listed".into()]);
        assert_eq!(strays.iter().map(|node| &node.name).collect::<Vec<_>>(), ["aws:///stray"]);
        assert_eq!(directory.strays(&[]).len(), 3);
    }
}
