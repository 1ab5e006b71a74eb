# `bellows cleanup`, which runs after an uninstall.
cluster:
- {apiGroups: [""], resources: [nodes], verbs: [get, list, update]}
- {apiGroups: [""], resources: [pods], verbs: [get, list]}
- {apiGroups: [""], resources: [pods/status], verbs: [update]}
# Whether the taints may be those of a Cluster Autoscaler in another namespace.
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cluster-autoscaler], verbs: [get]}
namespace:
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cluster-autoscaler], verbs: [get]}
- {apiGroups: [""], resources: [configmaps], verbs: [list]}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-autoscaler-status, bellows-pause]
  verbs: [get, update, delete]
