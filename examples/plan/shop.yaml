# Plain manifests. With cluster.yaml, `web` takes the place of the Deployment that runs there.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 12
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: registry.example/web:1
        resources:
          requests: {cpu: 1500m, memory: 2Gi}
---
apiVersion: batch/v1
kind: Job
metadata: {name: train, namespace: shop}
spec:
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      tolerations:
      - {key: nvidia.com/gpu, operator: Exists}
      containers:
      - name: train
        image: registry.example/train:1
        resources:
          limits: {cpu: 4, memory: 16Gi, nvidia.com/gpu: 1}
