# An app that names a plan, templates and a service from the files beside it.
apiVersion: paas.bk.tencent.com/v1alpha2
kind: BkApp
metadata:
  name: shop
  namespace: default
  labels: {logs: files}
  annotations:
    bellows.dev/add-ons: http-ready
    bkapp.paas.bk.tencent.com/environment: prod
spec:
  build: {image: "nginx:1.29"}
  processes:
  - name: web
    replicas: 1
    resQuotaPlan: small
    targetPort: 80
  - name: worker
    replicas: 1
    resQuotaPlan: small
    command: [sleep, infinity]
  addons:
  - name: mysql
    specs: [{name: version, value: "8.0"}]
  hooks:
    preRelease:
      command: [echo, migrating, $MYSQL_NAME]
  envOverlay:
    replicas: [{envName: prod, process: web, count: 2}]
    resQuotas: [{envName: prod, process: web, plan: 4C2G}]
