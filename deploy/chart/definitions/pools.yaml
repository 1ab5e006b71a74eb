# Written by `cargo xtask generate`.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: osgymsandboxtemplates.osgym.cua.ai
spec:
  group: osgym.cua.ai
  names:
    categories:
    - osgym
    kind: OSGymSandboxTemplate
    plural: osgymsandboxtemplates
    shortNames:
    - osbt
    singular: osgymsandboxtemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.vmTemplate.containerDiskImage
      name: Image
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: What sandboxes are made from.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: >-
              What sandboxes are made from. A ResourcePlan that the annotation
              bellows.dev/plan names replaces cpuCores and memory.
            properties:
              vmTemplate:
                description: The virtual machine or pod.
                properties:
                  command:
                    description: Replaces the entrypoint of a pod's image.
                    items:
                      type: string
                    type: array
                  containerDiskImage:
                    description: The VM's disk image, or the pod's image.
                    maxLength: 2048
                    minLength: 1
                    type: string
                  cpuCores:
                    default: 4
                    description: Its cores. A pod requests them and is limited to them.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  firmware:
                    default: bios
                    description: How a VM boots. Windows needs efi.
                    enum:
                    - bios
                    - efi
                    type: string
                  imagePullPolicy:
                    description: When a pod's image is pulled; IfNotPresent by default.
                    enum:
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  imagePullSecret:
                    description: >-
                      A Secret for pulling the image. A public image is pulled even if it does not
                      exist.
                    maxLength: 253
                    type: string
                  memory:
                    default: 4Gi
                    description: Its memory, as a quantity. A pod requests it and is limited to it.
                    maxLength: 64
                    minLength: 1
                    type: string
                  nestedVirtualization:
                    default: false
                    description: Whether a VM gets the host's CPU model, and so can run VMs itself.
                    type: boolean
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: >-
                      A pod's nodes; by default those labelled cua.ai/gvisor=enabled or
                      cua.ai/macos=true.
                    type: object
                  oidc:
                    description: Keeps a token fresh at /var/run/cua/oidc/token in a VM, through cloud-init.
                    properties:
                      awsRegion:
                        default: us-west-2
                        description: The AWS region.
                        maxLength: 64
                        type: string
                      awsRoleArn:
                        description: An AWS role that the token may assume.
                        maxLength: 2048
                        type: string
                      credentialsSecret:
                        description: >-
                          A Secret with client_id and client_secret. Whoever holds the sandbox can read
                          it.
                        maxLength: 253
                        minLength: 1
                        type: string
                      refreshIntervalSeconds:
                        default: 1800
                        description: The time between two tokens.
                        format: int32
                        maximum: 2147483647
                        minimum: 60
                        type: integer
                      tokenUrl:
                        description: The URL that gives tokens for those credentials.
                        maxLength: 2048
                        minLength: 1
                        type: string
                    required:
                    - credentialsSecret
                    - tokenUrl
                    type: object
                  pod:
                    description: "More for a pod: a plain container, environment values, GPUs and volumes."
                    properties:
                      env:
                        description: Environment values.
                        items:
                          description: An environment value.
                          oneOf:
                          - required:
                            - value
                          - required:
                            - secretKeyRef
                          - required:
                            - configMapKeyRef
                          properties:
                            configMapKeyRef:
                              description: A key of a ConfigMap.
                              properties:
                                key:
                                  description: The key.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                            name:
                              description: Its name.
                              maxLength: 253
                              minLength: 1
                              type: string
                            secretKeyRef:
                              description: A key of a Secret.
                              properties:
                                key:
                                  description: The key.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                            value:
                              description: The value itself.
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 256
                        type: array
                      gpus:
                        description: How many nvidia.com/gpu it gets.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      plain:
                        description: >-
                          Runs an ordinary container on any node, whatever the runtime is. It shares the
                          node's kernel, so it is for code that you trust.
                        type: boolean
                      volumes:
                        description: >-
                          Volumes. All but scratch space are read-only, so nothing passes from one claim
                          to the next.
                        items:
                          description: A volume, with exactly one source.
                          oneOf:
                          - required:
                            - scratch
                          - required:
                            - configMap
                          - required:
                            - secret
                          - required:
                            - persistentVolumeClaim
                          - required:
                            - hostPath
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
                            hostPath:
                              description: A folder of the node.
                              maxLength: 1024
                              pattern: ^/
                              type: string
                            mountPath:
                              description: Where it is mounted.
                              maxLength: 1024
                              pattern: ^/
                              type: string
                            persistentVolumeClaim:
                              description: A PersistentVolumeClaim, which all sandboxes of the template share.
                              properties:
                                name:
                                  description: Its name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            scratch:
                              description: Empty space that is wiped with the sandbox.
                              properties:
                                inMemory:
                                  description: Whether it is in memory, where it counts against the sandbox's own.
                                  type: boolean
                                sizeLimit:
                                  description: The most that it may hold, as a quantity.
                                  maxLength: 64
                                  minLength: 1
                                  type: string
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
                          required:
                          - mountPath
                          type: object
                        maxItems: 32
                        type: array
                    type: object
                  probes:
                    description: A readinessProbe and a livenessProbe, as a container has them.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  runtime:
                    default: kubevirt
                    description: "What runs it. kubevirt: a KubeVirt VirtualMachine. macos: a pod on a Mac. gvisor: a pod under gVisor."
                    enum:
                    - kubevirt
                    - macos
                    - gvisor
                    type: string
                  runtimeClassName:
                    description: >-
                      A pod's RuntimeClass; by default gvisor or cua-macos-native. Empty means a
                      plain container.
                    maxLength: 253
                    type: string
                  services:
                    description: Each gives every sandbox a Service named SANDBOX-NAME, on port 80.
                    items:
                      description: A port of a sandbox that can be called.
                      properties:
                        name:
                          description: Its name. With a sandbox's name it must fit 63 characters.
                          maxLength: 54
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        protocol:
                          default: TCP
                          description: Its protocol.
                          enum:
                          - TCP
                          - UDP
                          type: string
                        targetPort:
                          description: The port in the sandbox.
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                      required:
                      - name
                      - targetPort
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  tolerations:
                    description: >-
                      A pod's tolerations; by default the taint cua.ai/macos for macos, and otherwise
                      none.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                required:
                - containerDiskImage
                type: object
            required:
            - vmTemplate
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: osgymsandboxwarmpools.osgym.cua.ai
spec:
  group: osgym.cua.ai
  names:
    categories:
    - osgym
    kind: OSGymSandboxWarmPool
    plural: osgymsandboxwarmpools
    shortNames:
    - oswp
    singular: osgymsandboxwarmpool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.replicas
      name: Replicas
      type: integer
    - jsonPath: .status.readyReplicas
      name: Ready
      type: integer
    - jsonPath: .status.claimedReplicas
      name: Claimed
      type: integer
    - jsonPath: .status.waitingClaims
      name: Waiting
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Keeps sandboxes ready to be claimed.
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
            description: How many sandboxes of which template.
            properties:
              autoscaling:
                description: Makes the size follow the claims.
                properties:
                  cooldownSeconds:
                    description: >-
                      How long the size stays after demand has fallen; by default 300, or 0 with
                      warmHitPercent.
                    format: int32
                    maximum: 86400
                    minimum: 0
                    type: integer
                  initialPoolSize:
                    default: 0
                    description: The size at first, which is held for cooldownSeconds, or else 300 seconds.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  maxPoolSize:
                    default: 50
                    description: The greatest size. It wins over the other two.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  minPoolSize:
                    default: 0
                    description: The least size.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  spares:
                    description: Sandboxes to keep above demand. With warmHitPercent, the least number of them.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  warmHitPercent:
                    description: >-
                      Keeps as many spares as it takes for this share of claims to be served at once.
                      They follow the claim rate and the measured start time, and go when claims stop.
                    format: double
                    maximum: 99.99
                    minimum: 1
                    type: number
                type: object
              replicas:
                description: >-
                  How many sandboxes it has, claimed ones included. With autoscaling, Bellows
                  sets this.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              sandboxTemplateRef:
                description: Their template, which may be created after the pool.
                properties:
                  name:
                    description: Its name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              ttlSecondsAfterCreated:
                description: Deletes the pool and its template this long after the pool's creation.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
            required:
            - replicas
            - sandboxTemplateRef
            type: object
          status:
            description: How a pool is doing.
            properties:
              claimedReplicas:
                default: 0
                description: Those that are claimed.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              conditions:
                description: Ready, which is false while something keeps it from making sandboxes.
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
              observedGeneration:
                description: The generation of the spec that it is about.
                format: int64
                type: integer
              readyReplicas:
                default: 0
                description: Those that can be claimed now.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              replicas:
                default: 0
                description: Its sandboxes, claimed ones included.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              selector:
                description: Selects its sandboxes and their pods.
                type: string
              spares:
                description: >-
                  How many it means to keep above demand; absent unless autoscaling has set its
                  size.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              startSeconds:
                description: About how long a sandbox takes to be ready; absent unless warmHitPercent is set.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              waitingClaims:
                default: 0
                description: The claims that wait for one.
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
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: osgymsandboxes.osgym.cua.ai
spec:
  group: osgym.cua.ai
  names:
    categories:
    - osgym
    kind: OSGymSandbox
    plural: osgymsandboxes
    shortNames:
    - osbx
    singular: osgymsandbox
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.ready
      name: Ready
      type: boolean
    - jsonPath: .status.vmName
      name: VM
      type: string
    - jsonPath: .status.claim.name
      name: Claim
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: One virtual machine or pod.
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
            description: >-
              What a sandbox was made from. It does not follow later edits of its template or
              plan.
            properties:
              size:
                description: >-
                  The size from the plan that its template named. cpuCores and memory then show
                  the limits.
                properties:
                  limits:
                    description: The most that it may use.
                    properties:
                      cpu:
                        description: Cores, such as 2 or 500m.
                        x-kubernetes-preserve-unknown-fields: true
                      memory:
                        description: Bytes, such as 512Mi.
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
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
                required:
                - limits
                - requests
                type: object
              vmTemplate:
                description: The virtual machine or pod.
                properties:
                  command:
                    description: Replaces the entrypoint of a pod's image.
                    items:
                      type: string
                    type: array
                  containerDiskImage:
                    description: The VM's disk image, or the pod's image.
                    maxLength: 2048
                    minLength: 1
                    type: string
                  cpuCores:
                    default: 4
                    description: Its cores. A pod requests them and is limited to them.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  firmware:
                    default: bios
                    description: How a VM boots. Windows needs efi.
                    enum:
                    - bios
                    - efi
                    type: string
                  imagePullPolicy:
                    description: When a pod's image is pulled; IfNotPresent by default.
                    enum:
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  imagePullSecret:
                    description: >-
                      A Secret for pulling the image. A public image is pulled even if it does not
                      exist.
                    maxLength: 253
                    type: string
                  memory:
                    default: 4Gi
                    description: Its memory, as a quantity. A pod requests it and is limited to it.
                    maxLength: 64
                    minLength: 1
                    type: string
                  nestedVirtualization:
                    default: false
                    description: Whether a VM gets the host's CPU model, and so can run VMs itself.
                    type: boolean
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: >-
                      A pod's nodes; by default those labelled cua.ai/gvisor=enabled or
                      cua.ai/macos=true.
                    type: object
                  oidc:
                    description: Keeps a token fresh at /var/run/cua/oidc/token in a VM, through cloud-init.
                    properties:
                      awsRegion:
                        default: us-west-2
                        description: The AWS region.
                        maxLength: 64
                        type: string
                      awsRoleArn:
                        description: An AWS role that the token may assume.
                        maxLength: 2048
                        type: string
                      credentialsSecret:
                        description: >-
                          A Secret with client_id and client_secret. Whoever holds the sandbox can read
                          it.
                        maxLength: 253
                        minLength: 1
                        type: string
                      refreshIntervalSeconds:
                        default: 1800
                        description: The time between two tokens.
                        format: int32
                        maximum: 2147483647
                        minimum: 60
                        type: integer
                      tokenUrl:
                        description: The URL that gives tokens for those credentials.
                        maxLength: 2048
                        minLength: 1
                        type: string
                    required:
                    - credentialsSecret
                    - tokenUrl
                    type: object
                  pod:
                    description: "More for a pod: a plain container, environment values, GPUs and volumes."
                    properties:
                      env:
                        description: Environment values.
                        items:
                          description: An environment value.
                          oneOf:
                          - required:
                            - value
                          - required:
                            - secretKeyRef
                          - required:
                            - configMapKeyRef
                          properties:
                            configMapKeyRef:
                              description: A key of a ConfigMap.
                              properties:
                                key:
                                  description: The key.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                            name:
                              description: Its name.
                              maxLength: 253
                              minLength: 1
                              type: string
                            secretKeyRef:
                              description: A key of a Secret.
                              properties:
                                key:
                                  description: The key.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                name:
                                  description: The object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              - key
                              type: object
                            value:
                              description: The value itself.
                              type: string
                          required:
                          - name
                          type: object
                        maxItems: 256
                        type: array
                      gpus:
                        description: How many nvidia.com/gpu it gets.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      plain:
                        description: >-
                          Runs an ordinary container on any node, whatever the runtime is. It shares the
                          node's kernel, so it is for code that you trust.
                        type: boolean
                      volumes:
                        description: >-
                          Volumes. All but scratch space are read-only, so nothing passes from one claim
                          to the next.
                        items:
                          description: A volume, with exactly one source.
                          oneOf:
                          - required:
                            - scratch
                          - required:
                            - configMap
                          - required:
                            - secret
                          - required:
                            - persistentVolumeClaim
                          - required:
                            - hostPath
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
                            hostPath:
                              description: A folder of the node.
                              maxLength: 1024
                              pattern: ^/
                              type: string
                            mountPath:
                              description: Where it is mounted.
                              maxLength: 1024
                              pattern: ^/
                              type: string
                            persistentVolumeClaim:
                              description: A PersistentVolumeClaim, which all sandboxes of the template share.
                              properties:
                                name:
                                  description: Its name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            scratch:
                              description: Empty space that is wiped with the sandbox.
                              properties:
                                inMemory:
                                  description: Whether it is in memory, where it counts against the sandbox's own.
                                  type: boolean
                                sizeLimit:
                                  description: The most that it may hold, as a quantity.
                                  maxLength: 64
                                  minLength: 1
                                  type: string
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
                          required:
                          - mountPath
                          type: object
                        maxItems: 32
                        type: array
                    type: object
                  probes:
                    description: A readinessProbe and a livenessProbe, as a container has them.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  runtime:
                    default: kubevirt
                    description: "What runs it. kubevirt: a KubeVirt VirtualMachine. macos: a pod on a Mac. gvisor: a pod under gVisor."
                    enum:
                    - kubevirt
                    - macos
                    - gvisor
                    type: string
                  runtimeClassName:
                    description: >-
                      A pod's RuntimeClass; by default gvisor or cua-macos-native. Empty means a
                      plain container.
                    maxLength: 253
                    type: string
                  services:
                    description: Each gives every sandbox a Service named SANDBOX-NAME, on port 80.
                    items:
                      description: A port of a sandbox that can be called.
                      properties:
                        name:
                          description: Its name. With a sandbox's name it must fit 63 characters.
                          maxLength: 54
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        protocol:
                          default: TCP
                          description: Its protocol.
                          enum:
                          - TCP
                          - UDP
                          type: string
                        targetPort:
                          description: The port in the sandbox.
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                      required:
                      - name
                      - targetPort
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  tolerations:
                    description: >-
                      A pod's tolerations; by default the taint cua.ai/macos for macos, and otherwise
                      none.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                required:
                - containerDiskImage
                type: object
            required:
            - vmTemplate
            type: object
          status:
            description: >-
              How a sandbox is doing, and whose it is. Every write of it is a
              compare-and-swap.
            properties:
              claim:
                description: The claim that holds it.
                properties:
                  name:
                    description: Its name.
                    type: string
                  shutdownPolicy:
                    description: "Its policy, which is needed when the claim is gone. Retain: it is wiped and goes back to its pool. Delete: it is destroyed."
                    enum:
                    - Retain
                    - Delete
                    type: string
                  uid:
                    description: Its UID.
                    type: string
                required:
                - name
                - uid
                - shutdownPolicy
                type: object
              drainedAt:
                description: When the drain of its node won it. It is never claimed after that.
                format: date-time
                type: string
              instanceUid:
                description: >-
                  The VM instance or pod that turned ready. If that goes, so does all that was
                  done in it.
                type: string
              message:
                description: Why it is stuck, for people.
                type: string
              observedGeneration:
                description: The `metadata.generation` that this status is about.
                format: int64
                type: integer
              phase:
                description: "Where it is in its life. Being claimed does not change this. Pending: it is starting, or has stopped being ready. Ready: it works. Resetting: it was used, and is being given a new disk and memory. Terminating: it is on its way out."
                enum:
                - Pending
                - Ready
                - Resetting
                - Terminating
                type: string
              podUid:
                description: The pod behind its Services.
                type: string
              ready:
                default: false
                description: Whether its VM or pod is ready.
                type: boolean
              reason:
                description: Why it is stuck, in one word.
                type: string
              resetIssuedAt:
                description: When the reset in progress began.
                format: date-time
                type: string
              resetVmiUid:
                description: The used VM instance or pod, which the reset in progress replaces.
                type: string
              runtime:
                description: "What runs it. kubevirt: a KubeVirt VirtualMachine. macos: a pod on a Mac. gvisor: a pod under gVisor."
                enum:
                - kubevirt
                - macos
                - gvisor
                type: string
              service:
                description: The DNS name of its service named server, or else of its first.
                type: string
              vmName:
                description: The name of its VM or pod.
                type: string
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
  name: osgymsandboxclaims.osgym.cua.ai
spec:
  group: osgym.cua.ai
  names:
    categories:
    - osgym
    kind: OSGymSandboxClaim
    plural: osgymsandboxclaims
    shortNames:
    - osbc
    singular: osgymsandboxclaim
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.sandboxTemplateRef.name
      name: Template
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.sandbox.name
      name: Sandbox
      type: string
    - jsonPath: .spec.lifecycle.shutdownTime
      name: ShutdownTime
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Takes one sandbox until it is deleted.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: Which sandbox is wanted, and for how long.
            properties:
              bindDeadline:
                description: The seconds that it waits for a sandbox before it fails; 900 by default.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              lifecycle:
                description: >-
                  When it ends, and what becomes of the sandbox. Without this it lasts until it
                  is deleted.
                properties:
                  autoRenew:
                    default: false
                    description: Whether Bellows keeps moving shutdownTime ahead.
                    type: boolean
                  shutdownPolicy:
                    default: Retain
                    description: "What becomes of the sandbox then. Retain: it is wiped and goes back to its pool. Delete: it is destroyed."
                    enum:
                    - Retain
                    - Delete
                    type: string
                  shutdownTime:
                    description: When the claim is deleted. Move it to renew the claim.
                    format: date-time
                    type: string
                type: object
              sandboxTemplateRef:
                description: The sandbox's template.
                properties:
                  name:
                    description: Its name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              ttlSecondsAfterCreated:
                description: >-
                  Unless it has a lifecycle, it ends this long after its creation, with the
                  policy Delete.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              warmpool:
                default: default
                description: >-
                  A pool's name; default for any pool of the template; none for a sandbox of its
                  own.
                maxLength: 253
                type: string
            required:
            - sandboxTemplateRef
            type: object
          status:
            description: What has come of a claim.
            properties:
              conditions:
                description: Ready, with the reason why it waits or has failed.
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
              observedGeneration:
                description: The `metadata.generation` that this status is about.
                format: int64
                type: integer
              phase:
                description: "Where it stands; absent means Pending. Pending: it waits for a sandbox. Bound: it has one. Failed: none came in time, or its sandbox was lost. This is final."
                enum:
                - Pending
                - Bound
                - Failed
                type: string
              sandbox:
                description: Its sandbox.
                properties:
                  name:
                    description: Its name, which is also that of its VM or pod.
                    type: string
                  service:
                    description: The DNS name of its main Service.
                    type: string
                  uid:
                    default: ""
                    description: Its UID.
                    type: string
                required:
                - name
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
