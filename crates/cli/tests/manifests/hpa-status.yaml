# A status for hpa-v2.yaml, in which one metric has failed.
observedGeneration: 1
lastScaleTime: "2026-01-01T00:00:00Z"
currentReplicas: 4
desiredReplicas: 6
conditions:
- type: AbleToScale
  status: "True"
  lastTransitionTime: "2026-01-01T00:00:00Z"
  reason: SucceededRescale
  message: scaled to 6
currentMetrics:
- type: Resource
  resource: {name: memory, current: {averageValue: 1200Mi}}
- type: ContainerResource
  containerResource: {name: cpu, container: app, current: {averageUtilization: 90, averageValue: 900m}}
- type: Pods
  pods: {metric: {name: busy_threads, selector: {matchLabels: {pool: http}}}, current: {averageValue: 400m}}
- type: Object
  object:
    describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: shop}
    metric: {name: requests}
    current: {averageValue: "12"}
- type: ""
- type: External
  external: {metric: {name: queue}, current: {value: "70"}}
