apiVersion: paas.bk.tencent.com/v1alpha2
kind: BkApp
metadata:
  name: shop
  namespace: team
  annotations:
    bellows.dev/add-ons: logs
    bkapp.paas.bk.tencent.com/environment: stag
spec:
  build:
    image: r.example/shop:3
    imageCredentialsName: hub
  processes:
  - name: web
    replicas: 2
    resQuotaPlan: 4C2G
  configuration:
    env:
    - name: GREETING
      value: grüß dich
  addons:
  - name: mysql
  hooks:
    preRelease:
      command: [./migrate]
  envOverlay:
    resQuotas:
    - envName: prod
      process: web
      plan: big
