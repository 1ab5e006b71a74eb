//! Every flag that has an effect reaches its own setting, and no other.

use std::time::Duration;

use bellows_controller::Election;
use bellows_engine::{Consolidation, DisruptionBudget, Settings};
use bellows_model::GIB;
use bellows_nodes::{Balancing, Bounds, DrainRules, Expander};

use super::{group, with};
use crate::flags::Run;
use crate::flags::table;
use crate::logging::Format;

const LONG: Duration = Duration::from_secs(12);
/// Turns on the parts that other flags tune.
const ALL_ON: &str = "--consolidate --balance-similar-node-groups --kube-client-qps=1";
/// These are only checked, so they have no setting.
const ONLY_CHECKED: [&str; 3] = ["leader-elect-resource-lock", "logtostderr", "stderrthreshold"];

fn of(run: &mut Run) -> &mut Settings {
    &mut run.options.settings
}

fn network(run: &mut Run) -> &mut bellows_pools::manifests::Network {
    run.options.sandbox_network.as_mut().unwrap()
}

fn lease(run: &mut Run) -> &mut Election {
    run.options.election.as_mut().unwrap()
}

fn balancing(run: &mut Run) -> &mut Balancing {
    of(run).scale_up.rules.balancing.as_mut().unwrap()
}

fn drain(run: &mut Run) -> &mut DrainRules {
    &mut of(run).scale_down.rules.drain
}

fn consolidation(run: &mut Run) -> &mut Consolidation {
    of(run).consolidation.as_mut().unwrap()
}

type Case = (&'static str, fn(&mut Run));

const CASES: &[Case] = &[
    ("cloud-provider=none", |r| (r.provider, of(r).groups) = (None, vec![])),
    ("cloud-config=a", |r| r.cloud_config = Some("a".into())),
    ("node-group-auto-discovery=a", |r| r.discovery = vec!["a".into()]),
    ("clusterapi-cloud-config-authoritative", |r| r.is_config_authoritative = true),
    ("cluster-name=a", |r| r.cluster_name = Some("a".into())),
    ("nodes=2:3:a", |r| of(r).groups.push(group(2, 3, "a"))),
    ("enable-autoscalers=false", |r| r.options.controllers.autoscalers = false),
    ("enable-pools=false", |r| r.options.controllers.pools = false),
    ("enable-apps=false", |r| r.options.controllers.apps = false),
    ("kubeconfig=a", |r| r.options.connection.kubeconfig = Some("a".into())),
    ("context=a", |r| r.options.connection.context = Some("a".into())),
    ("kubernetes=https://a", |r| r.options.connection.server = Some("https://a".into())),
    ("user-agent=a", |r| r.options.connection.user_agent = Some("a".into())),
    ("horizontal-pod-autoscaler-sync-period=12s", |r| r.options.autoscalers.sync_period = LONG),
    ("horizontal-pod-autoscaler-tolerance=0.2", |r| r.options.autoscalers.tolerance = 0.2),
    ("horizontal-pod-autoscaler-downscale-stabilization=12s", |r| {
        r.options.autoscalers.down_window = LONG
    }),
    ("horizontal-pod-autoscaler-cpu-initialization-period=12s", |r| {
        r.options.autoscalers.cpu_initialization = LONG
    }),
    ("horizontal-pod-autoscaler-initial-readiness-delay=12s", |r| {
        r.options.autoscalers.readiness_delay = LONG
    }),
    ("prometheus-address=http://p:1/", |r| {
        r.options.prometheus_addresses.push("http://p:1".into())
    }),
    ("sandbox-network-policy=false", |r| r.options.sandbox_network = None),
    ("sandbox-blocked-cidr=8.0.0.0/8", |r| network(r).blocked.push("8.0.0.0/8".parse().unwrap())),
    ("sandbox-caller-cidr=::1/128", |r| network(r).callers.push("::1/128".parse().unwrap())),
    ("credentials-namespace=vault", |r| r.options.apps.credentials_namespace = "vault".into()),
    ("app-max-processes=7", |r| r.options.apps.max_processes = Some(7)),
    ("app-max-replicas=7", |r| r.options.apps.max_replicas = Some(7)),
    ("app-max-cpu=7", |r| r.options.apps.max_cpu = 7000),
    ("app-max-memory=7Ki", |r| r.options.apps.max_memory = 7 << 10),
    ("app-cpu-request=7m", |r| r.options.apps.cpu_request = 7),
    ("app-memory-request=7Ki", |r| r.options.apps.memory_request = Some(7 << 10)),
    ("api-address=127.0.0.1:7", |r| r.api.address = Some(([127, 0, 0, 1], 7).into())),
    ("api-url=https://a/b/", |r| r.api.url = Some("https://a/b".into())),
    ("api-tls-cert=a --api-tls-key=b", |r| {
        (r.api.certificate, r.api.private_key) = (Some("a".into()), Some("b".into()))
    }),
    ("api-tls-key=a --api-tls-cert=b", |r| {
        (r.api.private_key, r.api.certificate) = (Some("a".into()), Some("b".into()))
    }),
    ("dashboard-address=127.0.0.1:7", |r| r.dashboard.address = Some(([127, 0, 0, 1], 7).into())),
    ("dashboard-tls-cert=a --dashboard-tls-key=b", |r| {
        (r.dashboard.certificate, r.dashboard.private_key) = (Some("a".into()), Some("b".into()))
    }),
    ("dashboard-tls-key=a --dashboard-tls-cert=b", |r| {
        (r.dashboard.private_key, r.dashboard.certificate) = (Some("a".into()), Some("b".into()))
    }),
    ("api-token-lifetime=12s", |r| r.api.token_lifetime = LONG),
    ("tenant-reserved-namespace=a-*", |r| r.api.reserved_names.push("a-*".into())),
    ("tenant-registry=a.test/b/", |r| r.api.registries.push("a.test/b".into())),
    ("tenant-max-sandboxes=7", |r| r.api.limits.sandboxes = 7),
    ("tenant-max-cores=7", |r| r.api.limits.cores = 7),
    ("tenant-max-gpus=7", |r| r.api.limits.gpus = 7),
    ("tenant-max-namespaces=7", |r| r.api.limits.namespaces = 7),
    ("tenant-max-objects=7", |r| r.api.limits.objects = 7),
    ("tenant-max-claims=7", |r| r.api.limits.claims = 7),
    ("tenant-max-keys=7", |r| r.api.limits.keys = 7),
    ("tenant-max-signed-urls=7", |r| r.api.limits.signed_urls = 7),
    ("tenant-max-streams=7", |r| r.api.limits.streams = 7),
    ("tenant-max-rate=7", |r| r.api.limits.rate = 7),
    ("tenant-max-memory=7Gi", |r| r.api.limits.memory = 7 << 30),
    ("tenant-max-body=7Ki", |r| r.api.limits.body = 7 << 10),
    ("kube-client-qps=2.5", |r| r.options.connection.rate_limit = Some((2.5, 10))),
    ("kube-client-qps=-1", |r| r.options.connection.rate_limit = None),
    ("kube-client-burst=7", |r| r.options.connection.rate_limit = Some((1.0, 7))),
    ("namespace=a", |r| {
        (r.options.namespace, lease(r).namespace) = ("a".into(), "a".into());
        network(r).home = "a".into();
    }),
    ("address=:7", |r| r.options.address.set_port(7)),
    ("emit-per-nodegroup-metrics", |r| r.options.per_group_metrics = true),
    ("write-status-configmap=false", |r| r.options.write_status = false),
    ("status-config-map-name=a", |r| r.options.status_name = "a".into()),
    ("record-duplicated-events", |r| r.options.record_duplicated_events = true),
    ("max-inactivity=12s", |r| r.options.max_inactivity = LONG),
    ("max-failing-time=12s", |r| r.options.max_failing_time = LONG),
    ("max-startup-time=12s", |r| r.options.max_startup_time = LONG),
    ("scan-interval=12s", |r| of(r).upkeep.scan_interval = LONG),
    ("dry-run", |r| (of(r).dry_run, r.options.election) = (true, None)),
    ("leader-elect=false", |r| r.options.election = None),
    ("leader-elect-lease-duration=12s", |r| lease(r).lease_duration = LONG),
    ("leader-elect-renew-deadline=12s", |r| lease(r).renew_deadline = LONG),
    ("leader-elect-retry-period=6s", |r| lease(r).retry_period = LONG / 2),
    ("leader-elect-resource-name=a", |r| lease(r).name = "a".into()),
    ("leader-elect-resource-namespace=a", |r| lease(r).namespace = "a".into()),
    ("v=7", |r| r.logging.verbosity = 7),
    ("logging-format=json", |r| r.logging.format = Format::Json),
    ("expander=most-pods", |r| of(r).scale_up.rules.expanders = vec![Expander::MostPods]),
    ("prices=a", |r| r.prices = Some("a".into())),
    ("max-hourly-cost=7.5", |r| of(r).limits.hourly_cost = Some(7.5)),
    ("steer-pods=false", |r| of(r).scale_up.steer = false),
    ("balance-similar-node-groups=false", |r| of(r).scale_up.rules.balancing = None),
    ("balancing-label=a", |r| balancing(r).labels = vec!["a".into()]),
    ("balancing-ignore-label=a", |r| balancing(r).ignored_labels = vec!["a".into()]),
    ("memory-difference-ratio=0.7", |r| balancing(r).memory_ratio = 0.7),
    ("max-allocatable-difference-ratio=0.7", |r| balancing(r).allocatable_ratio = 0.7),
    ("max-free-difference-ratio=0.7", |r| balancing(r).free_ratio = 0.7),
    ("new-pod-scale-up-delay=12s", |r| of(r).scale_up.new_pod_delay = LONG),
    ("expendable-pods-priority-cutoff=-7", |r| of(r).nodes.expendable_below = -7),
    ("enforce-node-group-min-size", |r| of(r).scale_up.enforce_min_size = true),
    ("scale-up-from-zero=false", |r| of(r).scale_up.from_zero = false),
    ("bypassed-scheduler-names=a", |r| of(r).scale_up.bypassed_schedulers = vec!["a".into()]),
    ("allowed-scheduler-names=a", |r| of(r).scale_up.allowed_schedulers = vec!["a".into()]),
    ("enable-proactive-scaleup", |r| of(r).scale_up.proactive = true),
    ("look-ahead=false", |r| of(r).scale_up.look_ahead = false),
    ("boot-time=12s", |r| of(r).scale_up.boot_time = LONG),
    ("pod-injection-limit=7", |r| of(r).scale_up.injection_limit = 7),
    ("capacity-buffer-controller-enabled=false", |r| of(r).scale_up.buffers = false),
    ("capacity-buffer-pod-injection-enabled=false", |r| of(r).scale_up.buffers = false),
    ("max-nodes-total=7", |r| of(r).limits.nodes = Some(7)),
    ("max-nodes-per-scaleup=7", |r| of(r).limits.nodes_per_scale_up = 7),
    ("max-nodes-per-scaleup=0", |r| of(r).limits.nodes_per_scale_up = u32::MAX),
    ("cores-total=1:7", |r| of(r).limits.cores = Bounds { min: 1, max: 7 }),
    ("memory-total=1:7", |r| of(r).limits.memory = Bounds { min: GIB, max: 7 * GIB }),
    ("gpu-total=a:1:7", |r| of(r).limits.gpus = vec![("a".into(), Bounds { min: 1, max: 7 })]),
    ("force-ds", |r| of(r).nodes.force_daemons = true),
    ("startup-taint=a", |r| of(r).nodes.startup_taints = vec!["a".into()]),
    ("startup-taint-prefix=a", |r| of(r).nodes.startup_taint_prefixes = vec!["a".into()]),
    ("status-taint=a", |r| of(r).nodes.status_taints = vec!["a".into()]),
    ("interruption-taint=a", |r| of(r).nodes.interruption_taints = vec!["a".into()]),
    ("max-node-provision-time=12s", |r| of(r).upkeep.provision_time = LONG),
    ("max-node-startup-time=12s", |r| of(r).upkeep.startup_time = LONG),
    ("initial-node-group-backoff-duration=12s", |r| of(r).upkeep.initial_backoff = LONG),
    ("max-node-group-backoff-duration=12s", |r| of(r).upkeep.max_backoff = LONG),
    ("node-group-backoff-reset-timeout=12s", |r| of(r).upkeep.backoff_reset = LONG),
    ("ok-total-unready-count=7", |r| of(r).upkeep.ok_unready_count = 7),
    ("max-total-unready-percentage=7", |r| of(r).upkeep.max_unready_percentage = 7.0),
    ("force-delete-unregistered-nodes", |r| of(r).upkeep.force_delete_unregistered = true),
    ("scale-down-enabled=false", |r| of(r).scale_down.enabled = false),
    ("scale-down-unready-enabled=false", |r| of(r).scale_down.rules.remove_unready = false),
    ("scale-down-utilization-threshold=0.7", |r| of(r).scale_down.rules.utilization = 0.7),
    ("scale-down-gpu-utilization-threshold=1", |r| of(r).scale_down.rules.gpu_utilization = 1.0),
    ("ignore-daemonsets-utilization", |r| of(r).scale_down.rules.ignore_daemons = true),
    ("ignore-mirror-pods-utilization", |r| of(r).scale_down.rules.ignore_mirrors = true),
    ("scale-down-unneeded-time=12s", |r| of(r).scale_down.unneeded_time = LONG),
    ("scale-down-unready-time=12s", |r| of(r).scale_down.unready_time = LONG),
    ("scale-down-delay-after-add=12s", |r| of(r).scale_down.delay_after_add = LONG),
    ("scale-down-delay-after-delete=12s", |r| of(r).scale_down.delay_after_delete = LONG),
    ("scale-down-delay-after-failure=12s", |r| of(r).scale_down.delay_after_failure = LONG),
    ("scale-down-delay-type-local", |r| of(r).scale_down.delays_per_group = true),
    ("unremovable-node-recheck-timeout=12s", |r| of(r).scale_down.recheck_timeout = LONG),
    ("skip-nodes-with-system-pods=false", |r| drain(r).keep_system_pods = false),
    ("blocking-system-pod-distruption-timeout=12s", |r| drain(r).system_pod_timeout = Some(LONG)),
    ("skip-nodes-with-local-storage=false", |r| drain(r).keep_local_storage = false),
    ("skip-nodes-with-custom-controller-pods=false", |r| drain(r).keep_custom_controllers = false),
    ("min-replica-count=7", |r| drain(r).min_replicas = 7),
    ("max-empty-bulk-delete=7", |r| of(r).scale_down.parallelism = 7),
    ("max-scale-down-parallelism=7", |r| of(r).scale_down.parallelism = 7),
    ("max-drain-parallelism=7", |r| of(r).scale_down.drain_parallelism = 7),
    ("max-bulk-soft-taint-count=0", |r| of(r).scale_down.soft_taint_batch = 0),
    ("cordon-node-before-terminating=false", |r| of(r).removal.cordon = false),
    ("node-delete-delay-after-taint=12s", |r| of(r).removal.delay_after_taint = LONG),
    ("max-graceful-termination-sec=7", |r| of(r).removal.max_grace_seconds = 7),
    ("drain-priority-config=7:1,-3:2", |r| of(r).removal.grace_by_priority = vec![(-3, 2), (7, 1)]),
    ("max-pod-eviction-time=12s", |r| of(r).removal.eviction_time = LONG),
    ("daemonset-eviction-for-empty-nodes", |r| of(r).removal.evict_daemons_when_empty = true),
    ("daemonset-eviction-for-occupied-nodes=0", |r| {
        of(r).removal.evict_daemons_when_occupied = false
    }),
    ("node-deletion-delay-timeout=12s", |r| of(r).removal.deletion_delay_timeout = LONG),
    ("volume-detach-timeout=12s", |r| of(r).removal.detach_timeout = LONG),
    ("consolidate=false", |r| of(r).consolidation = None),
    ("consolidation-min-saving=25%", |r| consolidation(r).min_saving = 0.25),
    ("consolidation-min-saving=0.25", |r| consolidation(r).min_saving = 0.25),
    ("consolidation-min-node-age=12s", |r| consolidation(r).min_node_age = LONG),
    ("consolidation-budget=7", |r| consolidation(r).budget = DisruptionBudget::Nodes(7)),
    ("consolidation-budget=7%", |r| consolidation(r).budget = DisruptionBudget::Percent(7)),
    ("consolidation-window=Sat,Sun", |r| consolidation(r).windows.push("sat-sun".parse().unwrap())),
    ("consolidation-evict-last-ready", |r| consolidation(r).evict_last_ready = true),
    ("consolidation-wait-for-ready=false", |r| consolidation(r).wait_for_ready = false),
];

#[test]
fn each_flag_changes_its_own_setting_alone() {
    let plain = with(ALL_ON);
    for (flag, change) in CASES {
        let mut expected = plain.clone();
        change(&mut expected);
        assert_ne!(expected, plain, "{flag}");
        let found = Run { warnings: Vec::new(), ..with(&format!("{ALL_ON} --{flag}")) };
        assert_eq!(found, expected, "{flag}");
    }
}

#[test]
fn no_flag_is_left_without_a_case() {
    for flag in table::SECTIONS.into_iter().flat_map(|(_, flags)| flags) {
        let has_case = CASES.iter().any(|(case, _)| case.split('=').next() == Some(flag.name));
        assert!(has_case || ONLY_CHECKED.contains(&flag.name), "{}", flag.name);
    }
}
