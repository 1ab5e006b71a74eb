# Every source and every kind of target.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
  labels:
    team: shop
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: web
  minReplicas: 2
  maxReplicas: 40
  metrics:
  - type: Resource
    resource:
      name: memory
      target: {type: AverageValue, averageValue: 1Gi}
  - type: ContainerResource
    containerResource:
      name: cpu
      container: app
      target: {type: Utilization, averageUtilization: 70}
  - type: Pods
    pods:
      metric: {name: busy_threads, selector: {matchLabels: {pool: http}}}
      target: {type: AverageValue, averageValue: 500m}
  - type: Object
    object:
      describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: shop}
      metric: {name: requests, selector: {matchLabels: {verb: GET}}}
      target: {type: AverageValue, averageValue: "30"}
  - type: Object
    object:
      describedObject: {kind: Service, name: web}
      metric: {name: latency}
      target: {type: Value, value: 250m}
  - type: External
    external:
      metric:
        name: queue
        selector:
          matchExpressions:
          - {key: lane, operator: In, values: [fast, slow]}
      target: {type: Value, value: 2k}
  - type: External
    external:
      metric: {name: sessions}
      target: {type: AverageValue, averageValue: "15"}
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 60}
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 30
      selectPolicy: Min
      policies:
      - {type: Pods, value: 4, periodSeconds: 60}
      - {type: Percent, value: 200, periodSeconds: 60}
    scaleDown:
      selectPolicy: Disabled
      policies:
      - {type: Pods, value: 1, periodSeconds: 1800}
