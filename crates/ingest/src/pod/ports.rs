//! The ports that a pod opens on its node.

use bellows_model::HostPort;

use super::Spec;
use crate::wire::{Nullable, Text, wire_structs};

wire_structs! {
    pub(super) struct Port<'a> {
        container_port: Nullable<u16>,
        host_port: Nullable<u16>,
        #[serde(rename = "hostIP")]
        host_ip: Text<'a>,
        protocol: Text<'a>,
    }
}

/// Plain init containers have ended when the pod runs, so their ports do not count.
pub(super) fn on_host(spec: &Spec<'_>) -> Vec<HostPort> {
    let sidecars = spec.init_containers.iter().filter(|container| container.is_sidecar());
    let ports = sidecars.chain(spec.containers.iter()).flat_map(|container| container.ports.iter());
    ports.filter_map(|port| port.on_host(*spec.host_network)).collect()
}

pub(super) fn count_on_host(spec: &Spec<'_>) -> usize {
    let containers = spec.init_containers.iter().chain(spec.containers.iter());
    let ports = containers.flat_map(|container| container.ports.iter());
    ports.filter(|port| *spec.host_network || *port.host_port != 0).count()
}

impl Port<'_> {
    fn on_host(&self, host_network: bool) -> Option<HostPort> {
        let port = match *self.host_port {
            0 if host_network => *self.container_port,
            port => port,
        };
        (port != 0).then(|| HostPort {
            ip: self.host_ip.non_empty().filter(|ip| &**ip != "0.0.0.0"),
            protocol: self.protocol.non_empty().unwrap_or_else(|| "TCP".into()),
            port,
        })
    }
}
