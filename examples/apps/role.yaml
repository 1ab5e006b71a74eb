# What Bellows needs to run BkApps. Bind it to the service account that Bellows runs as.
# Autoscaled processes also need ../autoscalers/role.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: bellows-apps
rules:
- {apiGroups: [paas.bk.tencent.com], resources: [bkapps], verbs: [list, watch, get]}
- {apiGroups: [paas.bk.tencent.com], resources: [bkapps/status], verbs: [update]}
- {apiGroups: [bellows.dev], resources: [resourceplans, addontemplates, addonservices], verbs: [list, watch]}
- apiGroups: [bellows.dev]
  resources: [resourceplans/status, addontemplates/status, addonservices/status]
  verbs: [update]
- {apiGroups: [""], resources: [secrets, services], verbs: [list, watch, get, create, patch, delete]}
- {apiGroups: [apps], resources: [deployments], verbs: [list, watch, get, create, patch, delete]}
- {apiGroups: [bellows.dev], resources: [autoscalers], verbs: [list, watch, get, create, patch, delete]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch, get, create, delete]}
- {apiGroups: [""], resources: [events], verbs: [create]}
