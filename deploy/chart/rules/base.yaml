# Always granted: leader election and events.
cluster:
- {apiGroups: [""], resources: [events], verbs: [create]}
namespace:
# RBAC cannot limit a create to one name.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cluster-autoscaler], verbs: [get, update]}
