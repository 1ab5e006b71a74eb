//! What can be judged only with all flags in view.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::time::Duration;

use bellows_cloud::PROVIDERS;
use bellows_controller::Election;
use bellows_engine::RemovalSettings;
use bellows_model::Name;

use super::draft::{Draft, NO_PROVIDER};
use super::quotable;
use super::read::Read;

/// The best known of the providers that Cluster Autoscaler's gRPC server can wrap.
const WRAPPED: [&str; 7] = ["aws", "azure", "gce", "alicloud", "digitalocean", "hetzner", "oci"];

pub fn refuse_conflicts(draft: &Draft) -> Read<()> {
    provider_and_groups(draft)?;
    let settings = &draft.options.settings;
    if let Some(kind) = repeated(settings.limits.gpus.iter().map(|(kind, _)| kind)) {
        return Err(format!("--gpu-total names the type {} twice; keep one", quotable(kind)));
    }
    if !draft.balancing.labels.is_empty() && !draft.balancing.ignored_labels.is_empty() {
        return Err("--balancing-label compares only the labels it names, so it cannot go with \
                    --balancing-ignore-label; keep one of the two"
            .to_owned());
    }
    let caps_grace =
        settings.removal.max_grace_seconds != RemovalSettings::default().max_grace_seconds;
    if caps_grace && !settings.removal.grace_by_priority.is_empty() {
        return Err("--drain-priority-config replaces --max-graceful-termination-sec; \
                    keep one of the two"
            .to_owned());
    }
    let allowed = &settings.scale_up.allowed_schedulers;
    let is_barred = |name: &&Name| !allowed.is_empty() && !allowed.contains(name);
    if let Some(name) = settings.scale_up.bypassed_schedulers.iter().find(is_barred) {
        return Err(format!(
            "--bypassed-scheduler-names has {}, but --allowed-scheduler-names does not; \
             name it in both or in neither",
            quotable(name)
        ));
    }
    if draft.api.certificate.is_some() != draft.api.private_key.is_some() {
        return Err("--api-tls-cert and --api-tls-key go together; give both or neither".to_owned());
    }
    dashboard(draft)?;
    if draft.takes_lease() { lease_times(&draft.election) } else { Ok(()) }
}

fn dashboard(draft: &Draft) -> Read<()> {
    let dashboard = &draft.dashboard;
    if dashboard.certificate.is_some() != dashboard.private_key.is_some() {
        return Err(
            "--dashboard-tls-cert and --dashboard-tls-key go together; give both or neither"
                .to_owned(),
        );
    }
    let port = |address: Option<SocketAddr>| address.map(|it| it.port()).filter(|port| *port != 0);
    if port(dashboard.address).is_some() && port(dashboard.address) == port(draft.api.address) {
        return Err("--dashboard-address has the port of --api-address, which serves sandboxes' \
                    pages; choose another port"
            .to_owned());
    }
    Ok(())
}

fn provider_and_groups(draft: &Draft) -> Read<()> {
    let choices = format!("choose {} or {NO_PROVIDER}, which scales no node", PROVIDERS.join(", "));
    let Some(provider) = draft.provider.as_deref() else {
        return Err(format!("--cloud-provider is missing; {choices}"));
    };
    if WRAPPED.contains(&provider) {
        return Err(format!(
            "--cloud-provider={provider}: Bellows reaches this cloud through Cluster Autoscaler's \
             gRPC server; run that beside it, and use --cloud-provider=externalgrpc as \
             docs/externalgrpc.md describes"
        ));
    }
    if draft.scales_nodes() && !PROVIDERS.contains(&provider) {
        return Err(format!(
            "--cloud-provider={}: Bellows has no such provider; {choices}",
            quotable(provider)
        ));
    }
    let groups = &draft.options.settings.groups;
    match repeated(groups.iter().map(|group| &group.id)) {
        Some(id) => Err(format!("--nodes names the group {} twice; keep one", quotable(id))),
        None => Ok(()),
    }
}

fn repeated<'a>(mut names: impl Iterator<Item = &'a Name>) -> Option<&'a Name> {
    let mut seen = HashSet::new();
    names.find(|&name| !seen.insert(name))
}

fn lease_times(election: &Election) -> Read<()> {
    let Election { lease_duration, renew_deadline, retry_period, .. } = *election;
    // A Lease stores whole seconds, and other replicas go by what is stored.
    if Duration::from_secs(lease_duration.as_secs()) <= renew_deadline {
        return Err(format!(
            "--leader-elect-lease-duration ({lease_duration:?}) must be longer, in whole seconds, \
             than --leader-elect-renew-deadline ({renew_deadline:?}), or two replicas could lead"
        ));
    }
    if renew_deadline <= retry_period.mul_f64(1.2) {
        return Err(format!(
            "--leader-elect-renew-deadline ({renew_deadline:?}) must be over 1.2 times \
             --leader-elect-retry-period ({retry_period:?}), or no renewal could come in time"
        ));
    }
    Ok(())
}

/// Warns of flags that other flags have made idle.
pub fn warn_of_idle_flags(draft: &mut Draft, given: &[&str]) {
    for &name in given {
        if let Some(reason) = why_idle(draft, name) {
            draft.warn(format!("--{name} has no effect {reason}"));
        }
    }
}

fn why_idle(draft: &Draft, name: &str) -> Option<&'static str> {
    let settings = &draft.options.settings;
    let (is_idle, reason) = match name {
        "nodes" | "cloud-config" | "node-group-auto-discovery" if !draft.scales_nodes() => {
            (true, "with --cloud-provider=none")
        }
        "kube-client-burst" => (draft.calls_a_second.is_none(), "without --kube-client-qps"),
        "logtostderr" => (!draft.log_to_stderr, "in Bellows: logs always go to standard error"),
        "max-graceful-termination-sec" => {
            (!settings.removal.grace_by_priority.is_empty(), "with --drain-priority-config")
        }
        "api-address" => (settings.dry_run, "with --dry-run: the Fleet API writes"),
        _ if name.starts_with("api-") || name.starts_with("tenant-") => {
            (draft.api.address.is_none(), "without --api-address")
        }
        "dashboard-tls-cert" | "dashboard-tls-key" => {
            (draft.dashboard.address.is_none(), "without --dashboard-address")
        }
        _ if name.starts_with("consolidation-") => (!draft.consolidate, "without --consolidate"),
        _ if name.starts_with("balancing-") || name.ends_with("-difference-ratio") => {
            (!draft.balance, "without --balance-similar-node-groups")
        }
        _ => return None,
    };
    is_idle.then_some(reason)
}
