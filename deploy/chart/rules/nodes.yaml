# Node scaling.
cluster:
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, update]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
# Steering a pod to the node that was planned for it.
- {apiGroups: [""], resources: [pods/status], verbs: [update, patch]}
# What decides where a pod fits, and whether it may be evicted.
- {apiGroups: [""], resources: [namespaces, persistentvolumeclaims, persistentvolumes], verbs: [list, watch]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [""], resources: [replicationcontrollers], verbs: [list, watch]}
- {apiGroups: [apps], resources: [replicasets, statefulsets, daemonsets, deployments], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
# Proactive scale-up and spare room.
- {apiGroups: [""], resources: [resourcequotas, podtemplates], verbs: [list, watch]}
- {apiGroups: [autoscaling.x-k8s.io], resources: [capacitybuffers], verbs: [get, list, watch]}
- {apiGroups: [autoscaling.x-k8s.io], resources: [capacitybuffers/status], verbs: [update]}
namespace:
# The status with the stored state, and reading priorities and pauses.
- {apiGroups: [""], resources: [configmaps], verbs: [create, list, watch]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [get, update, delete]}
