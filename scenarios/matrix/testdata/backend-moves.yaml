apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: backend-moves
  description: The settings follow a Backend that moves, just before another Deployment becomes ready.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: manual
  given:
    - ../../../fixtures/operator/config/samples
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: bystander}
      spec:
        selector: {matchLabels: {app: bystander}}
        template:
          metadata: {labels: {app: bystander}}
          spec: {containers: [{name: app, image: example.com/bystander:1}]}
  steps:
    - ready: {kind: Deployment, name: demo-app}
    - patch:
        object: {kind: Backend, name: database}
        subresource: status
        merge: {status: {endpoint: "db-2.example.com:5432"}}
    - ready: {kind: Deployment, name: bystander}
  expect:
    - object: {kind: ConfigMap, name: demo-config}
      fields: {data: {endpoint: "db-2.example.com:5432"}}
