# One worker for every 20 waiting jobs, none after five idle minutes, and at least 4 while
# Prometheus fails. Bellows needs --prometheus-address, and the namespace the Secret.
apiVersion: bellows.dev/v1alpha1
kind: Autoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  maxReplicas: 50
  syncPeriodSeconds: 5
  metrics:
  - type: Prometheus
    prometheus:
      query: sum(jobs_waiting{queue="mail"}) or vector(0)
      secretRef: {name: prometheus-reader}
      target: {type: AverageValue, averageValue: 20}
    activationThreshold: 0.5
  scaleToZero:
    cooldownSeconds: 300
  fallback:
    replicas: 4
    behavior: CurrentReplicasIfHigher
