//! CustomResourceDefinitions.

use serde_json::{Value, json};

use crate::{apps, autoscaler, osgym};

/// The names under which a kind is served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the fields are Kubernetes's own")]
pub struct Identity {
    pub group: &'static str,
    pub version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
}

impl Identity {
    /// The `apiVersion` of its objects.
    pub fn api_version(&self) -> String {
        match self.group {
            "" => self.version.to_owned(),
            group => format!("{group}/{}", self.version),
        }
    }
}

/// Every CRD that Bellows serves.
pub fn crds() -> Vec<Value> {
    let all = std::iter::once(autoscaler::definition()).chain(osgym::definitions());
    all.chain(apps::definitions()).map(Definition::into_crd).collect()
}

/// What a kind's CRD is made from.
#[derive(Clone)]
pub(crate) struct Definition {
    pub identity: Identity,
    pub description: &'static str,
    pub is_namespaced: bool,
    pub short_name: &'static str,
    pub category: &'static str,
    pub longest_name: Option<u32>,
    pub spec: Value,
    pub status: Option<Value>,
    /// The paths of the scale subresource.
    pub scale: Option<Value>,
    /// The columns before Age.
    pub columns: Vec<Value>,
}

/// A column of `kubectl get`.
pub(crate) fn column(name: &str, of_type: &str, path: &str) -> Value {
    json!({"name": name, "type": of_type, "jsonPath": path})
}

/// A column of `kubectl get -o wide`.
pub(crate) fn wide_column(name: &str, of_type: &str, path: &str) -> Value {
    let mut column = column(name, of_type, path);
    column["priority"] = 1.into();
    column
}

impl Definition {
    fn into_crd(mut self) -> Value {
        let Identity { group, version, kind, plural } = self.identity;
        self.columns.push(column("Age", "date", ".metadata.creationTimestamp"));
        let mut fields = json!({
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object"},
            "spec": self.spec,
        });
        if let Some(longest) = self.longest_name {
            fields["metadata"]["properties"] =
                json!({"name": {"type": "string", "maxLength": longest}});
        }
        let mut subresources = json!({});
        if let Some(status) = self.status {
            fields["status"] = status;
            subresources["status"] = json!({});
        }
        if let Some(scale) = self.scale {
            subresources["scale"] = scale;
        }
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {
                "group": group,
                "scope": if self.is_namespaced { "Namespaced" } else { "Cluster" },
                "names": {
                    "kind": kind,
                    "plural": plural,
                    "singular": kind.to_lowercase(),
                    "shortNames": [self.short_name],
                    "categories": [self.category],
                },
                "versions": [{
                    "name": version,
                    "served": true,
                    "storage": true,
                    "subresources": subresources,
                    "additionalPrinterColumns": self.columns,
                    "schema": {"openAPIV3Schema": {
                        "type": "object",
                        "description": self.description,
                        "required": ["spec"],
                        "properties": fields,
                    }},
                }],
            },
        })
    }
}
