//! RBAC rules for a test's user. Those of Bellows are read from the chart.

use std::fs;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cargo;
use crate::wait::OrFail;

/// RBAC rules to grant.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rights {
    /// The rules of a ClusterRole.
    #[serde(rename = "cluster")]
    pub everywhere: Vec<Value>,
    /// The rules of a Role in kube-system.
    #[serde(rename = "namespace")]
    pub in_kube_system: Vec<Value>,
}

/// An RBAC rule. Resources and verbs are separated by spaces.
pub fn rule(api_group: &str, resources: &str, verbs: &str) -> Value {
    let words = |list: &str| list.split_whitespace().collect::<Value>();
    json!({"apiGroups": [api_group], "resources": words(resources), "verbs": words(verbs)})
}

impl Rights {
    /// What Cluster Autoscaler's example manifests for Baidu Cloud grant, plus Leases.
    pub fn cluster_autoscaler() -> Self {
        let read = "watch list get";
        let mut own_config_maps = rule("", "configmaps", "delete get update watch");
        own_config_maps["resourceNames"] =
            json!(["cluster-autoscaler-status", "cluster-autoscaler-priority-expander"]);
        Self {
            everywhere: vec![
                rule("", "events endpoints", "create patch"),
                rule("", "pods/eviction", "create"),
                rule("", "pods/status", "update"),
                rule("", "nodes", "watch list get update"),
                rule("", "namespaces pods services replicationcontrollers", read),
                rule("", "persistentvolumeclaims persistentvolumes", read),
                rule("extensions", "replicasets daemonsets", read),
                rule("policy", "poddisruptionbudgets", "watch list"),
                rule("apps", "statefulsets replicasets", read),
                rule("storage.k8s.io", "storageclasses", read),
            ],
            in_kube_system: vec![
                rule("", "configmaps", "create list watch"),
                own_config_maps,
                rule("coordination.k8s.io", "leases", "create get update"),
            ],
        }
    }

    /// What the chart grants for node scaling.
    pub fn nodes() -> Self {
        Self::of_chart(&["base", "nodes"])
    }

    /// What the chart grants for Autoscalers.
    pub fn autoscaler() -> Self {
        Self::of_chart(&["base", "autoscalers"])
    }

    /// What the chart grants for sandbox pools, which lets a drain win a sandbox too.
    pub fn pools() -> Self {
        Self::of_chart(&["base", "pools"])
    }

    /// What the chart grants for BkApps.
    pub fn apps() -> Self {
        Self::of_chart(&["base", "apps"])
    }

    /// What the chart adds for the Fleet API.
    pub fn fleet_api() -> Self {
        Self::of_chart(&["fleet-api"])
    }

    /// The rules in these files of the chart's folder `rules`, named without `.yaml`.
    pub fn of_chart(parts: &[&str]) -> Self {
        let read = |part: &&str| -> Result<Self> {
            let path = cargo::workspace().join(format!("deploy/chart/rules/{part}.yaml"));
            let place = || format!("cannot read {}", path.display());
            serde_saphyr::from_str(&fs::read_to_string(&path).with_context(place)?)
                .with_context(place)
        };
        parts.iter().map(|part| read(part).or_fail()).fold(Self::default(), Self::and)
    }

    /// These rights, with no cluster-wide rule for this resource.
    #[must_use]
    pub fn without(mut self, resource: &str) -> Self {
        self.everywhere.retain_mut(|rule| {
            let Some(resources) = rule["resources"].as_array_mut() else { return true };
            resources.retain(|it| it != resource);
            !resources.is_empty()
        });
        self
    }

    /// Reading everything and writing nothing.
    pub fn read_only() -> Self {
        Self::default().with(rule("*", "*", "watch list get"))
    }

    /// These rights and those.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.everywhere.extend(other.everywhere);
        self.in_kube_system.extend(other.in_kube_system);
        self
    }

    /// These rights and one more cluster-wide rule.
    #[must_use]
    pub fn with(mut self, rule: Value) -> Self {
        self.everywhere.push(rule);
        self
    }
}
