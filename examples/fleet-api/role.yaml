# What Bellows needs to serve the Fleet API, besides the rights for pools. Bind both roles to the
# service account that Bellows runs as.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bellows-fleet-api
rules:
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: bellows-fleet-api
  # The --namespace of Bellows. This role reaches every Secret there, so a namespace of its own is best.
  namespace: kube-system
rules:
- {apiGroups: [""], resources: [secrets], verbs: [get, list, create, delete]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
