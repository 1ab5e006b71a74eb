# The dashboard, which checks an administrator's key.
namespace:
- {apiGroups: [""], resources: [secrets], verbs: [get, list]}
