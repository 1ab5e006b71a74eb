# What `kubectl get -o yaml` prints of a small cluster, cut down to the fields that count.
apiVersion: v1
kind: Node
metadata: {name: cpu-1, uid: n1, labels: {pool: cpu-large}, creationTimestamp: "2026-05-04T08:00:00Z"}
status:
  capacity: {cpu: 16, memory: 64Gi, pods: 110}
  allocatable: {cpu: 16, memory: 64Gi, pods: 110}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: gpu-1, uid: n2, labels: {pool: gpu-v100}, creationTimestamp: "2026-05-04T08:00:00Z"}
status:
  capacity: {cpu: 8, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}
  allocatable: {cpu: 8, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata: {name: notebook, namespace: default, uid: p1, creationTimestamp: "2026-05-04T09:00:00Z"}
spec:
  nodeName: cpu-1
  containers: [{name: main, resources: {requests: {cpu: 1}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: train-6, namespace: research, uid: p2, creationTimestamp: "2026-05-04T09:00:00Z"}
spec:
  nodeName: gpu-1
  containers: [{name: main, resources: {requests: {nvidia.com/gpu: 4}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: train-7, namespace: research, uid: p3, creationTimestamp: "2026-05-04T10:00:00Z"}
spec:
  containers: [{name: main, resources: {requests: {nvidia.com/gpu: 4}}}]
status: {phase: Pending}
---
apiVersion: bellows.dev/v1alpha1
kind: Autoscaler
metadata: {name: web, namespace: default, uid: a1}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 10
  behavior: {}
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
  - type: External
    external: {metric: {name: queue}, target: {type: AverageValue, averageValue: 20}}
status:
  currentReplicas: 10
  desiredReplicas: 10
  lastScaleTime: "2026-05-04T09:56:00Z"
  currentMetrics:
  - type: Resource
    resource: {name: cpu, current: {averageUtilization: 45}}
  - type: External
    external: {metric: {name: queue}, current: {averageValue: "28"}}
  conditions:
  - {type: AbleToScale, status: "True", reason: ReadyForNewScale, message: no window holds the count back}
  - {type: ScalingActive, status: "True", reason: ValidMetricFound, message: the count follows queue 28/20 (avg)}
  - {type: ScalingLimited, status: "True", reason: TooManyReplicas, message: "14 are wanted, but maxReplicas is 10"}
---
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxClaim
metadata: {name: mine, namespace: default, uid: c1}
spec:
  sandboxTemplateRef: {name: desktop}
status:
  phase: Pending
  conditions: [{type: Ready, status: "False", reason: SandboxStarting, message: a sandbox is starting}]
---
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxWarmPool
metadata: {name: desktop, namespace: default, uid: w1}
spec:
  replicas: 1
  sandboxTemplateRef: {name: desktop}
  autoscaling: {maxPoolSize: 20}
status:
  replicas: 1
  waitingClaims: 1
  spares: 0
  conditions: [{type: Ready, status: "False", reason: Unschedulable, message: 0/2 nodes are available}]
---
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandbox
metadata: {name: desktop-x7k2p, namespace: default, uid: s1, labels: {osgym.cua.ai/pool: desktop}}
spec:
  vmTemplate: {containerDiskImage: "desktop:1", cpuCores: 32}
status: {phase: Pending, reason: Unschedulable, message: 0/2 nodes are available}
---
apiVersion: v1
kind: Pod
metadata:
  name: desktop-x7k2p
  namespace: default
  uid: p4
  labels: {osgym.cua.ai/pool: desktop, bellows.dev/sandbox: desktop-x7k2p}
  creationTimestamp: "2026-05-04T10:00:00Z"
spec:
  containers: [{name: main, resources: {requests: {cpu: 32}}}]
status: {phase: Pending}
