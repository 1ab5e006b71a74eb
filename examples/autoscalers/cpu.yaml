# An HPA's manifest with only apiVersion and kind changed.
apiVersion: bellows.dev/v1alpha1
kind: Autoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 40
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 60}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 120
      policies:
      - {type: Pods, value: 2, periodSeconds: 60}
