//! Reading and writing the scale subresource, and an Autoscaler's status.

use std::sync::Arc;

use bellows_api::autoscaler::Status;
use bellows_model::Key;
use bellows_replicas::{Outcome, Scale, TargetId};
use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::AUTOSCALERS;
use super::discovery::Discovery;
use super::lanes::Lanes;
use crate::api::{Api, ApiError, encode};

/// The reads in flight for each API group, and the writes, so that a slow webhook holds up only
/// what it is called for.
const AT_ONCE: usize = 32;

pub struct Targets {
    api: Api,
    discovery: Arc<Discovery>,
    lanes: Lanes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireScale {
    spec: Side,
    status: Side,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Side {
    replicas: u32,
    selector: String,
}

impl Targets {
    pub fn new(api: Api, discovery: Arc<Discovery>) -> Self {
        Self { api, discovery, lanes: Lanes::new(AT_ONCE) }
    }

    pub async fn read(&self, namespace: &str, target: &TargetId) -> Result<Scale, String> {
        let path = self.path(namespace, target).await?;
        let _place = self.lanes.enter(format!("read {}", target.group)).await;
        match self.api.get(&path).await {
            Ok(WireScale { spec, status }) => Ok(Scale {
                replicas: spec.replicas,
                running: status.replicas,
                selector: status.selector,
            }),
            Err(error) if error.is_not_found() => {
                Err(format!("{target} does not exist; create it, or mend scaleTargetRef"))
            }
            Err(error) => Err(error.to_string()),
        }
    }

    pub async fn write(&self, namespace: &str, target: &TargetId, replicas: u32) -> Outcome {
        let path = match self.path(namespace, target).await {
            Ok(path) => path,
            Err(error) => return Outcome::Refused(error),
        };
        let _place = self.lanes.enter(format!("write {}", target.group)).await;
        match self.api.write(Method::PATCH, &path, &json!({"spec": {"replicas": replicas}})).await {
            Ok(()) => Outcome::Done,
            Err(error) if error.may_have_acted() => Outcome::Doubtful(error.to_string()),
            Err(error) => Outcome::Refused(error.to_string()),
        }
    }

    /// Replaces the status of an Autoscaler, and never that of a later one of the same name.
    pub async fn write_status(
        &self,
        key: &Key,
        uid: &str,
        status: &Status,
    ) -> Result<(), ApiError> {
        let path = format!("{}/status", AUTOSCALERS.object(key));
        let patch = json!([
            {"op": "test", "path": "/metadata/uid", "value": uid},
            {"op": "add", "path": "/status", "value": status},
        ]);
        let _place = self.lanes.enter(AUTOSCALERS.plural().to_owned()).await;
        self.api.write(Method::PATCH, &path, &patch).await
    }

    async fn path(&self, namespace: &str, target: &TargetId) -> Result<String, String> {
        let served = self.discovery.locate(&target.group, &target.kind).await?;
        if !served.has_scale {
            let mend = "target another kind, or add the subresource to its CRD";
            return Err(format!("a {} has no scale subresource; {mend}", target.kind));
        }
        let (namespace, name) = (encode(namespace), encode(&target.name));
        Ok(format!("{}/namespaces/{namespace}/{}/{name}/scale", served.root, served.plural))
    }
}
