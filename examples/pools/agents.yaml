# Pods under gVisor whose number follows the claims, and a claim that ends by itself.
# It needs the RuntimeClass gvisor, and nodes with the label cua.ai/gvisor=enabled.
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxTemplate
metadata:
  name: agents
spec:
  vmTemplate:
    runtime: gvisor
    containerDiskImage: python:3.13-slim
    command: [python, -m, http.server, "8000", --directory, /scratch]
    cpuCores: 2
    memory: 2Gi
    pod:
      env:
      - {name: PYTHONUNBUFFERED, value: "1"}
      volumes:
      - {mountPath: /scratch, scratch: {sizeLimit: 1Gi}}
    services:
    - {name: server, targetPort: 8000}
    probes:
      readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 1}
---
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxWarmPool
metadata:
  name: agents
spec:
  replicas: 0
  sandboxTemplateRef: {name: agents}
  autoscaling: {maxPoolSize: 200, spares: 2}
---
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxClaim
metadata:
  name: episode
spec:
  sandboxTemplateRef: {name: agents}
  bindDeadline: 300
  ttlSecondsAfterCreated: 3600
