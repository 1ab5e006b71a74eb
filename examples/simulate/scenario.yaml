# A shop's morning: a web tier that follows its load, agents that claim sandboxes, and batch jobs.
# The traces are made up. `bellows simulate FOLDER` reads every manifest in this folder.
apiVersion: bellows.dev/v1alpha1
kind: Scenario
metadata:
  name: shop
spec:
  start: 2026-03-16T08:00:00Z   # by default the first date in a trace
  length: 4h                    # by default until an hour after the traces
  podStartTime: 20s             # from a node to a ready pod
  flags: []                     # the controller's flags, for every variant

  groups:
  - name: general
    cpu: 8
    memory: 32Gi
    reserved: {cpu: 200m, memory: 1Gi}
    price: 0.38                 # per hour
    min: 1
    max: 40
    nodes: 2                    # at the start; min by default
    bootTime: 90s               # from an order to a ready node
    labels: {cua.ai/gvisor: enabled}
    stockOuts:                  # its orders fail in this time
    - {from: 80m, to: 105m}
  - name: large
    cpu: 16
    memory: 64Gi
    reserved: {cpu: 200m, memory: 1Gi}
    price: 0.92
    max: 20
    bootTime: 2m
    labels: {cua.ai/gvisor: enabled}
  - name: gpu
    cpu: 16
    memory: 64Gi
    gpus: 2
    price: 2.10
    max: 4
    bootTime: 3m
    taints: ["nvidia.com/gpu=present:NoSchedule"]

  pods:                         # a row is a pod that runs for a while
  - file: batch.csv
    columns: {start: submitted, end: finished, cpu: cpu_milli, memory: memory_mib, gpus: gpu}
    units: {cpu: millicores, memory: MiB}
    template:                   # optional: all else about these pods
      metadata: {labels: {app: batch}}
      spec:
        tolerations:
        - {key: nvidia.com/gpu, operator: Exists}

  claims:                       # a row is a claim that is held for a while
  - file: claims.csv            # its columns have the usual names, and count seconds
    pool: agents

  loads:                        # a row is a metric's total from then on
  - file: web-cpu.csv
    autoscaler: web
    metric: cpu
    columns: {start: minute, value: cores}
    units: {start: minutes}

  variants:                     # compared side by side
  - name: defaults
  - name: thrifty
    flags:
    - --consolidate
    - --scale-down-unneeded-time=2m
    - --scale-down-delay-after-add=2m
  - name: more spares
    manifests: [more-spares.yaml]
