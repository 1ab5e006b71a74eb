# At least 10 replicas on working days, and more whenever CPU asks for them.
apiVersion: bellows.dev/v1alpha1
kind: Autoscaler
metadata:
  name: intranet
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: intranet}
  minReplicas: 2
  maxReplicas: 30
  metrics:
  - type: Cron
    cron: {start: 0 8 * * 1-5, end: 0 18 * * 1-5, timeZone: Asia/Shanghai, replicas: 10}
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 70}
