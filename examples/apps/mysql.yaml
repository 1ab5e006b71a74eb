# A service with a pool of two databases, which somebody has made beforehand.
apiVersion: v1
kind: Namespace
metadata:
  name: bellows-credentials
---
apiVersion: bellows.dev/v1alpha1
kind: AddOnService
metadata:
  name: mysql
spec:
  offeredTo: [default, team-*]
  plans:
  - name: shared
    specs: {version: "8.0"}
    tlsSecretRef: {name: mysql-tls}
---
apiVersion: v1
kind: Secret
metadata:
  name: mysql-tls
  namespace: bellows-credentials
stringData:
  ca: put the authority's certificate here
---
apiVersion: v1
kind: Secret
metadata:
  name: mysql-1
  namespace: bellows-credentials
  labels: {bellows.dev/service: mysql, bellows.dev/service-plan: shared}
stringData: {host: mysql.example, port: "3306", name: db1, user: db1, password: change-me}
---
# Reserved for apps in prod, which take it first. It is not handed out a second time.
apiVersion: v1
kind: Secret
metadata:
  name: mysql-2
  namespace: bellows-credentials
  labels: {bellows.dev/service: mysql, bellows.dev/service-plan: shared}
  annotations: {bellows.dev/for-environments: prod, bellows.dev/recyclable: "false"}
stringData: {host: mysql.example, port: "3306", name: db2, user: db2, password: change-me}
