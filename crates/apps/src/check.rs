//! What a BkApp must satisfy, in every environment. With no webhook, this is its only check.

use std::collections::BTreeSet;
use std::net::IpAddr;

use bellows_api::apps::{BkApp, DomainResolution, Mount, Process};

use crate::annotations::unknown_process;
use crate::bulk::check_bulk;
use crate::environment::Environment;
use crate::{Problem, Settings, part};

const LONGEST_LABEL: usize = 63;
const LONGEST_PROCESS: usize = 12;
const MOST_NAMESERVERS: usize = 2;
/// The most that a Deployment's field holds.
const MOST_REPLICAS: u32 = i32::MAX.unsigned_abs();
const LONGEST_SHUTDOWN: u32 = 86_400;

type Verdict = Result<(), String>;

pub(crate) fn check(app: &BkApp, settings: &Settings) -> Result<(), Problem> {
    at("metadata.name", app_name(&app.metadata.name))?;
    check_bulk(app)?;
    let processes = &app.spec.processes;
    at("spec.processes", require(!processes.is_empty(), || "it is empty; add a process".into()))?;
    if let Some(most) = settings.max_processes.filter(|most| processes.len() > *most as usize) {
        let message =
            format!("there are more than {most}; remove some, or raise --app-max-processes");
        return Err(Problem::in_spec("spec.processes", message));
    }
    let mut names = BTreeSet::new();
    for (index, process) in processes.iter().enumerate() {
        let field = format!("spec.processes[{index}]");
        at(format_args!("{field}.name"), process_name(&app.metadata.name, &process.name))?;
        at(format_args!("{field}.name"), unique(&mut names, process.name.clone()))?;
        check_process(process, &field, settings)?;
    }
    for (index, variable) in app.spec.configuration.iter().flat_map(|it| &it.env).enumerate() {
        at(format_args!("spec.configuration.env[{index}].name"), variable_name(&variable.name))?;
    }
    for (index, mount) in app.spec.mounts.iter().enumerate() {
        check_mount(mount, &format!("spec.mounts[{index}]"))?;
    }
    app.spec.domain_resolution.iter().try_for_each(check_resolution)?;
    check_overlays(app, settings)
}

fn check_process(process: &Process, field: &str, settings: &Settings) -> Result<(), Problem> {
    at(format_args!("{field}.replicas"), count(process.replicas.unwrap_or(1), settings))?;
    // BlueKing's own tools write 0 for a port that is not set.
    let target_port = process.target_port.filter(|number| *number != 0);
    at(format_args!("{field}.targetPort"), target_port.map_or(Ok(()), port))?;
    let grace = process.graceful_shutdown_seconds.unwrap_or(1);
    let grace = require((1..=LONGEST_SHUTDOWN).contains(&grace), || {
        format!("it must be from 1 to {LONGEST_SHUTDOWN}, or left out")
    });
    at(format_args!("{field}.gracefulShutdownSeconds"), grace)?;
    if let Some(it) = &process.autoscaling {
        let verdict = bounds(it.min_replicas, it.max_replicas, it.policy.as_deref(), settings);
        at(format_args!("{field}.autoscaling"), verdict)?;
    }
    if let Some(it) = &process.probes {
        let probes =
            [("liveness", &it.liveness), ("readiness", &it.readiness), ("startup", &it.startup)];
        for (name, probe) in probes {
            let verdict = probe.as_ref().map_or(Ok(()), |probe| part::probe(&probe.0));
            at(format_args!("{field}.probes.{name}"), verdict)?;
        }
    }
    let (mut names, mut targets, mut ports) = Default::default();
    for (index, service) in process.services.iter().enumerate() {
        let field = format!("{field}.services[{index}]");
        let (target, protocol) = (service.target_port, service.protocol);
        let outer = service.port.filter(|number| *number != 0).unwrap_or(target);
        let name = dns_label(&service.name).and_then(|()| unique(&mut names, service.name.clone()));
        at(format_args!("{field}.name"), name)?;
        let once = |seen, number| {
            let protocol = format!("{protocol:?}").to_uppercase();
            port(number).and_then(|()| unique(seen, format!("{number}/{protocol}")))
        };
        at(format_args!("{field}.targetPort"), once(&mut targets, target))?;
        at(format_args!("{field}.port"), once(&mut ports, outer))?;
    }
    Ok(())
}

fn check_overlays(app: &BkApp, settings: &Settings) -> Result<(), Problem> {
    let environment = Environment::of(app);
    let overlay = environment.overlay;
    let item = |list: &str, index: usize, name: &str, process: Option<&str>| {
        let field = format!("spec.envOverlay.{list}[{index}]");
        let named = require(!name.is_empty(), || "it is empty; name an environment".into());
        at(format_args!("{field}.envName"), named)?;
        let unknown = process.and_then(|name| unknown_process(app, name));
        at(format_args!("{field}.process"), unknown.map_or(Ok(()), Err))?;
        Ok(field)
    };
    for (index, it) in overlay.replicas.iter().enumerate() {
        let field = item("replicas", index, &it.env_name, Some(&it.process))?;
        at(format_args!("{field}.count"), count(it.count, settings))?;
    }
    for (index, it) in overlay.res_quotas.iter().enumerate() {
        item("resQuotas", index, &it.env_name, Some(&it.process))?;
    }
    for (index, it) in overlay.autoscaling.iter().enumerate() {
        let field = item("autoscaling", index, &it.env_name, Some(&it.process))?;
        at(field, bounds(it.min_replicas, it.max_replicas, it.policy.as_deref(), settings))?;
    }
    for (index, it) in overlay.env_variables.iter().enumerate() {
        let field = item("envVariables", index, &it.env_name, None)?;
        at(format_args!("{field}.name"), variable_name(&it.name))?;
    }
    for (index, (name, mount, field)) in environment.overlaid_mounts().enumerate() {
        item("mounts", index, name, None)?;
        check_mount(&mount, &field)?;
    }
    Ok(())
}

fn check_mount(mount: &Mount, field: &str) -> Result<(), Problem> {
    at(format_args!("{field}.name"), dns_label(&mount.name))?;
    at(format_args!("{field}.mountPath"), mount_path(&mount.mount_path))?;
    let source = &mount.source;
    let sources = [&source.config_map, &source.secret, &source.persistent_storage];
    let is_one = sources.into_iter().flatten().filter(|it| !it.name.is_empty()).count() == 1;
    let verdict = require(is_one, || {
        "it needs exactly one of configMap, secret and persistentStorage, with a name".into()
    });
    at(format_args!("{field}.source"), verdict)?;
    for (index, path) in mount.sub_paths.iter().enumerate() {
        let is_inside = path.split('/').all(|step| !["", ".", ".."].contains(&step));
        let verdict =
            require(is_inside, || format!("{path:?} is no entry; give a relative path with no .."));
        at(format_args!("{field}.subPaths[{index}]"), verdict)?;
    }
    Ok(())
}

fn check_resolution(resolution: &DomainResolution) -> Result<(), Problem> {
    let field = "spec.domainResolution";
    let few = require(resolution.nameservers.len() <= MOST_NAMESERVERS, || {
        format!("only {MOST_NAMESERVERS} fit beside the cluster's own; remove the rest")
    });
    at(format_args!("{field}.nameservers"), few)?;
    for (index, server) in resolution.nameservers.iter().enumerate() {
        at(format_args!("{field}.nameservers[{index}]"), address(server))?;
    }
    for (index, alias) in resolution.host_aliases.iter().enumerate() {
        at(format_args!("{field}.hostAliases[{index}].ip"), address(&alias.ip))?;
    }
    Ok(())
}

fn at(field: impl std::fmt::Display, verdict: Verdict) -> Result<(), Problem> {
    verdict.map_err(|message| Problem::in_spec(field, message))
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn unique(seen: &mut BTreeSet<String>, value: String) -> Verdict {
    require(seen.insert(value.clone()), || format!("{value} is used twice; change one"))
}

pub(crate) fn dns_label(name: &str) -> Verdict {
    let is_plain = name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let is_trim = !name.starts_with('-') && !name.ends_with('-');
    require(is_plain && is_trim && (1..=LONGEST_LABEL).contains(&name.len()), || {
        format!(
            "{name:?} is no name; use up to {LONGEST_LABEL} lower-case letters, digits and dashes, \
             with no dash at either end"
        )
    })
}

fn app_name(name: &str) -> Verdict {
    dns_label(name)?;
    require(name.starts_with(|it: char| it.is_ascii_lowercase()), || {
        format!("{name} begins the names of Services, so it must begin with a letter")
    })
}

fn process_name(app: &str, name: &str) -> Verdict {
    require(dns_label(name).is_ok() && (2..=LONGEST_PROCESS).contains(&name.len()), || {
        format!(
            "{name:?} is no process name; use 2 to {LONGEST_PROCESS} lower-case letters, digits \
             and dashes, with no dash at either end"
        )
    })?;
    require(app.len() + "--".len() + name.len() <= LONGEST_LABEL, || {
        format!("{app}--{name} is longer than {LONGEST_LABEL} characters; shorten either name")
    })
}

fn variable_name(name: &str) -> Verdict {
    let is_allowed = |it: u8| (it.is_ascii_graphic() || it == b' ') && it != b'=';
    require(!name.is_empty() && name.bytes().all(is_allowed), || {
        format!("{name:?} is no variable name; use printable ASCII other than =")
    })
}

pub(crate) fn mount_path(path: &str) -> Verdict {
    require(path.starts_with('/') && !path.trim_matches('/').is_empty(), || {
        format!("{path:?} is no place for a mount; give an absolute path other than /")
    })
}

fn port(number: u32) -> Verdict {
    require((1..=65_535).contains(&number), || format!("{number} is no port; use 1 to 65535"))
}

fn address(text: &str) -> Verdict {
    require(text.parse::<IpAddr>().is_ok(), || format!("{text:?} is no IP address; give one"))
}

fn count(replicas: u32, settings: &Settings) -> Verdict {
    let most = settings.max_replicas.unwrap_or(MOST_REPLICAS);
    require(replicas <= most, || {
        format!("{replicas} is above the cap of {most}; lower it, or raise --app-max-replicas")
    })
}

fn bounds(min: u32, max: u32, policy: Option<&str>, settings: &Settings) -> Verdict {
    require(min >= 1, || "minReplicas must be at least 1".into())?;
    require(min <= max, || format!("maxReplicas must be at least minReplicas, which is {min}"))?;
    count(max, settings)?;
    let policy = policy.filter(|policy| !["", "default"].contains(policy));
    policy.map_or(Ok(()), |policy| Err(format!("there is no policy {policy:?}; use default")))
}
