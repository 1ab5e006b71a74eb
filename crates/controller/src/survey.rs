//! One look at a cluster, for commands that only read.

use std::time::Duration;

use bellows_api::{Identity, apps, autoscaler, osgym};
use bellows_model::{Human, Key, Kind, Time};
use k8s_openapi::api::core::v1::ConfigMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::api::{Api, ApiError, Resource, UNFINISHED, parse};
use crate::clock::wall_time;
use crate::pauses::PAUSE_CONFIG_MAP;
use crate::priorities::PRIORITY_CONFIG_MAP;
use crate::report::REPORT_KEY;
use crate::store::last_updated;
use crate::watch::KINDS;
use crate::{Connection, Error};

/// A controller writes its status far more often than this.
const STALE_AFTER: Duration = Duration::from_mins(10);

const PRIORITY_CLASSES: Identity = Identity {
    group: "scheduling.k8s.io",
    version: "v1",
    kind: "PriorityClass",
    plural: "priorityclasses",
};
const RUNTIME_CLASSES: Identity = Identity {
    group: "node.k8s.io",
    version: "v1",
    kind: "RuntimeClass",
    plural: "runtimeclasses",
};
const LIMIT_RANGES: Identity =
    Identity { group: "", version: "v1", kind: "LimitRange", plural: "limitranges" };
const POD_METRICS: Identity =
    Identity { group: "metrics.k8s.io", version: "v1beta1", kind: "PodMetrics", plural: "pods" };
const NODE_METRICS: Identity = Identity { kind: "NodeMetrics", plural: "nodes", ..POD_METRICS };
const CUSTOM: [Identity; 9] = [
    autoscaler::IDENTITY,
    osgym::TEMPLATES,
    osgym::POOLS,
    osgym::SANDBOXES,
    osgym::CLAIMS,
    apps::PLANS,
    apps::TEMPLATES,
    apps::SERVICES,
    apps::APPS,
];

/// What is read besides the kinds that node scaling rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    /// What pods and nodes use, where the metrics API answers.
    pub metrics: bool,
    /// Autoscalers, HPAs, and the objects of pools and apps.
    pub custom: bool,
}

/// What could not be read.
#[derive(Debug, Default)]
pub struct Gaps {
    /// The kinds of the model among it.
    pub unseen: Vec<Kind>,
    /// Each gap, with its mend.
    pub warnings: Vec<String>,
}

/// Reads a cluster. It never writes, and never asks for a Secret.
pub struct Survey {
    api: Api,
    gaps: Gaps,
}

/// Takes one object, as JSON with its `apiVersion` and `kind`. An error ends the survey.
pub type Take<'a> = &'a mut dyn FnMut(&str) -> Result<(), Error>;

impl Survey {
    /// Reads the credentials. No call is made yet.
    pub async fn connect(connection: &Connection) -> Result<Self, Error> {
        Ok(Self { api: Api::connect(connection).await?, gaps: Gaps::default() })
    }

    /// Lists the objects, a page at a time. Only pods and nodes must be readable.
    pub async fn objects(&mut self, extras: Extras, take: Take<'_>) -> Result<(), Error> {
        for (kind, loss) in KINDS {
            let (resource, name) = (Resource::of(kind), kind_name(kind));
            let Err(error) = self.list(resource, &name, take).await? else { continue };
            if matches!(kind, Kind::Pod | Kind::Node) || error.code().is_none() {
                return Err(Error::failed(format!("cannot list {}: {error}", resource.plural())));
            }
            if !(resource.is_custom() && error.is_not_found()) {
                self.gaps.unseen.push(kind);
                self.warn(resource, loss, &error);
            }
        }
        for (resource, name, loss) in optional(extras) {
            match self.list(resource, name, take).await? {
                Err(error) if !error.is_not_found() => self.warn(resource, loss, &error),
                _ => {}
            }
        }
        Ok(())
    }

    /// Those of the controller's status, pause and priority ConfigMaps that exist.
    pub async fn config_maps(&mut self, namespace: &str, status_name: &str) -> Vec<Value> {
        let mut found = Vec::new();
        let (mut missed, mut refusal) = (Vec::new(), None);
        for name in [status_name, PAUSE_CONFIG_MAP, PRIORITY_CONFIG_MAP] {
            match self.config_map(&Key::new(namespace, name)).await {
                Ok(map) => found.extend(map),
                Err(error) => {
                    missed.push(name);
                    refusal = Some(error);
                }
            }
        }
        if let Some(error) = refusal {
            self.gaps.warnings.push(format!(
                "what a controller keeps in {namespace} ({}) is unknown: {}",
                missed.join(", "),
                mend(&error)
            ));
        }
        self.gaps.warnings.extend(found.iter().filter_map(|map| staleness(map, wall_time())));
        found.iter().filter_map(|map| serde_json::to_value(map).ok()).collect()
    }

    /// Ends the survey.
    pub fn gaps(self) -> Gaps {
        self.gaps
    }

    /// The autoscaler's own role may list ConfigMaps that it may not get.
    async fn config_map(&self, key: &Key) -> Result<Option<ConfigMap>, ApiError> {
        match self.api.find(&Resource::CONFIG_MAPS.object(key)).await {
            Err(refusal) if refusal.is_forbidden() => {
                self.api.find_listed(Resource::CONFIG_MAPS, key).await.map_err(|_| refusal)
            }
            outcome => outcome,
        }
    }

    /// The outer error is that of `take`, and the inner one the server's.
    async fn list(
        &self,
        resource: Resource,
        kind: &str,
        take: Take<'_>,
    ) -> Result<Result<(), ApiError>, Error> {
        let resource = match resource.served(&self.api).await {
            Ok(resource) => resource,
            Err(error) => return Ok(Err(error)),
        };
        let query = resource.select("", if kind == "Pod" { UNFINISHED } else { "" });
        let (api_version, mut stopped) = (resource.api_version(), None);
        let visit = |json: &str| {
            take(&with_type(json, &api_version, kind)?).map_err(|error| {
                stopped = Some(error);
                ApiError::malformed("it was not taken")
            })
        };
        let listed = self.api.for_each(&query, visit).await;
        stopped.map_or(Ok(listed), Err)
    }

    fn warn(&mut self, resource: Resource, loss: &str, error: &ApiError) {
        let (plural, mend) = (resource.plural(), mend(error));
        let what =
            if resource.api_version().starts_with(POD_METRICS.group) { "metrics of " } else { "" };
        self.gaps.warnings.push(format!("{what}{plural} cannot be listed, so {loss}; {mend}"));
    }
}

/// Each resource outside the model, with its kind and what is lost without it.
fn optional(extras: Extras) -> Vec<(Resource, &'static str, &'static str)> {
    let entry = |identity: Identity, loss| (Resource::custom(identity), identity.kind, loss);
    let mut wanted = vec![
        entry(PRIORITY_CLASSES, "pods of manifests get no priority from them"),
        entry(RUNTIME_CLASSES, "pods of manifests get no overhead from them"),
        entry(LIMIT_RANGES, "pods of manifests get no default requests"),
    ];
    if extras.custom {
        let loss = "they cannot be explained";
        wanted.push((Resource::HPAS, "HorizontalPodAutoscaler", loss));
        wanted.extend(CUSTOM.map(|identity| entry(identity, loss)));
    }
    if extras.metrics {
        wanted.extend([POD_METRICS, NODE_METRICS].map(|it| entry(it, "their use is not shown")));
    }
    wanted
}

/// A kind as Kubernetes spells it.
pub fn kind_name(kind: Kind) -> String {
    match kind {
        Kind::CsiNode => "CSINode".to_owned(),
        _ => format!("{kind:?}"),
    }
}

/// The missing rule, if that is what is wrong, or else the whole error.
fn mend(error: &ApiError) -> String {
    let message = error.to_string();
    message.rfind("add the rule").map_or(&*message, |start| &message[start..]).to_owned()
}

/// The items of a built-in list do not say what they are.
fn with_type(json: &str, api_version: &str, kind: &str) -> Result<String, ApiError> {
    #[derive(Deserialize)]
    struct Item {
        kind: Option<IgnoredAny>,
        #[serde(rename = "metadata")]
        _metadata: IgnoredAny,
    }
    let is_typed = parse::<Item>(json.as_bytes())?.kind.is_some();
    Ok(match json.strip_prefix('{') {
        Some(rest) if !is_typed => {
            format!(r#"{{"apiVersion":"{api_version}","kind":"{kind}",{rest}"#)
        }
        _ => json.to_owned(),
    })
}

fn staleness(map: &ConfigMap, now: Time) -> Option<String> {
    map.binary_data.as_ref()?.get(REPORT_KEY)?;
    let age = now.to_the_second().since(last_updated(map)?.to_the_second());
    (age > STALE_AFTER).then(|| {
        format!("the controller last reported {} ago, so its groups may be out of date", Human(age))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_item_says_once_what_it_is() {
        let typed = with_type(r#"{"metadata":{"kind":1}}"#, "v1", "Pod").unwrap();
        assert_eq!(typed, r#"{"apiVersion":"v1","kind":"Pod","metadata":{"kind":1}}"#);
        assert_eq!(with_type(&typed, "v1", "Pod").unwrap(), typed);
        assert!(with_type("{}", "v1", "Pod").is_err());
    }

    #[test]
    fn a_report_that_is_no_longer_written_is_said_to_be_old() {
        let written = "1970-01-01 00:00:05.12 +0000 UTC";
        let map = serde_json::from_value(json!({
            "metadata": {"annotations": {"cluster-autoscaler.kubernetes.io/last-updated": written}},
            "binaryData": {REPORT_KEY: ""},
        }));
        let at = |seconds| staleness(map.as_ref().unwrap(), Time::from_seconds(seconds));
        assert_eq!(at(60), None);
        assert!(at(3605).unwrap().contains("1h ago"));
    }
}
