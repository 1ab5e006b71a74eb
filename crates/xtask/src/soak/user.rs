//! The owner of the work, who tries again for as long as the API server is away.

use std::time::Duration;

use bellows_testkit::objects::name;
use bellows_testkit::{Api, ApiError, Kind, Method, Value, json};
use tokio::time::sleep;

use super::record::Recorder;

/// On all that the user creates, and on nothing that Bellows does.
pub const LABEL: &str = "bellows.test/work";
const RETRY: Duration = Duration::from_millis(500);

pub struct User {
    pub api: Api,
    pub recorder: Recorder,
}

impl User {
    pub fn new(api: Api, recorder: Recorder) -> Self {
        Self { api, recorder }
    }

    pub async fn create(&self, object: impl Into<Value>) {
        let mut object = object.into();
        object["metadata"]["labels"][LABEL] = "true".into();
        self.persist(name(&object), async || self.api.create(&object).await).await;
    }

    pub async fn set_spec(&self, kind: Kind, name: &str, spec: Value) {
        let patch = json!({"spec": spec});
        self.persist(name, async || self.api.patch(kind, name, &patch).await).await;
    }

    pub async fn delete(&self, kind: Kind, name: &str) {
        let (path, options) = (kind.path(name), json!({"propagationPolicy": "Background"}));
        self.persist(name, async || self.api.call(Method::DELETE, &path, Some(&options)).await)
            .await;
    }

    /// Gives `Null` if it cannot be read now.
    pub async fn peek(&self, kind: Kind, name: &str) -> Value {
        self.api.get(kind, name).await.ok().flatten().unwrap_or_default()
    }

    async fn persist(&self, name: &str, call: impl AsyncFn() -> Result<Value, ApiError>) {
        while let Err(error) = call().await {
            match error.status {
                // An earlier try did get through.
                Some(409) => return,
                Some(404) if error.to_string().contains(&format!("\"{name}\" not found")) => return,
                // A server that is starting forbids everything, and knows no custom kind.
                None | Some(401 | 403 | 404 | 429 | 500..) => sleep(RETRY).await,
                Some(_) => return self.recorder.write().troubles.push(error.to_string()),
            }
        }
    }
}
