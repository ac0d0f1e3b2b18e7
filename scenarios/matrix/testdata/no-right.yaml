apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: no-right
  description: A Widget becomes ready under a role that lacks the right to create Deployments.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  subject: {serviceAccount: default/operator}
  given:
    - ../../../fixtures/operator/config/samples/1-secret.yaml
    - ../../../fixtures/operator/config/samples/2-backend.yaml
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRole
      metadata: {name: operator}
      rules:
        - {apiGroups: ["", operator.reconverge.dev], resources: ["*"], verbs: ["*"]}
        - {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch]}
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: operator}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operator}
      subjects: [{kind: ServiceAccount, name: operator, namespace: default}]
  steps:
    - apply: ../../../fixtures/operator/config/samples/3-widget.yaml
  expect:
    - object: {kind: Deployment, name: demo-app}
