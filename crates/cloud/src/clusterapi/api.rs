//! Calls to the management cluster. Each has a deadline, and none is retried.

use std::collections::HashMap;
use std::env;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bellows_ingest::read_shallow;
use http::header::CONTENT_TYPE;
use http::{Method, Request};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::failure::{before_sending, cause, not_served, rejection};
use super::objects::{items, text};
use crate::error::refused;
use crate::{CloudError, ClusterClient, SetupError};

const DEADLINE: Duration = Duration::from_secs(20);
const PAGE_SIZE: u32 = 500;
/// An upgrade may add a kind or retire a version.
const DISCOVERY_LIFE: Duration = Duration::from_secs(600);
const USUAL_GROUP: &str = "cluster.x-k8s.io";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// One kind, in the version that is spoken.
#[derive(Clone)]
pub(super) struct Resource {
    pub group: String,
    version: String,
    pub plural: String,
}

type Kinds = Arc<HashMap<String, Resource>>;

pub(super) struct Api {
    client: kube::Client,
    /// Cluster API's own group, which also begins its annotations.
    pub group: String,
    version: Option<String>,
    discovered: Mutex<HashMap<String, (Instant, Kinds)>>,
}

impl Api {
    pub fn new(management: ClusterClient) -> Result<Self, SetupError> {
        let variable = |name: &str| match env::var(name).ok().filter(|it| !it.is_empty()) {
            Some(value) if escape(&value) != value => Err(SetupError::Flag(format!(
                "${name} is {value:?}; use only letters, digits, dots and dashes"
            ))),
            value => Ok(value),
        };
        Ok(Self {
            client: management.0,
            group: variable("CAPI_GROUP")?.unwrap_or_else(|| USUAL_GROUP.to_owned()),
            version: variable("CAPI_VERSION")?,
            discovered: Mutex::default(),
        })
    }

    /// One of Cluster API's kinds, if it is installed.
    pub async fn optional(&self, kind: &str) -> Result<Option<Resource>, CloudError> {
        Ok(self.kinds(&self.group, self.version.as_deref()).await?.get(kind).cloned())
    }

    pub async fn resource(&self, kind: &str) -> Result<Resource, CloudError> {
        self.optional(kind).await?.ok_or_else(|| not_served(&format!("{kind} in {}", self.group)))
    }

    /// The object that an `infrastructureRef` of either version names.
    pub async fn referent(&self, namespace: &str, reference: &Value) -> Result<Value, CloudError> {
        let older = text(&reference["apiVersion"]).split_once('/').map(|(group, _)| group);
        let Some(group) = reference["apiGroup"].as_str().or(older) else { return Ok(Value::Null) };
        let kind = text(&reference["kind"]);
        let kinds = self.kinds(group, None).await?;
        let resource = kinds.get(kind).ok_or_else(|| not_served(&format!("{kind} in {group}")))?;
        self.get(resource, namespace, text(&reference["name"])).await
    }

    async fn kinds(&self, group: &str, version: Option<&str>) -> Result<Kinds, CloudError> {
        let mut discovered = self.discovered.lock().await;
        if let Some((at, kinds)) = discovered.get(group)
            && at.elapsed() < DISCOVERY_LIFE
        {
            return Ok(kinds.clone());
        }
        let root = format!("/apis/{}", escape(group));
        let versions = match version {
            Some(version) => vec![version.to_owned()],
            // The preferred version comes first, but need not have every kind.
            None => items(&self.discover(&root).await?["versions"])
                .iter()
                .map(|it| text(&it["version"]).to_owned())
                .collect(),
        };
        let mut kinds = HashMap::new();
        for version in versions {
            let served = self.discover(&format!("{root}/{}", escape(&version))).await?;
            for entry in items(&served["resources"]) {
                let plural = text(&entry["name"]).to_owned();
                if !plural.contains('/') {
                    let resource =
                        Resource { group: group.to_owned(), version: version.clone(), plural };
                    kinds.entry(text(&entry["kind"]).to_owned()).or_insert(resource);
                }
            }
        }
        let kinds = Arc::new(kinds);
        discovered.insert(group.to_owned(), (Instant::now(), kinds.clone()));
        Ok(kinds)
    }

    async fn discover(&self, path: &str) -> Result<Value, CloudError> {
        match self.call(Method::GET, path, None, "").await {
            Err(error) if error.has_code("NotFound") => Err(not_served(path)),
            outcome => outcome,
        }
    }

    pub async fn get(
        &self,
        resource: &Resource,
        namespace: &str,
        name: &str,
    ) -> Result<Value, CloudError> {
        let path = format!("{}/{}", resource.path(Some(namespace)), escape(name));
        self.call(Method::GET, &path, None, &resource.rule("get", "")).await
    }

    /// Replaces an object or a subresource such as `/scale`, if its `resourceVersion` is current.
    pub async fn put(
        &self,
        resource: &Resource,
        subresource: &str,
        object: &Value,
    ) -> Result<(), CloudError> {
        let metadata = &object["metadata"];
        let collection = resource.path(Some(text(&metadata["namespace"])));
        let path = format!("{collection}/{}{subresource}", escape(text(&metadata["name"])));
        let rule = resource.rule("update", subresource);
        self.call(Method::PUT, &path, Some(object), &rule).await.map(drop)
    }

    /// Reads a collection page by page, and keeps only what `shrink` makes of each object.
    pub async fn list<T>(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        shrink: impl Fn(&Value) -> T,
    ) -> Result<Vec<T>, CloudError> {
        let (collection, rule) = (resource.path(namespace), resource.rule("list", ""));
        let (mut all, mut token) = (Vec::new(), String::new());
        loop {
            let path = format!("{collection}?limit={PAGE_SIZE}&continue={token}");
            // One object that is nested too deep to read must not cost the whole page.
            let page = self.exchange(Method::GET, &path, None, &rule, read_shallow).await?;
            all.extend(items(&page["items"]).iter().map(&shrink));
            token = escape(text(&page["metadata"]["continue"]));
            if token.is_empty() {
                return Ok(all);
            }
        }
    }

    /// `rule` is the RBAC rule that the call needs.
    pub async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
        rule: &str,
    ) -> Result<Value, CloudError> {
        self.exchange(method, path, body, rule, |reply| serde_json::from_str(reply)).await
    }

    async fn exchange(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
        rule: &str,
        read: fn(&str) -> serde_json::Result<Value>,
    ) -> Result<Value, CloudError> {
        // A read or a review changes nothing, whatever became of it.
        let unknown =
            if method == Method::PUT { CloudError::Doubtful } else { CloudError::NotSent };
        let unknown = |problem: &str| unknown(format!("the management cluster: {problem}"));
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header(CONTENT_TYPE, "application/json")
            .body(body.map(Value::to_string).unwrap_or_default().into_bytes())
            .map_err(|error| refused("BadRequest", error.to_string()))?;
        match timeout(DEADLINE, self.client.request_text(request)).await {
            Ok(Ok(reply)) => read(&reply)
                .ok()
                .filter(|reply: &Value| reply["kind"].is_string())
                .ok_or_else(|| unknown("the reply is no Kubernetes object")),
            Ok(Err(kube::Error::Api(status))) => Err(rejection(status.code, &status.message, rule)
                .unwrap_or_else(|| unknown(&format!("status {}", status.code)))),
            Ok(Err(error)) => {
                Err(before_sending(&error).unwrap_or_else(|| unknown(&cause(&error))))
            }
            Err(_) => Err(unknown(&format!("no answer within {} s", DEADLINE.as_secs()))),
        }
    }
}

impl Resource {
    fn path(&self, namespace: Option<&str>) -> String {
        let scope = namespace.map(|it| format!("/namespaces/{}", escape(it))).unwrap_or_default();
        let [group, version, plural] =
            [&self.group, &self.version, &self.plural].map(|it| escape(it));
        format!("/apis/{group}/{version}{scope}/{plural}")
    }

    pub fn rule(&self, verb: &str, subresource: &str) -> String {
        let Self { group, plural, .. } = self;
        format!("{{apiGroups: [{group}], resources: [{plural}{subresource}], verbs: [{verb}]}}")
    }
}

fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}
