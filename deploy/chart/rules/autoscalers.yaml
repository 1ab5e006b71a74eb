# Autoscalers.
cluster:
- {apiGroups: [bellows.dev], resources: [autoscalers], verbs: [list, watch]}
- {apiGroups: [bellows.dev], resources: [autoscalers/status], verbs: [patch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: ["*"], resources: ["*/scale"], verbs: [get, patch]}
- {apiGroups: [metrics.k8s.io], resources: ["*"], verbs: [get, list]}
- {apiGroups: [custom.metrics.k8s.io], resources: ["*"], verbs: [get, list]}
- {apiGroups: [external.metrics.k8s.io], resources: ["*"], verbs: [get, list]}
