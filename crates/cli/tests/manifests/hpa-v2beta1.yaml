# The object of hpa-v2.yaml, as Kubernetes 1.24 and older took it.
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata:
  name: web
  labels:
    team: shop
  annotations:
    autoscaling.alpha.kubernetes.io/behavior: >-
      {"scaleUp": {"stabilizationWindowSeconds": 30, "selectPolicy": "Min", "policies": [
      {"type": "Pods", "value": 4, "periodSeconds": 60},
      {"type": "Percent", "value": 200, "periodSeconds": 60}]},
      "scaleDown": {"selectPolicy": "Disabled", "policies": [
      {"type": "Pods", "value": 1, "periodSeconds": 1800}]}}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 40
  metrics:
  - type: Resource
    resource: {name: memory, targetAverageValue: 1Gi}
  - type: ContainerResource
    containerResource: {name: cpu, container: app, targetAverageUtilization: 70}
  - type: Pods
    pods: {metricName: busy_threads, selector: {matchLabels: {pool: http}}, targetAverageValue: 500m}
  - type: Object
    object:
      target: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: shop}
      metricName: requests
      selector: {matchLabels: {verb: GET}}
      targetValue: "0"
      averageValue: "30"
  - type: Object
    object: {target: {kind: Service, name: web}, metricName: latency, targetValue: 250m}
  - type: External
    external:
      metricName: queue
      metricSelector:
        matchExpressions:
        - {key: lane, operator: In, values: [fast, slow]}
      targetValue: 2k
  - type: External
    external: {metricName: sessions, targetAverageValue: "15"}
  - type: Resource
    resource: {name: cpu, targetAverageUtilization: 60}
