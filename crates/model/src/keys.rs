//! The labels, annotations and taints that carry a meaning.

/// Label: the node's own topology domain.
pub const HOSTNAME: &str = "kubernetes.io/hostname";
/// Label: the node's zone.
pub const ZONE: &str = "topology.kubernetes.io/zone";
/// Label: the node's region.
pub const REGION: &str = "topology.kubernetes.io/region";
/// Label: the older spelling of [`ZONE`].
pub const BETA_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
/// Label: the older spelling of [`REGION`].
pub const BETA_REGION: &str = "failure-domain.beta.kubernetes.io/region";
/// Label: the sandbox that runs in a pod.
pub const SANDBOX: &str = "bellows.dev/sandbox";
/// Label: that sandbox's pool.
pub const POOL: &str = "osgym.cua.ai/pool";
/// The extended resource that NVIDIA's device plugin offers.
pub const NVIDIA_GPU: &str = "nvidia.com/gpu";

/// Taint: the node is being removed. Its value is the Unix time at which that began.
pub const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";
/// Soft taint: the node is unneeded. Its value is the Unix time since when.
pub const DELETION_CANDIDATE: &str = "DeletionCandidateOfClusterAutoscaler";
/// Taint that a pod must tolerate to land on a cordoned node.
pub const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";

/// Pod annotation: `true`, `false` or `on-completion`.
pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
/// Pod annotation: the local volumes that may be lost, separated by commas.
pub const SAFE_LOCAL_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
/// Pod annotation: how old the pod must be before a machine is bought for it.
pub const POD_SCALE_UP_DELAY: &str = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay";
/// Pod annotation: whether this DaemonSet pod is evicted in a drain.
pub const ENABLE_DS_EVICTION: &str = "cluster-autoscaler.kubernetes.io/enable-ds-eviction";
/// Pod annotation: treat the pod as a DaemonSet's.
pub const DAEMONSET_POD: &str = "cluster-autoscaler.kubernetes.io/daemonset-pod";
/// Node annotation: never remove this node.
pub const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
/// Prefix of node annotations that hold back the machine's deletion for a while.
pub const DELAY_DELETION_PREFIX: &str = "delay-deletion.cluster-autoscaler.kubernetes.io/";
/// Pod or node annotation: keep out of consolidation.
pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";

/// Node annotation: the removal has passed its point of no return, and any leader finishes it.
pub const COMMITTED: &str = "bellows.dev/removal-committed";
/// Node annotation: the node was cordoned before its removal began, and stays so if that is undone.
pub const WAS_CORDONED: &str = "bellows.dev/was-cordoned";
/// Pod annotation: the node that Bellows nominated, which tells its hint from the scheduler's own.
pub const HINT: &str = "bellows.dev/hinted-node";
/// Annotation: a hash of the spec that Bellows last wrote.
pub const DIGEST: &str = "bellows.dev/digest";
