# Written by `cargo xtask generate`.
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
