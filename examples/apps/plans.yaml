# Sizes beside the built-in default, 4C1G, 4C2G and 4C4G.
apiVersion: bellows.dev/v1alpha1
kind: ResourcePlan
metadata:
  name: small
spec:
  limits: {cpu: 0.5, memory: 256Mi}    # the requests are derived: 200m and 64Mi
---
apiVersion: bellows.dev/v1alpha1
kind: ResourcePlan
metadata:
  name: big
spec:
  limits: {cpu: 8, memory: 6Gi}
  requests: {cpu: 1, memory: 2Gi}
  rollout: {maxConcurrentApps: 1}
