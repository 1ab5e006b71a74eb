//! What a replica's request is for.

use bellows_model::keys;
use bellows_testkit::objects::{items, taints, text};
use bellows_testkit::{Method, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    /// With its path.
    Read(String),
    /// Takes or renews the Lease.
    Hold,
    /// Gives it up.
    Vacate,
    /// An event, or the status ConfigMap with no order that waits to be listed.
    Report,
    /// Stores an order. Sending it comes next.
    Intent,
    Order,
    Release,
    /// Taints this node for removal.
    Taint(String),
    /// Marks the removal of this node as final. Releasing its machine comes next.
    Commit(String),
    /// Evicts this pod.
    Evict(String),
    /// Deletes this pod.
    Delete(String),
    /// Gives a sandbox to a claim. Telling the claim comes next.
    Bind,
    /// Sets the replicas of an Autoscaler's target.
    Scale,
    /// Writes a Deployment of an app.
    Deploy,
    /// Any other write, with its path.
    Write(String),
}

impl Act {
    pub fn of_cloud_call(method: &Method, path: &str) -> Self {
        match *method {
            Method::GET => Self::Read(path.to_owned()),
            _ if path.ends_with("/scaling_up") => Self::Order,
            _ => Self::Release,
        }
    }

    pub fn of_api_call(method: &Method, path: &str, body: &Value) -> Self {
        if method == Method::GET {
            return Self::Read(path.to_owned());
        }
        let steps: Vec<_> = path.split('/').collect();
        match steps[..] {
            [.., "leases"] | [.., "leases", _] => match text(&body["spec"]["holderIdentity"]) {
                "" => Self::Vacate,
                _ => Self::Hold,
            },
            [.., "configmaps", _] if stores_an_order(body) => Self::Intent,
            [.., "configmaps" | "events"] | [.., "configmaps", _] => Self::Report,
            [.., "nodes", node] if body["metadata"]["annotations"][keys::COMMITTED].is_string() => {
                Self::Commit(node.to_owned())
            }
            [.., "nodes", node] if taints(body).iter().any(|key| key == keys::TO_BE_DELETED) => {
                Self::Taint(node.to_owned())
            }
            [.., "pods", pod, "eviction"] => Self::Evict(pod.to_owned()),
            [.., "pods", pod] if method == Method::DELETE => Self::Delete(pod.to_owned()),
            [.., "osgymsandboxes", _, "status"] if body["status"]["claim"].is_object() => {
                Self::Bind
            }
            [.., "scale"] => Self::Scale,
            [.., "deployments", _] => Self::Deploy,
            _ => Self::Write(path.to_owned()),
        }
    }

    /// Whether only the leader may do it.
    pub fn needs_lease(&self) -> bool {
        !matches!(self, Self::Read(_) | Self::Hold | Self::Vacate)
    }

    /// Whether it is the work of a controller, and no mere report.
    pub fn is_work(&self) -> bool {
        self.needs_lease() && *self != Self::Report
    }
}

fn stores_an_order(map: &Value) -> bool {
    let state: Value = text(&map["data"]["bellows-state"]).parse().unwrap_or_default();
    let mut orders = items(&state["groups"]).iter().flat_map(|group| items(&group["orders"]));
    orders.any(|order| order["unlisted"].as_u64() > Some(0))
}

#[cfg(test)]
mod tests {
    use bellows_testkit::json;

    use super::*;

    #[test]
    fn an_eviction_and_a_deletion_name_their_pod_and_a_hint_is_neither() {
        let act = |method, tail: &str| {
            let path = format!("/api/v1/namespaces/default/pods/{tail}");
            Act::of_api_call(&method, &path, &Value::Null)
        };
        assert_eq!(act(Method::POST, "web/eviction"), Act::Evict("web".into()));
        assert_eq!(act(Method::DELETE, "web"), Act::Delete("web".into()));
        assert!(act(Method::PATCH, "web/status").is_work());
        assert!(!act(Method::GET, "web").needs_lease());
    }

    #[test]
    fn giving_up_the_lease_is_not_holding_it() {
        let act = |holder| {
            let lease = json!({"spec": {"holderIdentity": holder}});
            Act::of_api_call(&Method::PUT, "/apis/g/v1/namespaces/n/leases/ours", &lease)
        };
        assert_eq!([act("a"), act("")], [Act::Hold, Act::Vacate]);
    }
}
