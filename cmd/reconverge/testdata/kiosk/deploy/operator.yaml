apiVersion: apps/v1
kind: Deployment
metadata: {name: kiosk, namespace: kiosk}
spec:
  selector: {matchLabels: {app: kiosk}}
  template:
    metadata: {labels: {app: kiosk}}
    spec:
      serviceAccountName: kiosk
      containers: [{name: main, image: "example.com/kiosk:1"}]
---
apiVersion: v1
kind: Service
metadata: {name: hooks, namespace: kiosk}
spec: {selector: {app: kiosk}, ports: [{port: 443, targetPort: 8443}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: kiosk}
rules:
  - {apiGroups: [kiosk.test], resources: [stalls, stalls/status], verbs: [list, watch, patch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create, patch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kiosk}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kiosk}
subjects: [{kind: ServiceAccount, name: kiosk, namespace: kiosk}]
