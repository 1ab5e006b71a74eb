# A shortened `kubectl get nodes,pods,podmetrics -A -o yaml`: bellows plan -f cluster.yaml
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-a
    creationTimestamp: "2026-03-01T09:00:00Z"
    labels: {eks.amazonaws.com/nodegroup: general, node.kubernetes.io/instance-type: m5.xlarge}
  status:
    capacity: {cpu: "4", memory: 16Gi, pods: "58"}
    allocatable: {cpu: 3900m, memory: 15Gi, pods: "58"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata:
    name: node-b
    creationTimestamp: "2026-03-01T09:00:00Z"
    labels: {eks.amazonaws.com/nodegroup: general, node.kubernetes.io/instance-type: m5.xlarge}
  status:
    capacity: {cpu: "4", memory: 16Gi, pods: "58"}
    allocatable: {cpu: 3900m, memory: 15Gi, pods: "58"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata:
    name: node-c
    creationTimestamp: "2026-03-01T09:00:00Z"
    labels: {eks.amazonaws.com/nodegroup: large, node.kubernetes.io/instance-type: m5.4xlarge}
  status:
    capacity: {cpu: "16", memory: 64Gi, pods: "58"}
    allocatable: {cpu: 15900m, memory: 63Gi, pods: "58"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-5d8f-a
    namespace: shop
    uid: web-a
    creationTimestamp: "2026-03-02T09:00:00Z"
    labels: {app: web, pod-template-hash: 5d8f}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, uid: web, controller: true}]
  spec:
    nodeName: node-a
    containers: [{name: web, resources: {requests: {cpu: 1500m, memory: 2Gi}}}]
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: web-5d8f-a, namespace: shop}
  containers: [{name: web, usage: {cpu: 210m, memory: 700Mi}}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-5d8f-b
    namespace: shop
    uid: web-b
    creationTimestamp: "2026-03-02T09:00:00Z"
    labels: {app: web, pod-template-hash: 5d8f}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, uid: web, controller: true}]
  spec:
    nodeName: node-c
    containers: [{name: web, resources: {requests: {cpu: 1500m, memory: 2Gi}}}]
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: web-5d8f-b, namespace: shop}
  containers: [{name: web, usage: {cpu: 180m, memory: 650Mi}}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: cart-5d8f-a
    namespace: shop
    uid: cart-a
    creationTimestamp: "2026-03-02T09:00:00Z"
    labels: {app: cart, pod-template-hash: 5d8f}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cart-5d8f, uid: cart, controller: true}]
  spec:
    nodeName: node-c
    containers: [{name: cart, resources: {requests: {cpu: 3500m, memory: 4Gi}}}]
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: cart-5d8f-a, namespace: shop}
  containers: [{name: cart, usage: {cpu: 2100m, memory: 3Gi}}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: cart-5d8f-b
    namespace: shop
    uid: cart-b
    creationTimestamp: "2026-03-02T09:00:00Z"
    labels: {app: cart, pod-template-hash: 5d8f}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cart-5d8f, uid: cart, controller: true}]
  spec:
    nodeName: node-c
    containers: [{name: cart, resources: {requests: {cpu: 3500m, memory: 4Gi}}}]
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: metrics.k8s.io/v1beta1
  kind: PodMetrics
  metadata: {name: cart-5d8f-b, namespace: shop}
  containers: [{name: cart, usage: {cpu: 2100m, memory: 3Gi}}]
