# The provider clusterapi, in the management cluster.
cluster:
- {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments, machinesets, machinepools], verbs: [get, list]}
- apiGroups: [cluster.x-k8s.io]
  resources: [machinedeployments/scale, machinesets/scale, machinepools/scale]
  verbs: [update]
- {apiGroups: [cluster.x-k8s.io], resources: [machines], verbs: [get, list, update]}
# Scaling from zero by an infrastructure template's capacity.
- {apiGroups: [infrastructure.cluster.x-k8s.io], resources: ["*"], verbs: [get]}
