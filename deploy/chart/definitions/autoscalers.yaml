# Written by `cargo xtask generate`.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: autoscalers.bellows.dev
spec:
  group: bellows.dev
  names:
    categories:
    - bellows
    kind: Autoscaler
    plural: autoscalers
    shortNames:
    - bas
    singular: autoscaler
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.scaleTargetRef.kind
      name: Kind
      priority: 1
      type: string
    - jsonPath: .spec.scaleTargetRef.name
      name: Target
      type: string
    - jsonPath: .status.metricsSummary
      name: Metrics
      type: string
    - jsonPath: .spec.minReplicas
      name: Min
      type: integer
    - jsonPath: .spec.maxReplicas
      name: Max
      type: integer
    - jsonPath: .status.currentReplicas
      name: Replicas
      type: integer
    - jsonPath: .status.desiredReplicas
      name: Desired
      type: integer
    - jsonPath: .status.hpaReplicas
      name: HPA
      type: integer
    - jsonPath: .status.climbingTo
      name: Ahead
      priority: 1
      type: integer
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Sets a workload's replicas from metrics, as a HorizontalPodAutoscaler does.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            description: What to scale, within which bounds, and by which metrics.
            properties:
              behavior:
                description: "How fast the count may change. Leaving it out is not the same as leaving it empty: the count may then double at every pass."
                properties:
                  scaleDown:
                    description: By default the window is 300 s, and all pods may then go at once.
                    properties:
                      policies:
                        description: Limits on the change in a period. They replace the default ones.
                        items:
                          description: A limit on the change in a period.
                          properties:
                            periodSeconds:
                              description: The period.
                              format: int32
                              maximum: 1800
                              minimum: 1
                              type: integer
                            type:
                              description: "What the value counts. Pods: replicas. Percent: hundredths of the count at the start of the period."
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              description: The largest change.
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                          required:
                          - type
                          - value
                          - periodSeconds
                          type: object
                        maxItems: 32
                        minItems: 1
                        type: array
                      selectPolicy:
                        description: "Which of several policies counts; Max by default. Max: the one that allows the largest change. Min: the one that allows the smallest. Disabled: no change is allowed."
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                      stabilizationWindowSeconds:
                        description: The count moves only as far as every recommendation of this many seconds agrees.
                        format: int32
                        maximum: 3600
                        minimum: 0
                        type: integer
                      tolerance:
                        description: >-
                          How far a metric may be from its target and change nothing, as a quantity; 0.1
                          by default.
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  scaleUp:
                    description: >-
                      By default there is no window, and the larger of 4 pods and 100% is added in 15
                      s.
                    properties:
                      policies:
                        description: Limits on the change in a period. They replace the default ones.
                        items:
                          description: A limit on the change in a period.
                          properties:
                            periodSeconds:
                              description: The period.
                              format: int32
                              maximum: 1800
                              minimum: 1
                              type: integer
                            type:
                              description: "What the value counts. Pods: replicas. Percent: hundredths of the count at the start of the period."
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              description: The largest change.
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                          required:
                          - type
                          - value
                          - periodSeconds
                          type: object
                        maxItems: 32
                        minItems: 1
                        type: array
                      selectPolicy:
                        description: "Which of several policies counts; Max by default. Max: the one that allows the largest change. Min: the one that allows the smallest. Disabled: no change is allowed."
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                      stabilizationWindowSeconds:
                        description: The count moves only as far as every recommendation of this many seconds agrees.
                        format: int32
                        maximum: 3600
                        minimum: 0
                        type: integer
                      tolerance:
                        description: >-
                          How far a metric may be from its target and change nothing, as a quantity; 0.1
                          by default.
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                type: object
              fallback:
                description: What a metric stands for once it keeps failing. Without this, the count stays.
                properties:
                  behavior:
                    description: "How that count is combined with the present one; Static by default. Static: the fallback's count. CurrentReplicas: the present count. CurrentReplicasIfHigher: the higher of the two. CurrentReplicasIfLower: the lower of the two."
                    enum:
                    - Static
                    - CurrentReplicas
                    - CurrentReplicasIfHigher
                    - CurrentReplicasIfLower
                    type: string
                  failureThreshold:
                    description: >-
                      It applies once a metric has failed more than this many times in a row; 3 by
                      default.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  replicas:
                    description: The count that the metric proposes. Bounds, windows and policies still apply.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                required:
                - replicas
                type: object
              lookAhead:
                description: >-
                  Whether machines are ordered ahead of a climb that the policies slow down; true
                  by default.
                type: boolean
              maxReplicas:
                description: The most replicas.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              metrics:
                description: >-
                  Each metric proposes a count, and the largest wins. With none, CPU is held at
                  80%.
                items:
                  description: One metric. It has exactly the source that its type names.
                  properties:
                    activationThreshold:
                      description: >-
                        With scaleToZero, an Object, External or Prometheus metric keeps the target
                        awake while it is above this quantity; 0 by default.
                      x-kubernetes-preserve-unknown-fields: true
                    containerResource:
                      description: The use of a resource by one container of each pod, from metrics.k8s.io.
                      properties:
                        container:
                          description: The container's name.
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        name:
                          description: The resource, such as cpu or memory.
                          maxLength: 317
                          pattern: ^(cpu|memory|ephemeral-storage|hugepages-[^/]+|[^/]+/[^/]+)$
                          type: string
                        target:
                          description: Exactly one of averageUtilization and averageValue.
                          oneOf:
                          - required:
                            - averageUtilization
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              description: The use of a resource, in percent of what the pods request.
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: The value for each pod, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: Which of the other fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: The metric's whole value, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - name
                      - container
                      - target
                      type: object
                    cron:
                      description: A count for certain hours.
                      properties:
                        end:
                          description: Five cron fields, such as 0 18 * * 1-5.
                          maxLength: 256
                          minLength: 1
                          type: string
                        replicas:
                          description: The count.
                          format: int32
                          maximum: 2147483647
                          minimum: 1
                          type: integer
                        start:
                          description: Five cron fields, such as 0 8 * * 1-5.
                          maxLength: 256
                          minLength: 1
                          type: string
                        timeZone:
                          description: An IANA name, such as Asia/Shanghai; UTC by default.
                          maxLength: 64
                          minLength: 1
                          type: string
                      required:
                      - start
                      - end
                      - replicas
                      type: object
                    external:
                      description: The sum of some series, from external.metrics.k8s.io.
                      properties:
                        metric:
                          description: Which series are summed.
                          properties:
                            name:
                              description: The name.
                              maxLength: 1024
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            selector:
                              description: The labels of the series.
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
                          required:
                          - name
                          type: object
                        target:
                          description: Exactly one of value and averageValue.
                          oneOf:
                          - required:
                            - value
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              description: The use of a resource, in percent of what the pods request.
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: The value for each pod, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: Which of the other fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: The metric's whole value, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - metric
                      - target
                      type: object
                    object:
                      description: A figure for one object, from custom.metrics.k8s.io.
                      properties:
                        describedObject:
                          description: The object.
                          properties:
                            apiVersion:
                              description: Its API group and version, such as apps/v1. Only the group counts.
                              maxLength: 317
                              pattern: ^[^/]*(/[^/]*)?$
                              type: string
                            kind:
                              description: Its kind.
                              maxLength: 63
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: Which figure.
                          properties:
                            name:
                              description: The name.
                              maxLength: 1024
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            selector:
                              description: The labels of the series.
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
                          required:
                          - name
                          type: object
                        target:
                          anyOf:
                          - required:
                            - value
                          - required:
                            - averageValue
                          description: A value or an averageValue, whichever its type names.
                          properties:
                            averageUtilization:
                              description: The use of a resource, in percent of what the pods request.
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: The value for each pod, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: Which of the other fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: The metric's whole value, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - describedObject
                      - metric
                      - target
                      type: object
                    pods:
                      description: A figure for each pod, from custom.metrics.k8s.io.
                      properties:
                        metric:
                          description: Which figure.
                          properties:
                            name:
                              description: The name.
                              maxLength: 1024
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            selector:
                              description: The labels of the series.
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
                          required:
                          - name
                          type: object
                        target:
                          allOf:
                          - required:
                            - averageValue
                          description: An averageValue.
                          properties:
                            averageUtilization:
                              description: The use of a resource, in percent of what the pods request.
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: The value for each pod, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: Which of the other fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: The metric's whole value, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - metric
                      - target
                      type: object
                    prometheus:
                      description: The answer to a Prometheus query.
                      properties:
                        address:
                          description: One of the administrator's --prometheus-address values; the first by default.
                          maxLength: 2048
                          pattern: ^https?://[^@]+$
                          type: string
                        query:
                          description: >-
                            PromQL that gives one number. No series, several, NaN or infinity fail the
                            metric.
                          maxLength: 8192
                          minLength: 1
                          type: string
                        secretRef:
                          description: >-
                            A Secret with any of the keys token, username, password, ca.crt, tls.crt,
                            tls.key, tenant.
                          properties:
                            name:
                              description: Its name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        target:
                          description: Exactly one of value and averageValue.
                          oneOf:
                          - required:
                            - value
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              description: The use of a resource, in percent of what the pods request.
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: The value for each pod, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: Which of the other fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: The metric's whole value, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - query
                      - target
                      type: object
                    resource:
                      description: The use of a resource by whole pods, from metrics.k8s.io.
                      properties:
                        name:
                          description: The resource, such as cpu or memory.
                          maxLength: 317
                          minLength: 1
                          type: string
                        target:
                          description: Exactly one of averageUtilization and averageValue.
                          oneOf:
                          - required:
                            - averageUtilization
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              description: The use of a resource, in percent of what the pods request.
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              description: The value for each pod, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              description: Which of the other fields is meant.
                              enum:
                              - Utilization
                              - Value
                              - AverageValue
                              type: string
                            value:
                              description: The metric's whole value, as a positive quantity.
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - name
                      - target
                      type: object
                    type:
                      description: Which source it has.
                      enum:
                      - Resource
                      - ContainerResource
                      - Pods
                      - Object
                      - External
                      - Prometheus
                      - Cron
                      type: string
                  required:
                  - type
                  type: object
                  x-kubernetes-validations:
                  - message: must have the source that its type names, and no other
                    rule: >-
                      has(self.resource) == (self.type == 'Resource') && has(self.containerResource)
                      == (self.type == 'ContainerResource') && has(self.pods) == (self.type == 'Pods')
                      && has(self.object) == (self.type == 'Object') && has(self.external) ==
                      (self.type == 'External') && has(self.prometheus) == (self.type == 'Prometheus') &&
                      has(self.cron) == (self.type == 'Cron')
                maxItems: 32
                type: array
              minReplicas:
                default: 1
                description: The fewest replicas. With scaleToZero, the fewest while the target is awake.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              mode:
                description: "Whether the count is written; Live by default. Live: the target is scaled. Shadow: the count is only reported, beside that of the target's HorizontalPodAutoscaler."
                enum:
                - Live
                - Shadow
                type: string
              pause:
                description: Stops scaling for as long as it is present.
                properties:
                  direction:
                    description: "Which changes are stopped; Both by default. Both: nothing is written. Up: no replica is added. Down: no replica is removed."
                    enum:
                    - Both
                    - Up
                    - Down
                    type: string
                  replicas:
                    description: Sets this count and holds it, whatever the bounds are.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: replicas holds the count in both directions; remove it or direction
                  rule: "!has(self.replicas) || !has(self.direction) || self.direction == 'Both'"
              scaleTargetRef:
                description: "What is scaled: anything in this namespace that has a scale subresource."
                properties:
                  apiVersion:
                    description: Its API group and version, such as apps/v1. Only the group counts.
                    maxLength: 317
                    pattern: ^[^/]*(/[^/]*)?$
                    type: string
                  kind:
                    description: Its kind.
                    maxLength: 63
                    pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                    type: string
                  name:
                    description: Its name.
                    maxLength: 253
                    pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                    type: string
                required:
                - kind
                - name
                type: object
                x-kubernetes-validations:
                - message: apiVersion must name the API group, such as apps/v1
                  rule: >-
                    self.kind == 'ReplicationController' || (has(self.apiVersion) &&
                    self.apiVersion.matches('^[^/]+/'))
              scaleToZero:
                description: Removes all replicas while no metric is above its activationThreshold.
                properties:
                  cooldownSeconds:
                    description: How long every metric must have been idle; 300 by default.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  initialCooldownSeconds:
                    description: How long after this object's creation the target stays awake; 0 by default.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              semantics:
                description: "Whether the HorizontalPodAutoscaler's faults are kept; Exact by default. Exact: those of Kubernetes 1.34, faults included. Corrected: the count never moves against the load, and finished and foreign pods are ignored."
                enum:
                - Exact
                - Corrected
                type: string
              syncPeriodSeconds:
                description: The time between two passes; 15 unless the administrator has set another.
                format: int32
                maximum: 3600
                minimum: 1
                type: integer
            required:
            - scaleTargetRef
            - maxReplicas
            type: object
            x-kubernetes-validations:
            - fieldPath: .maxReplicas
              message: must be at least minReplicas
              rule: self.minReplicas <= self.maxReplicas
            - message: >-
                only an Object, External, Prometheus or Cron metric can wake a target from
                zero; add one, or raise minReplicas and remove scaleToZero
              rule: >-
                (self.minReplicas > 0 && !has(self.scaleToZero)) || (has(self.metrics) &&
                self.metrics.exists(m, m.type in ['Object', 'External', 'Prometheus', 'Cron']))
          status:
            description: The outcome of the last pass.
            properties:
              climbingTo:
                description: >-
                  How far a climb that is under way will get in the next 15 minutes, if the load
                  stays.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              conditions:
                description: >-
                  AbleToScale, ScalingActive and ScalingLimited; ScaledToZero and Fallback where
                  asked for.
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
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              currentMetrics:
                description: >-
                  Each metric's reading, in the order of the spec. One that failed has an empty
                  type.
                items:
                  description: One metric's reading.
                  properties:
                    containerResource:
                      description: What was read, and what of.
                      properties:
                        container:
                          type: string
                        current:
                          description: The figures, before any stand-in for a pod without a sample.
                          properties:
                            averageUtilization:
                              description: The use, in percent of what the pods request.
                              format: int32
                              type: integer
                            averageValue:
                              description: The value for each pod.
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: The whole value.
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        describedObject:
                          description: An object in the Autoscaler's namespace.
                          properties:
                            apiVersion:
                              description: Its API group and version, such as apps/v1. Only the group counts.
                              maxLength: 317
                              pattern: ^[^/]*(/[^/]*)?$
                              type: string
                            kind:
                              description: Its kind.
                              maxLength: 63
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: A metric's name, and which of its series are meant.
                          properties:
                            name:
                              description: The name.
                              maxLength: 1024
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            selector:
                              description: The labels of the series.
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
                          required:
                          - name
                          type: object
                        name:
                          type: string
                      required:
                      - current
                      type: object
                    cron:
                      description: What was read, and what of.
                      properties:
                        container:
                          type: string
                        current:
                          description: The figures, before any stand-in for a pod without a sample.
                          properties:
                            averageUtilization:
                              description: The use, in percent of what the pods request.
                              format: int32
                              type: integer
                            averageValue:
                              description: The value for each pod.
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: The whole value.
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        describedObject:
                          description: An object in the Autoscaler's namespace.
                          properties:
                            apiVersion:
                              description: Its API group and version, such as apps/v1. Only the group counts.
                              maxLength: 317
                              pattern: ^[^/]*(/[^/]*)?$
                              type: string
                            kind:
                              description: Its kind.
                              maxLength: 63
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: A metric's name, and which of its series are meant.
                          properties:
                            name:
                              description: The name.
                              maxLength: 1024
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            selector:
                              description: The labels of the series.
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
                          required:
                          - name
                          type: object
                        name:
                          type: string
                      required:
                      - current
                      type: object
                    external:
                      description: What was read, and what of.
                      properties:
                        container:
                          type: string
                        current:
                          description: The figures, before any stand-in for a pod without a sample.
                          properties:
                            averageUtilization:
                              description: The use, in percent of what the pods request.
                              format: int32
                              type: integer
                            averageValue:
                              description: The value for each pod.
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: The whole value.
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        describedObject:
                          description: An object in the Autoscaler's namespace.
                          properties:
                            apiVersion:
                              description: Its API group and version, such as apps/v1. Only the group counts.
                              maxLength: 317
                              pattern: ^[^/]*(/[^/]*)?$
                              type: string
                            kind:
                              description: Its kind.
                              maxLength: 63
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: A metric's name, and which of its series are meant.
                          properties:
                            name:
                              description: The name.
                              maxLength: 1024
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            selector:
                              description: The labels of the series.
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
                          required:
                          - name
                          type: object
                        name:
                          type: string
                      required:
                      - current
                      type: object
                    object:
                      description: What was read, and what of.
                      properties:
                        container:
                          type: string
                        current:
                          description: The figures, before any stand-in for a pod without a sample.
                          properties:
                            averageUtilization:
                              description: The use, in percent of what the pods request.
                              format: int32
                              type: integer
                            averageValue:
                              description: The value for each pod.
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: The whole value.
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        describedObject:
                          description: An object in the Autoscaler's namespace.
                          properties:
                            apiVersion:
                              description: Its API group and version, such as apps/v1. Only the group counts.
                              maxLength: 317
                              pattern: ^[^/]*(/[^/]*)?$
                              type: string
                            kind:
                              description: Its kind.
                              maxLength: 63
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: A metric's name, and which of its series are meant.
                          properties:
                            name:
                              description: The name.
                              maxLength: 1024
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            selector:
                              description: The labels of the series.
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
                          required:
                          - name
                          type: object
                        name:
                          type: string
                      required:
                      - current
                      type: object
                    pods:
                      description: What was read, and what of.
                      properties:
                        container:
                          type: string
                        current:
                          description: The figures, before any stand-in for a pod without a sample.
                          properties:
                            averageUtilization:
                              description: The use, in percent of what the pods request.
                              format: int32
                              type: integer
                            averageValue:
                              description: The value for each pod.
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: The whole value.
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        describedObject:
                          description: An object in the Autoscaler's namespace.
                          properties:
                            apiVersion:
                              description: Its API group and version, such as apps/v1. Only the group counts.
                              maxLength: 317
                              pattern: ^[^/]*(/[^/]*)?$
                              type: string
                            kind:
                              description: Its kind.
                              maxLength: 63
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: A metric's name, and which of its series are meant.
                          properties:
                            name:
                              description: The name.
                              maxLength: 1024
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            selector:
                              description: The labels of the series.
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
                          required:
                          - name
                          type: object
                        name:
                          type: string
                      required:
                      - current
                      type: object
                    prometheus:
                      description: What was read, and what of.
                      properties:
                        container:
                          type: string
                        current:
                          description: The figures, before any stand-in for a pod without a sample.
                          properties:
                            averageUtilization:
                              description: The use, in percent of what the pods request.
                              format: int32
                              type: integer
                            averageValue:
                              description: The value for each pod.
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: The whole value.
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        describedObject:
                          description: An object in the Autoscaler's namespace.
                          properties:
                            apiVersion:
                              description: Its API group and version, such as apps/v1. Only the group counts.
                              maxLength: 317
                              pattern: ^[^/]*(/[^/]*)?$
                              type: string
                            kind:
                              description: Its kind.
                              maxLength: 63
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: A metric's name, and which of its series are meant.
                          properties:
                            name:
                              description: The name.
                              maxLength: 1024
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            selector:
                              description: The labels of the series.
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
                          required:
                          - name
                          type: object
                        name:
                          type: string
                      required:
                      - current
                      type: object
                    resource:
                      description: What was read, and what of.
                      properties:
                        container:
                          type: string
                        current:
                          description: The figures, before any stand-in for a pod without a sample.
                          properties:
                            averageUtilization:
                              description: The use, in percent of what the pods request.
                              format: int32
                              type: integer
                            averageValue:
                              description: The value for each pod.
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              description: The whole value.
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        describedObject:
                          description: An object in the Autoscaler's namespace.
                          properties:
                            apiVersion:
                              description: Its API group and version, such as apps/v1. Only the group counts.
                              maxLength: 317
                              pattern: ^[^/]*(/[^/]*)?$
                              type: string
                            kind:
                              description: Its kind.
                              maxLength: 63
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            name:
                              description: Its name.
                              maxLength: 253
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          description: A metric's name, and which of its series are meant.
                          properties:
                            name:
                              description: The name.
                              maxLength: 1024
                              pattern: ^([^/%]*[^/%.][^/%]*|[.]{3,})$
                              type: string
                            selector:
                              description: The labels of the series.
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
                          required:
                          - name
                          type: object
                        name:
                          type: string
                      required:
                      - current
                      type: object
                    type:
                      default: ""
                      type: string
                  type: object
                type: array
              currentReplicas:
                description: The target's count when the pass began.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              desiredReplicas:
                description: The count that the pass chose.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              history:
                description: What later passes depend on, kept here so that a restart loses none of it.
                properties:
                  changes:
                    description: The writes that a policy's period still covers.
                    items:
                      description: A write of the count.
                      properties:
                        at:
                          description: When.
                          format: date-time
                          type: string
                        by:
                          description: The replicas added, or removed if negative.
                          format: int64
                          type: integer
                        since:
                          description: If it sums several writes, when the first was made.
                          format: date-time
                          type: string
                      required:
                      - by
                      - at
                      type: object
                    type: array
                  failures:
                    description: >-
                      For each metric, how often it has failed in a row, up to what the fallback
                      needs.
                    items:
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    type: array
                  idleSince:
                    description: Since when no metric has been above its activationThreshold.
                    format: date-time
                    type: string
                  pending:
                    description: A write that was about to be sent. The target's count shows whether it arrived.
                    properties:
                      at:
                        description: When.
                        format: date-time
                        type: string
                      from:
                        description: The count before.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      to:
                        description: The count to be written.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                    required:
                    - from
                    - to
                    - at
                    type: object
                  recommendations:
                    description: The recommendations that can still decide a window, oldest first.
                    items:
                      description: A count that the metrics asked for.
                      properties:
                        replicas:
                          description: The count.
                          format: int32
                          maximum: 2147483647
                          minimum: 0
                          type: integer
                        until:
                          description: When they last did; absent while they still do.
                          format: date-time
                          type: string
                      required:
                      - replicas
                      type: object
                    type: array
                  target:
                    description: The group, kind and name of the target that it is about.
                    type: string
                  version:
                    description: The format.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                required:
                - version
                type: object
              hpaReplicas:
                description: The count that a native HorizontalPodAutoscaler of the same target has chosen.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              lastScaleTime:
                description: When the count was last written.
                format: date-time
                type: string
              metricsSummary:
                description: The readings beside their targets, in one line.
                type: string
              observedGeneration:
                description: The generation of the spec that it is about.
                format: int64
                type: integer
              state:
                description: The reason of the condition that says most.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
