//! What is asked about, as kubectl spells it.

use bellows_api::{Identity, apps, autoscaler, osgym};

use crate::failure::Failure;
use crate::suggest::did_you_mean;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Pod,
    Node,
    Autoscaler,
    Hpa,
    Pool,
    Claim,
    Sandbox,
    App,
}

/// Each topic, its usual name, and kubectl's short name.
const TOPICS: [(Topic, &str, &str); 8] = [
    (Topic::Pod, "pod", "po"),
    (Topic::Node, "node", "no"),
    (Topic::Autoscaler, "autoscaler", "bas"),
    (Topic::Hpa, "hpa", "hpa"),
    (Topic::Pool, "pool", "oswp"),
    (Topic::Claim, "claim", "osbc"),
    (Topic::Sandbox, "sandbox", "osbx"),
    (Topic::App, "app", "bka"),
];

impl Topic {
    pub fn identity(self) -> Identity {
        let built_in = |group, version, kind, plural| Identity { group, version, kind, plural };
        match self {
            Self::Pod => built_in("", "v1", "Pod", "pods"),
            Self::Node => built_in("", "v1", "Node", "nodes"),
            Self::Hpa => {
                built_in("autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers")
            }
            Self::Autoscaler => autoscaler::IDENTITY,
            Self::Pool => osgym::POOLS,
            Self::Claim => osgym::CLAIMS,
            Self::Sandbox => osgym::SANDBOXES,
            Self::App => apps::APPS,
        }
    }

    pub fn kind(self) -> &'static str {
        self.identity().kind
    }

    /// What people call a kind.
    pub fn usual_name(kind: &str) -> &str {
        let found = TOPICS.into_iter().find(|(topic, ..)| topic.kind() == kind);
        found.map_or(kind, |(_, usual, _)| usual)
    }

    /// Whether the node engine answers for it.
    pub fn is_core(self) -> bool {
        matches!(self, Self::Pod | Self::Node)
    }

    /// `kubectl get -o name` prints the API group after a dot.
    fn named(typed: &str) -> Result<Self, Failure> {
        let word = typed.split('.').next().unwrap_or_default().to_lowercase();
        let is_meant = |(topic, usual, short): &(Self, &str, &str)| {
            let Identity { kind, plural, .. } = topic.identity();
            let has_ending = |ending| word.strip_suffix(ending) == Some(*usual);
            ["", "s", "es"].into_iter().any(has_ending)
                || [*short, plural, &kind.to_lowercase()].contains(&word.as_str())
        };
        TOPICS.into_iter().find(is_meant).map(|(topic, ..)| topic).ok_or_else(|| {
            let usual = TOPICS.map(|(_, usual, _)| usual);
            let known = usual.into_iter().chain(TOPICS.map(|(topic, ..)| topic.kind()));
            let hint = did_you_mean(&word, known, "");
            let hint = hint.unwrap_or_else(|| format!("choose from {}", usual.join(", ")));
            Failure::usage(format!("{typed:?} is no kind that can be explained; {hint}"))
        })
    }
}

/// Reads `KIND/NAME`, or `KIND` and `NAME`.
pub fn read<'a>(first: &'a str, second: Option<&'a str>) -> Result<(Topic, &'a str), Failure> {
    let (kind, name) = match (first.split_once('/'), second) {
        (Some(both), None) => both,
        (None, name) => (first, name.unwrap_or_default()),
        (Some(_), Some(more)) => {
            return Err(Failure::usage(format!("{more:?} is too much; name one object at a time")));
        }
    };
    let topic = Topic::named(kind)?;
    match name.split_once('/') {
        _ if name.is_empty() => Err(Failure::usage(format!("name the {kind}, as in {kind}/NAME"))),
        Some((namespace, name)) => {
            Err(Failure::usage(format!("a name has no slash; write {kind}/{name} -n {namespace}")))
        }
        None => Ok((topic, name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_that_kubectl_takes_for_a_custom_resource_is_taken() {
        let crds = bellows_api::crds();
        for topic in [Topic::Autoscaler, Topic::Pool, Topic::Claim, Topic::Sandbox, Topic::App] {
            let crd = crds.iter().find(|it| it["spec"]["names"]["kind"] == topic.kind()).unwrap();
            let names = &crd["spec"]["names"];
            let whole = &crd["metadata"]["name"];
            for name in [&names["kind"], &names["plural"], &names["shortNames"][0], whole] {
                assert_eq!(read(name.as_str().unwrap(), Some("a")).unwrap(), (topic, "a"));
            }
        }
        assert_eq!(read("nodes/10.0.0.1", None).unwrap(), (Topic::Node, "10.0.0.1"));
    }
}
