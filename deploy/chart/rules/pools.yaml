# Sandbox pools.
cluster:
- {apiGroups: [osgym.cua.ai], resources: [osgymsandboxtemplates], verbs: [list, watch, get, delete]}
- apiGroups: [osgym.cua.ai]
  resources: [osgymsandboxwarmpools, osgymsandboxclaims]
  verbs: [list, watch, get, patch, delete]
- {apiGroups: [osgym.cua.ai], resources: [osgymsandboxes], verbs: [list, watch, get, create, delete]}
- apiGroups: [osgym.cua.ai]
  resources: [osgymsandboxwarmpools/status, osgymsandboxes/status, osgymsandboxclaims/status]
  verbs: [update]
- {apiGroups: [""], resources: [pods], verbs: [list, watch, get, create, patch, delete]}
- {apiGroups: [""], resources: [services], verbs: [get, create, delete]}
- {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, watch, get, create, patch]}
# Sandboxes that are virtual machines.
- {apiGroups: [kubevirt.io], resources: [virtualmachines], verbs: [list, watch, get, create, delete]}
- {apiGroups: [kubevirt.io], resources: [virtualmachineinstances], verbs: [list, watch, get, delete]}
# Templates that name a ResourcePlan.
- {apiGroups: [bellows.dev], resources: [resourceplans], verbs: [list, watch]}
