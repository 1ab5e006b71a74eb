//! Reads values that have several parts.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};

use bellows_engine::GroupSpec;
use bellows_model::{GIB, Name};
use bellows_nodes::{Bounds, Expander};

use super::read::{self, Read, or_say};
use crate::suggest::did_you_mean;

const EXPANDERS: [(&str, Expander); 6] = [
    ("least-waste", Expander::LeastWaste),
    ("least-nodes", Expander::LeastNodes),
    ("most-pods", Expander::MostPods),
    ("price", Expander::Price),
    ("priority", Expander::Priority),
    ("random", Expander::Random),
];

/// The id may hold colons of its own.
pub fn group(text: &str) -> Read<GroupSpec> {
    let [min, max, id] = text.splitn(3, ':').collect::<Vec<_>>()[..] else {
        return Err("write MIN:MAX:ID, such as --nodes=0:10:workers".to_owned());
    };
    let (min, max) = ordered(min, max)?;
    let id = or_say(read::name(id).ok(), "the group's id is missing; write MIN:MAX:ID")?;
    if id.contains(|c: char| c == ',' || c.is_whitespace()) {
        return Err("an id has no comma or space; give each group its own --nodes".to_owned());
    }
    Ok(GroupSpec { id, min, max, ..GroupSpec::default() })
}

fn ordered(min: &str, max: &str) -> Read<(u32, u32)> {
    let part = |role: &str, text: &str| {
        read::count(text).map_err(|mend| format!("the {role} is {text:?}; {mend}"))
    };
    let (min, max) = (part("minimum", min)?, part("maximum", max)?);
    if min > max {
        return Err(format!("the minimum {min} is above the maximum {max}; the order is MIN:MAX"));
    }
    Ok((min, max))
}

pub fn bounds(text: &str) -> Read<Bounds> {
    let (min, max) = or_say(text.split_once(':'), "write MIN:MAX, such as 0:500")?;
    let (min, max) = ordered(min, max)?;
    Ok(Bounds { min: min.into(), max: max.into() })
}

pub fn memory_bounds(text: &str) -> Read<Bounds> {
    let Bounds { min, max } = bounds(text)?;
    Ok(Bounds { min: min.saturating_mul(GIB), max: max.saturating_mul(GIB) })
}

pub fn gpu_bounds(text: &str) -> Read<(Name, Bounds)> {
    let parts = text.split_once(':').filter(|(kind, rest)| !kind.is_empty() && rest.contains(':'));
    let (kind, rest) = or_say(parts, "write TYPE:MIN:MAX, such as nTeslaV100:0:16")?;
    Ok((kind.into(), bounds(rest)?))
}

pub fn expanders(text: &str) -> Read<Vec<Expander>> {
    let mut chain = Vec::new();
    for name in read::names(text)? {
        let expander = expander(&name)?;
        if chain.contains(&expander) {
            return Err(format!("{name} is in the chain twice; name it once"));
        }
        chain.push(expander);
    }
    Ok(chain)
}

fn expander(name: &str) -> Read<Expander> {
    if let Some(&(_, expander)) = EXPANDERS.iter().find(|(known, _)| *known == name) {
        return Ok(expander);
    }
    let known = EXPANDERS.map(|(name, _)| name);
    let choices =
        format!("choose from {}, or leave the flag out for the cheapest mix", known.join(", "));
    Err(match did_you_mean(name, known, "") {
        _ if name == "grpc" => {
            format!("Bellows calls no gRPC expander, and would buy what yours rules out; {choices}")
        }
        Some(hint) => format!("{name} is no expander; {hint}"),
        None => format!("{name} is no expander; {choices}"),
    })
}

/// Ordered by priority.
pub fn drain_steps(text: &str) -> Read<Vec<(i32, u32)>> {
    let mut steps: Vec<(i32, u32)> = Vec::new();
    for step in read::names(text)? {
        let parts = step.split_once(':');
        let parts = parts.and_then(|(left, right)| left.parse().ok().zip(right.parse().ok()));
        let mend = format!("{step:?} is not PRIORITY:SECONDS; write steps such as 1000:120,0:60");
        let (priority, seconds) = or_say(parts, &mend)?;
        if steps.iter().any(|step| step.0 == priority) {
            return Err(format!("priority {priority} has two steps; keep one"));
        }
        steps.push((priority, seconds));
    }
    steps.sort_unstable();
    Ok(steps)
}

pub fn address(text: &str) -> Read<SocketAddr> {
    let parts = text.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
    let (host, port) =
        or_say(parts, "write HOST:PORT, or :PORT for all interfaces, such as :8085")?;
    if host.is_empty() {
        return Ok(SocketAddr::new(all_interfaces(), port));
    }
    let found = text.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    or_say(
        found,
        &format!("the host {host} does not resolve; write an IP address, or just :{port}"),
    )
}

/// On Linux `[::]` serves both families, which a cluster with only IPv6 needs for its probes.
pub fn all_interfaces() -> IpAddr {
    let has_both = cfg!(target_os = "linux") && UdpSocket::bind((Ipv6Addr::LOCALHOST, 0)).is_ok();
    if has_both { Ipv6Addr::UNSPECIFIED.into() } else { Ipv4Addr::UNSPECIFIED.into() }
}

pub fn range(text: &str) -> Read<ipnet::IpNet> {
    text.parse()
        .map_err(|_| "write one range like 203.0.113.0/24, or /32 for one address".to_owned())
}

/// A URL that paths are appended to. Credentials in it would reach events and logs.
pub fn base_url(text: &str) -> Read<String> {
    let rest = text.strip_prefix("http://").or_else(|| text.strip_prefix("https://"));
    let is_plain = |c: char| c.is_ascii_graphic() && !"@?#,".contains(c);
    match rest {
        Some(rest) if !rest.is_empty() && !rest.starts_with('/') && rest.chars().all(is_plain) => {
            Ok(text.trim_end_matches('/').to_owned())
        }
        _ => Err("write one URL like http://prometheus.monitoring:9090, with no credentials or \
                  query; credentials belong in a Secret"
            .to_owned()),
    }
}
