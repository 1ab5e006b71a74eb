apiVersion: bellows.dev/v1alpha1
kind: ResourcePlan
metadata:
  name: big
spec:
  limits:
    cpu: "8"
    memory: 6Gi
---
apiVersion: bellows.dev/v1alpha1
kind: AddOnTemplate
metadata:
  name: logs
spec:
  type: Sidecar
  content:
    name: logs
    image: r.example/logs:1
    resources:
      limits:
        cpu: "1"
---
apiVersion: bellows.dev/v1alpha1
kind: AddOnService
metadata:
  name: mysql
spec:
  offeredTo: ["*"]
  plans:
  - name: small
---
apiVersion: v1
kind: Secret
metadata:
  name: hub
  namespace: bellows-credentials
  annotations:
    bellows.dev/offered-to: "*"
stringData:
  username: robot
  password: hunter2
---
apiVersion: v1
kind: Secret
metadata:
  name: db-1
  namespace: bellows-credentials
  labels: {bellows.dev/service: mysql, bellows.dev/service-plan: small}
stringData:
  password: hunter2-one
  ca: hunter2-ca
---
apiVersion: v1
kind: Secret
metadata:
  name: db-2
  namespace: bellows-credentials
  labels: {bellows.dev/service: mysql, bellows.dev/service-plan: small}
  annotations:
stringData:
  password: hunter2-two
  ca: hunter2-ca
