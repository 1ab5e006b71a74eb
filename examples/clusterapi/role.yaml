# What Bellows needs in the management cluster. Bind it to the user of --cloud-config.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bellows-clusterapi
rules:
- apiGroups: [cluster.x-k8s.io]
  resources: [machinedeployments, machinesets, machinepools]
  verbs: [get, list]
- apiGroups: [cluster.x-k8s.io]
  resources: [machinedeployments/scale, machinesets/scale, machinepools/scale]
  verbs: [update]
- {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [get, list, update]}
# Only for scaling from zero by an infrastructure template's capacity.
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: ["*"], verbs: [get]}
