image:
  # No image is published. Push your own, and name it here.
  repository: localhost/bellows
  # Empty means the chart's appVersion.
  tag: ""
  # As sha256:... It takes the tag's place.
  digest: ""
  pullPolicy: IfNotPresent
# As [{name: SECRET}].
imagePullSecrets: []

# Buys and removes machines.
nodes:
  # null means on once a provider is named.
  enabled: null
  # baiducloud, clusterapi or externalgrpc.
  cloudProvider: ""
  # As [{name: ID, min: 0, max: 10}].
  groups: []
  # Values for --node-group-auto-discovery.
  autoDiscovery: []
  cloudConfig:
    # An existing Secret. All its keys become files in /etc/bellows/cloud.
    secretName: ""
    # The key that holds the provider's config.
    key: cloud.config
  # The hourly price of one machine, by group.
  prices: {}

# Scales replicas by Autoscalers.
autoscalers:
  enabled: true
  # URLs that Autoscalers may query. The first is the default.
  # Giving any grants the right to get a Secret of any namespace, for secretRef.
  prometheusAddresses: []

# Keeps pools of sandboxes, and binds claims.
pools:
  enabled: true

# Runs BkApps. This grants rights to the Secrets of every namespace.
apps:
  enabled: true
  # Where shared credentials are kept. It stays after an uninstall.
  credentialsNamespace:
    name: bellows-credentials
    create: true

# The HTTP API for tenants. It needs pools, and reaches every Secret of the release's namespace.
fleetApi:
  enabled: false
  # The base URL that clients use, if it has a path or a proxy stands in front.
  url: ""
  tls:
    # An existing Secret with tls.crt and tls.key. Without it, end TLS in front.
    secretName: ""
  service:
    type: ClusterIP
    # null means 443 with TLS, and 80 without.
    port: null
    annotations: {}

# The read-only page. It asks for an administrator's key. Never give it the Fleet API's host name.
dashboard:
  enabled: false
  tls:
    secretName: ""
  service:
    type: ClusterIP
    port: null
    annotations: {}

crds:
  # Installs and upgrades the CRDs of the enabled controllers. None is ever deleted.
  enabled: true

cleanup:
  # With a provider named, an uninstall runs a Job that removes Bellows's taints, hints and stored state.
  enabled: true

monitoring:
  # These two need the Prometheus Operator. Give them the labels that your Prometheus selects.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
    # The names of alerts to leave out.
    disabledAlerts: []
  # A ConfigMap for Grafana's sidecar.
  grafanaDashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

# One leads, and the others stand by. All serve the Fleet API.
replicaCount: 2

# Empty means cluster-autoscaler with nodes on, so that the two programs exclude each other,
# and the release's full name with nodes off, so that they can run side by side.
# In the namespace bellows it is always the former.
leaseName: ""

# More flags, as --NAME=VALUE. They come last, and so win. Kubernetes expands $(VARIABLE) in them.
extraArgs: []
# Such as HTTPS_PROXY or CAPI_GROUP.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
# Such as an external gRPC provider.
extraContainers: []

resources:
  requests:
    cpu: 100m
    memory: 300Mi
  limits:
    memory: 300Mi

# Bellows must get a place even when the cluster is full, since it is what makes room.
priorityClassName: system-cluster-critical
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# Empty means spread over nodes and zones where that is possible.
topologySpreadConstraints: []

podAnnotations:
  # A leader that evicts itself undoes that very drain, and any eviction cuts the Fleet API's streams.
  # "true" lets Bellows remove the nodes that it runs on.
  cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
podLabels: {}

# Lets drains take one replica at a time.
podDisruptionBudget:
  enabled: true

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

rbac:
  # More rules for Bellows's ClusterRole, such as those for another CAPI_GROUP.
  extraRules: []

serviceAccount:
  # Such as those that give a gRPC provider its cloud identity.
  annotations: {}

# Empty means the release's name, with -bellows added unless it has that word.
fullnameOverride: ""
