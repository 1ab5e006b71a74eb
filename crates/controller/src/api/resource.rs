//! Where each kind of object is served.

use std::fmt;

use bellows_api::Identity;
use bellows_model::{Key, Kind, Selector};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;

use super::{Api, ApiError};

/// The field selector for pods that still take room.
pub const UNFINISHED: &str = "status.phase!=Succeeded,status.phase!=Failed";

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// Makes any text one segment of a path, or one value in a query.
pub fn encode(text: &str) -> impl fmt::Display {
    utf8_percent_encode(text, RESERVED)
}

/// A resource of the API. `Display` gives it as an RBAC rule names it.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    group: &'static str,
    version: &'static str,
    plural: &'static str,
}

impl Resource {
    pub const PODS: Self = Self::core("pods");
    pub const NODES: Self = Self::core("nodes");
    pub const EVENTS: Self = Self::core("events");
    pub const CONFIG_MAPS: Self = Self::core("configmaps");
    pub const LEASES: Self = Self::v1("coordination.k8s.io", "leases");
    pub const SECRETS: Self = Self::core("secrets");
    pub const HPAS: Self =
        Self { group: "autoscaling", version: "v2", plural: "horizontalpodautoscalers" };

    pub const fn custom(identity: Identity) -> Self {
        Self { group: identity.group, version: identity.version, plural: identity.plural }
    }

    const fn v1(group: &'static str, plural: &'static str) -> Self {
        Self { group, version: "v1", plural }
    }

    const fn core(plural: &'static str) -> Self {
        Self::v1("", plural)
    }

    /// Whether it is served only while its CRD is installed.
    pub fn is_custom(&self) -> bool {
        // Kubernetes's own groups have no dot, or end in this.
        self.group.contains('.') && !self.group.ends_with(".k8s.io")
    }

    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Pod => Self::PODS,
            Kind::Node => Self::NODES,
            Kind::Namespace => Self::core("namespaces"),
            Kind::PodDisruptionBudget => Self::v1("policy", "poddisruptionbudgets"),
            Kind::PersistentVolumeClaim => Self::core("persistentvolumeclaims"),
            Kind::PersistentVolume => Self::core("persistentvolumes"),
            Kind::StorageClass => Self::v1("storage.k8s.io", "storageclasses"),
            Kind::CsiNode => Self::v1("storage.k8s.io", "csinodes"),
            Kind::Deployment => Self::v1("apps", "deployments"),
            Kind::ReplicaSet => Self::v1("apps", "replicasets"),
            Kind::ReplicationController => Self::core("replicationcontrollers"),
            Kind::StatefulSet => Self::v1("apps", "statefulsets"),
            Kind::DaemonSet => Self::v1("apps", "daemonsets"),
            Kind::Job => Self::v1("batch", "jobs"),
            Kind::ResourceQuota => Self::core("resourcequotas"),
            Kind::PodTemplate => Self::core("podtemplates"),
            Kind::CapacityBuffer => Self {
                group: "autoscaling.x-k8s.io",
                version: "v1beta1",
                plural: "capacitybuffers",
            },
        }
    }

    /// Asks which version of a custom resource is served. Asking the resource itself would not do:
    /// a role that lacks it gets a 403 whether it exists or not.
    pub async fn served(self, api: &Api) -> Result<Self, ApiError> {
        if !self.is_custom() {
            return Ok(self);
        }
        let oldest = (self.version != "v1alpha1").then_some(Self { version: "v1alpha1", ..self });
        for resource in std::iter::once(self).chain(oldest) {
            let found = api.find::<Resources>(&resource.root()).await?;
            if found.is_some_and(|served| served.has(resource.plural)) {
                return Ok(resource);
            }
        }
        Err(ApiError::Refused { code: 404, message: format!("{self} is not served") })
    }

    pub fn plural(self) -> &'static str {
        self.plural
    }

    pub fn api_version(self) -> String {
        match self.group {
            "" => self.version.to_owned(),
            group => format!("{group}/{}", self.version),
        }
    }

    fn root(self) -> String {
        match self.group {
            "" => format!("/api/{}", self.version),
            group => format!("/apis/{group}/{}", self.version),
        }
    }

    /// The path of its objects in a namespace, or of all of them for an empty one.
    pub fn collection(self, namespace: &str) -> String {
        match namespace {
            "" => format!("{}/{}", self.root(), self.plural),
            _ => format!("{}/namespaces/{}/{}", self.root(), encode(namespace), self.plural),
        }
    }

    pub fn object(self, key: &Key) -> String {
        format!("{}/{}", self.collection(&key.namespace), encode(&key.name))
    }

    /// Its objects that match a field selector, which may be empty.
    pub fn select(self, namespace: &str, fields: &str) -> Query {
        Query(format!("{}?fieldSelector={}", self.collection(namespace), encode(fields)))
    }

    /// The one object with this key, as a set.
    pub fn only(self, key: &Key) -> Query {
        self.select(&key.namespace, &format!("metadata.name={}", key.name))
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "apiGroups: [\"{}\"], resources: [{}]", self.group, self.plural)
    }
}

/// The resources of one version of an API group.
#[derive(Deserialize)]
pub struct Resources {
    resources: Vec<Described>,
}

#[derive(Deserialize)]
struct Described {
    name: String,
    kind: String,
}

impl Resources {
    /// Whether it has a resource, or a subresource such as `deployments/scale`.
    pub fn has(&self, name: &str) -> bool {
        self.resources.iter().any(|resource| resource.name == name)
    }

    pub fn plural_of(&self, kind: &str) -> Option<&str> {
        let found = self.resources.iter().find(|it| it.kind == kind && !it.name.contains('/'));
        found.map(|resource| resource.name.as_str())
    }
}

/// A set of objects that can be listed and watched.
pub struct Query(String);

impl Query {
    /// Those of its objects that a label selector picks.
    pub fn labelled(&self, selector: &Selector) -> Self {
        Self(self.with(&format!("labelSelector={}", encode(&selector.to_string()))))
    }

    /// Its path, with more parameters.
    pub fn with(&self, parameters: &str) -> String {
        format!("{}&{parameters}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_segment() {
        let path = Resource::CONFIG_MAPS.object(&Key::new("a/b", "c?d=e"));
        assert_eq!(path, "/api/v1/namespaces/a%2Fb/configmaps/c%3Fd%3De");
    }
}
