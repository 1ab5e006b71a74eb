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
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
  name: resourceplans.bellows.dev
spec:
  group: bellows.dev
  names:
    categories:
    - bellows
    kind: ResourcePlan
    plural: resourceplans
    shortNames:
    - rplan
    singular: resourceplan
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.limits.cpu
      name: CPU
      type: string
    - jsonPath: .spec.limits.memory
      name: Memory
      type: string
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
        description: Says once what a size such as 4C2G means.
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
              A container's size. Apps name it without regard to case, so the object 4c2g
              redefines 4C2G.
            properties:
              limits:
                description: The most that it may use. Both are required.
                properties:
                  cpu:
                    description: Cores, such as 2 or 500m.
                    x-kubernetes-preserve-unknown-fields: true
                  memory:
                    description: Bytes, such as 512Mi.
                    x-kubernetes-preserve-unknown-fields: true
                required:
                - cpu
                - memory
                type: object
              requests:
                description: >-
                  What is reserved for it. By default 200m, and a quarter of the memory limit, or
                  half from 2Gi up; never more than the limit.
                properties:
                  cpu:
                    description: Cores, such as 2 or 500m.
                    x-kubernetes-preserve-unknown-fields: true
                  memory:
                    description: Bytes, such as 512Mi.
                    x-kubernetes-preserve-unknown-fields: true
                type: object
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
            required:
            - limits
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
