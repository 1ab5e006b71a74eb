//! How Bellows reaches the cloud and the cluster, and reports on itself.

use super::Flag;
use crate::flags::{compound, read};

pub const FLAGS: &[Flag] = &[
    Flag::works("cloud-provider", "", |draft, text| {
        read::optional(text).map(|value| draft.provider = value)
    })
    .help("`baiducloud`, `clusterapi`, `externalgrpc`, or `none` to run without node scaling. Required."),
    Flag::works("cloud-config", "", |draft, text| {
        read::optional(text).map(|value| draft.cloud_config = value)
    })
    .help("The provider's config file."),
    Flag::works("cluster-name", "", |draft, text| {
        read::optional(text).map(|value| draft.cluster_name = value)
    })
    .help("The cluster's name, for the log."),
    Flag::works("nodes", "", |draft, text| {
        compound::group(text).map(|value| draft.settings().groups.push(value))
    })
    .help("A node group, as `MIN:MAX:ID`. MIN may be 0.")
    .repeatable(),
    Flag::works("node-group-auto-discovery", "", |draft, text| {
        read::optional::<String>(text).map(|value| draft.discovery.extend(value))
    })
    .help("Which groups to find and scale, in the provider's own terms.")
    .repeatable(),
    Flag::works("clusterapi-cloud-config-authoritative", "false", |draft, text| {
        read::switch(text).map(|value| draft.is_config_authoritative = value)
    })
    .help("With `clusterapi`, never take `--kubeconfig` for the management cluster's."),
    Flag::own("enable-autoscalers", "true", |draft, text| {
        read::switch(text).map(|value| draft.options.controllers.autoscalers = value)
    })
    .help("Serve Autoscalers once their CRD is installed."),
    Flag::own("enable-pools", "true", |draft, text| {
        read::switch(text).map(|value| draft.options.controllers.pools = value)
    })
    .help("Serve sandbox pools once their CRDs are installed."),
    Flag::own("enable-apps", "true", |draft, text| {
        read::switch(text).map(|value| draft.options.controllers.apps = value)
    })
    .help("Run applications once their CRDs are installed."),
    Flag::works("kubeconfig", "", |draft, text| {
        read::optional(text).map(|value| draft.options.connection.kubeconfig = value)
    })
    .help(
        "The kubeconfig file; otherwise `$KUBECONFIG`, `~/.kube/config` or the pod's \
         account.",
    ),
    Flag::own("context", "", |draft, text| {
        read::optional(text).map(|value| draft.options.connection.context = value)
    })
    .help("The kubeconfig's context."),
    Flag::works("kubernetes", "", |draft, text| {
        read::optional(text).map(|value| draft.options.connection.server = value)
    })
    .help("The API server's URL, in place of the kubeconfig's."),
    Flag::works("user-agent", "", |draft, text| {
        read::optional(text).map(|value| draft.options.connection.user_agent = value)
    })
    .help("The `User-Agent` of calls to the API server."),
    Flag::works("kube-client-qps", "", |draft, text| {
        read::rate(text).map(|value| draft.calls_a_second = value)
    })
    .help("Calls a second to the API server. No limit unless given and above 0."),
    Flag::works("kube-client-burst", "10", |draft, text| {
        read::positive_count(text).map(|value| draft.burst = value)
    })
    .help("Calls that may go at once under `--kube-client-qps`."),
    Flag::works("namespace", "kube-system", |draft, text| {
        read::namespace(text).map(|value| draft.options.namespace = value)
    })
    .help("The namespace of the ConfigMaps, the Lease and the Fleet API's keys."),
    Flag::works("address", ":8085", |draft, text| {
        compound::address(text).map(|value| draft.options.address = value)
    })
    .help("Where `/metrics` and `/health-check` are served. No host means all interfaces."),
    Flag::works("emit-per-nodegroup-metrics", "false", |draft, text| {
        read::switch(text).map(|value| draft.options.per_group_metrics = value)
    })
    .help("Give each group metrics of its own."),
    Flag::works("write-status-configmap", "true", |draft, text| {
        read::switch(text).map(|value| draft.options.write_status = value)
    })
    .help("Write the status to a ConfigMap."),
    Flag::works("status-config-map-name", "cluster-autoscaler-status", |draft, text| {
        read::object_name(text).map(|value| draft.options.status_name = value)
    })
    .help("That ConfigMap's name."),
    Flag::works("record-duplicated-events", "false", |draft, text| {
        read::switch(text).map(|value| draft.options.record_duplicated_events = value)
    })
    .help("Record an event again within five minutes of an equal one."),
    Flag::works("max-inactivity", "10m", |draft, text| {
        read::positive_duration(text).map(|value| draft.options.max_inactivity = value)
    })
    .help("The health check fails after this long without activity."),
    Flag::works("max-failing-time", "15m", |draft, text| {
        read::positive_duration(text).map(|value| draft.options.max_failing_time = value)
    })
    .help("The health check fails after this long in trouble."),
    Flag::works("max-startup-time", "20m", |draft, text| {
        read::positive_duration(text).map(|value| draft.options.max_startup_time = value)
    })
    .help("The health check fails if the start takes longer."),
    Flag::works("scan-interval", "10s", |draft, text| {
        read::positive_duration(text).map(|value| draft.settings().upkeep.scan_interval = value)
    })
    .help("How often the cloud is polled and the status is written."),
    Flag::own("dry-run", "false", |draft, text| {
        read::switch(text).map(|value| draft.settings().dry_run = value)
    })
    .help("Only report what would be done. Needs read access only, and takes no Lease."),
    Flag::works("leader-elect", "true", |draft, text| {
        read::switch(text).map(|value| draft.elect = value)
    })
    .help("Act only while holding the Lease."),
    Flag::works("leader-elect-lease-duration", "15s", |draft, text| {
        read::positive_duration(text).map(|value| draft.election.lease_duration = value)
    })
    .help("How long other replicas wait after the last renewal."),
    Flag::works("leader-elect-renew-deadline", "10s", |draft, text| {
        read::positive_duration(text).map(|value| draft.election.renew_deadline = value)
    })
    .help("How long the leader goes on without a renewal."),
    Flag::works("leader-elect-retry-period", "2s", |draft, text| {
        read::positive_duration(text).map(|value| draft.election.retry_period = value)
    })
    .help("The time between two tries for the Lease."),
    Flag::works("leader-elect-resource-lock", "leases", |_, text| read::lease_lock(text))
        .help("Only `leases` is accepted."),
    Flag::works("leader-elect-resource-name", "cluster-autoscaler", |draft, text| {
        read::object_name(text).map(|value| draft.election.name = value)
    })
    .help("The Lease's name."),
    Flag::works("leader-elect-resource-namespace", "", |draft, text| {
        read::namespace(text).map(|value| draft.election.namespace = value)
    })
    .help("The Lease's namespace, if not `--namespace`."),
    Flag::works("v", "0", |draft, text| {
        read::count(text).map(|value| draft.logging.verbosity = value)
    })
    .help("0 to 4 log at info level, 5 and above at debug level."),
    Flag::works("logging-format", "text", |draft, text| {
        read::log_format(text).map(|value| draft.logging.format = value)
    })
    .help("`text` or `json`."),
    Flag::works("logtostderr", "true", |draft, text| {
        read::switch(text).map(|value| draft.log_to_stderr = value)
    })
    .help("Logs always go to standard error; `false` draws a warning."),
    Flag::works("stderrthreshold", "info", |_, text| read::severity(text))
        .help("Any severity is accepted, since all logs go to standard error."),
];
