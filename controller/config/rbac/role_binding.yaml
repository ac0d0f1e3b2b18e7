apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: apikey-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: apikey-controller}
subjects:
  - {kind: ServiceAccount, namespace: apikey-system, name: apikey-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: apikey-controller
  namespace: apikey-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: apikey-controller}
subjects:
  - {kind: ServiceAccount, namespace: apikey-system, name: apikey-controller}
