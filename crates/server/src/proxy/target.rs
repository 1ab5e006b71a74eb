//! From a service's name to the address of the claimed sandbox behind it.

use std::net::{IpAddr, SocketAddr};

use bellows_api::osgym::{
    CLAIMS, Claim, ClaimPhase, SANDBOX_LABEL, SANDBOXES, Sandbox, SandboxPhase,
};
use serde_json::Value;

use super::Failure::{self, Unavailable};
use crate::cluster::{Cluster, SERVICES, SLICES, collection, member};
use crate::names::Name;
use crate::refusal::Refusal;

/// A claim's hold on a sandbox.
#[derive(Clone)]
pub(super) struct Hold {
    claim: Name,
    pub claim_uid: String,
    pub sandbox_uid: String,
}

impl Hold {
    pub async fn lasts(&self, cluster: &Cluster, namespace: &Name) -> Result<bool, Refusal> {
        let claim = cluster.find::<Claim>(&member(CLAIMS, namespace, &self.claim)).await?;
        let claim = claim.filter(|claim| claim.metadata.uid == self.claim_uid);
        Ok(claim.is_some_and(|claim| is_bound_to(&claim, &self.sandbox_uid)))
    }
}

/// Nothing here is cached: an address that was a sandbox's a moment ago may be another tenant's now.
pub(super) async fn find(
    cluster: &Cluster,
    namespace: &Name,
    service: &Name,
    wanted_claim: Option<&str>,
) -> Result<(SocketAddr, Hold), Failure> {
    let (path, slices) = (member(SERVICES, namespace, service), collection(SLICES, namespace));
    let label = format!("kubernetes.io/service-name={service}");
    let (service, slices) =
        tokio::try_join!(cluster.find::<Value>(&path), cluster.list(&slices, &label))?;
    let sandbox =
        service.as_ref().and_then(sandbox_of).ok_or(Unavailable("no sandbox has this service"))?;

    let sandbox = cluster.find::<Sandbox>(&member(SANDBOXES, namespace, &sandbox)).await?;
    let sandbox = sandbox.ok_or(Unavailable("the sandbox is gone"))?;
    let unclaimed = || Unavailable("the sandbox is not claimed");
    let holder = sandbox.status.claim.as_ref().and_then(|it| Name::dotted(&it.name).ok());
    let holder = holder.ok_or_else(unclaimed)?;
    let claim = cluster.find::<Claim>(&member(CLAIMS, namespace, &holder)).await?;
    let is_wanted = |claim: &Claim| wanted_claim.is_none_or(|uid| uid == claim.metadata.uid);
    let claim = claim.filter(|it| holds(it, &sandbox) && is_wanted(it)).ok_or_else(unclaimed)?;
    let address = address(&slices, sandbox.status.pod_uid.as_deref())
        .ok_or(Unavailable("the service has no endpoint"))?;
    let (claim_uid, sandbox_uid) = (claim.metadata.uid, sandbox.metadata.uid);
    Ok((address, Hold { claim: holder, claim_uid, sandbox_uid }))
}

fn sandbox_of(service: &Value) -> Option<Name> {
    let name = service["metadata"]["labels"][SANDBOX_LABEL].as_str()?;
    Name::dotted(name).ok().filter(|_| service["spec"]["type"] != "ExternalName")
}

/// Whether the two name each other. Anything less, and the sandbox may yet go to somebody else.
fn holds(claim: &Claim, sandbox: &Sandbox) -> bool {
    is_bound_to(claim, &sandbox.metadata.uid)
        && sandbox.status.claim.as_ref().is_some_and(|it| it.uid == claim.metadata.uid)
        && sandbox.status.phase != Some(SandboxPhase::Resetting)
}

fn is_bound_to(claim: &Claim, sandbox_uid: &str) -> bool {
    claim.status.phase == Some(ClaimPhase::Bound)
        && claim.metadata.deletion_timestamp.is_none()
        && claim.status.sandbox.as_ref().is_some_and(|it| it.uid == sandbox_uid)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn address(slices: &[Value], pod_uid: Option<&str>) -> Option<SocketAddr> {
    let is_current = |endpoint: &&Value| {
        endpoint["targetRef"]["uid"].as_str().is_none_or(|uid| Some(uid) == pod_uid)
            && endpoint["conditions"]["terminating"] != true
    };
    slices.iter().filter(|slice| slice["addressType"] != "FQDN").find_map(|slice| {
        let port = items(&slice["ports"])
            .find(|it| it["protocol"].as_str().is_none_or(|it| it == "TCP"))?;
        let port = u16::try_from(port["port"].as_u64()?).ok()?;
        let texts =
            items(&slice["endpoints"]).filter(is_current).flat_map(|it| items(&it["addresses"]));
        let ip = texts.filter_map(|text| text.as_str()?.parse().ok()).find(may_dial)?;
        Some(SocketAddr::new(ip, port))
    })
}

/// No pod has these addresses, but Bellows itself and a cloud's metadata service do.
fn may_dial(ip: &IpAddr) -> bool {
    let ip = ip.to_canonical();
    let is_local = match ip {
        IpAddr::V4(ip) => ip.is_link_local() || ip.is_broadcast() || ip.octets()[0] == 0,
        IpAddr::V6(ip) => ip.is_unicast_link_local() || ip.is_unspecified(),
    };
    !(is_local || ip.is_loopback() || ip.is_multicast())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn chosen(endpoints: Value) -> Option<String> {
        let slice =
            json!({"addressType": "IPv4", "ports": [{"port": 8000}], "endpoints": endpoints});
        address(&[slice], Some("new")).map(|it| it.to_string())
    }

    #[test]
    fn an_endpoint_of_another_pod_is_passed_over() {
        let stale = json!({"addresses": ["192.0.2.1"], "targetRef": {"uid": "old"}});
        let fresh = json!({"addresses": ["192.0.2.2"], "targetRef": {"uid": "new"}});
        assert_eq!(chosen(json!([stale])), None);
        assert_eq!(chosen(json!([stale, fresh])).unwrap(), "192.0.2.2:8000");
        assert_eq!(chosen(json!([{"addresses": ["2001:db8::1"]}])).unwrap(), "[2001:db8::1]:8000");
    }

    #[test]
    fn no_local_address_and_no_name_is_ever_chosen() {
        let addresses = "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 169.254.0.7 ::ffff:169.254.0.7 \
                         fe80::1 0.0.0.0 :: 224.0.0.1 255.255.255.255 localhost 0x7f.1";
        let addresses: Vec<&str> = addresses.split(' ').collect();
        assert_eq!(chosen(json!([{"addresses": addresses}])), None);
    }

    #[test]
    fn only_a_sandboxs_own_service_leads_anywhere() {
        let service =
            |labels, kind| json!({"metadata": {"labels": labels}, "spec": {"type": kind}});
        let labels = json!({SANDBOX_LABEL: "box"});
        assert_eq!(sandbox_of(&service(&labels, "ClusterIP")).as_deref(), Some("box"));
        assert_eq!(sandbox_of(&service(&labels, "ExternalName")), None);
        assert_eq!(sandbox_of(&service(&json!({}), "ClusterIP")), None);
    }
}
