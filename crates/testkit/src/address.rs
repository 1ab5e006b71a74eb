//! Where a test's own server can stand in for a pod.

use std::net::IpAddr;

use anyhow::Context;

use crate::wait::OrFail;

/// An address of one of this machine's interfaces, which is found without sending anything.
/// Kubernetes refuses loopback and link-local addresses in an EndpointSlice.
pub fn own_address() -> IpAddr {
    let interfaces = if_addrs::get_if_addrs().context("cannot list the interfaces").or_fail();
    let usable = interfaces.iter().filter(|it| !it.is_loopback() && !it.is_link_local());
    let missing = "this test needs an IPv4 address that is neither loopback nor link-local; \
                   connect this machine to a network, or give a dummy interface an address";
    usable.map(|it| it.ip()).find(IpAddr::is_ipv4).context(missing).or_fail()
}
