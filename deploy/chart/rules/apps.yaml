# Applications.
cluster:
- {apiGroups: [paas.bk.tencent.com], resources: [bkapps], verbs: [list, watch, get]}
- {apiGroups: [paas.bk.tencent.com], resources: [bkapps/status], verbs: [update]}
- {apiGroups: [bellows.dev], resources: [resourceplans, addontemplates, addonservices], verbs: [list, watch]}
- apiGroups: [bellows.dev]
  resources: [resourceplans/status, addontemplates/status, addonservices/status]
  verbs: [update]
# What an app is made of. Secrets also hold the credentials and the instances of services.
- {apiGroups: [""], resources: [secrets, services], verbs: [list, watch, get, create, patch, delete]}
- {apiGroups: [apps], resources: [deployments], verbs: [list, watch, get, create, patch, delete]}
- {apiGroups: [bellows.dev], resources: [autoscalers], verbs: [list, watch, get, create, patch, delete]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch, get, create, delete]}
