apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker
  labels:
    scaledobject.keda.sh/name: worker
    # Text that a careless writer of YAML would turn into something else.
    approved: "yes"
    build: "1e3"
    day: "2026-01-01"
    id: "0o17"
    mode: "0644"
    size: "1_000"
    switch: "on"
  annotations:
    autoscaling.keda.sh/paused-scale-in: "true"
spec:
  scaleTargetRef:
    name: worker
  pollingInterval: 5
  cooldownPeriod: 120
  initialCooldownPeriod: 60
  idleReplicaCount: 0
  minReplicaCount: 2
  maxReplicaCount: 30
  fallback:
    failureThreshold: 4
    replicas: 6
    behavior: currentReplicasIfHigher
  advanced:
    horizontalPodAutoscalerConfig:
      name: worker-hpa
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 60
  triggers:
  - type: prometheus
    name: backlog
    metricType: Value
    metadata:
      serverAddress: https://prometheus.monitoring:9090/
      query: |
        sum(jobs_waiting{queue="mail", note=~"a: #b"})
          / 2
      threshold: "100.5"
      activationThreshold: "5"
      ignoreNullValues: "false"
      authModes: basic
    authenticationRef:
      name: prometheus
  - type: cron
    metadata:
      timezone: Asia/Shanghai
      start: 0 8 ? * MON-FRI
      end: 5/30 18 * * 1-5
      desiredReplicas: "10"
  - type: cpu
    metricType: Utilization
    metadata:
      value: "60"
  - type: memory
    metadata:
      type: AverageValue
      value: 512Mi
      containerName: app
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: prometheus
spec:
  secretTargetRef:
  - {parameter: username, name: prometheus-login, key: username}
  - {parameter: password, name: prometheus-login, key: password}
  - {parameter: ca, name: prometheus-login, key: ca.crt}
