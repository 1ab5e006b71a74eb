//! Which version of an API group is served, and under which name a kind is.

use std::sync::Arc;
use std::time::Duration;

use bellows_model::Name;
use serde::Deserialize;

use crate::api::{Api, ApiError, Resources, encode};
use crate::shared::Shared;

/// How long an answer holds, and so how soon a new CRD or adapter is noticed.
const LIFETIME: Duration = Duration::from_secs(5);

type Found<T> = Result<Arc<T>, ApiError>;

pub struct Discovery {
    api: Api,
    versions: Shared<Name, Found<Vec<String>>>,
    resources: Shared<String, Found<Resources>>,
}

/// Where the objects of a kind are served.
pub struct Served {
    /// The path of the group's version.
    pub root: String,
    pub plural: String,
    pub has_scale: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    preferred_version: Option<Version>,
    versions: Vec<Version>,
}

#[derive(Deserialize)]
struct Version {
    version: String,
}

impl Discovery {
    pub fn new(api: Api) -> Self {
        Self { api, versions: Shared::new(LIFETIME), resources: Shared::new(LIFETIME) }
    }

    /// A group's versions, the preferred one first. None if the group is not served.
    pub async fn versions(&self, group: &str) -> Found<Vec<String>> {
        if group.is_empty() {
            return Ok(Arc::new(vec!["v1".to_owned()]));
        }
        // `.` and `..` are no groups, and as segments of a path they would lead elsewhere.
        if group.chars().all(|it| it == '.') {
            return Ok(Arc::default());
        }
        let read = async {
            let found = self.api.find::<Group>(&format!("/apis/{}", encode(group))).await?;
            let all = found
                .into_iter()
                .flat_map(|it| it.preferred_version.into_iter().chain(it.versions));
            Ok(Arc::new(all.map(|it| it.version).collect()))
        };
        self.versions.get(group.into(), LIFETIME, read).await
    }

    /// Finds a kind, in whichever version has it.
    pub async fn locate(&self, group: &str, kind: &str) -> Result<Served, String> {
        for version in self.versions(group).await.map_err(|error| error.to_string())?.iter() {
            let root = match group {
                "" => format!("/api/{}", encode(version)),
                _ => format!("/apis/{}/{}", encode(group), encode(version)),
            };
            let read = async { self.api.get(&root).await.map(Arc::new) };
            let served = self.resources.get(root.clone(), LIFETIME, read).await;
            let served = served.map_err(|error| error.to_string())?;
            if let Some(plural) = served.plural_of(kind) {
                let has_scale = served.has(&format!("{plural}/scale"));
                return Ok(Served { root, plural: plural.to_owned(), has_scale });
            }
        }
        Err(format!(
            "the cluster serves no kind {kind:?} in the API group {group:?}; check kind and \
             apiVersion against `kubectl api-resources`"
        ))
    }
}
