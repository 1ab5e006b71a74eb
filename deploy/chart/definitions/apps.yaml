# Written by `cargo xtask generate`.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: addontemplates.bellows.dev
spec:
  group: bellows.dev
  names:
    categories:
    - bellows
    kind: AddOnTemplate
    plural: addontemplates
    shortNames:
    - aot
    singular: addontemplate
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .spec.enabled
      name: Enabled
      type: boolean
    - jsonPath: .status.apps
      name: Apps
      type: integer
    - jsonPath: .status.updatedApps
      name: Updated
      type: integer
    - jsonPath: .status.state
      name: Rollout
      type: string
    - jsonPath: .status.digest
      name: Digest
      priority: 1
      type: string
    - jsonPath: .status.message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A sidecar, readiness probe, volume or volume mount that apps link to.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            properties:
              name:
                maxLength: 64
                type: string
            type: object
          spec:
            description: One part, and the apps that get it unasked.
            properties:
              content:
                description: A container, a probe, a volume or a volume mount, as a pod has it.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              earlierContents:
                description: >-
                  Earlier contents that may still be pinned. A running app keeps a copy of its
                  own, so these are for new apps and for `bellows render`.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 16
                type: array
              enabled:
                default: true
                description: While false, no app has it.
                type: boolean
              rollout:
                description: How an edit spreads.
                properties:
                  maxConcurrentApps:
                    default: 3
                    description: How many apps may be taking the edit at once. 0 holds it back from all.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  minRunningSeconds:
                    default: 10
                    description: How long an app must be Running with the edit before the next takes its place.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              selector:
                description: >-
                  Links the apps with these labels. An empty one links all, and without one only
                  those that name the template have it.
                properties:
                  matchExpressions:
                    description: Further requirements.
                    items:
                      description: One requirement on one label.
                      properties:
                        key:
                          description: The label's key.
                          type: string
                        operator:
                          description: How it is compared.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: What it is compared with, for In and NotIn.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    maxItems: 64
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: Labels that must have these values.
                    maxProperties: 64
                    type: object
                type: object
              type:
                description: "What the content is. Sidecar: a container beside every process and the hook. ReadinessProbe: a probe for the process web, unless it has its own. Volume: a volume for every process and the hook. VolumeMount: a mount in the main container of every process and the hook."
                enum:
                - Sidecar
                - ReadinessProbe
                - Volume
                - VolumeMount
                type: string
                x-kubernetes-validations:
                - message: cannot be changed; make another template
                  rule: self == oldSelf
            required:
            - type
            - content
            type: object
          status:
            description: How far the last edit has spread.
            properties:
              apps:
                default: 0
                description: The apps that use it.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              digest:
                description: The SHA-256 of the content, which an app may pin.
                type: string
              message:
                description: The same for people, with the app that stopped it.
                type: string
              observedGeneration:
                description: The generation that this describes.
                format: int64
                type: integer
              state:
                description: "Where the rollout stands. Complete: every app has the edit. Progressing: some apps are taking it, or wait for their turn. Halted: an app failed with it, so no other takes it. Invalid: the content cannot be used, so no app takes it."
                enum:
                - Complete
                - Progressing
                - Halted
                - Invalid
                type: string
              updatedApps:
                default: 0
                description: >-
                  Those of them that are done with the last edit, or pin a digest and so need not
                  take it.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: addonservices.bellows.dev
spec:
  group: bellows.dev
  names:
    categories:
    - bellows
    kind: AddOnService
    plural: addonservices
    shortNames:
    - aos
    singular: addonservice
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.free
      name: Free
      type: integer
    - jsonPath: .status.bound
      name: Bound
      type: integer
    - jsonPath: .status.retired
      name: Retired
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A service, such as a database, whose instances are handed to apps.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            properties:
              name:
                maxLength: 40
                type: string
            type: object
          spec:
            description: >-
              Who may use a service, and its plans. Its instances are Secrets in the
              credentials namespace, labelled bellows.dev/service and bellows.dev/service-plan.
            properties:
              offeredTo:
                description: >-
                  The namespaces whose apps may use it. A * stands for all, and team-* for those
                  that begin so.
                items:
                  type: string
                maxItems: 1024
                type: array
              plans:
                description: Each has a pool of instances.
                items:
                  description: One kind of instance.
                  properties:
                    enabled:
                      default: true
                      description: While false, no further instance is bound. Apps keep those that they have.
                      type: boolean
                    environments:
                      description: The environments that it serves; all by default.
                      items:
                        type: string
                      type: array
                    name:
                      description: Its name.
                      maxLength: 63
                      minLength: 1
                      type: string
                    specs:
                      additionalProperties:
                        type: string
                      description: "What an app may choose it by, such as version: \"8.0\"."
                      type: object
                    tlsSecretRef:
                      description: >-
                        A Secret in the credentials namespace with ca, cert and key, for instances that
                        have none.
                      properties:
                        name:
                          description: Its name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - offeredTo
            - plans
            type: object
          status:
            description: How many instances there are.
            properties:
              bound:
                default: 0
                description: Those that an app holds.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              free:
                default: 0
                description: Those that can be bound.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              observedGeneration:
                description: The generation that this describes.
                format: int64
                type: integer
              retired:
                default: 0
                description: Those that were released and may not be used again.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: bkapps.paas.bk.tencent.com
spec:
  group: paas.bk.tencent.com
  names:
    categories:
    - bellows
    kind: BkApp
    plural: bkapps
    shortNames:
    - bka
    singular: bkapp
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=='AppProgressing')].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=='AppProgressing')].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha2
    schema:
      openAPIV3Schema:
        description: "An application: its processes, their sizes, its hook and its credentials."
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            properties:
              name:
                maxLength: 63
                type: string
            type: object
          spec:
            description: An application.
            properties:
              addons:
                description: The AddOnServices of which it needs an instance.
                items:
                  description: A service of which the app needs an instance.
                  properties:
                    name:
                      description: The AddOnService, without regard to case.
                      type: string
                    plan:
                      description: Its plan. Needed only if the specs leave more than one.
                      type: string
                    sharedFromModule:
                      description: "Ignored: an instance serves one app."
                      type: string
                    specs:
                      description: What the plan must have.
                      items:
                        description: A name and its value.
                        properties:
                          name:
                            description: The name.
                            type: string
                          value:
                            default: ""
                            description: The value.
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                  required:
                  - name
                  type: object
                type: array
              build:
                default: {}
                description: Its image.
                properties:
                  args:
                    description: "Ignored: Bellows builds no image."
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  buildTarget:
                    description: "Ignored: Bellows builds no image."
                    type: string
                  dockerfile:
                    description: "Ignored: Bellows builds no image."
                    type: string
                  image:
                    description: The image of every process and of the hook.
                    type: string
                  imageCredentialsName:
                    description: A Secret with username and password, in the app's namespace or offered to it.
                    type: string
                  imagePullPolicy:
                    description: When it is pulled; IfNotPresent by default.
                    enum:
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                type: object
              configuration:
                description: Its environment variables.
                properties:
                  env:
                    description: Environment variables.
                    items:
                      description: A name and its value.
                      properties:
                        name:
                          description: The name.
                          type: string
                        value:
                          default: ""
                          description: The value.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                type: object
              domainResolution:
                description: How its pods look names up.
                properties:
                  hostAliases:
                    description: Entries for /etc/hosts.
                    items:
                      description: An entry for /etc/hosts.
                      properties:
                        hostnames:
                          description: Its names.
                          items:
                            type: string
                          type: array
                        ip:
                          description: The address.
                          type: string
                      required:
                      - ip
                      - hostnames
                      type: object
                    type: array
                  nameservers:
                    description: At most two addresses, asked besides the cluster's own.
                    items:
                      type: string
                    type: array
                type: object
              envOverlay:
                description: What differs by the annotation bkapp.paas.bk.tencent.com/environment.
                properties:
                  autoscaling:
                    description: Other bounds. The first for a process applies.
                    items:
                      description: A process's bounds in one environment.
                      properties:
                        envName:
                          description: The environment.
                          type: string
                        maxReplicas:
                          description: The most pods.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        minReplicas:
                          description: The fewest pods; at least 1.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        policy:
                          description: Only default.
                          type: string
                        process:
                          description: The process.
                          type: string
                      required:
                      - envName
                      - process
                      - minReplicas
                      - maxReplicas
                      type: object
                    type: array
                  envVariables:
                    description: Variables that replace those of their name, or are added.
                    items:
                      description: A variable in one environment.
                      properties:
                        envName:
                          description: The environment.
                          type: string
                        name:
                          description: The variable's name.
                          type: string
                        value:
                          default: ""
                          description: Its value.
                          type: string
                      required:
                      - envName
                      - name
                      type: object
                    type: array
                  mounts:
                    description: Mounts that replace those of their name, or are added.
                    items:
                      description: A mount in one environment.
                      properties:
                        envName:
                          description: The environment.
                          type: string
                        mountPath:
                          description: An absolute path other than /.
                          type: string
                        name:
                          description: The volume's name.
                          type: string
                        source:
                          description: What it holds.
                          properties:
                            configMap:
                              description: A ConfigMap.
                              properties:
                                name:
                                  description: Its name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            persistentStorage:
                              description: A PersistentVolumeClaim.
                              properties:
                                name:
                                  description: Its name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            secret:
                              description: A Secret.
                              properties:
                                name:
                                  description: Its name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                          type: object
                        subPaths:
                          description: Mounts only these entries, each at MOUNTPATH/ENTRY.
                          items:
                            type: string
                          type: array
                      required:
                      - envName
                      - name
                      - mountPath
                      - source
                      type: object
                    type: array
                  replicas:
                    description: Other counts. The first for a process applies.
                    items:
                      description: A process's count in one environment.
                      properties:
                        count:
                          description: Its count.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        envName:
                          description: The environment.
                          type: string
                        process:
                          description: The process.
                          type: string
                      required:
                      - envName
                      - process
                      - count
                      type: object
                    type: array
                  resQuotas:
                    description: Other plans. The first for a process applies.
                    items:
                      description: A process's plan in one environment.
                      properties:
                        envName:
                          description: The environment.
                          type: string
                        plan:
                          description: Its plan.
                          type: string
                        process:
                          description: The process.
                          type: string
                      required:
                      - envName
                      - process
                      - plan
                      type: object
                    type: array
                type: object
              hooks:
                description: What runs before a release.
                properties:
                  preRelease:
                    description: Must succeed within 15 minutes before any process is changed.
                    properties:
                      args:
                        description: Its arguments.
                        items:
                          type: string
                        type: array
                      command:
                        description: Replaces the image's entrypoint.
                        items:
                          type: string
                        type: array
                    type: object
                type: object
              mounts:
                description: Files for every process and the hook.
                items:
                  description: A volume, and where it appears.
                  properties:
                    mountPath:
                      description: An absolute path other than /.
                      type: string
                    name:
                      description: The volume's name.
                      type: string
                    source:
                      description: What it holds.
                      properties:
                        configMap:
                          description: A ConfigMap.
                          properties:
                            name:
                              description: Its name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        persistentStorage:
                          description: A PersistentVolumeClaim.
                          properties:
                            name:
                              description: Its name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        secret:
                          description: A Secret.
                          properties:
                            name:
                              description: Its name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                      type: object
                    subPaths:
                      description: Mounts only these entries, each at MOUNTPATH/ENTRY.
                      items:
                        type: string
                      type: array
                  required:
                  - name
                  - mountPath
                  - source
                  type: object
                type: array
              observability:
                description: "Ignored: it belongs to BlueKing's platform."
                type: object
                x-kubernetes-preserve-unknown-fields: true
              processes:
                description: Each becomes a Deployment named APP--PROCESS.
                items:
                  description: Some like pods.
                  properties:
                    args:
                      description: Its arguments.
                      items:
                        type: string
                      type: array
                    autoscaling:
                      description: Scales it to hold CPU at 85% of its limit.
                      properties:
                        maxReplicas:
                          description: The most pods.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        minReplicas:
                          description: The fewest pods; at least 1.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        policy:
                          description: Only default.
                          type: string
                      required:
                      - minReplicas
                      - maxReplicas
                      type: object
                    command:
                      description: Replaces the image's entrypoint. $X and ${X} stand for the variable X.
                      items:
                        type: string
                      type: array
                    components:
                      description: "Ignored: they belong to BlueKing's platform."
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      type: array
                    gracefulShutdownSeconds:
                      description: How long a pod goes on serving after it is told to end.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    name:
                      description: 2 to 12 lower-case letters, digits and dashes.
                      type: string
                    probes:
                      description: Its probes.
                      properties:
                        liveness:
                          description: Restarts a container that fails it.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        readiness:
                          description: Keeps traffic from a pod that fails it.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        startup:
                          description: Holds the others back until it passes.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                    replicas:
                      description: How many pods it has, unless it is autoscaled; 1 by default.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    resQuotaPlan:
                      description: Its ResourcePlan, or one of default, 4C1G, 4C2G and 4C4G.
                      type: string
                    services:
                      description: >-
                        The ports of its Service. Once any process lists some, those that list none
                        have no Service.
                      items:
                        description: A port of a process's Service.
                        properties:
                          exposedType:
                            description: "Ignored: Bellows makes no Ingress."
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          name:
                            description: Its name.
                            type: string
                          port:
                            description: The Service's port; targetPort by default.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                          protocol:
                            default: TCP
                            description: Its protocol.
                            enum:
                            - TCP
                            - UDP
                            type: string
                          targetPort:
                            description: The port in the pod.
                            format: int32
                            maximum: 2147483647
                            minimum: 0
                            type: integer
                        required:
                        - name
                        - targetPort
                        type: object
                      type: array
                    targetPort:
                      description: The port behind its Service while no process lists services; 5000 by default.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                  required:
                  - name
                  type: object
                minItems: 1
                type: array
              schedule:
                description: Where its pods may run.
                properties:
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that their nodes must have.
                    type: object
                  tolerations:
                    description: Tolerations, as a pod has them.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
              svcDiscovery:
                description: "Ignored: it belongs to BlueKing's platform."
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - processes
            type: object
          status:
            description: What has become of an application.
            properties:
              addonStatuses:
                description: "Ignored: it belongs to BlueKing's operator."
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              addresses:
                description: "Ignored: it belongs to BlueKing's operator."
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              conditions:
                description: >-
                  Resolved, AddOnsProvisioned, HooksFinished, AppProgressing, AppAvailable and
                  AutoscalingAvailable.
                items:
                  description: One aspect of an object's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      default: ""
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      default: ""
                      description: The cause, in one word.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: Which aspect it is.
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              deployId:
                description: The value of bkapp.paas.bk.tencent.com/bkpaas-deploy-id that this describes.
                type: string
              hookStatuses:
                description: The last run of each hook.
                items:
                  description: One run of a hook.
                  properties:
                    lastTransitionTime:
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    phase:
                      default: ""
                      description: Progressing, Healthy or Unhealthy.
                      type: string
                    reason:
                      description: The cause, in one word.
                      type: string
                    release:
                      description: The release that it ran for. It runs once for each.
                      type: string
                    revision:
                      description: The digest of its pod. A hook that failed is run again once that changes.
                      type: string
                    startTime:
                      description: When that was.
                      format: date-time
                      type: string
                    started:
                      default: false
                      description: Whether its pod was created.
                      type: boolean
                    type:
                      description: "Which hook: pre-release."
                      type: string
                  required:
                  - type
                  type: object
                type: array
              ignored:
                description: >-
                  The fields and annotations that belong to the rest of BlueKing, and have no
                  effect.
                items:
                  type: string
                type: array
              instances:
                description: The instances that it holds.
                items:
                  description: An instance of an AddOnService that an app holds.
                  properties:
                    name:
                      description: The Secret in the credentials namespace.
                      type: string
                    plan:
                      description: Its plan.
                      type: string
                    service:
                      description: The service.
                      type: string
                  required:
                  - service
                  - plan
                  - name
                  type: object
                type: array
              lastUpdate:
                description: "Ignored: it belongs to BlueKing's operator."
                format: date-time
                type: string
              observedGeneration:
                description: The generation that this describes.
                format: int64
                type: integer
              phase:
                description: "Where it stands. Pending: a change is on its way. Running: every Deployment is updated and available. Failed: something that it names is missing or wrong, or its hook or a Deployment failed."
                enum:
                - Pending
                - Running
                - Failed
                type: string
              processes:
                description: Each process's size, and where it came from.
                items:
                  description: A process's size.
                  properties:
                    limits:
                      description: The most that its container may use.
                      properties:
                        cpu:
                          description: Cores, such as 2 or 500m.
                          x-kubernetes-preserve-unknown-fields: true
                        memory:
                          description: Bytes, such as 512Mi.
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                    name:
                      description: The process.
                      type: string
                    plan:
                      description: The plan that it named, unless it stated amounts.
                      type: string
                    requests:
                      description: What is reserved for it.
                      properties:
                        cpu:
                          description: Cores, such as 2 or 500m.
                          x-kubernetes-preserve-unknown-fields: true
                        memory:
                          description: Bytes, such as 512Mi.
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                    sizedBy:
                      description: "The layer that won. Override: the annotation bkapp.paas.bk.tencent.com/proc-res-override. Legacy: the annotation bkapp.paas.bk.tencent.com/legacy-proc-res-config. Overlay: envOverlay.resQuotas. Process: the process's resQuotaPlan. Default: nothing, so it has the plan named default."
                      enum:
                      - Override
                      - Legacy
                      - Overlay
                      - Process
                      - Default
                      type: string
                  required:
                  - name
                  - sizedBy
                  - limits
                  - requests
                  type: object
                type: array
              revision:
                description: "Ignored: it belongs to BlueKing's operator."
                type: object
                x-kubernetes-preserve-unknown-fields: true
              sources:
                description: >-
                  The app's copy of each plan and template, which it keeps until a rollout
                  reaches it or its pin is changed.
                items:
                  description: An app's copy of a plan or a template.
                  properties:
                    active:
                      description: False for a template that adds nothing to the app now.
                      type: boolean
                    content:
                      description: What the app uses.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    digest:
                      description: The SHA-256 of the content.
                      type: string
                    kind:
                      description: What it is a copy of.
                      enum:
                      - ResourcePlan
                      - AddOnTemplate
                      type: string
                    latestDigest:
                      description: The digest that the object has now, if that is another.
                      type: string
                    link:
                      description: "How the app came by it. Name: it names it, and follows its edits. Pin: it names it with a digest, and keeps that content. Selector: the template's selector picks it, and it follows its edits."
                      enum:
                      - Name
                      - Pin
                      - Selector
                      type: string
                    name:
                      description: That object's name.
                      type: string
                    trial:
                      description: "Present from when the app takes an edit until it is done with it. Decisive: if the app fails, the rollout stops. Failed: the app has failed with it, so the rollout waits until the app runs steadily. AlreadyFailing: the app had failed before, so another failure says nothing."
                      enum:
                      - Decisive
                      - Failed
                      - AlreadyFailing
                      type: string
                    type:
                      description: "A template's type. Sidecar: a container beside every process and the hook. ReadinessProbe: a probe for the process web, unless it has its own. Volume: a volume for every process and the hook. VolumeMount: a mount in the main container of every process and the hook."
                      enum:
                      - Sidecar
                      - ReadinessProbe
                      - Volume
                      - VolumeMount
                      type: string
                  required:
                  - kind
                  - name
                  - link
                  - active
                  - digest
                  - content
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
