//! Cluster Autoscaler's flags that Bellows does not follow.

use super::Flag;

/// Flags whose promise Bellows would break by ignoring them.
pub const REFUSED: &[Flag] = &[
    Flag::refused("capacity-quotas-enabled", "false").help(
        "Bellows does not read CapacityQuotas and would buy past them. State the limits with \
         `--cores-total`, `--memory-total`, `--gpu-total` or `--max-nodes-total`, and remove \
         this flag.",
    ),
    Flag::refused("enable-provisioning-requests", "false").help(
        "Bellows does not answer ProvisioningRequests, so their jobs would wait forever. \
         Stop creating them, and remove this flag.",
    ),
    Flag::refused("enable-pod-group-support", "false").help(
        "Bellows does not read PodGroups and could evict part of a gang. Annotate those pods \
         with `cluster-autoscaler.kubernetes.io/safe-to-evict=false`, and remove this flag.",
    ),
    Flag::refused("scheduler-config-file", "").help(
        "Bellows models the default scheduler's filters only, so it could drain pods that \
         fit nowhere else. Remove this flag if the file changes no filter.",
    ),
];

/// Booleans that have no effect.
pub const IDLE_SWITCHES: &[&str] = &[
    "add-dir-header",
    "alsologtostderr",
    "async-node-groups",
    "aws-use-static-instance-list",
    "bulk-mig-instances-listing-enabled",
    "capacity-buffer-pod-dry-run-enabled",
    "capacity-buffer-ready-replicas-enabled",
    "check-capacity-batch-processing",
    "debugging-snapshot-enabled",
    "dynamic-node-delete-delay-after-taint-enabled",
    "enable-csi-node-aware-scheduling",
    "enable-dynamic-resource-allocation",
    "enable-graceful-degradation",
    "enable-inter-pod-affinity-hostname-fast-path",
    "fastpath-binpacking-enabled",
    "force-delete-failed-nodes",
    "frequent-loops-enabled",
    "gce-expander-ephemeral-storage-support",
    "max-node-skip-eval-time-tracker-enabled",
    "node-autoprovisioning-enabled",
    "node-removal-latency-tracking-enabled",
    "one-output",
    "parallel-drain",
    "parallel-scale-up",
    "profiling",
    "regional",
    "salvo-scale-up",
    "scale-from-unschedulable",
    "scaleup-simulation-for-skipped-node-groups-enabled",
    "skip-headers",
    "skip-log-headers",
];

/// Flags with a value that have no effect.
pub const IDLE_VALUES: &[&str] = &[
    "check-capacity-processor-instance",
    "check-capacity-provisioning-request-batch-timebox",
    "check-capacity-provisioning-request-max-batch-size",
    "cluster-snapshot-parallelism",
    "estimator",
    "feature-gates",
    "gce-concurrent-refreshes",
    "gce-mig-instances-min-refresh-wait-time",
    "grpc-expander-cert",
    "grpc-expander-url",
    "kube-api-content-type",
    "log-backtrace-at",
    "log-dir",
    "log-file",
    "log-file-max-size",
    "log-flush-frequency",
    "max-autoprovisioned-node-group-count",
    "max-binpacking-time",
    "max-bulk-soft-taint-time",
    "max-concurrent-nodes-tainting",
    "max-nodegroup-binpacking-duration",
    "node-deletion-batcher-interval",
    "node-deletion-candidate-ttl",
    "node-info-cache-expire-time",
    "pending-pods-batching-timeout",
    "predicate-parallelism",
    "provisioning-request-initial-backoff-time",
    "provisioning-request-max-backoff-cache-size",
    "provisioning-request-max-backoff-time",
    "salvo-scale-up-budget",
    "scale-down-candidates-pool-min-count",
    "scale-down-candidates-pool-ratio",
    "scale-down-non-empty-candidates-count",
    "scale-down-simulation-timeout",
    "scheduler-verbosity",
    "vmodule",
];
