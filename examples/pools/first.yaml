# Two plain containers, ready on any cluster, and a claim on one of them.
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxTemplate
metadata:
  name: first
spec:
  vmTemplate:
    containerDiskImage: python:3.13-alpine
    command: [python, -m, http.server, "8000"]
    cpuCores: 1
    memory: 256Mi
    pod: {plain: true}
    services:
    - {name: server, targetPort: 8000}
    probes:
      readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 1}
---
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxWarmPool
metadata:
  name: first
spec:
  replicas: 2
  sandboxTemplateRef: {name: first}
---
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxClaim
metadata:
  name: mine
spec:
  sandboxTemplateRef: {name: first}
