# The groups of the cluster in the file beside this one.
- {name: cpu-large, max: 10, cpu: 16, memory: 64Gi, labels: {pool: cpu-large}}
- {name: gpu-v100, max: 1, cpu: 8, memory: 64Gi, gpus: 4, labels: {pool: gpu-v100}}
