# What Bellows needs to serve Autoscalers. Bind it to the service account that Bellows runs as.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bellows-autoscalers
rules:
- {apiGroups: [bellows.dev], resources: [autoscalers], verbs: [list, watch]}
- {apiGroups: [bellows.dev], resources: [autoscalers/status], verbs: [patch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: ["*"], resources: ["*/scale"], verbs: [get, patch]}
- {apiGroups: [metrics.k8s.io], resources: ["*"], verbs: [get, list]}
- {apiGroups: [custom.metrics.k8s.io], resources: ["*"], verbs: [get, list]}
- {apiGroups: [external.metrics.k8s.io], resources: ["*"], verbs: [get, list]}
# Only for Prometheus metrics with a secretRef. A Role in each such namespace will do instead.
- {apiGroups: [""], resources: [secrets], verbs: [get]}
- {apiGroups: [""], resources: [events], verbs: [create]}
