# Every field that a snapshot keeps, by kind. What is not named here is left out.
#
#   name           the whole value          name: {a, b}    only these of its fields, or its items'
#   name: {}       only that it is there    name: message   text, less its quotations and URLs
#   name: blank    an empty text            "prefix*"       any other field that begins so

parts:
  metadata: &metadata
    {name, generateName, namespace, uid, resourceVersion, generation, creationTimestamp,
     deletionTimestamp, labels,
     ownerReferences: {apiVersion, kind, name, uid, controller},
     annotations: {
       bellows.dev/add-ons,
       bellows.dev/hinted-node,
       bellows.dev/plan,
       bellows.dev/removal-committed,
       bellows.dev/was-cordoned,
       bkapp.paas.bk.tencent.com/bkpaas-deploy-id,
       bkapp.paas.bk.tencent.com/environment,
       cluster-autoscaler.kubernetes.io/daemonset-pod,
       cluster-autoscaler.kubernetes.io/enable-ds-eviction,
       cluster-autoscaler.kubernetes.io/pod-scale-up-delay,
       cluster-autoscaler.kubernetes.io/safe-to-evict,
       cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes,
       cluster-autoscaler.kubernetes.io/scale-down-disabled,
       "delay-deletion.cluster-autoscaler.kubernetes.io/*": blank,
       karpenter.sh/do-not-disrupt,
       kubernetes.io/config.mirror: blank,
       pv.kubernetes.io/bind-completed,
       storageclass.kubernetes.io/is-default-class,
       volume.beta.kubernetes.io/storage-class,
       volume.kubernetes.io/selected-node}}
  conditions: &conditions {type, status, reason, lastTransitionTime}
  told: &told {type, status, reason, lastTransitionTime, message: message}
  selector: &selector {matchLabels, matchExpressions: {key, operator, values}}
  nodeSelector: &nodeSelector {nodeSelectorTerms: {matchExpressions, matchFields}}
  tolerations: &tolerations {key, operator, value, effect}
  resources: &resources {requests, limits}
  container: &container
    {name, restartPolicy, resources: *resources,
     ports: {containerPort, hostPort, hostIP, protocol}}
  containerStatus: &containerStatus {name, resources: *resources, allocatedResources}
  podAffinity: &podAffinity
    requiredDuringSchedulingIgnoredDuringExecution:
      {labelSelector, namespaces, namespaceSelector, topologyKey, matchLabelKeys, mismatchLabelKeys}
    preferredDuringSchedulingIgnoredDuringExecution:
  podSpec: &podSpec
    {containers: *container, initContainers: *container, resources: *resources, overhead,
     resourceClaims: {name}, hostNetwork, nodeName, nodeSelector, tolerations: *tolerations,
     priority, priorityClassName, preemptionPolicy, runtimeClassName, schedulerName,
     schedulingGates: {name}, terminationGracePeriodSeconds,
     volumes: {name, persistentVolumeClaim: {claimName}, emptyDir: {medium}, "*": {}},
     affinity: {
       nodeAffinity: {
         requiredDuringSchedulingIgnoredDuringExecution: *nodeSelector,
         preferredDuringSchedulingIgnoredDuringExecution},
       podAffinity: *podAffinity,
       podAntiAffinity: *podAffinity},
     topologySpreadConstraints: {
       labelSelector, matchLabelKeys, topologyKey, whenUnsatisfiable, maxSkew, minDomains,
       nodeAffinityPolicy, nodeTaintsPolicy}}
  template: &template {metadata: *metadata, spec: *podSpec}
  claimSpec: &claimSpec
    {volumeName, volumeAttributesClassName, storageClassName, resources: *resources, accessModes,
     volumeMode, selector: *selector}
  workload: &workload
    spec:
      {replicas, selector, template: *template, paused, podManagementPolicy, parallelism,
       completions, suspend, managedBy, volumeClaimTemplates: {metadata: {name}, spec: *claimSpec}}
    status:
      {conditions: *conditions, replicas, readyReplicas, active, succeeded,
       uncountedTerminatedPods: {succeeded}}
  autoscaler: &autoscaler
    spec:
      {scaleTargetRef, minReplicas, maxReplicas, behavior, syncPeriodSeconds, semantics, mode,
       scaleToZero, fallback, pause, lookAhead,
       metrics: {
         type, resource, containerResource, pods, object, external, cron, activationThreshold,
         prometheus: {query, target}}}
    status:
      {observedGeneration, lastScaleTime, currentReplicas, desiredReplicas, currentMetrics,
       conditions: *told, metricsSummary, state, hpaReplicas, climbingTo, history}
  machine: &machine
    {containerDiskImage, runtime, cpuCores, memory, firmware, nestedVirtualization, services,
     runtimeClassName, nodeSelector, tolerations: *tolerations, pod: {plain, gpus}}
  rollout: &rollout {observedGeneration, digest, apps, updatedApps, state, message: message}

# What an object of any kind keeps.
every: {apiVersion, kind, metadata: *metadata}

kinds:
  Pod:
    spec: *podSpec
    status:
      {phase, startTime, conditions: *conditions, nominatedNodeName, resize,
       containerStatuses: *containerStatus, initContainerStatuses: *containerStatus}
  Node:
    spec: {providerID, taints: {key, value, effect}, unschedulable}
    status: {capacity, allocatable, conditions: *conditions, volumesAttached: {name}}
  Namespace: {}
  PodDisruptionBudget:
    spec: {selector: *selector, minAvailable, maxUnavailable}
    status: {observedGeneration, disruptionsAllowed, currentHealthy, desiredHealthy, expectedPods}
  ResourceQuota: {spec: {hard}, status: {used}}
  PersistentVolumeClaim: {spec: *claimSpec, status: {phase}}
  PersistentVolume:
    spec:
      {storageClassName, volumeAttributesClassName, capacity, accessModes, volumeMode,
       claimRef: {namespace, name, uid}, nodeAffinity: {required: *nodeSelector},
       csi: {driver, volumeHandle}, awsElasticBlockStore: {volumeID}, azureDisk: {diskURI},
       cinder: {volumeID}, gcePersistentDisk: {pdName}}
    status: {phase}
  StorageClass: {provisioner, volumeBindingMode, allowedTopologies: {matchLabelExpressions}}
  CSINode: {spec: {drivers: {name, allocatable: {count}}}}
  Deployment: *workload
  ReplicaSet: *workload
  ReplicationController: *workload
  StatefulSet: *workload
  DaemonSet: *workload
  Job: *workload
  PodTemplate: {template: *template}
  CapacityBuffer:
    spec:
      {podTemplateRef: {name}, scalableRef: {apiGroup, kind, name}, provisioningStrategy, replicas,
       percentage, limits}
  PriorityClass: {value, globalDefault, preemptionPolicy}
  RuntimeClass: {overhead, scheduling: {nodeSelector, tolerations: *tolerations}}
  LimitRange: {spec: {limits: {type, default, defaultRequest, min, max}}}
  # Only the controller's own are read.
  ConfigMap: {data: {pauses, priorities}}
  PodMetrics: {timestamp, window, containers: {name, usage}}
  NodeMetrics: {timestamp, window, usage}
  HorizontalPodAutoscaler: *autoscaler
  Autoscaler: *autoscaler
  OSGymSandboxTemplate: {spec: {vmTemplate: *machine}}
  OSGymSandboxWarmPool:
    spec: {replicas, sandboxTemplateRef, autoscaling, ttlSecondsAfterCreated}
    status:
      {observedGeneration, replicas, readyReplicas, claimedReplicas, waitingClaims, spares,
       startSeconds, selector, conditions: *told}
  OSGymSandbox:
    spec: {vmTemplate: *machine, size}
    status:
      {observedGeneration, phase, ready, runtime, vmName, service, reason, message: message,
       resetIssuedAt, claim, instanceUid, podUid, drainedAt}
  OSGymSandboxClaim:
    spec: {sandboxTemplateRef, warmpool, bindDeadline, lifecycle, ttlSecondsAfterCreated}
    status: {observedGeneration, phase, conditions: *told, sandbox}
  ResourcePlan: {spec: {limits, requests, rollout}, status: *rollout}
  AddOnTemplate:
    spec: {type, content: {}, enabled, selector: *selector, rollout}
    status: *rollout
  AddOnService:
    spec: {offeredTo, plans: {name, enabled, environments}}
    status: {observedGeneration, free, bound, retired}
  BkApp:
    spec:
      build: {image}
      processes: {name, replicas, resQuotaPlan, autoscaling}
      addons: {name, plan}
      hooks: {preRelease: {}}
      schedule: {nodeSelector, tolerations: *tolerations}
      envOverlay: {replicas, resQuotas, autoscaling}
    status:
      {phase, observedGeneration, deployId, conditions: *told, processes, instances, ignored,
       hookStatuses: {type, started, startTime, phase, reason, release, revision, message: message},
       sources: {kind, name, link, type, active, digest, content: {}, latestDigest, trial}}
