# A canary wherever people put secrets, beside every kind of constraint that decisions read.
parts:
  probe: &probe
    httpGet: {port: 80, path: /canary, httpHeaders: [{name: Authorization, value: canary}]}
  container: &container
    name: main
    image: example.test/web:1
    command: [run, canary]
    args: [--password=canary]
    env: [{name: PASSWORD, value: canary}]
    workingDir: /canary
    readinessProbe: *probe
    lifecycle: {preStop: {exec: {command: [canary]}}}
    resources: {requests: {cpu: 100m}, limits: {memory: 64Mi}}
  template: &template
    metadata:
      labels: {app: web}
      annotations: {example.com/token: canary, cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}
    spec: {containers: [*container]}
  selector: &selector {matchLabels: {app: web}}
  term: &term
    {topologyKey: zone, labelSelector: *selector, namespaces: [a], namespaceSelector: *selector}
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: picky
    namespace: default
    labels: {app: picky}
    annotations:
      cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: scratch
      cluster-autoscaler.kubernetes.io/pod-scale-up-delay: 1m
      cluster-autoscaler.kubernetes.io/enable-ds-eviction: "false"
      karpenter.sh/do-not-disrupt: "true"
  spec:
    containers: [*container]
    initContainers:
    - name: proxy
      image: example.test/proxy:1
      restartPolicy: Always
      command: [canary]
      ports: [{containerPort: 80, hostPort: 8080, hostIP: 127.0.0.1, protocol: UDP}]
      resources: {requests: {cpu: 1}}
    nodeSelector: {disk: fast}
    terminationGracePeriodSeconds: 7
    tolerations: [{key: a, operator: Equal, value: b, effect: NoSchedule}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]
      podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [*term]}
      podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [*term]}
    topologySpreadConstraints:
    - {topologyKey: zone, maxSkew: 2, minDomains: 3, whenUnsatisfiable: DoNotSchedule,
       labelSelector: *selector, nodeTaintsPolicy: Honor}
    volumes:
    - {name: scratch, emptyDir: {}}
    - {name: memory, emptyDir: {medium: Memory}}
    - {name: driver, csi: {driver: a.example, volumeAttributes: {password: canary}}}
    - {name: host, hostPath: {path: /canary}}
    - {name: data, persistentVolumeClaim: {claimName: data}}
    - {name: disk, iscsi: {targetPortal: canary, iqn: "iqn.2001-04.com.example:canary", lun: 0}}
- apiVersion: v1
  kind: Node
  metadata:
    name: marked
    annotations:
      cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
      delay-deletion.cluster-autoscaler.kubernetes.io/backup: canary
  spec: {unschedulable: true, taints: [{key: a, value: b, effect: NoExecute}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: default}
  spec: {replicas: 1, selector: *selector, template: *template}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: store, namespace: default}
  spec:
    replicas: 0
    podManagementPolicy: Parallel
    selector: *selector
    template: *template
    volumeClaimTemplates:
    - metadata: {name: data, annotations: {example.com/token: canary}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: batch, namespace: default}
  spec:
    suspend: true
    parallelism: 2
    completions: 5
    template: {spec: {restartPolicy: Never, containers: [*container]}}
- apiVersion: v1
  kind: PodTemplate
  metadata: {name: spare, namespace: default}
  template: *template
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web, namespace: default}
  spec: {maxUnavailable: 1, selector: *selector}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: zonal}
  provisioner: a.example
  parameters: {password: canary}
  volumeBindingMode: WaitForFirstConsumer
  allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk}
  spec:
    storageClassName: zonal
    capacity: {storage: 2Gi}
    accessModes: [ReadWriteOnce]
    mountOptions: [password=canary]
    csi: {driver: a.example, volumeHandle: disk-1, volumeAttributes: {password: canary}}
    nodeAffinity:
      required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, namespace: default}
  spec:
    {storageClassName: zonal, volumeName: disk, accessModes: [ReadWriteOnce],
     resources: {requests: {storage: 1Gi}}}
- apiVersion: bellows.dev/v1alpha1
  kind: Autoscaler
  metadata: {name: web, namespace: default}
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
    maxReplicas: 3
    metrics:
    - type: Prometheus
      prometheus:
        address: http://127.0.0.1:9/?token=canary
        query: vector(1)
        target: {type: AverageValue, averageValue: 1}
- apiVersion: osgym.cua.ai/v1alpha1
  kind: OSGymSandboxTemplate
  metadata: {name: box, namespace: default}
  spec:
    vmTemplate:
      containerDiskImage: example.test/sandbox:1
      cpuCores: 1
      memory: 64Mi
      command: [canary]
      probes: {readinessProbe: *probe}
      pod: {plain: true, env: [{name: PASSWORD, value: canary}]}
- apiVersion: osgym.cua.ai/v1alpha1
  kind: OSGymSandboxWarmPool
  metadata: {name: box, namespace: default}
  spec: {replicas: 1, sandboxTemplateRef: {name: box}}
- apiVersion: bellows.dev/v1alpha1
  kind: AddOnTemplate
  metadata: {name: logs}
  spec:
    type: Sidecar
    selector: {}
    content: {name: logs, image: example.test/logs:1, command: [canary]}
- apiVersion: paas.bk.tencent.com/v1alpha2
  kind: BkApp
  metadata: {name: shop, namespace: default}
  spec:
    build: {image: example.test/shop:1}
    configuration: {env: [{name: PASSWORD, value: canary}]}
    processes:
    - {name: web, replicas: 1, command: [canary], args: [canary], probes: {readiness: *probe}}
    hooks: {preRelease: {command: [canary]}}
    envOverlay: {envVariables: [{envName: prod, name: PASSWORD, value: canary}]}
