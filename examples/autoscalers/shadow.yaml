# Writes nothing, and reports its count beside that of the target's HPA.
apiVersion: bellows.dev/v1alpha1
kind: Autoscaler
metadata:
  name: api
spec:
  mode: Shadow
  semantics: Corrected
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
  maxReplicas: 20
  metrics:
  - type: Pods
    pods:
      metric: {name: requests_per_second}
      target: {type: AverageValue, averageValue: 50}
