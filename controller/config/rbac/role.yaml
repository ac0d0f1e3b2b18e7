---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: apikey-controller
rules:
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - devportal.kuadrant.io
  resources:
  - apikeyapprovals
  - apikeyrequests
  verbs:
  - create
  - delete
  - get
  - list
  - update
  - watch
- apiGroups:
  - devportal.kuadrant.io
  resources:
  - apikeyapprovals/status
  - apikeyrequests/finalizers
  - apikeyrequests/status
  - apikeys/status
  - apiproducts/status
  verbs:
  - update
- apiGroups:
  - devportal.kuadrant.io
  resources:
  - apikeys
  - apiproducts
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - extensions.kuadrant.io
  resources:
  - planpolicies
  verbs:
  - list
  - watch
- apiGroups:
  - gateway.networking.k8s.io
  resources:
  - httproutes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - kuadrant.io
  resources:
  - authpolicies
  - kuadrants
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: apikey-controller
  namespace: apikey-system
rules:
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - update
