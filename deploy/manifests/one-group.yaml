# Bellows for one Baidu CCE group, in place of Cluster Autoscaler. It scales only nodes, and needs no CRD.
# Put in your image and your GROUP_ID, and store the cloud config:
#   kubectl -n kube-system create secret generic bellows-cloud --from-file=cloud.config
# Written by `cargo xtask generate`.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: "bellows"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: bellows
    app.kubernetes.io/name: bellows
    app.kubernetes.io/version: 0.1.0
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: bellows
      app.kubernetes.io/instance: "bellows"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "bellows"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: bellows
    app.kubernetes.io/name: bellows
    app.kubernetes.io/version: 0.1.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: bellows
    app.kubernetes.io/name: bellows
    app.kubernetes.io/version: 0.1.0
  name: bellows
rules:
  - {"apiGroups":[""],"resources":["events"],"verbs":["create"]}
  - {"apiGroups":[""],"resources":["nodes"],"verbs":["get","list","watch","update"]}
  - {"apiGroups":[""],"resources":["pods"],"verbs":["get","list","watch"]}
  - {"apiGroups":[""],"resources":["pods/eviction"],"verbs":["create"]}
  - {"apiGroups":[""],"resources":["pods/status"],"verbs":["update","patch"]}
  - {"apiGroups":[""],"resources":["namespaces","persistentvolumeclaims","persistentvolumes"],"verbs":["list","watch"]}
  - {"apiGroups":["storage.k8s.io"],"resources":["storageclasses","csinodes"],"verbs":["list","watch"]}
  - {"apiGroups":["policy"],"resources":["poddisruptionbudgets"],"verbs":["list","watch"]}
  - {"apiGroups":[""],"resources":["replicationcontrollers"],"verbs":["list","watch"]}
  - {"apiGroups":["apps"],"resources":["replicasets","statefulsets","daemonsets","deployments"],"verbs":["list","watch"]}
  - {"apiGroups":["batch"],"resources":["jobs"],"verbs":["list","watch"]}
  - {"apiGroups":[""],"resources":["resourcequotas","podtemplates"],"verbs":["list","watch"]}
  - {"apiGroups":["autoscaling.x-k8s.io"],"resources":["capacitybuffers"],"verbs":["get","list","watch"]}
  - {"apiGroups":["autoscaling.x-k8s.io"],"resources":["capacitybuffers/status"],"verbs":["update"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: bellows
    app.kubernetes.io/name: bellows
    app.kubernetes.io/version: 0.1.0
  name: bellows
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "bellows"
subjects:
  - kind: ServiceAccount
    name: "bellows"
    namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: bellows
    app.kubernetes.io/name: bellows
    app.kubernetes.io/version: 0.1.0
  name: bellows
  namespace: kube-system
rules:
  - {"apiGroups":["coordination.k8s.io"],"resources":["leases"],"verbs":["create"]}
  - {"apiGroups":["coordination.k8s.io"],"resourceNames":["cluster-autoscaler"],"resources":["leases"],"verbs":["get","update"]}
  - {"apiGroups":[""],"resources":["configmaps"],"verbs":["create","list","watch"]}
  - {"apiGroups":[""],"resourceNames":["cluster-autoscaler-status"],"resources":["configmaps"],"verbs":["get","update","delete"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: bellows
    app.kubernetes.io/name: bellows
    app.kubernetes.io/version: 0.1.0
  name: bellows
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: "bellows"
subjects:
  - kind: ServiceAccount
    name: "bellows"
    namespace: "kube-system"
---
apiVersion: v1
kind: Service
metadata:
  name: "bellows-metrics"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/component: metrics
    app.kubernetes.io/instance: bellows
    app.kubernetes.io/name: bellows
    app.kubernetes.io/version: 0.1.0
spec:
  selector:
    app.kubernetes.io/name: bellows
    app.kubernetes.io/instance: "bellows"
  ports:
    - {name: metrics, port: 8085, targetPort: metrics, protocol: TCP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "bellows"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: bellows
    app.kubernetes.io/name: bellows
    app.kubernetes.io/version: 0.1.0
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: bellows
      app.kubernetes.io/instance: "bellows"
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: bellows
        app.kubernetes.io/name: bellows
      annotations:
        cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    spec:
      serviceAccountName: "bellows"
      terminationGracePeriodSeconds: 45
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: bellows
              app.kubernetes.io/instance: "bellows"
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: bellows
              app.kubernetes.io/instance: "bellows"
      containers:
        - name: bellows
          image: "localhost/bellows:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 300Mi
            requests:
              cpu: 100m
              memory: 300Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          args:
            - "--namespace=kube-system"
            - "--leader-elect-resource-name=cluster-autoscaler"
            - --max-startup-time=6h
            - --max-failing-time=6h
            - --cloud-provider=baiducloud
            - "--nodes=1:10:GROUP_ID"
            - "--cloud-config=/etc/bellows/cloud/cloud.config"
            - --enable-autoscalers=false
            - --enable-pools=false
            - --enable-apps=false
          ports:
            - {name: metrics, containerPort: 8085, protocol: TCP}
          startupProbe:
            httpGet: {path: /health-check, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health-check, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 3
          readinessProbe:
            tcpSocket: {port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 3
          volumeMounts:
            - {name: cloud, mountPath: /etc/bellows/cloud, readOnly: true}
      volumes:
        - name: cloud
          secret:
            secretName: bellows-cloud
