# The Fleet API, besides the rights of pools.
cluster:
- {apiGroups: [""], resources: [namespaces], verbs: [get, list, create, patch, delete]}
- apiGroups: [osgym.cua.ai]
  resources: [osgymsandboxtemplates, osgymsandboxwarmpools, osgymsandboxclaims]
  verbs: [get, list, create, update, delete]
- {apiGroups: [osgym.cua.ai], resources: [osgymsandboxes], verbs: [get, list]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
- {apiGroups: [""], resources: [pods, services], verbs: [get, list]}
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
- {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [get, list]}
- {apiGroups: [kubevirt.io], resources: [virtualmachines, virtualmachineinstances], verbs: [get, list]}
namespace:
# Keys and signed URLs. This reaches every Secret there, so a namespace of its own is best.
- {apiGroups: [""], resources: [secrets], verbs: [get, list, create, delete]}
# Replicas take turns at checking a tenant's limits.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
