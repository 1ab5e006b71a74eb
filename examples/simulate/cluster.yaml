# What runs in the cluster: ordinary manifests, as you would apply them.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: registry.example/web:1
        resources: {requests: {cpu: 1500m, memory: 2Gi}}
---
apiVersion: bellows.dev/v1alpha1
kind: Autoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 4
  maxReplicas: 60
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  maxUnavailable: 25%
  selector: {matchLabels: {app: web}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: logs
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      tolerations:
      - {operator: Exists}
      containers:
      - name: logs
        image: registry.example/logs:1
        resources: {requests: {cpu: 200m, memory: 256Mi}}
---
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxTemplate
metadata:
  name: agents
spec:
  vmTemplate:
    runtime: gvisor
    containerDiskImage: registry.example/agent:1
    cpuCores: 1
    memory: 2Gi
---
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxWarmPool
metadata:
  name: agents
spec:
  replicas: 0
  sandboxTemplateRef: {name: agents}
  autoscaling: {maxPoolSize: 60, spares: 1}
