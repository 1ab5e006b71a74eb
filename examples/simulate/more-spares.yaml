# Only the variant that names this file gets it. It replaces the pool of the same name.
apiVersion: osgym.cua.ai/v1alpha1
kind: OSGymSandboxWarmPool
metadata:
  name: agents
spec:
  replicas: 0
  sandboxTemplateRef: {name: agents}
  autoscaling: {maxPoolSize: 60, spares: 6}
