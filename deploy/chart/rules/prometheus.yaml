# Autoscalers' Prometheus metrics with a secretRef.
cluster:
- {apiGroups: [""], resources: [secrets], verbs: [get]}
