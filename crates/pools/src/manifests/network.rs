//! The NetworkPolicy that keeps sandboxes from each other and from the cluster.

use std::collections::BTreeSet;
use std::net::IpAddr;

use bellows_api::osgym::SANDBOX_LABEL;
use bellows_model::keys;
use ipnet::IpNet;
use serde_json::{Value, json};

use crate::names::digest;

pub(crate) const SHIELD_NAME: &str = "bellows-sandboxes";

/// Private, shared, reserved and link-local ranges, where clusters and metadata services live.
const INTERNAL: [&str; 11] = [
    "10.0.0.0/8",
    "100.64.0.0/10",
    // Azure's agent for VMs has a public address.
    "168.63.129.16/32",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "240.0.0.0/4",
    "fc00::/7",
    "fe80::/10",
];
const NAMESPACE_LABEL: &str = "kubernetes.io/metadata.name";

/// Whom sandboxes may talk to, besides the internet and the cluster's DNS.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Network {
    /// The namespace that Bellows runs in, whose pods may call sandboxes.
    pub home: String,
    /// Other addresses that may call them.
    pub callers: Vec<IpNet>,
    /// More addresses that they may not call.
    pub blocked: Vec<IpNet>,
}

#[derive(Debug)]
pub(crate) struct Shield {
    pub manifest: Value,
    pub digest: String,
}

impl Shield {
    /// `addresses` are those of the nodes and their pods, which need not be private.
    pub fn new<'a>(network: &Network, addresses: impl Iterator<Item = &'a String>) -> Self {
        let texts = addresses.map(String::as_str).chain(INTERNAL);
        let ranges = texts
            .filter_map(|it| it.parse().or_else(|_| it.parse::<IpAddr>().map(IpNet::from)).ok());
        let blocked = ranges.chain(network.blocked.iter().copied()).collect::<BTreeSet<IpNet>>();
        let spec = json!({
            "podSelector": {"matchExpressions": [{"key": SANDBOX_LABEL, "operator": "Exists"}]},
            "policyTypes": ["Ingress", "Egress"],
            "ingress": [{"from": callers(network)}],
            "egress": destinations(&IpNet::aggregate(&blocked.into_iter().collect())),
        });
        let digest = digest(&spec);
        let manifest = json!({
            "apiVersion": "networking.k8s.io/v1",
            "kind": "NetworkPolicy",
            "metadata": {
                "name": SHIELD_NAME,
                "labels": {SANDBOX_LABEL: ""},
                "annotations": {keys::DIGEST: digest},
            },
            "spec": spec,
        });
        Self { manifest, digest }
    }
}

fn callers(network: &Network) -> Value {
    let no_sandbox =
        json!({"matchExpressions": [{"key": SANDBOX_LABEL, "operator": "DoesNotExist"}]});
    let home = json!({"matchLabels": {NAMESPACE_LABEL: network.home}});
    let pods = [
        json!({"podSelector": no_sandbox}),
        json!({"podSelector": no_sandbox, "namespaceSelector": home}),
    ];
    let ranges =
        network.callers.iter().map(|it| json!({"ipBlock": {"cidr": it.trunc().to_string()}}));
    pods.into_iter().chain(ranges).collect()
}

fn destinations(blocked: &[IpNet]) -> Value {
    let dns = json!({
        "to": [{
            "namespaceSelector": {"matchLabels": {NAMESPACE_LABEL: "kube-system"}},
            "podSelector": {"matchLabels": {"k8s-app": "kube-dns"}},
        }],
        "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}],
    });
    let families = ["0.0.0.0/0", "::/0"].into_iter().filter_map(|all| all.parse::<IpNet>().ok());
    let open = families.filter(|all| !blocked.contains(all)).map(|all| {
        let except = blocked.iter().filter(|range| all.contains(*range)).map(ToString::to_string);
        json!({"to": [{"ipBlock": {"cidr": all.to_string(), "except": except.collect::<Value>()}}]})
    });
    std::iter::once(dns).chain(open).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shield(blocked: &[&str], addresses: &[&str]) -> Shield {
        let blocked = blocked.iter().map(|range| range.parse().unwrap()).collect();
        let addresses: Vec<String> = addresses.iter().map(ToString::to_string).collect();
        Shield::new(&Network { blocked, ..Network::default() }, addresses.iter())
    }

    #[test]
    fn only_a_node_with_a_public_address_changes_the_policy() {
        let bare = shield(&[], &[]).digest;
        assert_eq!(shield(&[], &["10.1.2.3", "10.244.1.0/24", "fd00::1", "node-1"]).digest, bare);
        for public in ["203.0.113.7", "2001:db8:1::/64"] {
            assert_ne!(shield(&[], &[public]).digest, bare);
        }
    }

    /// The API server refuses an exception that is as large as its range.
    #[test]
    fn a_family_that_is_blocked_whole_gets_no_rule() {
        let open = |blocked| {
            let rules = shield(blocked, &[]).manifest["spec"]["egress"].take();
            let ranges = rules.as_array().unwrap().iter().map(|it| &it["to"][0]["ipBlock"]["cidr"]);
            ranges.filter(|range| range.is_string()).cloned().collect::<Value>()
        };
        assert_eq!(open(&["0.0.0.0/1", "128.0.0.0/1"]), json!(["::/0"]));
        assert_eq!(open(&["0.0.0.0/0", "::/0"]), json!([]));
    }
}
