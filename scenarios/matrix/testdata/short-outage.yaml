apiVersion: reconverge.dev/v1alpha1
kind: Scenario
metadata:
  name: short-outage
  description: A Deployment comes back after two seconds in which it could not be created.
spec:
  crds: ../../../fixtures/operator/config/crds.yaml
  workloads: ready
  given: ../../../fixtures/operator/config/samples
  steps:
    - fault: {type: error, match: {verb: create, kind: Deployment, always: true}}
    - delete: {kind: Deployment, name: demo-app}
    - wait: 2s
    - heal: {}
  expect:
    - object: {kind: Widget, name: demo}
      condition: {type: Ready, status: "True"}
